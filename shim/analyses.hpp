// The IR analyses of one function, without a pass manager.
#ifndef SHIM_ANALYSES_HPP
#define SHIM_ANALYSES_HPP
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace shim
{
struct Analyses {
    llvm::TargetLibraryInfoImpl libraries;
    llvm::TargetLibraryInfo library;
    llvm::AssumptionCache assumptions;
    llvm::DominatorTree dominators;
    llvm::LoopInfo loops;
    llvm::ScalarEvolution evolution;

    explicit Analyses(llvm::Function &function)
        : libraries(function.getParent()->getTargetTriple()), library(libraries, &function),
          assumptions(function), dominators(function), loops(dominators),
          evolution(function, library, assumptions, dominators, loops)
    {
    }
};
} // namespace shim
#endif
