#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tfops/library.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "engine/status.h"

/* The dynamic loader maps segments without asking whether the file holds them, so a library that
 * was cut short would end the process with SIGBUS. */
static TfoError *check_whole(int file) {
  struct stat status;
  ElfW(Ehdr) header;
  if (fstat(file, &status) || !S_ISREG(status.st_mode) ||
      pread(file, &header, sizeof header, 0) != sizeof header ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(ElfW(Phdr))) {
    return error_invalid("not a shared library for this machine");
  }
  size_t size = (size_t)status.st_size;
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    off_t at = (off_t)(header.e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, at) != sizeof segment || segment.p_filesz > size ||
        (segment.p_filesz && segment.p_offset > size - segment.p_filesz)) {
      return error_new(TFO_DATA_LOSS, "the library is truncated");
    }
  }
  return NULL;
}

static TfoError *load_ops(const char *path) {
  TF_Status *status = status_clear();
  TF_DeleteLibraryHandle(TF_LoadLibrary(path, status));
  if (!strstr(TF_Message(status), "undefined symbol: _Z")) return status_error(status);
  return error_prefix(status_error(status),
                      "the library may be for another version or build of TensorFlow than this %s",
                      TF_Version());
}

/* The engine would initialise a plug-in at each load, and abort at the second. */
typedef struct Plugin {
  void *library;
  struct Plugin *next;
} Plugin;

static Plugin *plugins;

static TfoError *load_device(const char *path) {
  static const char *const entry_points[] = {"SE_InitPlugin", "TFNPD_InitPlugin", "TF_InitKernel",
                                             "TF_InitGraph", "TF_InitProfiler"};
  /* Loaded this way, an op that its constructors define wrongly is an error and not an abort. */
  TRY(load_ops(path));
  void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  if (!library) return error_new(TFO_NOT_FOUND, "%s", dlerror());
  bool is_plugin = false;
  for (size_t i = 0; i < COUNT_OF(entry_points); i++)
    is_plugin |= !!dlsym(library, entry_points[i]);
  if (!is_plugin) {
    return error_invalid(
        "no device plug-in, as it has no SE_InitPlugin or other entry point; "
        "load custom ops with tfo_library_load");
  }
  for (const Plugin *plugin = plugins; plugin; plugin = plugin->next) {
    if (plugin->library == library) return NULL;
  }
  Plugin *plugin = malloc(sizeof *plugin);
  if (!plugin) return error_no_memory();
  *plugin = (Plugin){library, plugins};
  plugins = plugin;
  TF_Status *status = status_clear();
  TF_DeletePluggableDeviceLibraryHandle(TF_LoadPluggableDeviceLibrary(path, status));
  return status_error(status);
}

/* The engine knows a loaded library by its path, so each gets one spelling. */
static TfoError *load(const char *path, TfoError *(*load_file)(const char *)) {
  if (!path) return error_invalid("the library's path is NULL");
  char real[PATH_MAX];
  int file = realpath(path, real) ? open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (file < 0) return error_from_errno("%s", path);
  TfoError *error = check_whole(file);
  close(file);
  return error_prefix(error ? error : load_file(real), "%s", path);
}

static TfoError *load_if_library(const char *folder, const char *name, void *has_loaded) {
  if (fnmatch("*.so", name, FNM_PERIOD) != 0) return NULL;
  Path path;
  TRY(path_join(folder, name, &path));
  *(bool *)has_loaded = true;
  return load(path.text, load_ops);
}

TfoError *tfo_library_load(const char *path) {
  struct stat status;
  if (!path || stat(path, &status) || !S_ISDIR(status.st_mode)) return load(path, load_ops);
  bool has_loaded = false;
  TRY(folder_each(path, load_if_library, &has_loaded));
  return has_loaded ? NULL
                    : error_invalid("%s: not a shared library, nor a folder with .so files", path);
}

TfoError *tfo_library_load_device(const char *path) { return load(path, load_device); }
