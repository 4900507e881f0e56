#include "shim/vectoriser.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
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
