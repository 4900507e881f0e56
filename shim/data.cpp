// Bytes: of initial values, of modules that were laid out for another target, and of archives.
//
// A change of layout is right if nothing is left that asks the new layout for the size of a type that moves,
// or for a place within it: initial values, element addresses, frames, by-value arguments, and whole loads
// and stores.
#include "shim/ir.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/Archive.h>

using namespace llvm;

namespace
{
struct Flattener {
    const DataLayout &layout;
    uint8_t *bytes;
    function_ref<void(uint64_t, Constant *)> visit;

    void write(uint64_t offset, const APInt &number, uint64_t size)
    {
        APInt whole = number.zext(size * 8);
        for (uint64_t index = 0; bytes && index < size; index++)
            bytes[offset + (layout.isLittleEndian() ? index : size - 1 - index)] =
                whole.extractBitsAsZExtValue(8, index * 8);
    }

    void flatten(uint64_t offset, Constant *value)
    {
        Type *type = value->getType();
        if (value->isNullValue() || isa<UndefValue>(value))
            return;
        if (auto *structure = dyn_cast<StructType>(type)) {
            for (unsigned index = 0; index < structure->getNumElements(); index++)
                flatten(offset + layout.getStructLayout(structure)->getElementOffset(index),
                        value->getAggregateElement(index));
        } else if (type->isVectorTy() && type->getScalarSizeInBits() % 8) {
            Type *whole = IntegerType::get(type->getContext(), layout.getTypeSizeInBits(type));
            flatten(offset, ConstantFoldCastOperand(Instruction::BitCast, value, whole, layout));
        } else if ((type->isArrayTy() || type->isVectorTy()) && !isa<ConstantExpr>(value)) {
            if (!bytes && isa<ConstantDataSequential>(value))
                return;
            uint64_t count = type->isArrayTy() ? type->getArrayNumElements()
                                               : cast<FixedVectorType>(type)->getNumElements();
            Type *element = type->getContainedType(0);
            uint64_t stride =
                type->isArrayTy() ? layout.getTypeAllocSize(element) : layout.getTypeStoreSize(element);
            for (uint64_t index = 0; index < count; index++)
                flatten(offset + index * stride, value->getAggregateElement(index));
        } else if (auto *integer = dyn_cast<ConstantInt>(value)) {
            write(offset, integer->getValue(), layout.getTypeStoreSize(type));
        } else if (auto *real = dyn_cast<ConstantFP>(value)) {
            write(offset, real->getValue().bitcastToAPInt(), layout.getTypeStoreSize(type));
        } else if (Constant *folded = ConstantFoldConstant(value, layout); folded != value) {
            flatten(offset, folded);
        } else {
            visit(offset, value);
        }
    }
};

// Null unless the value is a symbol, a label or a number, plus a constant.
Constant *split_address(const DataLayout &layout, Constant *value, int64_t &addend)
{
    auto *expression = dyn_cast<ConstantExpr>(value);
    if (auto *alias = dyn_cast<GlobalAlias>(value))
        return split_address(layout, alias->getAliasee(), addend);
    if (!expression)
        return isa<GlobalObject, BlockAddress, ConstantInt, ConstantPointerNull>(value) ? value : nullptr;
    APInt offset(layout.getPointerSizeInBits(), 0);
    auto *element = dyn_cast<GEPOperator>(expression);
    if (element && element->accumulateConstantOffset(layout, offset))
        addend += offset.getSExtValue();
    else if (expression->getOpcode() == Instruction::Add && isa<ConstantInt>(expression->getOperand(1)))
        addend += cast<ConstantInt>(expression->getOperand(1))->getSExtValue();
    else if (!expression->isCast() ||
             layout.getTypeSizeInBits(value->getType()) != layout.getPointerSizeInBits())
        return nullptr;
    return split_address(layout, expression->getOperand(0), addend);
}

class LayoutChange
{
    Module &module;
    const DataLayout from, &to;
    Type *byte = Type::getInt8Ty(module.getContext());
    DenseMap<Constant *, Constant *> converted;

