/* The files that the reference is made of, built into the program. */
#ifndef REFERENCE_TEXTS_H
#define REFERENCE_TEXTS_H

/* A file's name and then its text, each with a NUL after it, and so on up to an empty name. */
__attribute__((visibility("hidden"))) extern const char reference_texts[];

#endif
