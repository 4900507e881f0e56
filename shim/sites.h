/* Sites: names for conditional branches and switches that outlast inlining and unrolling, so that a profile
 * of the finished program can be read before them. A copy of a branch has the site of its original. Sites
 * change no code. */
#ifndef SHIM_SITES_H
#define SHIM_SITES_H
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fills in how often each way out of the site was taken; returns false if that is not known for all. A way
 * goes by a key that the site gives it; those of a branch are 0 and 1. It is asked in the order of blocks. */
typedef bool ShimSiteCounts(void *context, uint32_t site, const uint32_t *keys, uint32_t count,
                            double *counts);
/* Numbers the function's conditional branches and switches from 0, as sites of `owner`, and weighs those with
 * counts. */
void shim_number_sites(LLVMValueRef function, const char *owner, ShimSiteCounts *counts, void *context);

/* One way out of a site. */
typedef struct {
    const char *owner; /* NULL if the branch has no site, or has changed too much; not ended by a NUL */
    uint32_t owner_length, site, key;
    uint32_t factor; /* the branch ends a loop that was unrolled so many times; else 1 */
} ShimSiteEdge;

#ifdef __cplusplus
}

namespace llvm
{
class BasicBlock;
class Instruction;
class LoopInfo;
} // namespace llvm

namespace shim
{
ShimSiteEdge find_site_edge(const llvm::BasicBlock &from, const llvm::BasicBlock &to,
                            const llvm::LoopInfo &loops);
bool is_measured(const llvm::Instruction &branch);
void note_unrolling(llvm::Instruction &latch_branch, uint32_t factor);
} // namespace shim
#endif
#endif
