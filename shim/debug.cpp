#include "shim/debug.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;
using namespace llvm::dwarf;

// The strings of metadata end in a NUL.
static const char *text(StringRef string)
{
    return string.empty() ? "" : string.data();
}

ShimEntity shim_entity(LLVMMetadataRef handle)
{
    Metadata *node = unwrap(handle);
    if (auto *variable = dyn_cast<DIVariable>(node))
        return {text(variable->getName()),
                text(variable->getFilename()),
                variable->getLine(),
                wrap(variable->getType()),
                wrap(dyn_cast_or_null<DILocalScope>(variable->getScope())),
                false};
    if (auto *function = dyn_cast<DISubprogram>(node))
        return {text(function->getName()),
                text(function->getFilename()),
                function->getLine(),
                nullptr,
                nullptr,
                true};
    if (auto *location = dyn_cast<DILocation>(node))
        return {"",      text(location->getFilename()), location->getLine(),
                nullptr, wrap(location->getScope()),    false};
    auto *block = cast<DILexicalBlockBase>(node);
    return {"", text(block->getFilename()), 0, nullptr, wrap(block->getScope()), false};
}

static ShimTypeKind kind_of(const DIType *type)
{
    if (auto *basic = dyn_cast<DIBasicType>(type)) {
        if (basic->getEncoding() == DW_ATE_float)
            return SHIM_TYPE_FLOAT;
        if (basic->getSignedness() == DIBasicType::Signedness::Signed)
            return SHIM_TYPE_SIGNED;
        return basic->getSignedness() || basic->getEncoding() == DW_ATE_boolean ? SHIM_TYPE_UNSIGNED
                                                                                : SHIM_TYPE_OTHER;
    }
    switch (type->getTag()) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return SHIM_TYPE_POINTER;
    case DW_TAG_array_type:
        return SHIM_TYPE_ARRAY;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return type->isForwardDecl() ? SHIM_TYPE_OTHER : SHIM_TYPE_STRUCTURE;
    case DW_TAG_enumeration_type:
        return shim_type(wrap(cast<DICompositeType>(type)->getBaseType())).kind;
    default:
        return SHIM_TYPE_OTHER;
    }
}

ShimType shim_type(LLVMMetadataRef handle)
{
    auto *type = cast_or_null<DIType>(unwrap(handle));
    while (isa_and_nonnull<DIDerivedType>(type) &&
           is_contained({DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type,
                         DW_TAG_atomic_type},
                        type->getTag()))
        type = cast<DIDerivedType>(type)->getBaseType();
    if (!type)
        return {nullptr, SHIM_TYPE_OTHER, "", 0, nullptr, 0};
    ShimType result = {wrap(type), kind_of(type), text(type->getName()), type->getSizeInBits(), nullptr, 0};
    if (auto *derived = dyn_cast<DIDerivedType>(type))
        result.target = wrap(derived->getBaseType());
    if (auto *composite = dyn_cast<DICompositeType>(type)) {
        result.target = wrap(composite->getBaseType());
        result.part_count = composite->getElements().size();
    }
    return result;
}

ShimTypePart shim_type_part(LLVMMetadataRef node, uint32_t index)
{
    const DINode *part = unwrap<DICompositeType>(node)->getElements()[index];
    if (auto *constant = dyn_cast<DIEnumerator>(part))
        return {text(constant->getName()), nullptr, constant->getValue().sextOrTrunc(64).getZExtValue(), 0};
    if (auto *range = dyn_cast<DISubrange>(part)) {
        auto *length = dyn_cast_if_present<ConstantInt *>(range->getCount());
        return {"", nullptr, length && !length->isNegative() ? length->getZExtValue() : 0, 0};
    }
    auto *member = dyn_cast<DIDerivedType>(part);
    if (!member || member->isStaticMember() || member->isVirtual() ||
        (member->getTag() != DW_TAG_member && member->getTag() != DW_TAG_inheritance))
        return {"", nullptr, 0, 0};
    return {text(member->getName()), wrap(member->getBaseType()), member->getOffsetInBits(),
            member->isBitField() ? uint32_t(member->getSizeInBits()) : 0};
}

// Returns false for an expression that neither clang nor globalopt makes.
static bool read_piece(const DIGlobalVariableExpression &described, ShimPiece &piece)
{
    const DIExpression &expression = *described.getExpression();
    ArrayRef<uint64_t> words = expression.getElements();
    piece = {wrap(described.getVariable()), 0, 0, false, false, 0, 0};
    if (auto fragment = expression.getFragmentInfo()) {
        piece.offset_bytes = fragment->OffsetInBits / 8;
        piece.size_bytes = fragment->SizeInBits / 8;
        words = words.drop_back(3);
    }
    if (expression.isConstant()) {
        piece.is_constant = true;
        piece.value = words[1];
    } else if (words.size() == 9 && words.equals({DW_OP_deref_size, 1, DW_OP_constu, words[3], DW_OP_mul,
                                                  DW_OP_constu, words[6], DW_OP_plus, DW_OP_stack_value})) {
        piece.is_flag = true;
        piece.value = words[6];
        piece.value_if_set = words[6] + words[3];
    }
    return words.empty() || piece.is_constant || piece.is_flag;
}

template <typename List> static void visit_pieces(const List &list, ShimPieceVisitor *visit, void *context)
{
    ShimPiece piece;
    for (const DIGlobalVariableExpression *described : list)
        if (read_piece(*described, piece))
            visit(context, &piece);
}

void shim_visit_variables(LLVMModuleRef module, ShimPieceVisitor *visit, void *context)
{
    for (const DICompileUnit *unit : unwrap(module)->debug_compile_units())
        visit_pieces(unit->getGlobalVariables(), visit, context);
}

void shim_visit_pieces(LLVMValueRef global, ShimPieceVisitor *visit, void *context)
{
    SmallVector<DIGlobalVariableExpression *, 1> list;
    unwrap<GlobalVariable>(global)->getDebugInfo(list);
    visit_pieces(list, visit, context);
}

void shim_take_declarations(LLVMValueRef function, ShimDeclarationVisitor *visit, void *context)
{
    for (Instruction &instruction : instructions(unwrap<Function>(function))) {
        for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
            bool is_indirect = record.getExpression()->isDeref();
            if (record.isDbgDeclare() && !record.isKillLocation() && !record.getDebugLoc().getInlinedAt() &&
                record.getAddress()->getType()->isPointerTy() &&
                (is_indirect || !record.getExpression()->getNumElements()))
                visit(context, wrap(&instruction), wrap(record.getVariable()), wrap(record.getAddress()),
                      is_indirect);
        }
        instruction.dropDbgRecords();
    }
}
