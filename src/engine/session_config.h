/* Session options as a ConfigProto. */
#ifndef ENGINE_SESSION_CONFIG_H
#define ENGINE_SESSION_CONFIG_H

#include <tfops/session.h>

#include "base/arena.h"
#include "base/error.h"

enum { SESSION_NAME_SIZE = 48 };

/* What a serialized ConfigProto says beyond the user's options. */
typedef struct ConfigExtras {
  const char *name;
  const char *executor;
  bool place_pruned;
} ConfigExtras;

/* Names a session or an eager context, as its session_metadata.name. */
void config_unique_name(char name[SESSION_NAME_SIZE]);

/* Tells the listener that the session or context of this name is gone. */
void config_release_name(const char *name);

/* A hook, for a constructor to set: kernels that keep state under such names free it there. */
void config_on_release(void (*listener)(const char *name));

TFO_MUST_USE TfoError *config_check(const TfoSessionOptions *options);
/* Reads a caller's struct, or NULL, as options_read does, and checks its values. */
TFO_MUST_USE TfoError *config_read(const TfoSessionOptions *given, TfoSessionOptions *options);
/* Points `visible_gpus` at a copy in the arena. */
TFO_MUST_USE TfoError *config_keep_gpus(Arena *arena, TfoSessionOptions *options);
bool config_has_timeout(const TfoSessionOptions *options);
TFO_MUST_USE TfoError *timeout_check(int64_t timeout_ms);
TFO_MUST_USE TfoError *config_serialize(const TfoSessionOptions *options, ConfigExtras extras,
                                        TfoBytes *config);

/* A ConfigProto for tfops's own work, which hides every GPU. Free it with tfo_bytes_free. */
TFO_MUST_USE TfoError *config_without_gpus(TfoBytes *bytes);

#endif
