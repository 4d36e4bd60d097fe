/* Numbers in CSV fields. Plain ones are converted here, and all others by the C library, which
 * takes several times as long and gives the same values. */
#include <errno.h>
#include <float.h>
#include <math.h>

#include "base/plain_locale.h"
#include "data/read/csv.h"

enum { NUMBER_LIMIT = 512, MOST_DIGITS = 19, MOST_EXPONENT_DIGITS = 3, GROUP_DIGITS = 3 };

/* A long double holds these exactly, and any number of MOST_DIGITS. */
_Static_assert(LDBL_MANT_DIG == 64, "long double is the x87's");
static const long double powers_of_ten[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                            1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                            1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                            1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

typedef struct Scanner {
  const char *next, *end;
} Scanner;

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool take(Scanner *text, char byte) {
  bool found = text->next < text->end && *text->next == byte;
  text->next += found;
  return found;
}

/* Whether it is a minus. */
static bool take_sign(Scanner *text) { return !take(text, '+') && take(text, '-'); }

/* Appends them to `value`, and returns how many there were. */
static ptrdiff_t take_digits(Scanner *text, uint64_t *value) {
  const char *start = text->next;
  for (; text->next < text->end && is_digit(*text->next); text->next++)
    *value = *value * 10 + (*text->next - '0');
  return text->next - start;
}

/* A whole number may be saved as 1.0 or 1.00, but 1.000 may be a thousand. */
static bool take_empty_fraction(Scanner *text) {
  uint64_t fraction = 0;
  ptrdiff_t count = take_digits(text, &fraction);
  return count > 0 && count < GROUP_DIGITS && !fraction;
}

static bool plain_integer(Scanner text, TfoDType dtype, void *number) {
  bool is_negative = take_sign(&text);
  uint64_t digits = 0;
  ptrdiff_t count = take_digits(&text, &digits);
  if (take(&text, '.') && !take_empty_fraction(&text)) return false;
  if (!count || count >= MOST_DIGITS || text.next != text.end) return false;
  int64_t value = is_negative ? -(int64_t)digits : (int64_t)digits;
  if (dtype == TFO_INT64) *(int64_t *)number = value;
  if (dtype == TFO_INT32) *(int32_t *)number = (int32_t)value;
  return dtype == TFO_INT64 || value == (int32_t)value;
}

/* Rounding a second time is right, unless the first has landed halfway between two results. */
static bool round_again(long double value, TfoDType dtype, void *number) {
  uint64_t mantissa;
  memcpy(&mantissa, &value, sizeof mantissa);
  uint64_t dropped = mantissa << (dtype == TFO_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG);
  if (dropped == UINT64_C(1) << 63) return false;
  if (dtype == TFO_FLOAT) return !isinf(*(float *)number = (float)value);
  *(double *)number = (double)value;
  return true;
}

static bool plain_real(Scanner text, TfoDType dtype, char decimal, void *number) {
  bool is_negative = take_sign(&text);
  uint64_t digits = 0, power = 0;
  ptrdiff_t count = take_digits(&text, &digits);
  ptrdiff_t places = take(&text, decimal) ? take_digits(&text, &digits) : 0, exponent = -places;
  if (count + places < 1 || count + places > MOST_DIGITS) return false;
  if (take(&text, 'e') || take(&text, 'E')) {
    bool is_small = take_sign(&text);
    count = take_digits(&text, &power);
    if (!count || count > MOST_EXPONENT_DIGITS) return false;
    exponent += is_small ? -(ptrdiff_t)power : (ptrdiff_t)power;
  }
  size_t scale = exponent < 0 ? -exponent : exponent;
  if (text.next != text.end || scale >= COUNT_OF(powers_of_ten)) return false;
  long double value = digits;
  value = exponent < 0 ? value / powers_of_ten[scale] : value * powers_of_ten[scale];
  return round_again(is_negative ? -value : value, dtype, number);
}

/* Takes a mark of thousands, if just one group of digits follows it. */
static bool take_group_mark(Scanner *text, const char *mark) {
  Scanner rest = *text;
  uint64_t group = 0;
  for (const char *byte = mark; *byte; byte++)
    if (!take(&rest, *byte)) return false;
  const char *after = rest.next;
  if (!*mark || take_digits(&rest, &group) != GROUP_DIGITS) return false;
  text->next = after;
  return true;
}

/* Writes the text as C would, in no more bytes. False if it has a point that is no decimal mark. */
static bool respell(Scanner text, NumberMarks marks, char *copy, char **end) {
  bool is_fraction = false;
  for (*end = copy; text.next < text.end; text.next++) {
    if (!is_fraction && *end > copy && is_digit((*end)[-1]))
      take_group_mark(&text, marks.thousands);
    if (*text.next == '.' && marks.decimal != '.') return false;
    is_fraction |= *text.next == marks.decimal;
    *(*end)++ = (char)(*text.next == marks.decimal ? '.' : *text.next);
  }
  **end = '\0';
  return true;
}

/* Returns whether the number is in the dtype's range. */
static bool convert(const char *text, char **end, TfoDType dtype, void *number) {
  errno = 0;
  if (dtype == TFO_FLOAT) {
    *(float *)number = strtof_l(text, end, plain_locale());
    return !errno || !isinf(*(float *)number);
  }
  if (dtype == TFO_DOUBLE) {
    *(double *)number = strtod_l(text, end, plain_locale());
    return !errno || !isinf(*(double *)number);
  }
  int64_t value = strtoll_l(text, end, 10, plain_locale());
  if (dtype == TFO_INT64) *(int64_t *)number = value;
  if (dtype == TFO_INT32) *(int32_t *)number = (int32_t)value;
  return errno != ERANGE && (dtype == TFO_INT64 || value == (int32_t)value);
}

static const char *any_number(Scanner text, TfoDType dtype, NumberMarks marks, void *number) {
  char copy[NUMBER_LIMIT], *end, *stop;
  if (text.next == text.end || text.end - text.next >= NUMBER_LIMIT ||
      !respell(text, marks, copy, &end))
    return "is not a valid";
  bool in_range = convert(copy, &stop, dtype, number);
  if (stop != end) return "is not a valid";
  return in_range ? NULL : "is out of range for";
}

const char *csv_number(TfoBytes text, TfoDType dtype, NumberMarks marks, void *number) {
  Scanner scanner = {text.data, (const char *)text.data + text.size};
  bool is_plain = dtype == TFO_FLOAT || dtype == TFO_DOUBLE
                      ? plain_real(scanner, dtype, marks.decimal, number)
                      : plain_integer(scanner, dtype, number);
  return is_plain ? NULL : any_number(scanner, dtype, marks, number);
}

bool csv_may_be_thousands(TfoBytes text, char mark) {
  Scanner scanner = {text.data, (const char *)text.data + text.size};
  uint64_t digits = 0;
  take_sign(&scanner);
  ptrdiff_t count = take_digits(&scanner, &digits);
  return digits && count <= GROUP_DIGITS && take(&scanner, mark) &&
         take_digits(&scanner, &digits) == GROUP_DIGITS && scanner.next == scanner.end;
}
