/* From the engine's message back to an op. The message ends in the names of nodes, innermost first,
 * as "[[{{node inner}}]]" and then "[[outer]]", and may put "{{function_node f}}" before one. A
 * node that was inlined is named by its path, such as "call/inner" or "loop/body/_1/inner". */
#include <stdio.h>
#include <string.h>

#include "graph/private.h"
#include "graph/site.h"
#include "graph/walk.h"

typedef struct Name {
  const char *text;
  size_t length;
} Name;

/* Takes "<part>/" off the front, if it is there. */
static bool skip_part(Name *name, const char *part, size_t length) {
  if (name->length <= length || strncmp(name->text, part, length) != 0 || name->text[length] != '/')
    return false;
  *name = (Name){name->text + length + 1, name->length - length - 1};
  return true;
}

static bool is_named(Name name, const char *text) {
  return strlen(text) == name.length && strncmp(text, name.text, name.length) == 0;
}

/* The function of `op` that the rest of a path lies in. */
static const TfoFunction *entered(const TfoOp *op, Name *path) {
  static const char *const parts[][2] = {
      {"body", "body"}, {"cond", "cond"}, {"then", "then_branch"}, {"else", "else_branch"}};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    TfoAttr attr = tfo_op_attr(op, parts[i][1]);
    if (attr.kind != TFO_ATTR_FUNCTION || !skip_part(path, parts[i][0], strlen(parts[i][0])))
      continue;
    skip_part(path, path->text, strcspn(path->text, "/"));
    return attr.function;
  }
  TfoAttr called = tfo_op_attr(op, "f");
  return called.kind == TFO_ATTR_FUNCTION ? called.function : NULL;
}

static bool starts_path(const TfoOp *op, Name path) {
  return is_named(path, op->name) ||
         (op->def->has_functions && skip_part(&path, op->name, strlen(op->name)));
}

static const TfoOp *start_in_body(const TfoFunction *function, Name path) {
  const TfoOp *op = function ? function->body.first : NULL;
  while (op && !starts_path(op, path)) op = op->next;
  return op;
}

/* The site of the innermost op that has one, on a path that starts at `op`. */
static const char *site_along(const TfoOp *op, Name path) {
  const char *site = NULL;
  while (op) {
    if (op->site) site = op->site;
    if (!skip_part(&path, op->name, strlen(op->name))) break;
    const TfoFunction *function = entered(op, &path);
    op = start_in_body(function, path);
  }
  return site;
}

static const char *site_outside_functions(const Walk *walk, Name path) {
  for (size_t i = 0; i < walk->ops.count; i++) {
    const TfoOp *op = walk->ops.data[i];
    if (op->node && !op->graph->function && starts_path(op, path)) return site_along(op, path);
  }
  return NULL;
}

/* The message may name the function. If not, all bodies that have such a node must agree. */
static const char *site_in_functions(const Walk *walk, const char *message, Name path) {
  const char *site = NULL;
  for (size_t i = 0; i < walk->functions.count; i++) {
    const TfoFunction *function = walk->functions.data[i];
    const char *found = site_along(start_in_body(function, path), path);
    if (found && strstr(message, function->name)) return found;
    if (found) site = !site || site == found ? found : "";
  }
  return site && *site ? site : NULL;
}

/* Gives the text after the name. NULL if there is none. */
static const char *next_name(const char *text, Name *name, bool *is_in_function) {
  const char *start = strstr(text, "\t [[");
  if (!start) return NULL;
  start += strlen("\t [[");
  *is_in_function = strncmp(start, "{{function_node ", strlen("{{function_node ")) == 0;
  const char *node = *start == '{' ? strstr(start, "{{node ") : NULL;
  if (node) start = node + strlen("{{node ");
  *name = (Name){start, strcspn(start, "}]")};
  return start + name->length;
}

static const char *site_in_walk(const Walk *walk, const char *message, bool is_eager) {
  Name name;
  bool is_in_function;
  for (const char *rest = message; (rest = next_name(rest, &name, &is_in_function));) {
    is_in_function |= is_eager || strstr(rest, "\t [[");
    const char *site = is_in_function ? site_in_functions(walk, message, name)
                                      : site_outside_functions(walk, name);
    if (site) return site;
  }
  return NULL;
}

const char *site_blamed(const char *message, TfoOps ends) {
  if (!strstr(message, "\t [[") || !ends.count) return NULL;
  Walk walk = {.body = walk_every_body};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < ends.count; i++) error = walk_from(&walk, ends.data[i]);
  const char *site = error ? NULL : site_in_walk(&walk, message, !ends.data[0]->node);
  tfo_error_free(error);
  walk_free(&walk);
  return site;
}

/* The op that has the name, or the longest part of it before a "/". */
static const TfoOp *op_on_path(const TfoScope *root, const char *name) {
  char part[1024];
  snprintf(part, sizeof part, "%s", name);
  for (;;) {
    const TfoOp *op = scope_find_op(root, part);
    char *slash = strrchr(part, '/');
    if (op || !slash) return op;
    *slash = '\0';
  }
}

/* A body's names are its own, so the type tells its nodes from those of the graph. A node of
 * another type is one that the optimizer has put in an op's place. */
const char *site_of_node(const TfoScope *root, const Walk *graph, const char *name,
                         const char *type) {
  Name path = {name, strlen(name)};
  const TfoOp *op = op_on_path(root, name);
  if (op && is_named(path, op->name) && op_is(op, type)) return op->site;
  const char *site = op && op->def->has_functions ? NULL : site_in_functions(graph, "", path);
  return site || !op ? site : site_along(op, path);
}
