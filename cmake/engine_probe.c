/* Loads the engine that it is given. Prints its version, and then a line for each thing that tfops
 * relies on beyond the C API and does not find there. CheckEngine.cmake runs it. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "engine/cxx_symbols.h"
#include "engine/filesystem_abi.h"
#include "engine/imports.h"
#include "engine/letter_case.h"

/* `function` points to a function pointer, which ISO C lets no object pointer be cast to. */
static bool find(const char *symbol, void *function) {
  void *address = dlsym(RTLD_DEFAULT, symbol);
  if (function) memcpy(function, (const void *)&address, sizeof address);
  return address != NULL;
}

static bool has_all_symbols(void) {
  static const char *const needed[][2] = {
      {SYMBOL_ONEDNN_IS_ON, "tensorflow::IsMKLEnabled"},
      {SYMBOL_SNAPPY_LENGTH, "tsl::port::Snappy_GetUncompressedLength"},
      {SYMBOL_SNAPPY_EXPAND, "tsl::port::Snappy_Uncompress"},
      {SYMBOL_REGISTER_FILESYSTEM, "RegisterFilesystemPluginImpl"},
      {SYMBOL_GET_NEXT, "tensorflow::data::DatasetBaseIterator::GetNext"},
      {SYMBOL_TENSOR_DATA, "tensorflow::Tensor::data"},
      {SYMBOL_TENSOR_BYTES, "tensorflow::Tensor::TotalBytes"},
      {SYMBOL_COPY_ROW, "tensorflow::batch_util::CopySliceToElement"},
      {SYMBOL_MOVE_ROW, "tensorflow::batch_util::MaybeMoveSliceToElement"},
  };
  bool has_all = true;
  for (size_t i = 0; i < COUNT_OF(needed); i++) {
    if (find(needed[i][0], NULL)) continue;
    printf("it lacks the C++ function %s, as %s\n", needed[i][1], needed[i][0]);
    has_all = false;
  }
  return has_all;
}

static bool can_set_log_level(void) {
  static const char *const symbols[] = {SYMBOLS_LOG_LEVEL};
  for (size_t i = 0; i < COUNT_OF(symbols); i++)
    if (find(symbols[i], NULL)) return true;
  return false;
}

static bool has_all_log_sinks_or_none(void) {
  bool has_one = find(SYMBOL_GET_LOG_SINKS, NULL);
  return find(SYMBOL_ADD_LOG_SINK, NULL) == has_one &&
         find(SYMBOL_REMOVE_LOG_SINK, NULL) == has_one;
}

/* Redirecting a function to itself changes nothing, and counts the calls that are in reach. */
static void check_redirects(void) {
  static const char *const symbols[] = {(SYMBOL_GET_NEXT), SYMBOL_COPY_ROW, SYMBOL_MOVE_ROW,
                                        "pthread_create",  "__cxa_atexit",  "getenv"};
  for (size_t i = 0; i < COUNT_OF(symbols); i++) {
    Redirect redirect = {symbols[i], NULL};
    if (!find(symbols[i], (void *)&redirect.replacement) || !imports_redirect(&redirect, 1))
      printf("it does not import %s, so tfops cannot stand in for that function\n", symbols[i]);
  }
}

static bool can_redirect_letter_case(void) {
  Redirect redirects[LETTER_CASE_REDIRECTS];
  return imports_redirect(redirects, letter_case_redirects(redirects)) > 0;
}

/* The engine refuses a plug-in that has no allocator, which gives a status to look at. */
static bool returns_status_as_tf_status(void) {
  TF_Status *(*register_into)(TF_Status *, const Plugin *) = NULL;
  TF_Code (*code_of)(const TF_Status *) = NULL;
  ReturnedStatus returned = {{0}};
  TF_Status *status = (TF_Status *)&returned;
  return find(SYMBOL_REGISTER_FILESYSTEM, (void *)&register_into) &&
         find("TF_GetCode", (void *)&code_of) && register_into(status, &(Plugin){0}) == status &&
         code_of(status) == TF_FAILED_PRECONDITION && !returned.words[1];
}

static const struct {
  bool (*holds)(void);
  const char *otherwise;
} checks[] = {
    {can_set_log_level, "it has no absl::SetMinLogLevel of a known release of Abseil"},
    {has_all_log_sinks_or_none, "it has only some of the functions for a tsl::TFLogSink"},
    {can_redirect_letter_case, "tfops cannot keep its ICU from following the user's language"},
    {returns_status_as_tf_status, "it returns an absl::Status in another way than tfops expects"},
};

int main(int argc, char **argv) {
  setbuf(stdout, NULL);
  const char *(*version)(void) = NULL;
  if (argc != 2 || !dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL) ||
      !find("TF_Version", (void *)&version)) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: engine_probe LIBRARY");
    return 1;
  }
  puts(version());
  if (has_all_symbols()) {
    check_redirects();
    for (size_t i = 0; i < COUNT_OF(checks); i++)
      if (!checks[i].holds()) puts(checks[i].otherwise);
  }
  _exit(0); /* without the engine's destructors */
}
