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
    const ShimTarget &target;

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
    unsigned getNumberOfRegisters(unsigned is_vector) const override
    {
        return is_vector ? 0 : target.register_count;
    }
    TypeSize getRegisterBitWidth(TTI::RegisterKind kind) const override
    {
        return TypeSize::getFixed(kind == TTI::RGK_Scalar ? target.word_bits : 0);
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
};
} // namespace

TargetTransformInfo create_costs(const DataLayout &layout, const ShimTarget &target)
{
    return TargetTransformInfo(std::make_unique<const Costs>(layout, target));
}
} // namespace shim
