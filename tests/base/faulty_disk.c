#include "faulty_disk.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAND_IN __attribute__((visibility("default")))
#define REAL(name)                             \
  (__extension__({                             \
    static void *_Atomic real;                 \
    if (!real) real = dlsym(RTLD_NEXT, #name); \
    (__typeof__(name) *)real;                  \
  }))

static atomic_bool is_armed, is_lasting;
static atomic_int calls_left;
static _Atomic uint64_t cut;
static _Atomic(const char *) failed_call;

void disk_fail_after(int calls, bool lasts, uint64_t seed) {
  signal(SIGXFSZ, SIG_IGN);
  calls_left = calls;
  is_lasting = lasts;
  cut = seed;
  failed_call = NULL;
  is_armed = true;
}

const char *disk_mend(void) {
  is_armed = false;
  return failed_call;
}

static bool fails(const char *call) {
  if (!is_armed) return false;
  int left = calls_left--;
  if (left == 0) failed_call = call;
  return left == 0 || (left < 0 && is_lasting);
}

static bool is_being_written(int file) {
  struct stat info;
  return is_armed && file > STDERR_FILENO && fstat(file, &info) == 0 && S_ISREG(info.st_mode) &&
         (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static int input_output_error(void) {
  errno = EIO;
  return -1;
}

static void lose_half(int file) {
  struct stat info;
  if (is_being_written(file) && fstat(file, &info) == 0 && ftruncate(file, info.st_size / 2) != 0)
    perror("ftruncate");
}

/* stdio's own writes have no stand-in, so the kernel cuts them short, by a limit on files' sizes.
 */
static int flush_in_part(FILE *stream, off_t end, const void *data, size_t size) {
  off_t start = lseek(fileno(stream), 0, SEEK_CUR);
  struct rlimit usual, low;
  getrlimit(RLIMIT_FSIZE, &usual);
  low = (struct rlimit){start + (end > start ? cut % (end - start) : 0), usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &low);
  if (size) REAL(fwrite)(data, 1, size, stream);
  REAL(fflush)(stream);
  setrlimit(RLIMIT_FSIZE, &usual);
  errno = ENOSPC;
  return EOF;
}

/* Most calls only add to the buffer, which is made on first use. */
static bool reaches_disk(FILE *stream, size_t size) {
  enum { USUAL_BUFFER = 4096 };
  return size &&
         __fpending(stream) + size > (__fbufsize(stream) ? __fbufsize(stream) : USUAL_BUFFER);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
STAND_IN size_t fwrite(const void *data, size_t size, size_t count, FILE *stream) {
  if (!reaches_disk(stream, size * count) || !is_being_written(fileno(stream)) || !fails("fwrite"))
    return REAL(fwrite)(data, size, count, stream);
  flush_in_part(stream, ftello(stream) + (off_t)(size * count), data, size * count);
  return 0;
}

STAND_IN int fflush(FILE *stream) {
  if (!stream || !is_being_written(fileno(stream)) || !fails("fflush")) return REAL(fflush)(stream);
  return flush_in_part(stream, ftello(stream), NULL, 0);
}

STAND_IN int fclose(FILE *stream) {
  if (!is_being_written(fileno(stream)) || !fails("fclose")) return REAL(fclose)(stream);
  REAL(fflush)(stream);
  lose_half(fileno(stream));
  REAL(fclose)(stream);
  return input_output_error();
}

STAND_IN ssize_t write(int file, const void *data, size_t size) {
  if (!is_being_written(file) || !fails("write")) return REAL(write)(file, data, size);
  return cut % 2 && size > 1 ? REAL(write)(file, data, 1 + cut % (size - 1)) : input_output_error();
}

STAND_IN int close(int file) {
  if (!is_being_written(file) || !fails("close")) return REAL(close)(file);
  lose_half(file);
  REAL(close)(file);
  return input_output_error();
}

STAND_IN int fsync(int file) {
  if (!fails("fsync")) return 0;
  lose_half(file);
  return input_output_error();
}

STAND_IN int rename(const char *from, const char *to) {
  return fails("rename") ? input_output_error() : REAL(rename)(from, to);
}

STAND_IN int renameat2(int from_folder, const char *from, int to_folder, const char *to,
                       unsigned flags) {
  return fails("renameat2") ? input_output_error()
                            : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

STAND_IN int link(const char *from, const char *to) {
  return fails("link") ? input_output_error() : REAL(link)(from, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