    bool moves(Type *type)
    {
        if (!type->isSized())
            return false;
        if (auto *structure = dyn_cast<StructType>(type))
            if (from.getStructLayout(structure)->getMemberOffsets() !=
                to.getStructLayout(structure)->getMemberOffsets())
                return true;
        return from.getTypeAllocSize(type) != to.getTypeAllocSize(type) ||
               any_of(type->subtypes(), [&](Type *part) { return moves(part); });
    }

    Type *as_bytes(Type *type)
    {
        return ArrayType::get(byte, from.getTypeAllocSize(type));
    }

    // The same value, with every address in it computed in bytes.
    Constant *convert(Constant *value)
    {
        if (!isa<ConstantExpr, ConstantAggregate>(value))
            return value;
        if (Constant *known = converted.lookup(value))
            return known;
        SmallVector<Constant *, 8> parts;
        for (Value *part : value->operand_values())
            parts.push_back(convert(cast<Constant>(part)));
        APInt offset(from.getPointerSizeInBits(), 0);
        auto *element = dyn_cast<GEPOperator>(value);
        Constant *result;
        if (element && element->accumulateConstantOffset(from, offset))
            result =
                ConstantExpr::getGetElementPtr(byte, parts[0], ConstantInt::get(module.getContext(), offset));
        else if (auto *expression = dyn_cast<ConstantExpr>(value))
            result = expression->getWithOperands(parts);
        else if (auto *structure = dyn_cast<StructType>(value->getType()))
            result = ConstantStruct::get(structure, parts);
        else if (auto *array = dyn_cast<ArrayType>(value->getType()))
            result = ConstantArray::get(array, parts);
        else
            result = ConstantVector::get(parts);
        return converted[value] = result;
    }

    // A packed structure of runs of bytes and of addresses.
    Constant *pack(Constant *value)
    {
        std::vector<uint8_t> bytes(from.getTypeAllocSize(value->getType()));
        SmallVector<Constant *, 8> parts;
        uint64_t done = 0;
        auto add_bytes = [&](uint64_t end) {
            parts.push_back(
                ConstantDataArray::get(module.getContext(), ArrayRef(bytes).slice(done, end - done)));
        };
        auto add_address = [&](uint64_t offset, Constant *address) {
            add_bytes(offset);
            parts.push_back(address);
            done = offset + from.getTypeStoreSize(address->getType());
        };
        Flattener{from, bytes.data(), add_address}.flatten(0, value);
        add_bytes(bytes.size());
        return ConstantStruct::getAnon(parts, true);
    }

    // Calls `visit` with the offset and the indices of each scalar in an aggregate.
    void each_scalar(Type *type, uint64_t offset, SmallVector<unsigned> path,
                     function_ref<void(Type *, uint64_t, ArrayRef<unsigned>)> visit)
    {
        if (!type->isAggregateType())
            return visit(type, offset, path);
        auto *structure = dyn_cast<StructType>(type);
        uint64_t count = structure ? structure->getNumElements() : type->getArrayNumElements();
        for (path.push_back(0); path.back() < count; path.back()++) {
            Type *part = type->getContainedType(structure ? path.back() : 0);
            uint64_t place = structure ? from.getStructLayout(structure)->getElementOffset(path.back())
                                       : from.getTypeAllocSize(part) * path.back();
            each_scalar(part, offset + place, path, visit);
        }
    }

    void split_access(IRBuilder<> &builder, Instruction &access)
    {
        auto *store = dyn_cast<StoreInst>(&access);
        Type *type = getLoadStoreType(&access);
        Value *whole = store ? store->getValueOperand() : PoisonValue::get(type);
        each_scalar(type, 0, {}, [&](Type *part, uint64_t offset, ArrayRef<unsigned> path) {
            Value *address = builder.CreateConstGEP1_64(byte, getLoadStorePointerOperand(&access), offset);
            Align align = commonAlignment(getLoadStoreAlignment(&access), offset);
            if (store)
                builder.CreateAlignedStore(builder.CreateExtractValue(whole, path), address, align,
                                           access.isVolatile());
            else
                whole = builder.CreateInsertValue(
                    whole, builder.CreateAlignedLoad(part, address, align, access.isVolatile()), path);
        });
        if (!store)
            access.replaceAllUsesWith(whole);
        access.eraseFromParent();
    }

