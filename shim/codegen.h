/* LLVM's instruction selection for a machine that is described at run time.
 *
 * The types with registers are the integer of the word's width and one opaque vector. The shim knows no real
 * operation: it selects the generic ones below, and every policy is a field or a callback of the ShimTarget.
 */
#ifndef SHIM_CODEGEN_H
#define SHIM_CODEGEN_H
#include "shim/sites.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    /* These are always selected. */
    SHIM_ADD,
    SHIM_SUB,
    SHIM_MUL,
    SHIM_AND,
    SHIM_IOR,
    SHIM_XOR,
    SHIM_SHL,
    SHIM_SHR,
    SHIM_SHRU,
    SHIM_DIV,
    SHIM_DIVU,
    SHIM_EXTEND_8, /* with the sign */
    SHIM_EXTEND_16,
    SHIM_EXTEND_32,
    SHIM_EQ,
    SHIM_NE,
    SHIM_GT,
    SHIM_GE,
    SHIM_LT,
    SHIM_LE,
    SHIM_GTU,
    SHIM_GEU,
    SHIM_LTU,
    SHIM_LEU,
    SHIM_ABS,
    /* These only if the target says so. */
    SHIM_MOD,
    SHIM_MODU,
    SHIM_MIN,
    SHIM_MAX,
    SHIM_MINU,
    SHIM_MAXU,
    SHIM_MULHI,
    SHIM_MULHIU,
    SHIM_ROTL,
    SHIM_ROTR,
    SHIM_OPERATION_COUNT
} ShimOperation;

/* What the vectorisers ask the cost of. */
typedef enum {
    SHIM_VECTOR_INSTRUCTION, /* `opcode`; a cast and a comparison have a `source` */
    SHIM_VECTOR_INTRINSIC,
    SHIM_VECTOR_BROADCAST,
    SHIM_VECTOR_SHUFFLE,
    SHIM_VECTOR_INSERT,
    SHIM_VECTOR_EXTRACT,
    SHIM_VECTOR_REDUCTION,   /* by `opcode` or `intrinsic` */
    SHIM_VECTOR_WIDENED_SUM, /* of the lanes of `source`, or with LLVMMul of products, as the scalar `type` */
} ShimVectorWork;

typedef struct {
    ShimVectorWork work;
    unsigned opcode; /* an LLVMOpcode, or 0 */
    unsigned intrinsic;
    LLVMTypeRef type, source;
    LLVMValueRef origin;                            /* the scalar load or store, if it is known */
    unsigned alignment_bytes;                       /* of a load or store */
    unsigned stride, used_count;                    /* of interleaved loads or stores; else 0 */
    bool has_uniform_operand, has_constant_operand; /* the second */
    bool is_ordered, is_unsigned;
} ShimVectorQuery;

typedef struct {
    /* Of the opaque type, a vector of `bfloat`; or 0. It is only loaded, stored, joined in phis, and passed
     * to and from instruction functions. */
    unsigned opaque_bits;
    unsigned bits, register_count; /* for the vectorisers; 0 if they have nothing to use */
    bool sums_in_loop;             /* a sum is better reduced in each trip than after the loop */
    void *context;
    unsigned (*cost)(void *context, const ShimVectorQuery *query);
} ShimVectors;

typedef struct {
    const char *data_layout;
    unsigned word_bits;
    unsigned register_count;
    unsigned result_limit;          /* a function with more words of results returns them in memory */
    unsigned jump_table_minimum;    /* cases */
    unsigned full_unroll_threshold; /* in instructions, for loops with no pragma */
    bool optimises;
    bool selects_by_shifts; /* a mask that they spread is cheaper than a select */
    bool selects[SHIM_OPERATION_COUNT];
    ShimVectors vectors;
    const char *const *routines; /* the library functions that selection may call; ends with NULL */

    void *context; /* of the callbacks */
    /* In simple operations; negative for LLVM's own estimate. */
    int (*instruction_cost)(void *context, LLVMValueRef instruction);
    bool (*is_cheap_immediate)(void *context, int64_t value);
} ShimTarget;

