/* What lower layers call of this one. */
#include "engine/session_config.h"
#include "tfops_embedding.h"

__attribute__((constructor)) static void register_hooks(void) {
  config_on_release(tfops_embedding_release);
}
