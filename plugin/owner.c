#include "owner.h"

#include <stdlib.h>
#include <string.h>

#include "config.pb-c.h"
#include "tfops_embedding.h"

struct Owner {
  Owner *next;
  char *name;         /* that tfops gave it, or NULL */
  const void *device; /* without a name: the address of its device's name */
  int threads;
  size_t kernels;
  bool outlives_kernels;
  System *system;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Owner *owners;

static Owner *find(const char *name, const void *device) {
  for (Owner *owner = owners; owner; owner = owner->next)
    if (name ? owner->name && strcmp(owner->name, name) == 0 : owner->device == device)
      return owner;
  return NULL;
}

static Owner *find_or_add(const Pb__Config *config, const void *device) {
  const Pb__Config__Metadata *metadata =
      config->experimental ? config->experimental->session_metadata : NULL;
  const char *name = metadata ? metadata->name : NULL;
  if (name && strncmp(name, EMBEDDING_OWNER_PREFIX, strlen(EMBEDDING_OWNER_PREFIX)) != 0)
    name = NULL;
  Owner *owner = find(name, device);
  if (owner) return owner;

  owner = malloc(sizeof *owner);
  char *copy = name ? strdup(name) : NULL;
  if (!owner || (name && !copy)) {
    free(owner);
    free(copy);
    return NULL;
  }
  *owner = (Owner){.next = owners,
                   .name = copy,
                   .device = name ? NULL : device,
                   .threads = config->intra_op_parallelism_threads};
  owners = owner;
  return owner;
}

static Pb__Config *session_config(TF_OpKernelContext *context) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_Status *status = TF_NewStatus();
  TF_GetSerializedConfigProto(context, buffer, status);
  Pb__Config *config =
      TF_GetCode(status) == TF_OK ? pb__config__unpack(NULL, buffer->length, buffer->data) : NULL;
  TF_DeleteStatus(status);
  TF_DeleteBuffer(buffer);
  return config;
}

bool owner_join(_Atomic(Owner *) *owner, TF_OpKernelContext *context, Fault *fault) {
  if (*owner) return true;
  Pb__Config *config = session_config(context);
  if (!config) return fault_invalid(fault, "the session's config cannot be read");
  pthread_mutex_lock(&lock);
  Owner *found = *owner ? NULL : find_or_add(config, TF_GetDeviceName(context).data);
  if (found) {
    found->kernels++;
    *owner = found;
  }
  pthread_mutex_unlock(&lock);
  pb__config__free_unpacked(config, NULL);
  return *owner || fault_no_memory(fault);
}

/* Called with the lock, which it lets go of. */
static void unlock_and_sweep(Owner *owner) {
  bool unused = owner && !owner->kernels && !owner->outlives_kernels;
  if (unused) {
    Owner **link = &owners;
    while (*link != owner) link = &(*link)->next;
    *link = owner->next;
  }
  pthread_mutex_unlock(&lock);
  if (!unused) return;
  system_release(owner->system);
  free(owner->name);
  free(owner);
}

void owner_leave(Owner *owner) {
  if (!owner) return;
  pthread_mutex_lock(&lock);
  owner->kernels--;
  unlock_and_sweep(owner);
}

void tfops_embedding_release(const char *name) {
  pthread_mutex_lock(&lock);
  Owner *owner = name ? find(name, NULL) : NULL;
  System *system = owner ? owner->system : NULL;
  if (owner) {
    owner->system = NULL;
    owner->outlives_kernels = false;
  }
  unlock_and_sweep(owner);
  system_release(system);
}

size_t tfops_embedding_trim_queue(const char *name, size_t keep) {
  pthread_mutex_lock(&lock);
  Owner *owner = name ? find(name, NULL) : NULL;
  size_t count = owner && owner->system ? queues_trim(&owner->system->queues, keep) : 0;
  pthread_mutex_unlock(&lock);
  return count;
}

int owner_threads(const Owner *owner) { return owner->threads; }

System *owner_system(Owner *owner) {
  pthread_mutex_lock(&lock);
  System *system = owner->system;
  if (system) atomic_fetch_add(&system->references, 1);
  pthread_mutex_unlock(&lock);
  return system;
}

/* A session keeps its kernels to its end, so the last of them can free its tables. An eager context
 * drops kernels when it likes. The two differ in their step ids, which only sessions count upward
 * from 1. */
void owner_replace_system(Owner *owner, System *system, TF_OpKernelContext *context) {
  pthread_mutex_lock(&lock);
  System *old = owner->system;
  owner->system = system;
  owner->outlives_kernels = system && (owner->name || TF_GetStepId(context) <= 0);
  pthread_mutex_unlock(&lock);
  system_release(old);
}
