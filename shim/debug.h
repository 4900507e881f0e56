/* What llvm-c lacks for reading debugging information. Names last as long as the context, and are never NULL.
 */
#ifndef SHIM_DEBUG_H
#define SHIM_DEBUG_H
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A variable, a function, a block or a location. */
typedef struct {
    const char *name, *file;
    uint32_t line;
    LLVMMetadataRef type;  /* of a variable */
    LLVMMetadataRef scope; /* the block or function around it, or NULL */
    bool is_function;
} ShimEntity;
ShimEntity shim_entity(LLVMMetadataRef handle);

typedef enum {
    SHIM_TYPE_OTHER,
    SHIM_TYPE_SIGNED,
    SHIM_TYPE_UNSIGNED,
    SHIM_TYPE_FLOAT,
    SHIM_TYPE_POINTER,
    SHIM_TYPE_ARRAY,
    SHIM_TYPE_STRUCTURE,
} ShimTypeKind;

/* Without typedefs and qualifiers. An enumeration is an integer that has parts. */
typedef struct {
    LLVMMetadataRef node; /* NULL for void */
    ShimTypeKind kind;
    const char *name;
    uint64_t size_bits;
    LLVMMetadataRef target;
    uint32_t part_count;
} ShimType;
ShimType shim_type(LLVMMetadataRef handle);

/* A member, a base class, a constant of an enumeration or a dimension. */
typedef struct {
    const char *name;
    LLVMMetadataRef type; /* NULL for what has no place in a structure */
    uint64_t number;      /* an offset in bits, a constant, or a length, which is 0 if unknown */
    uint32_t width_bits;  /* of a bit-field */
} ShimTypePart;
ShimTypePart shim_type_part(LLVMMetadataRef node, uint32_t index);

/* Where a static variable, or a part of one, is. */
typedef struct {
    LLVMMetadataRef variable;
    uint64_t offset_bytes, size_bytes; /* 0 and 0 for the whole */
    bool is_constant;                  /* `value` */
    bool is_flag;                      /* the global is one bit, and chooses between the two */
    uint64_t value, value_if_set;
} ShimPiece;
typedef void ShimPieceVisitor(void *context, const ShimPiece *piece);
/* Every static variable of the source, whether or not a global holds it. */
void shim_visit_variables(LLVMModuleRef module, ShimPieceVisitor *visit, void *context);
void shim_visit_pieces(LLVMValueRef global, ShimPieceVisitor *visit, void *context);

/* From the instruction on, a local variable is at `address`; or, if `is_indirect`, where that points. */
typedef void ShimDeclarationVisitor(void *context, LLVMValueRef instruction, LLVMMetadataRef variable,
                                    LLVMValueRef address, bool is_indirect);
/* Visits the declarations of the function's own variables, and drops all its records of variables and labels.
 */
void shim_take_declarations(LLVMValueRef function, ShimDeclarationVisitor *visit, void *context);

#ifdef __cplusplus
}
#endif
#endif
