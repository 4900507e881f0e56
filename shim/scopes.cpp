#include "shim/scopes.h"

#include "shim/alias_analysis.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

LLVMMetadataRef shim_declare_apart(const LLVMValueRef *first, size_t first_count, const LLVMValueRef *second,
                                   size_t second_count)
{
    LLVMContext &context = unwrap(first[0])->getContext();
    MDBuilder builder(context);
    MDNode *scope = builder.createAnonymousAliasScope(builder.createAnonymousAliasScopeDomain()),
           *scopes = MDNode::get(context, scope);
    auto tag = [&](ArrayRef<LLVMValueRef> accesses, unsigned kind) {
        for (LLVMValueRef each : accesses)
            unwrap<Instruction>(each)->setMetadata(
                kind, MDNode::concatenate(unwrap<Instruction>(each)->getMetadata(kind), scopes));
    };
    tag({first, first_count}, LLVMContext::MD_alias_scope);
    tag({second, second_count}, LLVMContext::MD_noalias);
    return wrap(scope);
}

static bool is_repeated(BasicBlock *block)
{
    return any_of(depth_first(block),
                  [&](BasicBlock *later) { return is_contained(successors(later), block); });
}

static bool has_scope(const Instruction &access, const Metadata *scope)
{
    AAMDNodes tags = access.getAAMetadata();
    return (tags.Scope && is_contained(tags.Scope->operands(), scope)) ||
           (tags.NoAlias && is_contained(tags.NoAlias->operands(), scope));
}

// Those of the scope's accesses that exist at `place`, and that no call can reach unless it is given them.
static SmallVector<LLVMValueRef, 4> find_local_objects(const Metadata *scope, Instruction *place)
{
    DominatorTree dominators(*place->getFunction());
    SmallVector<LLVMValueRef, 4> locals;
    for (Instruction &access : instructions(place->getFunction())) {
        SmallVector<const Value *, 4> objects;
        if (isa<LoadInst, StoreInst>(access) && has_scope(access, scope))
            getUnderlyingObjects(getLoadStorePointerOperand(&access), objects, nullptr, 0);
        for (const Value *object : objects)
            if (isIdentifiedFunctionLocal(object) && dominators.dominates(object, place) &&
                !is_contained(locals, wrap(object)))
                locals.push_back(wrap(object));
    }
    return locals;
}

void shim_open_scope(LLVMMetadataRef scope, LLVMBasicBlockRef block, ShimBarrierBuilder *build_barrier,
                     void *context)
{
    Instruction *first = &*unwrap(block)->getFirstInsertionPt();
    LLVMContext &llvm = first->getContext();
    if (is_repeated(unwrap(block))) {
        SmallVector<LLVMValueRef, 4> objects = find_local_objects(unwrap(scope), first);
        auto *barrier = unwrap<CallInst>(build_barrier(context, wrap(first), objects.data(), objects.size()));
        barrier->setMetadata(shim::SCOPE_BARRIER, MDNode::get(llvm, {}));
        for (unsigned index = 0; index < objects.size(); index++)
            barrier->addParamAttr(index, Attribute::getWithCaptureInfo(llvm, CaptureInfo::none()));
    }
    IRBuilder<>(first).CreateNoAliasScopeDeclaration(MDNode::get(llvm, unwrap(scope)));
}

static bool is_vectorisers(const Metadata *scope)
{
    const MDNode *domain = AliasScopeNode(cast<MDNode>(scope)).getDomain();
    return domain->getNumOperands() > 1 && domain->getOperand(1).equalsStr("LVerDomain");
}

// A vector loop of one trip is no loop, and then the loop around its block is another.
static bool is_vector_loop(const Loop &loop)
{
    return loop.isInnermost() && getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized");
}

void shim_open_vectorisers_scopes(LLVMValueRef function, ShimBarrierBuilder *build_barrier, void *context)
{
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    MapVector<Metadata *, BasicBlock *> starts;
    SmallPtrSet<Metadata *, 8> opened;
    for (Instruction &instruction : instructions(unwrap<Function>(function))) {
        BasicBlock *block = instruction.getParent();
        if (auto *opening = dyn_cast<NoAliasScopeDeclInst>(&instruction))
            opened.insert(opening->getScopeList()->getOperand(0));
        for (unsigned kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
            if (MDNode *scopes = instruction.getMetadata(kind); scopes && dominators.getNode(block))
                for (Metadata *scope : make_filter_range(scopes->operands(), is_vectorisers)) {
                    BasicBlock *&start = starts[scope];
                    start = start ? dominators.findNearestCommonDominator(start, block) : block;
                }
    }
    for (auto [scope, start] : starts) {
        if (opened.contains(scope))
            continue;
        if (Loop *loop = loops.getLoopFor(start); loop && is_vector_loop(*loop))
            start = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
        shim_open_scope(wrap(scope), wrap(start), build_barrier, context);
    }
}
