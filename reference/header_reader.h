/* Reads a public header for people: its comments, and its declarations without the machinery of
 * macros.h. It relies on the layout that clang-format gives, and is no parser of C at large. */
#ifndef REFERENCE_HEADER_READER_H
#define REFERENCE_HEADER_READER_H

#include <jansson.h>

/* Gives {"name", "about", "sections"}. A section is a comment with what stands right under it:
 * {"comment", "declaration", "names"}, of which any may be empty. One whose comment refers to the
 * section before has that as "follows".
 *
 * Each public name that `declared` lacks is added to it, as {"kind", "header", "section"}. The kind
 * is "call", "type", "constant" or "macro". */
json_t *header_read(const char *name, const char *text, json_t *declared);

#endif
