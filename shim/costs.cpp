// Answers the IR optimiser's questions about costs, mostly by asking the ShimTarget.
#include "shim/target.hpp"

#include <llvm/Analysis/TargetTransformInfoImpl.h>

using namespace llvm;

namespace shim
{
namespace
{
class Costs : public TargetTransformInfoImplCRTPBase<Costs>
{
    using Base = TargetTransformInfoImplCRTPBase<Costs>;
    const ShimTarget &target;

    bool is_vector(Type *type) const
    {
        return target.vectors.bits && isa<FixedVectorType>(type);
    }
    static ShimVectorQuery query_for(ShimVectorWork work, Type *type, unsigned opcode = 0,
                                     Type *source = nullptr)
    {
        ShimVectorQuery query = {};
        query.work = work;
        query.type = wrap(type);
        query.source = wrap(source);
        switch (opcode) {
#define HANDLE_INST(number, name, kind)                                                                      \
    case number:                                                                                             \
        query.opcode = LLVM##name;                                                                           \
        break;
#include <llvm/IR/Instruction.def>
        }
        return query;
    }
    InstructionCost ask(const ShimVectorQuery &query) const
    {
        return target.vectors.cost(target.vectors.context, &query);
    }
    InstructionCost lane_cost(unsigned opcode, Type *type) const
    {
        bool inserts = opcode == Instruction::InsertElement;
        return is_vector(type) ? ask(query_for(inserts ? SHIM_VECTOR_INSERT : SHIM_VECTOR_EXTRACT, type)) : 1;
    }
    InstructionCost widened_sum_cost(unsigned opcode, bool is_unsigned, Type *result, Type *source) const
    {
        ShimVectorQuery query = query_for(SHIM_VECTOR_WIDENED_SUM, result, opcode, source);
        query.is_unsigned = is_unsigned;
        return ask(query);
    }

  public:
    Costs(const DataLayout &layout, const ShimTarget &target)
        : TargetTransformInfoImplCRTPBase(layout), target(target)
    {
    }

    InstructionCost getInstructionCost(const User *user, ArrayRef<const Value *> operands,
                                       TTI::TargetCostKind kind) const override
    {
        int cost = isa<Instruction>(user) ? target.instruction_cost(target.context, wrap(user)) : -1;
        return cost >= 0 ? cost : TargetTransformInfoImplCRTPBase::getInstructionCost(user, operands, kind);
    }
    bool isLoweredToCall(const Function *function) const override
    {
        return !function->isIntrinsic() && !function->hasFnAttribute("tta-instruction");
    }
    bool isLegalAddImmediate(int64_t value) const override
    {
        return target.is_cheap_immediate(target.context, value);
    }
    bool isLegalICmpImmediate(int64_t value) const override
    {
        return target.is_cheap_immediate(target.context, value);
    }
    bool isLegalAddressingMode(Type *, GlobalValue *global, int64_t, bool has_register, int64_t scale,
                               unsigned, Instruction * = nullptr, int64_t = 0) const override
    {
        return !global && (scale == 0 || (scale == 1 && !has_register));
    }

    // So a store that a loop makes on some trips may be made once after it.
    bool isSingleThreaded() const override
    {
        return true;
    }

    bool isTypeLegal(Type *type) const override
    {
        return type->isPointerTy() || type->isIntegerTy(target.word_bits);
    }
    bool isTruncateFree(Type *from, Type *to) const override
    {
        return from->isIntegerTy() && to->isIntegerTy();
    }
    unsigned getNumberOfRegisters(unsigned of_vectors) const override
    {
        return of_vectors ? target.vectors.register_count : target.register_count;
    }
    TypeSize getRegisterBitWidth(TTI::RegisterKind kind) const override
    {
        return TypeSize::getFixed(kind == TTI::RGK_Scalar             ? target.word_bits
                                  : kind == TTI::RGK_FixedWidthVector ? target.vectors.bits
                                                                      : 0);
    }
    void getUnrollingPreferences(Loop *, ScalarEvolution &, TTI::UnrollingPreferences &preferences,
                                 OptimizationRemarkEmitter *) const override
    {
        preferences.Threshold = target.full_unroll_threshold;
        preferences.MaxPercentThresholdBoost = 100;
    }
    void getPeelingPreferences(Loop *, ScalarEvolution &, TTI::PeelingPreferences &preferences) const override
    {
        preferences.AllowPeeling = false;
    }

