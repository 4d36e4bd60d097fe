/* Ends the code of an instruction set. */
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
