/* How the target that a module was built for passes values, where that may differ from our ABI. */
#ifndef COMPILE_CONVENTION_H
#define COMPILE_CONVENTION_H
#include <llvm-c/Types.h>
#include <stdbool.h>

/* Where va_arg looks for a value of two words. */
typedef enum {
    SLOTS_UNKNOWN, /* the target's variadic functions cannot be taken */
    SLOTS_PACKED,
    SLOTS_ALIGNED,
} SlotRule;

typedef struct {
    const char *name; /* with which the target's triples begin */
    SlotRule slots;
    bool passes_addresses;    /* a structure's slot holds the address of a copy */
    bool has_short_types;     /* `double` and `long long` have 32 bits */
    bool has_own_long_double; /* it is not `double` */
} Convention;

/* Marks each function that the module defines as built for this target. */
void mark_convention(LLVMModuleRef module, const Convention *convention);
/* `aligns_pairs`: whether the target's data layout aligns 64-bit integers so. Never NULL. */
const Convention *find_convention(const char *triple, bool aligns_pairs);
/* Of a definition; NULL if it was built for our own ABI. */
const Convention *convention_of(LLVMValueRef function);
#endif
