/* Objects that a graph names by number. A new one gets the lowest number that is free, which is the
 * same in each run of a program. The caller holds a lock of its own around these calls. */
#ifndef BASE_NUMBERED_H
#define BASE_NUMBERED_H

#include <stdint.h>

/* The first field of such an object. A list is a pointer to its first item, or NULL. */
typedef struct Numbered {
  struct Numbered *next;
  int64_t number;
} Numbered;

static inline void numbered_add(Numbered **list, Numbered *item) {
  for (item->number = 0; *list && (*list)->number == item->number; list = &(*list)->next)
    item->number++;
  item->next = *list;
  *list = item;
}

static inline void numbered_remove(Numbered **list, const Numbered *item) {
  while (*list != item) list = &(*list)->next;
  *list = item->next;
}

/* The object, or NULL. */
static inline void *numbered_find(Numbered *list, int64_t number) {
  while (list && list->number != number) list = list->next;
  return list;
}

#endif
