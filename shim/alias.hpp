// Sorts a function's memory accesses into classes, and says which classes can meet.
#ifndef SHIM_ALIAS_HPP
#define SHIM_ALIAS_HPP
#include "shim/analyses.hpp"

#include <vector>

namespace shim
{
// For each variable asked about, whether its address stays unknown. It is kept for a whole module, since an
// answer takes a walk over all uses.
using HiddenVariables = llvm::DenseMap<const llvm::Value *, bool>;

class AliasClasses
{
  public:
    AliasClasses(llvm::Function &function, Analyses &analyses, HiddenVariables &hidden);
    // The access is of `size` bytes at `offset` from `pointer`. `object` gets its only object, or null.
    uint32_t classify(const llvm::Value *pointer, int64_t offset, uint64_t size, const llvm::AAMDNodes &tags,
                      const llvm::Value *&object);
    uint32_t count() const;
    std::vector<uint8_t> matrix();

  private:
    struct Class {
        llvm::SmallVector<const llvm::Value *, 2> objects; // none: any memory
        llvm::AAMDNodes tags;
        int64_t begin = INT64_MIN, end = INT64_MAX; // bytes of a single object
    };
    void bound(Class &access, const llvm::Value *pointer, int64_t offset, uint64_t size);
    bool is_hidden(const llvm::Value *object);

    llvm::Function &function;
    Analyses &analyses;
    HiddenVariables &hidden;
    std::vector<Class> classes;
    llvm::SmallPtrSet<const llvm::Metadata *, 8> repeated_scopes;
    const llvm::Value *unknown = nullptr; // stands for every pointer that was loaded or returned
};
} // namespace shim
#endif
