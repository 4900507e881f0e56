/* Builtins of GCC that clang has only for other targets. ttacc includes this in every source. */
#ifndef TTABUILTINS_H
#define TTABUILTINS_H
__attribute__((__returns_twice__)) int __tta_setjmp(void *) __asm__("setjmp");
__attribute__((__noreturn__)) void __tta_longjmp(void *, int) __asm__("longjmp");
#define __builtin_setjmp __tta_setjmp
#define __builtin_longjmp __tta_longjmp
#endif
