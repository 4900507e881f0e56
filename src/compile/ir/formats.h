/* What a whole program can pass to the library's printf and scanf. */
#ifndef COMPILE_IR_FORMATS_H
#define COMPILE_IR_FORMATS_H
#include "compile/compilation.h"

/* What a format's conversions read, or with scanf write. */
enum {
    FORMAT_REAL = 1,
    FORMAT_LONG_REAL = 2,   /* %lf */
    FORMAT_LONG_DOUBLE = 4, /* %Lf */
    FORMAT_LONG_LONG = 8,   /* %lld, %jd */
    FORMAT_RARE = 16,       /* %2$d, %ls, %lc, %b */
};
/* Adds to `features` those of each format that the pointer can be. Returns false if some are not known. */
bool trace_formats(Arena *arena, IrValue pointer, unsigned *features);
/* Of all the module's strings, taken as formats. */
unsigned features_of_all_strings(LLVMModuleRef module);

/* These two need the library linked, and variadic calls not yet lowered. */
bool passes_variadic_floats(const Compilation *compilation);
bool may_print_rare_formats(const Compilation *compilation);
#endif
