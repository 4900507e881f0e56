#include "shim/ir.h"

#include "shim/analyses.hpp"
#include "shim/sites.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

bool shim_link_needed(LLVMModuleRef destination, LLVMModuleRef source)
{
    return !Linker::linkModules(*unwrap(destination), std::unique_ptr<Module>(unwrap(source)),
                                Linker::LinkOnlyNeeded);
}

void shim_drop_module_flags(LLVMModuleRef module)
{
    if (NamedMDNode *flags = unwrap(module)->getModuleFlagsMetadata())
        flags->eraseFromParent();
    unwrap(module)->addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

void shim_drop_definition(LLVMValueRef global)
{
    auto *object = unwrap<GlobalObject>(global);
    if (auto *function = dyn_cast<Function>(object))
        function->deleteBody();
    else
        cast<GlobalVariable>(object)->setInitializer(nullptr);
    object->setLinkage(GlobalValue::ExternalLinkage);
    object->setComdat(nullptr);
}

LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction)
{
    auto *first = unwrap<Instruction>(instruction);
    return wrap(first->getParent()->splitBasicBlock(first));
}

LLVMBasicBlockRef shim_block_on_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    return unwrap(from)->getSingleSuccessor() ? from : wrap(SplitEdge(unwrap(from), unwrap(to)));
}

bool shim_can_copy_block(LLVMBasicBlockRef block)
{
    return !unwrap(block)->hasAddressTaken() &&
           !isa<IndirectBrInst, CallBrInst>(unwrap(block)->getTerminator()) &&
           none_of(*unwrap(block), [](const Instruction &instruction) {
               auto *call = dyn_cast<CallBase>(&instruction);
               return call && call->cannotDuplicate();
           });
}

LLVMBasicBlockRef shim_copy_loop_unless(LLVMBasicBlockRef header, LLVMValueRef condition)
{
    DominatorTree dominators(*unwrap(header)->getParent());
    LoopInfo loops(dominators);
    Loop *loop = loops.getLoopFor(unwrap(header));
    formLCSSA(*loop, dominators, &loops, nullptr);
    BasicBlock *fork = loop->getLoopPreheader(),
               *entry = SplitBlock(fork, fork->getTerminator(), &dominators, &loops);
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *, 8> blocks;
    Loop *copy = cloneLoopWithPreheader(entry, fork, loop, copies, "", &loops, &dominators, blocks);
    remapInstructionsInBlocks(blocks, copies);
    SmallVector<Loop::Edge, 2> exits;
    loop->getExitEdges(exits);
    for (auto [from, to] : exits)
        for (PHINode &phi : to->phis()) {
            Value *value = phi.getIncomingValueForBlock(from), *copied = copies.lookup(value);
            phi.addIncoming(copied ? copied : value, cast<BasicBlock>(copies[from]));
        }
    BranchInst *branch = BranchInst::Create(entry, cast<BasicBlock>(copies[entry]), unwrap(condition));
    ReplaceInstWithInst(fork->getTerminator(), branch);
    setBranchWeights(*branch, {15, 1}, false);
    return wrap(copy->getHeader());
}

bool shim_inline_call(LLVMValueRef call)
{
    InlineFunctionInfo information;
    auto *site = unwrap<CallBase>(call);
    return isInlineViable(*site->getCalledFunction()).isSuccess() &&
           InlineFunction(*site, information, /*MergeAttributes=*/true).isSuccess();
}

LLVMValueRef shim_clone_function(LLVMValueRef function)
{
    ValueToValueMapTy copies;
    Function *clone = CloneFunction(unwrap<Function>(function), copies);
    clone->setLinkage(GlobalValue::InternalLinkage);
    return wrap(clone);
}

bool shim_is_address_taken(LLVMValueRef function)
{
    return unwrap<Function>(function)->hasAddressTaken(nullptr, false, true, /*IgnoreLLVMUsed=*/true, false,
                                                       /*IgnoreCastedDirectCall=*/true);
}

void shim_call_other_if(LLVMValueRef call, LLVMValueRef condition, LLVMValueRef other)
{
    auto *original = unwrap<CallInst>(call), *copy = cast<CallInst>(original->clone());
    Instruction *then_end, *else_end;
    SplitBlockAndInsertIfThenElse(unwrap(condition), original, &then_end, &else_end);
    BasicBlock *after = original->getParent();
    original->moveBefore(else_end->getIterator());
    copy->insertBefore(then_end->getIterator());
    copy->setCalledOperand(unwrap(other));
    if (original->use_empty())
        return;
    PHINode *result = PHINode::Create(original->getType(), 2, "", after->begin());
    original->replaceAllUsesWith(result);
    result->addIncoming(original, original->getParent());
    result->addIncoming(copy, copy->getParent());
}