/* The target must outlive the result, which LLVMRunPasses takes and LLVMDisposeTargetMachine frees. */
LLVMTargetMachineRef shim_create_target_machine(const ShimTarget *target);

typedef enum {
    SHIM_UNDEFINED,
    SHIM_REGISTER, /* virtual register `id` */
    SHIM_NUMBER,   /* `offset` */
    SHIM_GLOBAL,   /* the variable or function `value`, plus `offset` */
    SHIM_ROUTINE,  /* the library function `name` */
    SHIM_FRAME,    /* frame object `id` */
    SHIM_BLOCK,    /* block `id` */
    SHIM_LABEL,    /* the address of the IR block `value`, plus `offset` */
    SHIM_TABLE,    /* jump table `id` */
} ShimOperandKind;

typedef struct {
    ShimOperandKind kind;
    uint32_t id;
    int64_t offset;
    LLVMValueRef value;
    const char *name;
} ShimOperand;

typedef enum { SHIM_EXTENDS_ANYHOW, SHIM_EXTENDS_SIGN, SHIM_EXTENDS_ZERO } ShimExtension;

typedef enum {
    SHIM_COPY,    /* all operands but registers and blocks come from these */
    SHIM_PHI,     /* of pairs of a register and a block */
    SHIM_COMPUTE, /* `detail` is the ShimOperation */
    SHIM_SELECT,  /* condition, if true, if false */
    SHIM_LOAD,    /* address; `detail` is the ShimExtension */
    SHIM_STORE,   /* address, value */
    SHIM_ARGUMENTS,
    SHIM_CALL, /* callee, arguments; `detail` says whether it is a tail call */
    SHIM_RETURN,
    SHIM_BRANCH, /* condition, block */
    SHIM_JUMP,
    SHIM_INDIRECT,
} ShimOpcode;

typedef struct {
    uint32_t address_space, size_bytes, alignment_bytes, alias_class;
    bool is_volatile, is_invariant;
    bool keeps_to_trip; /* its block is a loop with the mark SHIM_INDEPENDENT_TRIPS */
    ShimOperand object; /* SHIM_GLOBAL, SHIM_FRAME or SHIM_TABLE if the access lies in that one */
} ShimAccess;

/* A call of a `speculatable` function that touches no memory is moved and merged like any operation. */
typedef struct {
    ShimOpcode opcode;
    uint32_t detail;
    const ShimOperand *operands; /* the outputs, then the inputs */
    uint32_t output_count, input_count;
    ShimAccess access;
    ShimSiteEdge edges[2]; /* that a branch follows if it is taken, and if it is not */
    const char *file;      /* not ended by a NUL */
    uint32_t file_length, line;
} ShimInstruction;

/* Everything that a callback gets is valid only during the call. Blocks are numbered in the order of their
 * arrival, and so are frame objects and jump tables. */
typedef struct {
    void *context;
    void (*begin_function)(void *context, LLVMValueRef function, uint32_t register_count);
    void (*frame_object)(void *context, uint64_t size_bytes, uint32_t alignment_bytes);
    void (*jump_table)(void *context, const uint32_t *blocks, uint32_t count);
    /* `origin` is the IR block that begins here, or NULL. `trip_count` is 0 unless it heads a counted loop.
     */
    void (*block)(void *context, LLVMBasicBlockRef origin, uint32_t trip_count, bool forbids_unrolling);
    void (*successor)(void *context, uint32_t block, float probability);
    void (*instruction)(void *context, const ShimInstruction *instruction);
    /* A square matrix by alias class: whether an access of the row must stay before a later one of the
     * column. It holds for any two times in one call, but for two different entries into a loop that has a
     * test for overlap before it. Class 0 is any memory. */
    void (*end_function)(void *context, const uint8_t *may_alias, uint32_t class_count);
} ShimReceiver;

/* Selects every function that the module defines, which must have no inline asm, variadic or by-value
 * arguments, atomics or variable-sized allocas. It may add constants to the module. */
void shim_select(LLVMTargetMachineRef machine, LLVMModuleRef module, const ShimReceiver *receiver);

#ifdef __cplusplus
}
#endif
#endif
