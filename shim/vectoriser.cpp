#include "shim/vectoriser.h"

#include "shim/alias_analysis.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

using namespace llvm;

void shim_unmark_loops(LLVMValueRef function, const char *name)
{
    for (BasicBlock &block : *unwrap<Function>(function)) {
        Instruction *end = block.getTerminator();
        MDNode *loop = end->getMetadata(LLVMContext::MD_loop);
        if (loop && findOptionMDForLoopID(loop, name))
            end->setMetadata(LLVMContext::MD_loop,
                             makePostTransformationMetadata(block.getContext(), loop, {name}, {}));
    }
}

static bool is_tested(const Metadata *scope)
{
    const MDNode *domain = AliasScopeNode(cast<MDNode>(scope)).getDomain();
    return domain->getNumOperands() > 1 && domain->getOperand(1).equalsStr("LVerDomain");
}

// A vector loop of one trip is no loop, and then the loop around its block is another.
static bool is_vector_loop(const Loop &loop)
{
    return loop.isInnermost() && getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized");
}

void shim_declare_tested_scopes(LLVMValueRef function, ShimBarrierBuilder *build_barrier, void *context)
{
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    MapVector<Metadata *, BasicBlock *> starts;
    SmallPtrSet<Metadata *, 8> declared;
    for (Instruction &instruction : instructions(unwrap<Function>(function))) {
        BasicBlock *block = instruction.getParent();
        if (auto *declaration = dyn_cast<NoAliasScopeDeclInst>(&instruction))
            declared.insert(declaration->getScopeList()->getOperand(0));
        for (unsigned kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
            if (MDNode *scopes = instruction.getMetadata(kind); scopes && dominators.getNode(block))
                for (Metadata *scope : scopes->operands())
                    if (is_tested(scope)) {
                        BasicBlock *&start = starts[scope];
                        start = start ? dominators.findNearestCommonDominator(start, block) : block;
                    }
    }
    for (auto [scope, start] : starts) {
        if (declared.contains(scope))
            continue;
        if (Loop *loop = loops.getLoopFor(start); loop && is_vector_loop(*loop))
            start = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
        Instruction *first = &*start->getFirstInsertionPt();
        bool has_barrier = first->hasMetadata(shim::SCOPE_BARRIER);
        if (!has_barrier && loops.getLoopFor(start)) {
            first = unwrap<Instruction>(build_barrier(context, wrap(first)));
            first->setMetadata(shim::SCOPE_BARRIER, MDNode::get(start->getContext(), {}));
            has_barrier = true;
        }
        IRBuilder<>(has_barrier ? first->getNextNode() : first)
            .CreateNoAliasScopeDeclaration(MDNode::get(start->getContext(), scope));
    }
}

bool shim_loop_has_property(LLVMValueRef latch_end, const char *prefix)
{
    MDNode *loop = unwrap<Instruction>(latch_end)->getMetadata(LLVMContext::MD_loop);
    return loop && any_of(drop_begin(loop->operands()), [&](const MDOperand &operand) {
               auto *property = dyn_cast<MDNode>(operand);
               auto *name = property && property->getNumOperands()
                                ? dyn_cast_or_null<MDString>(property->getOperand(0))
                                : nullptr;
               return name && name->getString().starts_with(prefix);
           });
}

bool shim_can_speculate(LLVMValueRef instruction)
{
    return isSafeToSpeculativelyExecute(unwrap<Instruction>(instruction));
}

uint64_t shim_object_bytes(LLVMValueRef base, bool *is_private)
{
    if (auto *object = dyn_cast<AllocaInst>(unwrap(base)); object && object->isStaticAlloca()) {
        *is_private = !PointerMayBeCaptured(object, true);
        return object->getAllocationSize(object->getDataLayout())
            .value_or(TypeSize::getZero())
            .getFixedValue();
    }
    auto *variable = dyn_cast<GlobalVariable>(unwrap(base));
    if (!variable || !variable->hasDefinitiveInitializer())
        return 0;
    GlobalStatus status;
    *is_private = variable->hasLocalLinkage() && !variable->isConstant() && !variable->hasSection() &&
                  !variable->getAddressSpace() && !GlobalStatus::analyzeGlobal(variable, status);
    return variable->getDataLayout().getTypeAllocSize(variable->getValueType());
}

void shim_replace_initial_value(LLVMValueRef variable, LLVMValueRef value)
{
    unwrap<GlobalVariable>(variable)->replaceInitializer(unwrap<Constant>(value));
}

namespace
{
struct Listener : DiagnosticHandler {
    ShimRemarkListener *listen;
    void *context;
    DiagnosticHandler &others;

    Listener(ShimRemarkListener *listen, void *context, DiagnosticHandler &others)
        : listen(listen), context(context), others(others)
    {
    }
    bool isAnalysisRemarkEnabled(StringRef pass) const override
    {
        return pass == "loop-vectorize";
    }
    bool isPassedOptRemarkEnabled(StringRef pass) const override
    {
        return isAnalysisRemarkEnabled(pass);
    }
    bool isMissedOptRemarkEnabled(StringRef pass) const override
    {
        return isAnalysisRemarkEnabled(pass);
    }
    bool isAnyRemarkEnabled() const override
    {
        return true;
    }
    bool handleDiagnostics(const DiagnosticInfo &information) override
    {
        auto *remark = dyn_cast<DiagnosticInfoOptimizationBase>(&information);
        if (!remark)
            return others.handleDiagnostics(information);
        if (!remark->isEnabled())
            return true;
        DiagnosticLocation place = remark->getLocation();
        std::string name = remark->getRemarkName().str(), message = remark->getMsg(),
                    file = place.isValid() ? place.getRelativePath().str() : "";
        ShimRemark plain = {remark->isPassed(), name.c_str(), message.c_str(), file.c_str(),
                            place.isValid() ? place.getLine() : 0};
        listen(context, &plain);
        return true;
    }
};
} // namespace

void shim_hear_vectoriser(LLVMContextRef llvm, void (*run)(void *context), ShimRemarkListener *listen,
                          void *context)
{
    std::unique_ptr<DiagnosticHandler> usual = unwrap(llvm)->getDiagnosticHandler();
    unwrap(llvm)->setDiagnosticHandler(std::make_unique<Listener>(listen, context, *usual));
    run(context);
    unwrap(llvm)->setDiagnosticHandler(std::move(usual));
}