static AttributeList keep_attributes(LLVMContext &context, AttributeList attributes, uint32_t kept_count)
{
    SmallVector<AttributeSet, 8> kept;
    for (uint32_t index = 0; index < kept_count; index++)
        kept.push_back(attributes.getParamAttrs(index));
    return AttributeList::get(context, attributes.getFnAttrs(), attributes.getRetAttrs(), kept);
}

LLVMValueRef shim_retype_function(LLVMValueRef function, uint32_t kept_count, LLVMTypeRef type)
{
    Function &old = *unwrap<Function>(function);
    SmallVector<Type *, 8> parameters(old.getFunctionType()->params().take_front(kept_count));
    parameters.push_back(unwrap(type));
    Function *result = Function::Create(FunctionType::get(old.getReturnType(), parameters, false),
                                        old.getLinkage(), old.getAddressSpace());
    old.getParent()->getFunctionList().insert(old.getIterator(), result);
    result->copyAttributesFrom(&old);
    result->setAttributes(keep_attributes(old.getContext(), old.getAttributes(), kept_count));
    result->copyMetadata(&old, 0);
    result->takeName(&old);
    result->splice(result->begin(), &old);
    for (uint32_t index = 0; index < kept_count; index++)
        old.getArg(index)->replaceAllUsesWith(result->getArg(index));
    old.replaceAllUsesWith(result);
    old.eraseFromParent();
    return wrap(result);
}

LLVMValueRef shim_retype_call(LLVMValueRef call, LLVMTypeRef type, LLVMValueRef *arguments,
                              uint32_t kept_count)
{
    auto *old = unwrap<CallInst>(call);
    auto *signature = unwrap<FunctionType>(type);
    CallInst *result =
        CallInst::Create(signature, old->getCalledOperand(),
                         ArrayRef(unwrap(arguments), signature->getNumParams()), "", old->getIterator());
    result->setAttributes(keep_attributes(old->getContext(), old->getAttributes(), kept_count));
    result->setCallingConv(old->getCallingConv());
    result->setDebugLoc(old->getDebugLoc());
    old->replaceAllUsesWith(result);
    old->eraseFromParent();
    return wrap(result);
}

void shim_mark_loops(LLVMValueRef function, const ShimLoopMark *marks, uint32_t mark_count)
{
    LLVMContext &context = unwrap(function)->getContext();
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    for (const ShimLoopMark &mark : ArrayRef(marks, mark_count)) {
        SmallVector<Metadata *, 2> property = {MDString::get(context, mark.name)};
        if (mark.count)
            property.push_back(
                ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), mark.count)));
        Loop *loop = loops.getLoopFor(unwrap(mark.header));
        if (!strcmp(mark.name, SHIM_UNROLL_COUNT) && loop->getLoopLatch())
            shim::note_unrolling(*loop->getLoopLatch()->getTerminator(), mark.count);
        loop->setLoopID(
            makePostTransformationMetadata(context, loop->getLoopID(), {}, MDNode::get(context, property)));
    }
}

uint32_t shim_pointer_alignment(LLVMValueRef pointer, LLVMValueRef at)
{
    auto *place = unwrap<Instruction>(at);
    KnownBits known = computeKnownBits(unwrap(pointer), place->getDataLayout(), nullptr, place);
    return 1u << std::min(known.countMinTrailingZeros(), 16u);
}

ShimKnownBits shim_known_bits(LLVMValueRef value, LLVMValueRef at)
{
    auto *place = unwrap<Instruction>(at);
    const DataLayout &layout = place->getDataLayout();
    KnownBits known = computeKnownBits(unwrap(value), layout, nullptr, place);
    uint64_t maximum = computeConstantRange(unwrap(value), false).getUnsignedMax().getZExtValue();
    return {known.Zero.getZExtValue(), known.One.getZExtValue(),
            std::min(maximum, known.getMaxValue().getZExtValue()),
            ComputeNumSignBits(unwrap(value), layout, nullptr, place)};
}