    // The rest is for the vectorisers. Scalars keep LLVM's own costs.

    unsigned getMinVectorRegisterBitWidth() const override
    {
        return target.vectors.bits ? target.vectors.bits : Base::getMinVectorRegisterBitWidth();
    }
    bool shouldMaximizeVectorBandwidth(TTI::RegisterKind) const override
    {
        return true;
    }
    bool enableInterleavedAccessVectorization() const override
    {
        return true;
    }
    // A short vector is stored lane by lane.
    bool preferEpilogueVectorization() const override
    {
        return false;
    }
    bool preferInLoopReduction(RecurKind kind, Type *) const override
    {
        return kind == RecurKind::Add && target.vectors.sums_in_loop;
    }
    unsigned getNumberOfParts(Type *type) const override
    {
        return is_vector(type) ? divideCeil(DL.getTypeSizeInBits(type).getFixedValue(), target.vectors.bits)
                               : 1;
    }
    InstructionCost getArithmeticInstrCost(unsigned opcode, Type *type, TTI::TargetCostKind kind,
                                           TTI::OperandValueInfo first, TTI::OperandValueInfo second,
                                           ArrayRef<const Value *> operands,
                                           const Instruction *origin = nullptr) const override
    {
        if (!is_vector(type))
            return Base::getArithmeticInstrCost(opcode, type, kind, first, second, operands, origin);
        ShimVectorQuery query = query_for(SHIM_VECTOR_INSTRUCTION, type, opcode);
        query.has_uniform_operand = second.isUniform();
        query.has_constant_operand = second.isConstant();
        return ask(query);
    }
    InstructionCost getCastInstrCost(unsigned opcode, Type *to, Type *from, TTI::CastContextHint hint,
                                     TTI::TargetCostKind kind, const Instruction *origin) const override
    {
        return is_vector(to) && is_vector(from)
                   ? ask(query_for(SHIM_VECTOR_INSTRUCTION, to, opcode, from))
                   : Base::getCastInstrCost(opcode, to, from, hint, kind, origin);
    }
    InstructionCost getCmpSelInstrCost(unsigned opcode, Type *type, Type *, CmpInst::Predicate,
                                       TTI::TargetCostKind, TTI::OperandValueInfo, TTI::OperandValueInfo,
                                       const Instruction *) const override
    {
        return is_vector(type) ? ask(query_for(SHIM_VECTOR_INSTRUCTION, type, opcode)) : 1;
    }
    InstructionCost getIntrinsicInstrCost(const IntrinsicCostAttributes &call,
                                          TTI::TargetCostKind kind) const override
    {
        Type *type = call.getArgTypes().empty() ? call.getReturnType() : call.getArgTypes().back();
        bool reduces = is_vector(type) && !call.getReturnType()->isVectorTy();
        if (!reduces && !is_vector(call.getReturnType()))
            return Base::getIntrinsicInstrCost(call, kind);
        ShimVectorQuery query = reduces ? query_for(SHIM_VECTOR_REDUCTION, type)
                                        : query_for(SHIM_VECTOR_INTRINSIC, call.getReturnType());
        query.intrinsic = call.getID();
        return ask(query);
    }
    InstructionCost getMemoryOpCost(unsigned opcode, Type *type, Align alignment, unsigned,
                                    TTI::TargetCostKind, TTI::OperandValueInfo,
                                    const Instruction *origin) const override
    {
        if (!is_vector(type))
            return 1;
        ShimVectorQuery query = query_for(SHIM_VECTOR_INSTRUCTION, type, opcode);
        query.alignment_bytes = alignment.value();
        query.origin = wrap(origin);
        return ask(query);
    }
    InstructionCost getInterleavedMemoryOpCost(unsigned opcode, Type *type, unsigned stride,
                                               ArrayRef<unsigned> members, Align alignment, unsigned,
                                               TTI::TargetCostKind, bool is_conditional,
                                               bool skips_gaps) const override
    {
        if (!is_vector(type) || is_conditional || skips_gaps)
            return InstructionCost::getInvalid();
        ShimVectorQuery query = query_for(SHIM_VECTOR_INSTRUCTION, type, opcode);
        query.alignment_bytes = alignment.value();
        query.stride = stride;
        query.used_count = members.empty() ? stride : members.size();
        return ask(query);
    }
    InstructionCost getShuffleCost(TTI::ShuffleKind kind, VectorType *to, VectorType *, ArrayRef<int>,
                                   TTI::TargetCostKind, int, VectorType *, ArrayRef<const Value *> = {},
                                   const Instruction * = nullptr) const override
    {
        return is_vector(to)
                   ? ask(query_for(kind == TTI::SK_Broadcast ? SHIM_VECTOR_BROADCAST : SHIM_VECTOR_SHUFFLE,
                                   to))
                   : 1;
    }
    InstructionCost getVectorInstrCost(unsigned opcode, Type *type, TTI::TargetCostKind, unsigned,
                                       const Value *, const Value *) const override
    {
        return lane_cost(opcode, type);
    }
    InstructionCost getVectorInstrCost(unsigned opcode, Type *type, TTI::TargetCostKind, unsigned, Value *,
                                       ArrayRef<std::tuple<Value *, User *, int>>) const override
    {
        return lane_cost(opcode, type);
    }
    InstructionCost getVectorInstrCost(const Instruction &origin, Type *type, TTI::TargetCostKind,
                                       unsigned) const override
    {
        return lane_cost(origin.getOpcode(), type);
    }
    InstructionCost getScalarizationOverhead(VectorType *type, const APInt &lanes, bool inserts,
                                             bool extracts, TTI::TargetCostKind, bool = true,
                                             ArrayRef<Value *> = {}) const override
    {
        if (!is_vector(type))
            return 0;
        return ((inserts ? lane_cost(Instruction::InsertElement, type) : 0) +
                (extracts ? lane_cost(Instruction::ExtractElement, type) : 0)) *
               lanes.popcount();
    }
    InstructionCost getOperandsScalarizationOverhead(ArrayRef<Type *> types,
                                                     TTI::TargetCostKind) const override
    {
        InstructionCost cost = 0;
        for (Type *type : types)
            if (is_vector(type))
                cost += lane_cost(Instruction::ExtractElement, type) *
                        cast<FixedVectorType>(type)->getNumElements();
        return cost;
    }
    InstructionCost getArithmeticReductionCost(unsigned opcode, VectorType *type,
                                               std::optional<FastMathFlags> flags,
                                               TTI::TargetCostKind) const override
    {
        ShimVectorQuery query = query_for(SHIM_VECTOR_REDUCTION, type, opcode);
        query.is_ordered = TTI::requiresOrderedReduction(flags);
        return is_vector(type) ? ask(query) : 1;
    }
    InstructionCost getMinMaxReductionCost(Intrinsic::ID intrinsic, VectorType *type, FastMathFlags,
                                           TTI::TargetCostKind) const override
    {
        ShimVectorQuery query = query_for(SHIM_VECTOR_REDUCTION, type);
        query.intrinsic = intrinsic;
        return is_vector(type) ? ask(query) : 1;
    }
    InstructionCost getExtendedReductionCost(unsigned opcode, bool is_unsigned, Type *result,
                                             VectorType *type, std::optional<FastMathFlags>,
                                             TTI::TargetCostKind) const override
    {
        return is_vector(type) && opcode == Instruction::Add
                   ? widened_sum_cost(opcode, is_unsigned, result, type)
                   : InstructionCost::getInvalid();
    }
    InstructionCost getMulAccReductionCost(bool is_unsigned, unsigned opcode, Type *result, VectorType *type,
                                           TTI::TargetCostKind) const override
    {
        return is_vector(type) && opcode == Instruction::Add
                   ? widened_sum_cost(Instruction::Mul, is_unsigned, result, type)
                   : InstructionCost::getInvalid();
    }
};
} // namespace

TargetTransformInfo create_costs(const DataLayout &layout, const ShimTarget &target)
{
    return TargetTransformInfo(std::make_unique<const Costs>(layout, target));
}
} // namespace shim
