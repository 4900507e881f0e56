/* What C++ without exceptions and Rust without std expect of a system. */
#include <stdlib.h>
#include <ttaruntime.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif

#define DEFINE_NEW(name, symbol, allocation, ...)                                                            \
    void *name(__VA_ARGS__) __asm__(symbol);                                                                 \
    void *name(__VA_ARGS__)                                                                                  \
    {                                                                                                        \
        void *block = allocation;                                                                            \
        if (!block)                                                                                          \
            abort();                                                                                         \
        return block;                                                                                        \
    }
DEFINE_NEW(__tta_new, "_Znw" SIZE, malloc(size), size_t size)
DEFINE_NEW(__tta_new_array, "_Zna" SIZE, __tta_new(size), size_t size)
DEFINE_NEW(__tta_new_aligned, "_Znw" SIZE "St11align_val_t", aligned_alloc(unit, size), size_t size,
           size_t unit)
DEFINE_NEW(__tta_new_aligned_array, "_Zna" SIZE "St11align_val_t", __tta_new_aligned(size, unit), size_t size,
           size_t unit)

/* Each form passes on to the plainest, so that a program need replace only that. */
#define DEFINE_DELETE(name, symbol, release, ...)                                                            \
    void name(void *block, ##__VA_ARGS__) __asm__(symbol);                                                   \
    void name(void *block, ##__VA_ARGS__)                                                                    \
    {                                                                                                        \
        release(block);                                                                                      \
    }
DEFINE_DELETE(__tta_delete, "_ZdlPv", free)
DEFINE_DELETE(__tta_delete_array, "_ZdaPv", __tta_delete)
DEFINE_DELETE(__tta_delete_sized, "_ZdlPv" SIZE, __tta_delete, size_t size)
DEFINE_DELETE(__tta_delete_sized_array, "_ZdaPv" SIZE, __tta_delete_array, size_t size)
DEFINE_DELETE(__tta_delete_aligned, "_ZdlPv" SIZE "St11align_val_t", free, size_t size, size_t unit)
DEFINE_DELETE(__tta_delete_aligned_array, "_ZdaPv" SIZE "St11align_val_t", free, size_t size, size_t unit)
DEFINE_DELETE(__tta_delete_unsized_aligned_array, "_ZdaPvSt11align_val_t", free, size_t unit)

/* The guard of a local static: callers test its first byte, or bit 0 of its first word. */
int __cxa_guard_acquire(const unsigned *guard)
{
    return *guard == 0;
}

void __cxa_guard_release(unsigned *guard)
{
    *guard = 0x01010101;
}

void __cxa_pure_virtual(void)
{
    __tta_trap(TTA_TRAP_BUILTIN, 0);
}

void rust_eh_personality(void)
{
    abort();
}
