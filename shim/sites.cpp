// A site is metadata on its branch. LLVM copies that with the branch, but does not tell it when the
// successors trade places. So the site remembers which successor left a loop, and what the condition was; a
// branch that can be matched by neither is not counted. The ways out of a switch go by their cases.
#include "shim/sites.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ProfDataUtils.h>

using namespace llvm;

namespace
{
constexpr char SITE_KIND[] = "tta.site";
enum Field { OWNER, NUMBER, OPCODE, PREDICATE, EXIT, FACTOR, IS_MEASURED };
constexpr uint32_t NONE = UINT32_MAX;

uint32_t field(const MDNode *site, Field which)
{
    return mdconst::extract<ConstantInt>(site->getOperand(which))->getZExtValue();
}

Metadata *number(LLVMContext &context, uint32_t value)
{
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
}

uint32_t opcode_of(const BranchInst &branch)
{
    auto *condition = dyn_cast<Instruction>(branch.getCondition());
    return condition ? condition->getOpcode() : NONE;
}

uint32_t predicate_of(const BranchInst &branch)
{
    auto *comparison = dyn_cast<CmpInst>(branch.getCondition());
    return comparison ? uint32_t(comparison->getPredicate()) : NONE;
}

// The successor that alone leaves the branch's loop.
uint32_t exit_of(const BranchInst &branch, const LoopInfo &loops)
{
    const Loop *loop = loops.getLoopFor(branch.getParent());
    if (!loop || loop->contains(branch.getSuccessor(0)) == loop->contains(branch.getSuccessor(1)))
        return NONE;
    return loop->contains(branch.getSuccessor(0));
}

// 0 for the default; else an odd number, from the least case that leads there.
uint32_t key_of(const SwitchInst &table, const BasicBlock *to)
{
    uint32_t key = table.getDefaultDest() == to ? 0 : NONE;
    for (auto each : table.cases())
        if (each.getCaseSuccessor() == to)
            key = std::min(key, 2 * uint32_t(each.getCaseValue()->getValue().getRawData()[0]) + 1);
    return key;
}

// Returns whether there were counts. Cases with one way out share its count.
bool weigh(Instruction &end, uint32_t site, ShimSiteCounts *find_counts, void *context)
{
    constexpr double SCALE = 1 << 20;   // an edge that never ran stays possible
    constexpr unsigned CASE_LIMIT = 64; // more are in a table, whose jump is not counted
    auto *table = dyn_cast<SwitchInst>(&end);
    SmallVector<uint32_t, 8> keys, weights;
    for (unsigned index = 0; index < end.getNumSuccessors() && end.getNumSuccessors() <= CASE_LIMIT; index++)
        keys.push_back(table ? key_of(*table, end.getSuccessor(index)) : index);
    SmallVector<double, 8> counts(keys.size());
    if (!find_counts(context, site, keys.data(), keys.size(), counts.data()))
        return false;
    double total = 0;
    for (auto [key, taken] : zip(keys, counts))
        total += taken /= double(count(keys, key));
    for (double taken : counts)
        weights.push_back(uint32_t(SCALE * taken / total) + 1);
    setBranchWeights(end, weights, false);
    return true;
}

// Its place among the successors that the site had; NONE if that cannot be told.
uint32_t key_of(const BranchInst &branch, const BasicBlock *to, const MDNode *site, const LoopInfo &loops)
{
    if (!branch.isConditional() || (branch.getSuccessor(0) == to) == (branch.getSuccessor(1) == to))
        return NONE;
    uint32_t successor = branch.getSuccessor(1) == to, predicate = predicate_of(branch),
             exit = exit_of(branch, loops);
    if (exit != NONE && field(site, EXIT) != NONE)
        return successor ^ exit ^ field(site, EXIT);
    if (predicate != NONE &&
        CmpInst::getInversePredicate(CmpInst::Predicate(predicate)) == field(site, PREDICATE))
        return successor ^ 1;
    return opcode_of(branch) == field(site, OPCODE) && predicate == field(site, PREDICATE) ? successor : NONE;
}
} // namespace

void shim_number_sites(LLVMValueRef function, const char *owner, ShimSiteCounts *counts, void *context)
{
    LLVMContext &llvm = unwrap(function)->getContext();
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    uint32_t site = 0;
    for (BasicBlock &block : *unwrap<Function>(function)) {
        Instruction *end = block.getTerminator();
        auto *branch = dyn_cast<BranchInst>(end);
        if (branch ? !branch->isConditional() : !isa<SwitchInst>(end))
            continue;
        bool has_counts = weigh(*end, site, counts, context);
        end->setMetadata(SITE_KIND, MDNode::get(llvm, {MDString::get(llvm, owner), number(llvm, site++),
                                                       number(llvm, branch ? opcode_of(*branch)
                                                                           : uint32_t(Instruction::Switch)),
                                                       number(llvm, branch ? predicate_of(*branch) : NONE),
                                                       number(llvm, branch ? exit_of(*branch, loops) : NONE),
                                                       number(llvm, 1), number(llvm, has_counts)}));
    }
}

ShimSiteEdge shim::find_site_edge(const BasicBlock &from, const BasicBlock &to, const LoopInfo &loops)
{
    const MDNode *site = from.getTerminator()->getMetadata(SITE_KIND);
    if (!site)
        return {};
    uint32_t key = NONE;
    // The steps of a search among cases lead from the switch's block to itself.
    if (auto *branch = dyn_cast<BranchInst>(from.getTerminator()))
        key = key_of(*branch, &to, site, loops);
    else if (auto *table = dyn_cast<SwitchInst>(from.getTerminator()); table && &to != &from)
        key = key_of(*table, &to);
    if (key == NONE)
        return {};
    StringRef owner = cast<MDString>(site->getOperand(OWNER))->getString();
    return {owner.data(), uint32_t(owner.size()), field(site, NUMBER), key, field(site, FACTOR)};
}

bool shim::is_measured(const Instruction &branch)
{
    const MDNode *site = branch.getMetadata(SITE_KIND);
    return site && field(site, IS_MEASURED);
}

void shim::note_unrolling(Instruction &latch_branch, uint32_t factor)
{
    const MDNode *site = latch_branch.getMetadata(SITE_KIND);
    if (!site)
        return;
    SmallVector<Metadata *, 8> fields(site->operands());
    fields[FACTOR] = number(latch_branch.getContext(), factor);
    latch_branch.setMetadata(SITE_KIND, MDNode::get(latch_branch.getContext(), fields));
}
