/* C names: how they are made, and which are taken. */
#ifndef GENERATOR_NAMES_H
#define GENERATOR_NAMES_H

#include <jansson.h>
#include <stdbool.h>

/* "Conv2DBackpropInputV2" gives "conv2d_backprop_input_v2". */
char *name_snake(const char *op_type);
char *name_upper(const char *name);

/* An op's type without the ">" that follows a namespace. */
char *name_camel(const char *op_type);

/* Whether the text is an identifier that starts with a letter. */
bool name_is_valid(const char *name);

/* The name of a parameter or field: with an underscore appended if it is a keyword, a standard
 * macro, or one of the space-separated words in `reserved`. */
const char *name_member(const char *name, const char *reserved);

/* The names that the headers declare, as an object from a name to whatever owns it. */
json_t *names_in_headers(char *const *paths, int count);

#endif
