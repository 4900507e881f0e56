#include "shim/evolution.h"

#include "shim/alias.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

struct ShimEvolution : shim::Analyses {
    IntegerType *word;

    explicit ShimEvolution(Function &function)
        : Analyses(function), word(function.getDataLayout().getIntPtrType(function.getContext()))
    {
    }

    bool can_precede(const Loop *loop, const SCEV *expression)
    {
        constexpr unsigned SIZE_LIMIT = 160;
        auto is_dear = [&](const SCEV *part) {
            if (auto *recurrence = dyn_cast<SCEVAddRecExpr>(part))
                return !recurrence->isAffine() || !recurrence->getLoop()->contains(loop);
            if (auto *quotient = dyn_cast<SCEVUDivExpr>(part)) {
                auto *divisor = dyn_cast<SCEVConstant>(quotient->getRHS());
                return !divisor || !divisor->getAPInt().isPowerOf2();
            }
            return evolution.getTypeSizeInBits(part->getType()) > word->getBitWidth();
        };
        return expression->getExpressionSize() <= SIZE_LIMIT && !SCEVExprContains(expression, is_dear) &&
               SCEVExpander(evolution, "")
                   .isSafeToExpandAt(expression, loop->getLoopPreheader()->getTerminator());
    }
};

static ShimExpression to_handle(const SCEV *expression)
{
    return reinterpret_cast<ShimExpression>(expression);
}

static const SCEV *from_handle(ShimExpression expression)
{
    return reinterpret_cast<const SCEV *>(expression);
}

ShimEvolution *shim_open_evolution(LLVMValueRef function)
{
    return new ShimEvolution(*unwrap<Function>(function));
}

void shim_close_evolution(ShimEvolution *analyses)
{
    delete analyses;
}

bool shim_recurrence(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                     ShimRecurrence *result)
{
    ScalarEvolution &evolution = analyses->evolution;
    const Loop *loop = analyses->loops.getLoopFor(unwrap(header));
    Type *type = unwrap(value)->getType();
    if (!evolution.isSCEVable(type) || evolution.getEffectiveSCEVType(type) != analyses->word)
        return false;
    const SCEV *start = evolution.getSCEV(unwrap(value)), *step = evolution.getZero(analyses->word);
    auto *recurrence = dyn_cast<SCEVAddRecExpr>(start);
    if (recurrence && recurrence->getLoop() == loop && recurrence->isAffine())
        start = recurrence->getStart(), step = recurrence->getOperand(1);
    if (!evolution.isLoopInvariant(start, loop))
        return false;
    auto *base = type->isPointerTy() ? dyn_cast<SCEVUnknown>(evolution.getPointerBase(start)) : nullptr;
    if (type->isPointerTy() != (base != nullptr) || !analyses->can_precede(loop, start) ||
        !analyses->can_precede(loop, step))
        return false;
    *result = {base ? wrap(base->getValue()) : nullptr,
               to_handle(base ? evolution.removePointerBase(start) : start), to_handle(step)};
    return true;
}

ShimExpression shim_exit_count(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMBasicBlockRef exiting,
                               uint64_t *most)
{
    ScalarEvolution &evolution = analyses->evolution;
    const Loop *loop = analyses->loops.getLoopFor(unwrap(header));
    const SCEV *count = evolution.getExitCount(loop, unwrap(exiting));
    if (isa<SCEVCouldNotCompute>(count) || !analyses->can_precede(loop, count))
        return nullptr;
    *most = evolution.getUnsignedRangeMax(count).getZExtValue();
    return to_handle(evolution.getNoopOrZeroExtend(count, analyses->word));
}

uint64_t shim_greatest_value(ShimEvolution *analyses, LLVMValueRef value)
{
    return analyses->evolution.getUnsignedRangeMax(analyses->evolution.getSCEV(unwrap(value))).getZExtValue();
}

bool shim_are_equal(ShimEvolution *analyses, LLVMValueRef first, LLVMValueRef second)
{
    return analyses->evolution.getSCEV(unwrap(first)) == analyses->evolution.getSCEV(unwrap(second));
}