bool shim_can_make_poison(LLVMValueRef instruction)
{
    auto *source = unwrap<Instruction>(instruction);
    return isa<LoadInst>(source) ? source->hasPoisonGeneratingAnnotations()
                                 : canCreatePoison(cast<Operator>(source));
}

static void describe_loop(const Loop &loop, ScalarEvolution &evolution, ShimBlockFacts &facts)
{
    SmallVector<BasicBlock *, 4> exiting;
    loop.getExitingBlocks(exiting);
    facts.exit_count = exiting.size();
    facts.is_measured =
        all_of(exiting, [](BasicBlock *block) { return shim::is_measured(*block->getTerminator()); });
    facts.trip_count = evolution.getSmallConstantTripCount(&loop);
    facts.trip_limit = evolution.getSmallConstantMaxTripCount(&loop);
    facts.trip_multiple = evolution.getSmallConstantTripMultiple(&loop);
    facts.is_countable = evolution.hasLoopInvariantBackedgeTakenCount(&loop);
    facts.has_counted_exit = !isa<SCEVCouldNotCompute>(evolution.getSymbolicMaxBackedgeTakenCount(&loop));
    for (const char *name :
         {"llvm.loop.unroll.disable", "llvm.loop.unroll.enable", "llvm.loop.unroll.full", SHIM_UNROLL_COUNT})
        facts.has_unroll_pragma |= findOptionMDForLoop(&loop, name) != nullptr;
    facts.forbids_unrolling = findOptionMDForLoop(&loop, "llvm.loop.unroll.disable") != nullptr;
}

static void weigh_exit(const Loop &loop, ScalarEvolution &evolution)
{
    BasicBlock *latch = loop.getLoopLatch();
    auto *branch = latch ? dyn_cast<BranchInst>(latch->getTerminator()) : nullptr;
    if (!branch || !loop.isLoopExiting(latch))
        return;
    constexpr uint32_t GUESS = 32; // LLVM's own, for a loop of which it knows nothing
    uint32_t trips = evolution.getSmallConstantTripCount(&loop, latch);
    if (uint32_t limit = evolution.getSmallConstantMaxTripCount(&loop);
        !trips && limit < GUESS && !shim::is_measured(*branch))
        trips = limit - limit / 4;
    if (!trips)
        return;
    bool repeats_if_true = branch->getSuccessor(0) == loop.getHeader();
    setBranchWeights(*branch, {repeats_if_true ? trips - 1 : 1, repeats_if_true ? 1 : trips - 1}, false);
}

void shim_analyse_blocks(LLVMValueRef function_handle, ShimBlockFacts *facts)
{
    Function &function = *unwrap<Function>(function_handle);
    shim::Analyses analyses(function);
    for (const Loop *loop : analyses.loops.getLoopsInPreorder())
        weigh_exit(*loop, analyses.evolution);
    BranchProbabilityInfo probabilities(function, analyses.loops, &analyses.library, &analyses.dominators);
    BlockFrequencyInfo frequencies(function, probabilities, analyses.loops);
    DenseMap<const BasicBlock *, uint32_t> numbers;
    for (BasicBlock &block : function)
        numbers.try_emplace(&block, numbers.size());
    auto header_of = [&](const Loop *loop) { return loop ? numbers[loop->getHeader()] : UINT32_MAX; };

    for (BasicBlock &block : function) {
        ShimBlockFacts &entry = facts[numbers[&block]] = {};
        const DomTreeNode *node = analyses.dominators.getNode(&block);
        const Loop *loop = analyses.loops.getLoopFor(&block);
        entry.block = wrap(&block);
        entry.frequency = double(frequencies.getBlockFreq(&block).getFrequency()) /
                          double(frequencies.getEntryFreq().getFrequency());
        entry.dominator = node && node->getIDom() ? numbers[node->getIDom()->getBlock()] : UINT32_MAX;
        entry.loop = header_of(loop);
        entry.outer_loop = header_of(loop ? loop->getParentLoop() : nullptr);
        if (!loop || loop->getHeader() != &block)
            continue;
        describe_loop(*loop, analyses.evolution, entry);
        BlockFrequency entries;
        for (BasicBlock *before : predecessors(&block))
            if (!loop->contains(before))
                entries +=
                    frequencies.getBlockFreq(before) * probabilities.getEdgeProbability(before, &block);
        entry.expected_trips = double(frequencies.getBlockFreq(&block).getFrequency()) /
                               double(std::max<uint64_t>(entries.getFrequency(), 1));
    }
}
