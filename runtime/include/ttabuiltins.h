/* Builtins that clang lacks for a TTA, or that must differ there. ttacc includes this in every source. */
#ifndef TTABUILTINS_H
#define TTABUILTINS_H
__attribute__((__returns_twice__)) int __tta_setjmp(void *) __asm__("setjmp");
__attribute__((__noreturn__)) void __tta_longjmp(void *, int) __asm__("longjmp");
#define __builtin_setjmp __tta_setjmp
#define __builtin_longjmp __tta_longjmp

/* A caller cannot tell this type from __int128, so it gives both that one's alignment, which clang's va_arg
 * does not expect. Clang then pads the later arguments wrongly, so the variable tells ttacc to look for such
 * calls. */
#if defined __SIZEOF_INT128__ && !defined __cplusplus
#define __tta_is_widest(...)                                                                                 \
    (__builtin_types_compatible_p(__VA_ARGS__, _BitInt(128)) ||                                              \
     __builtin_types_compatible_p(__VA_ARGS__, unsigned _BitInt(128)))
#define __tta_align_list(list)                                                                               \
    __extension__({                                                                                          \
        __attribute__((__used__)) static const char __tta_reads_bit_int = 0;                                 \
        (void)((list) = __builtin_align_up(list, 16));                                                       \
    })
#define __builtin_va_arg(list, ...)                                                                          \
    (__builtin_choose_expr(__tta_is_widest(__VA_ARGS__), __tta_align_list(list), (void)0),                   \
     __builtin_va_arg(list, __VA_ARGS__))
#endif
#endif