bool shim_is_nonzero(ShimEvolution *analyses, LLVMValueRef value, LLVMValueRef at)
{
    auto *place = unwrap<Instruction>(at);
    return isKnownNonZero(unwrap(value), SimplifyQuery(place->getDataLayout(), &analyses->dominators,
                                                       &analyses->assumptions, place)) ||
           analyses->evolution.isKnownPredicateAt(
               ICmpInst::ICMP_NE, analyses->evolution.getSCEV(unwrap(value)),
               analyses->evolution.getZero(unwrap(value)->getType()), place);
}

void shim_find_meetings(ShimEvolution *analyses, const LLVMValueRef *accesses, size_t count, bool *meet)
{
    shim::HiddenVariables hidden;
    shim::AliasClasses aliases(*unwrap<Instruction>(accesses[0])->getFunction(), *analyses, hidden);
    SmallVector<uint32_t, 32> classes;
    for (LLVMValueRef each : ArrayRef(accesses, count)) {
        auto *access = unwrap<Instruction>(each);
        const Value *object;
        classes.push_back(aliases.classify(getLoadStorePointerOperand(access), 0,
                                           access->getDataLayout().getTypeStoreSize(getLoadStoreType(access)),
                                           access->getAAMetadata(), object));
    }
    std::vector<uint8_t> matrix = aliases.matrix();
    for (size_t index = 0; index < count * count; index++)
        meet[index] = matrix[classes[index / count] * aliases.count() + classes[index % count]];
}

ShimExpression shim_number(ShimEvolution *analyses, int64_t number)
{
    return to_handle(analyses->evolution.getConstant(APInt(64, number).trunc(analyses->word->getBitWidth())));
}

ShimExpression shim_add_multiple(ShimEvolution *analyses, ShimExpression sum, int64_t factor,
                                 ShimExpression term)
{
    const SCEV *product =
        analyses->evolution.getMulExpr(from_handle(shim_number(analyses, factor)), from_handle(term));
    return to_handle(analyses->evolution.getAddExpr(from_handle(sum), product));
}

bool shim_is_number(ShimExpression expression, int64_t *number)
{
    auto *constant = dyn_cast<SCEVConstant>(from_handle(expression));
    if (constant)
        *number = constant->getAPInt().getSExtValue();
    return constant;
}

bool shim_is_linear(ShimExpression expression, int64_t *constant, int64_t *factor, LLVMValueRef *value)
{
    *constant = *factor = 0;
    *value = nullptr;
    if (shim_is_number(expression, constant))
        return true;
    const SCEV *rest = from_handle(expression);
    auto peel = [&](SCEVTypes kind, int64_t *number) {
        if (rest->getSCEVType() == kind && rest->operands().size() == 2 &&
            shim_is_number(to_handle(rest->operands()[0]), number))
            rest = rest->operands()[1];
    };
    *factor = 1;
    peel(scAddExpr, constant);
    peel(scMulExpr, factor);
    if (auto *unknown = dyn_cast<SCEVUnknown>(rest))
        *value = wrap(unknown->getValue());
    return *value;
}

LLVMValueRef shim_expand(ShimEvolution *analyses, LLVMValueRef base, ShimExpression offset,
                         LLVMValueRef before)
{
    const SCEV *sum = from_handle(offset);
    if (base)
        sum = analyses->evolution.getAddExpr(analyses->evolution.getUnknown(unwrap(base)), sum);
    return wrap(SCEVExpander(analyses->evolution, "", false)
                    .expandCodeFor(sum, sum->getType(), unwrap<Instruction>(before)));
}

void shim_delete_instructions(const LLVMValueRef *instructions, size_t count)
{
    SmallVector<WeakTrackingVH, 16> operands;
    for (LLVMValueRef each : ArrayRef(instructions, count)) {
        for (Value *operand : unwrap<Instruction>(each)->operand_values())
            if (isa<Instruction>(operand))
                operands.push_back(operand);
        unwrap<Instruction>(each)->dropAllReferences();
    }
    for (LLVMValueRef each : ArrayRef(instructions, count))
        unwrap<Instruction>(each)->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(operands);
}
