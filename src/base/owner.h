/* A count of the holds on something that is closed when the last one goes. Any thread may hold and
 * drop. */
#ifndef BASE_OWNER_H
#define BASE_OWNER_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct Owner {
  atomic_size_t holds;
  void (*close)(void *object);
  void *object;
} Owner;

/* These two take NULL. */
static inline Owner *owner_hold(Owner *owner) {
  if (owner) owner->holds++;
  return owner;
}

static inline void owner_drop(Owner *owner) {
  if (owner && !--owner->holds) owner->close(owner->object);
}

#endif
