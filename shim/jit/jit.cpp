#include "shim/jit/jit.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include <cstdio>

using namespace llvm;

struct Jit {
    std::unique_ptr<orc::LLJIT> engine;
};

static std::nullptr_t fail(JitError *error, Error cause)
{
    std::snprintf(error->text, sizeof error->text, "%s", toString(std::move(cause)).c_str());
    return nullptr;
}

Jit *jit_create(JitError *error)
{
    static const bool lacks_target = InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
    if (lacks_target)
        return fail(error, createStringError("LLVM has no target for this host"));
    auto host = orc::JITTargetMachineBuilder::detectHost();
    if (!host)
        return fail(error, host.takeError());
    host->setCodeGenOptLevel(CodeGenOptLevel::Less);
    auto engine = orc::LLJITBuilder()
                      .setJITTargetMachineBuilder(std::move(*host))
                      .setPlatformSetUp(orc::setUpInactivePlatform)
                      .create();
    if (!engine)
        return fail(error, engine.takeError());
    return new Jit{std::move(*engine)};
}

void jit_destroy(Jit *jit)
{
    delete jit;
}

void *jit_compile(Jit *jit, LLVMModuleRef module, const char *function, JitError *error)
{
    Module &code = *unwrap(module);
    orc::ThreadSafeModule owner{std::unique_ptr<Module>(&code),
                                std::unique_ptr<LLVMContext>(&code.getContext())};
    code.setDataLayout(jit->engine->getDataLayout());
    code.setTargetTriple(jit->engine->getTargetTriple());
    std::string complaint;
    raw_string_ostream complaints(complaint);
    if (verifyModule(code, &complaints))
        return fail(error, createStringError(complaint));
    if (Error cause = jit->engine->addIRModule(std::move(owner)))
        return fail(error, std::move(cause));
    auto address = jit->engine->lookup(function);
    return address ? address->toPtr<void *>() : fail(error, address.takeError());
}
