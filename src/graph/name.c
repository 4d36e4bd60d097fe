#include "graph/name.h"

#include <regex.h>
#include <string.h>

#include "base/error.h"
#include "base/plain_locale.h"
#include "graph/private.h"

TfoError *name_check(const char *name) {
#define NAME_START "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789."
  if (!name || !*name) return error_invalid("the name is %s", name ? "empty" : "NULL");
  size_t length = strspn(name, NAME_START "_/->");
  if (length > NAME_LIMIT)
    return error_invalid("the name '%.40s...' is past the limit of %d bytes", name, NAME_LIMIT);
  if (name[length] || !strchr(NAME_START, name[0]))
    return error_invalid(
        "the name '%.200s' is invalid: a name starts with a letter, a digit or '.', and goes on "
        "with those or '_', '/', '-' and '>'",
        name);
  for (const char *arrow = name; (arrow = strchr(arrow, '>')); arrow++)
    if (!arrow[1] || !strchr(NAME_START, arrow[1]))
      return error_invalid("the name '%.200s' is invalid: a letter, a digit or '.' must follow '>'",
                           name);
  return NULL;
}

static regex_t device_pattern;
static bool is_compiled;

static void compile_device_pattern(void) {
  static const char pattern[] =
      "^(/(job:([a-z][a-z0-9_]*|\\*)|(replica|task|cpu|gpu|CPU|GPU):([0-9]{1,9}|\\*)|"
      "device:([A-Za-z][A-Za-z0-9_]*|\\*)(:([0-9]{1,9}|\\*))?))*$";
  is_compiled = regcomp(&device_pattern, pattern, REG_EXTENDED | REG_NOSUB) == 0;
}

TfoError *device_check(const char *device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!device) return error_invalid("the device is NULL");
  locale_t locale = plain_locale_enter(); /* [a-z] is not the same in every alphabet */
  pthread_once(&once, compile_device_pattern);
  bool valid = is_compiled && strlen(device) <= NAME_LIMIT &&
               regexec(&device_pattern, device, 0, NULL, 0) == 0;
  uselocale(locale);
  if (!is_compiled) return error_no_memory();
  if (valid) return NULL;
  return error_invalid(
      "the device '%.200s' is invalid: write one like /cpu:0 or /job:worker/task:1/device:GPU:0",
      device);
}

/* The scope's prefix and `name`, with `room` bytes to spare. */
static char *prefixed(TfoScope *scope, const char *name, size_t room) {
  size_t prefix_length = strlen(scope->prefix), length = strlen(name);
  char *full = arena_alloc(&scope->region->arena, prefix_length + length + room + 1, 1);
  if (full) stpcpy(stpcpy(full, scope->prefix), name);
  return full;
}

const char *name_exact(TfoScope *scope, const char *name) { return prefixed(scope, name, 0); }

/* snprintf would cost a tenth of what the engine takes to add a node. */
static void write_suffix(char *end, uint32_t number) {
  int digits = 1;
  for (uint32_t rest = number; rest >= 10; rest /= 10) digits++;
  end[0] = '_';
  end[digits + 1] = '\0';
  for (; digits; number /= 10) end[digits--] = (char)('0' + number % 10);
}

const char *name_unique(TfoScope *scope, const char *base) {
  Graph *graph = scope->graph;
  char *name = prefixed(scope, base, sizeof "_4294967295");
  if (!name || !graph->engine) return name;
  char *end = name + strlen(name);
  uint32_t *uses = map_get(&graph->names, name);
  if (!uses) {
    uses = arena_alloc(&scope->region->arena, 1, sizeof *uses);
    const char *key = arena_text(&scope->region->arena, name, (size_t)(end - name));
    if (!uses || !key || !map_put(&graph->names, key, uses)) return NULL;
    *uses = 1;
    if (!map_get(&graph->ops, name)) return name;
  }
  do write_suffix(end, (*uses)++);
  while (map_get(&graph->ops, name) || map_get(&graph->names, name));
  return name;
}

const char *name_reserve(TfoScope *scope, const char *base) {
  const char *name = name_unique(scope, base);
  Map *names = &scope->graph->names;
  if (!name || !scope->graph->engine || map_get(names, name)) return name;
  uint32_t *uses = arena_copy(&scope->region->arena, &(uint32_t){1}, 1, sizeof *uses);
  return uses && map_put(names, name, uses) ? name : NULL;
}
