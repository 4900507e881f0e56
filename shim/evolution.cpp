#include "shim/evolution.h"

#include "shim/alias_analysis.hpp"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/LoopUnrollAnalyzer.h>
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

// An expression whose low bits are the narrow one's; if it can be, the one that an extension of it has too.
static const SCEV *widen(ScalarEvolution &evolution, const SCEV *narrow, Type *word)
{
    auto *recurrence = dyn_cast<SCEVAddRecExpr>(narrow);
    if (narrow->getType() == word || !recurrence || !recurrence->isAffine())
        return evolution.getNoopOrZeroExtend(narrow, word);
    for (const SCEV *wide :
         {evolution.getZeroExtendExpr(narrow, word), evolution.getSignExtendExpr(narrow, word)})
        if (isa<SCEVAddRecExpr>(wide))
            return wide;
    return evolution.getAddRecExpr(evolution.getZeroExtendExpr(recurrence->getStart(), word),
                                   evolution.getSignExtendExpr(recurrence->getOperand(1), word),
                                   recurrence->getLoop(), SCEV::FlagAnyWrap);
}

static bool split_recurrence(ShimEvolution *analyses, const Loop *loop, const SCEV *start,
                             ShimRecurrence *result)
{
    ScalarEvolution &evolution = analyses->evolution;
    Type *type = start->getType();
    const SCEV *step = evolution.getZero(analyses->word);
    if (type->isPointerTy() && evolution.getEffectiveSCEVType(type) != analyses->word)
        return false;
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

bool shim_recurrence(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                     ShimRecurrence *result)
{
    ScalarEvolution &evolution = analyses->evolution;
    Type *type = unwrap(value)->getType();
    if (!evolution.isSCEVable(type) || evolution.getTypeSizeInBits(type) > analyses->word->getBitWidth())
        return false;
    const SCEV *whole = evolution.getSCEV(unwrap(value));
    return split_recurrence(analyses, analyses->loops.getLoopFor(unwrap(header)),
                            type->isIntegerTy() ? widen(evolution, whole, analyses->word) : whole, result);
}

bool shim_sweep(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef access, ShimSweep *result)
{
    ScalarEvolution &evolution = analyses->evolution;
    const Loop *loop = analyses->loops.getLoopFor(unwrap(header));
    auto *instruction = unwrap<Instruction>(access);
    const SCEV *address = evolution.getSCEVAtScope(getLoadStorePointerOperand(instruction),
                                                   analyses->loops.getLoopFor(instruction->getParent()));
    *result = {};
    for (const SCEVAddRecExpr *inner; (inner = dyn_cast<SCEVAddRecExpr>(address)) &&
                                      inner->getLoop() != loop && loop->contains(inner->getLoop());
         address = inner->getStart()) {
        const SCEV *step = inner->getOperand(1);
        if (result->depth == SHIM_SWEEP_DEPTH || !inner->isAffine() ||
            !inner->getLoop()->contains(instruction) || !evolution.isLoopInvariant(step, loop) ||
            !analyses->can_precede(loop, step))
            return false;
        result->inner[result->depth++] = {wrap(inner->getLoop()->getHeader()), to_handle(step)};
    }
    return split_recurrence(analyses, loop, address, &result->outer);
}

ShimExpression shim_last_inner_trip(ShimEvolution *analyses, LLVMBasicBlockRef outer, LLVMBasicBlockRef inner)
{
    ScalarEvolution &evolution = analyses->evolution;
    const Loop *loop = analyses->loops.getLoopFor(unwrap(outer));
    const SCEV *count = evolution.getBackedgeTakenCount(analyses->loops.getLoopFor(unwrap(inner)));
    if (isa<SCEVCouldNotCompute>(count) || !evolution.isLoopInvariant(count, loop) ||
        !analyses->can_precede(loop, count))
        return nullptr;
    return to_handle(evolution.getNoopOrZeroExtend(count, analyses->word));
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

// Null unless the branch or switch is known to go one way.
static BasicBlock *known_successor(Instruction *end, const DenseMap<Value *, Value *> &known)
{
    auto *branch = dyn_cast<BranchInst>(end);
    auto *table = dyn_cast<SwitchInst>(end);
    if (!table && !(branch && branch->isConditional()))
        return nullptr;
    auto *condition =
        dyn_cast_or_null<ConstantInt>(known.lookup(table ? table->getCondition() : branch->getCondition()));
    if (!condition)
        return nullptr;
    return table ? table->findCaseValue(condition)->getCaseSuccessor()
                 : branch->getSuccessor(condition->isZero());
}

// The value of a phi, if all the edges that this trip may follow agree on a constant.
static Constant *known_phi(PHINode &phi, const DenseSet<std::pair<BasicBlock *, BasicBlock *>> &edges,
                           const DenseMap<Value *, Value *> &known)
{
    Constant *result = nullptr;
    for (BasicBlock *from : phi.blocks()) {
        if (!edges.contains({from, phi.getParent()}))
            continue;
        Value *incoming = phi.getIncomingValueForBlock(from);
        auto *constant =
            dyn_cast_or_null<Constant>(isa<Constant>(incoming) ? incoming : known.lookup(incoming));
        if (!constant || (result && constant != result))
            return nullptr;
        result = constant;
    }
    return result;
}

void shim_simulate_unrolling(ShimEvolution *analyses, LLVMBasicBlockRef header, uint32_t trip_count,
                             ShimTripVisitor *visit, void *context)
{
    Loop *loop = analyses->loops.getLoopFor(unwrap(header));
    LoopBlocksRPO blocks(loop);
    blocks.perform(&analyses->loops);
    DenseSet<std::pair<BasicBlock *, BasicBlock *>> edges;
    DenseMap<Value *, Value *> earlier;
    edges.insert({loop->getLoopPredecessor(), loop->getHeader()});
    for (uint32_t trip = 0; trip < trip_count; trip++) {
        DenseMap<Value *, Value *> known;
        for (PHINode &phi : loop->getHeader()->phis())
            if (Constant *value = known_phi(phi, edges, earlier))
                known[&phi] = value;
        edges.clear();
        UnrolledInstAnalyzer analyser(trip, known, analyses->evolution, loop);
        for (BasicBlock *block : blocks) {
            auto is_followed = [&](BasicBlock *from) { return edges.contains({from, block}); };
            if (block != loop->getHeader() && none_of(predecessors(block), is_followed))
                continue;
            for (Instruction &instruction :
                 make_range(block->begin(), block->getTerminator()->getIterator())) {
                auto *phi = block == loop->getHeader() ? nullptr : dyn_cast<PHINode>(&instruction);
                if (Constant *value = phi ? known_phi(*phi, edges, known) : nullptr)
                    known[phi] = value;
                auto *address = dyn_cast<GetElementPtrInst>(&instruction);
                auto is_known = [&](Value *index) {
                    return isa_and_nonnull<Constant>(known.lookup_or(index, index));
                };
                visit(context, wrap(&instruction),
                      analyser.visit(instruction) || (address && all_of(address->indices(), is_known)));
            }
            BasicBlock *only = known_successor(block->getTerminator(), known);
            visit(context, wrap(block->getTerminator()), only != nullptr);
            for (BasicBlock *next : successors(block))
                if (!only || next == only)
                    edges.insert({block, next});
        }
        earlier = std::move(known);
    }
}

uint64_t shim_greatest_value(ShimEvolution *analyses, LLVMValueRef value)
{
    return analyses->evolution.getUnsignedRangeMax(analyses->evolution.getSCEV(unwrap(value))).getZExtValue();
}

bool shim_are_equal(ShimEvolution *analyses, LLVMValueRef first, LLVMValueRef second)
{
    return analyses->evolution.getSCEV(unwrap(first)) == analyses->evolution.getSCEV(unwrap(second));
}

bool shim_is_small_and_nonzero(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                               int64_t limit)
{
    ScalarEvolution &evolution = analyses->evolution;
    const SCEV *guarded = evolution.applyLoopGuards(evolution.getSCEV(unwrap(value)),
                                                    analyses->loops.getLoopFor(unwrap(header)));
    ConstantRange range = evolution.getSignedRange(guarded);
    return range.getSignedMin().sge(-limit) && range.getSignedMax().sle(limit) &&
           evolution.isKnownNonZero(guarded);
}

bool shim_ends_only_by_count(ShimEvolution *analyses, LLVMBasicBlockRef header)
{
    Loop *loop = analyses->loops.getLoopFor(unwrap(header));
    ScalarEvolution &evolution = analyses->evolution;
    return loop->getExitingBlock() && evolution.loopHasNoAbnormalExits(loop) &&
           all_of(loop->getLoopsInPreorder(), [&](const Loop *inner) {
               return evolution.loopIsFiniteByAssumption(inner) ||
                      !isa<SCEVCouldNotCompute>(evolution.getSymbolicMaxBackedgeTakenCount(inner));
           });
}

void shim_find_dependences(ShimEvolution *analyses, const LLVMValueRef *accesses, size_t count, bool *depends)
{
    shim::HiddenVariables hidden;
    shim::AliasClasses aliases(*unwrap<Instruction>(accesses[0])->getFunction(), *analyses, hidden);
    SmallVector<uint32_t, 32> classes;
    for (LLVMValueRef each : ArrayRef(accesses, count))
        classes.push_back(aliases.classify(*unwrap<Instruction>(each)));
    std::vector<uint8_t> matrix = aliases.matrix();
    for (size_t index = 0; index < count * count; index++)
        depends[index] = matrix[classes[index / count] * aliases.count() + classes[index % count]];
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

ShimExpression shim_at_most(ShimEvolution *analyses, ShimExpression expression, uint64_t limit)
{
    return to_handle(analyses->evolution.getUMinExpr(from_handle(expression),
                                                     analyses->evolution.getConstant(analyses->word, limit)));
}

uint32_t shim_alignment(ShimEvolution *analyses, ShimExpression expression)
{
    return 1u << std::min(analyses->evolution.getMinTrailingZeros(from_handle(expression)), 16u);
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

// A variable that some path leaves unset may be read only where it is set. What we compute from it may end a
// loop or stand for other values on every path, so it gets a value on all of them.
static Value *define_on_all_paths(Value *result)
{
    SmallSetVector<Value *, 16> sources;
    sources.insert(result);
    for (size_t index = 0; index < sources.size(); index++) {
        auto *source = dyn_cast<Instruction>(sources[index]);
        if (!source || source->mayReadFromMemory())
            continue;
        for (Use &operand : source->operands())
            if (isa<UndefValue>(operand) && isa<PHINode>(source))
                operand.set(Constant::getNullValue(operand->getType()));
            else if (isa<Instruction>(operand))
                sources.insert(operand);
    }
    return result;
}

LLVMValueRef shim_expand(ShimEvolution *analyses, LLVMValueRef base, ShimExpression offset,
                         LLVMValueRef before)
{
    const SCEV *sum = from_handle(offset);
    if (base)
        sum = analyses->evolution.getAddExpr(analyses->evolution.getUnknown(unwrap(base)), sum);
    return wrap(define_on_all_paths(SCEVExpander(analyses->evolution, "", false)
                                        .expandCodeFor(sum, sum->getType(), unwrap<Instruction>(before))));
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
