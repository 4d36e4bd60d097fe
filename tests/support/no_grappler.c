/* Turns Grappler off in a test program's sessions and eager scopes, by standing in for the two
 * calls that give the engine its config. Only programs with AddressSanitizer link this. That
 * sanitizer does not see into the engine, but makes Grappler, which does little but allocate, six
 * times as slow. The same tests run with Grappler in the plain build. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void SetConfig(void *options, const void *config, size_t size, void *status);
__attribute__((visibility("default"))) SetConfig TF_SetConfig, TFE_ContextOptionsSetConfig;

static void set_config(const char *call, void *options, const void *config, size_t size,
                       void *status) {
  /* graph_options { rewrite_options { disable_meta_optimizer: true } } */
  static const char no_grappler[] = {0x52, 0x05, 0x52, 0x03, (char)0x98, 0x01, 0x01};
  char merged[size + sizeof no_grappler]; /* some tests make malloc fail */
  void *address = dlsym(RTLD_NEXT, call);
  if (!address) abort();
  if (size) memcpy(merged, config, size);
  memcpy(merged + size, no_grappler, sizeof no_grappler);

  SetConfig *engine_call;
  memcpy(&engine_call, &address, sizeof address);
  engine_call(options, merged, sizeof merged, status);
}

void TF_SetConfig(void *options, const void *config, size_t size, void *status) {
  set_config(__func__, options, config, size, status);
}

void TFE_ContextOptionsSetConfig(void *options, const void *config, size_t size, void *status) {
  set_config(__func__, options, config, size, status);
}
