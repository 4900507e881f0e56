// Sorts a function's memory accesses into classes, and says which classes can meet.
#ifndef SHIM_ALIAS_ANALYSIS_HPP
#define SHIM_ALIAS_ANALYSIS_HPP
#include "shim/analyses.hpp"

#include <vector>

namespace shim
{
// Marks a call that the scheduler moves no access past. The scopes that open right after it stay trusted.
constexpr char SCOPE_BARRIER[] = "tta.scope_barrier";

// For each variable asked about, whether its address stays unknown. It is kept for a whole module, since an
// answer takes a walk over all uses.
using HiddenVariables = llvm::DenseMap<const llvm::Value *, bool>;

struct Access {
    const llvm::Value *pointer;
    int64_t offset_bytes;
    uint64_t size_bytes;
    llvm::AAMDNodes tags;
    bool stores;
};

class AliasClasses
{
  public:
    AliasClasses(llvm::Function &function, Analyses &analyses, HiddenVariables &hidden);
    // `object` gets the access's only object, or null.
    uint32_t classify(const Access &access, const llvm::Value *&object);
    uint32_t classify(const llvm::Instruction &load_or_store);
    // Classes get coarser as they get many, so those of the hottest accesses should come first.
    void classify_hottest();
    uint32_t count() const;
    // Whether an access of the row's class must stay before a later one of the column's.
    std::vector<uint8_t> matrix();

  private:
    struct Class {
        llvm::SmallVector<const llvm::Value *, 2> objects; // none: any memory
        llvm::AAMDNodes tags;
        int64_t begin = INT64_MIN, end = INT64_MAX; // bytes of a single object
        bool stores = false;
    };
    bool has_one_address(const llvm::Value *object) const;
    bool bound(Class &access_class, const Access &access);
    uint32_t find_or_add(const Class &wanted, size_t limit);
    bool is_hidden(const llvm::Value *object);

    llvm::Function &function;
    Analyses &analyses;
    HiddenVariables &hidden;
    std::vector<Class> classes;
    // What a call may pass more than once.
    llvm::SmallPtrSet<const llvm::BasicBlock *, 32> repeated_blocks;
    llvm::SmallPtrSet<const llvm::Metadata *, 8> repeated_scopes;
};
} // namespace shim
#endif
