/* The engine's interface for file system plug-ins, version 0, whose header it does not ship and is
 * not C. A table may stop early, and a NULL entry is unimplemented. */
#ifndef ENGINE_FILESYSTEM_ABI_H
#define ENGINE_FILESYSTEM_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <tensorflow/c/tf_status.h>

#include "engine/cxx_symbols.h"

/* The engine's holder for the plug-in's state of a file, or of the file system. */
typedef struct Slot {
  void *state;
} Slot;

typedef void (*UnusedEntry)(void);
typedef void (*OpenEntry)(const Slot *system, const char *path, Slot *file, TF_Status *status);
typedef void (*PathEntry)(const Slot *system, const char *path, TF_Status *status);
typedef void (*FileEntry)(const Slot *file, TF_Status *status);

typedef struct ReaderTable {
  void (*cleanup)(Slot *file);
  int64_t (*read)(const Slot *file, uint64_t offset, size_t size, char *bytes, TF_Status *status);
} ReaderTable;

typedef struct WriterTable {
  void (*cleanup)(Slot *file);
  void (*append)(const Slot *file, const char *bytes, size_t size, TF_Status *status);
  UnusedEntry tell;
  FileEntry flush, sync, close;
} WriterTable;

typedef struct SystemTable {
  void (*init)(Slot *system, TF_Status *status);
  void (*cleanup)(Slot *system);
  OpenEntry open_to_read, open_to_write, open_to_append;
  UnusedEntry map_file, make_folder;
  PathEntry make_folders;
  UnusedEntry remove_file, remove_folder, remove_tree;
  void (*rename)(const Slot *system, const char *from, const char *to, TF_Status *status);
  UnusedEntry copy;
  PathEntry exists;
  UnusedEntry all_exist, stat, is_folder;
  int64_t (*size)(const Slot *system, const char *path, TF_Status *status);
  char *(*translate)(const Slot *system, const char *uri);
  UnusedEntry list;
  int (*match)(const Slot *system, const char *pattern, char ***paths, TF_Status *status);
} SystemTable;

typedef struct TableEntry {
  int abi_version;
  int api_version;
  size_t size;
  void *table;
} TableEntry;

typedef struct Scheme {
  char *name;
  TableEntry system, reader, writer, mapped;
} Scheme;

/* The engine frees the schemes, their names and their tables with `release`. */
typedef struct Plugin {
  size_t scheme_count;
  Scheme *schemes;
  void *(*allocate)(size_t size);
  void (*release)(void *memory);
} Plugin;

/* An absl::Status, which is returned through memory, as a struct of this size is. */
typedef struct ReturnedStatus {
  uintptr_t words[4];
} ReturnedStatus;

/* What TF_RegisterFilesystemPlugin does once it has loaded a plug-in's library, which we are not.
 */
ReturnedStatus register_plugin(const Plugin *plugin) __asm__(SYMBOL_REGISTER_FILESYSTEM);

#endif