    void convert(Instruction &instruction)
    {
        for (Use &operand : instruction.operands())
            if (auto *constant = dyn_cast<Constant>(operand))
                operand = convert(constant);
        IRBuilder<> builder(&instruction);
        auto *element = dyn_cast<GetElementPtrInst>(&instruction);
        if (element && moves(element->getSourceElementType())) {
            element->replaceAllUsesWith(builder.CreatePtrAdd(element->getPointerOperand(),
                                                             emitGEPOffset(&builder, from, element), "",
                                                             element->getNoWrapFlags()));
            element->eraseFromParent();
        } else if (auto *slot = dyn_cast<AllocaInst>(&instruction); slot && moves(slot->getAllocatedType())) {
            slot->setAllocatedType(as_bytes(slot->getAllocatedType()));
        } else if (isa<LoadInst, StoreInst>(instruction)) {
            if (Type *type = getLoadStoreType(&instruction); type->isAggregateType() && moves(type))
                split_access(builder, instruction);
        } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
            call->setAttributes(convert(call->getAttributes(), call->arg_size()));
        }
    }

    AttributeList convert(AttributeList attributes, unsigned count)
    {
        for (unsigned index = 0; index < count; index++)
            for (Attribute::AttrKind kind : {Attribute::ByVal, Attribute::StructRet})
                if (Attribute typed = attributes.getParamAttr(index, kind);
                    typed.isValid() && moves(typed.getValueAsType()))
                    attributes = attributes.replaceAttributeTypeAtIndex(
                        module.getContext(), index + AttributeList::FirstArgIndex, kind,
                        as_bytes(typed.getValueAsType()));
        return attributes;
    }

  public:
    LayoutChange(Module &module, const DataLayout &to) : module(module), from(module.getDataLayout()), to(to)
    {
    }

    void run()
    {
        for (GlobalVariable &variable : module.globals()) {
            if (!variable.hasInitializer() || variable.getName().starts_with("llvm."))
                continue;
            if (!variable.getAlign())
                variable.setAlignment(from.getABITypeAlign(variable.getValueType()));
            Constant *value = convert(variable.getInitializer());
            variable.replaceInitializer(moves(value->getType()) ? pack(value) : value);
        }
        for (Function &function : module) {
            function.setAttributes(convert(function.getAttributes(), function.arg_size()));
            for (Instruction &instruction : make_early_inc_range(instructions(function)))
                convert(instruction);
        }
        module.setDataLayout(to);
    }
};
} // namespace

void shim_flatten_variable(LLVMValueRef variable, uint8_t *bytes, ShimAddressVisitor *visit, void *context)
{
    const DataLayout &layout = unwrap<GlobalVariable>(variable)->getDataLayout();
    auto visit_part = [&](uint64_t offset, Constant *value) {
        int64_t addend = 0;
        uint64_t size = layout.getTypeStoreSize(value->getType());
        Constant *target = split_address(layout, value, addend);
        if (isa_and_nonnull<ConstantInt, ConstantPointerNull>(target)) {
            APInt number = target->isNullValue() ? APInt(size * 8, 0) : target->getUniqueInteger();
            Flattener{layout, bytes, {}}.write(offset, number.zextOrTrunc(size * 8) + addend, size);
        } else {
            visit(context, offset, size, wrap(target ? target : value), target ? addend : 0);
        }
    };
    Flattener{layout, bytes, visit_part}.flatten(0, unwrap<GlobalVariable>(variable)->getInitializer());
}

void shim_change_layout(LLVMModuleRef module, const char *layout)
{
    LayoutChange(*unwrap(module), DataLayout(layout)).run();
}

bool shim_read_archive(const char *bytes, size_t length,
                       void (*visit)(void *context, const char *bytes, size_t length), void *context)
{
    auto archive = object::Archive::create(MemoryBufferRef(StringRef(bytes, length), ""));
    if (!archive)
        return !errorToBool(archive.takeError());
    Error error = Error::success();
    bool is_whole = true;
    for (const object::Archive::Child &member : (*archive)->children(error)) {
        /* LLVM takes a member's size from its header, even if the file ends sooner. */
        std::optional<StringRef> contents = expectedToOptional(member.getBuffer());
        if (contents && contents->size() <= size_t(bytes + length - contents->data()))
            visit(context, contents->data(), contents->size());
        else
            is_whole = false;
    }
    return !errorToBool(std::move(error)) && is_whole;
}
