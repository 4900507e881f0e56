/* An edge is named FUNCTION:BLOCKS:SITE:KEY:FACTOR. The count of blocks keeps counts from being applied
 * to a function that was edited. A wrong count costs only time. */
#include "compile/ir/profile.h"

#include "compile/ir/tuning.h"
#include "compile/ir/walk.h"
#include "scheduler/module/profile.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

#define CALLS_ATTRIBUTE "tta-calls"

typedef struct {
    Compilation *compilation;
    const Profile *profile;
    const char *owner;
    ARRAY(double) runs; /* by site; 0 if unknown */
} Reader;

static const char *edge_name(Arena *arena, ShimSiteEdge edge)
{
    return arena_format(arena, "%.*s:%u:%u:%u", (int)edge.owner_length, edge.owner, edge.site, edge.key,
                        edge.factor);
}

SourceEdges name_source_edges(Arena *arena, const ShimSiteEdge edges[2])
{
    SourceEdges named = {0};
    for (uint32_t side = 0; side < 2; side++)
        named.names[side] = edges[side].owner ? edge_name(arena, edges[side]) : NULL;
    return named;
}

/* Adds the counts of the site's copies that end a loop that was unrolled by that factor, if it has all. */
static bool add_counts(const Reader *reader, ShimSiteEdge edge, const uint32_t *keys, uint32_t count,
                       double *counts)
{
    Arena *arena = reader->compilation->scratch;
    double *own = ARENA_NEW(arena, double, count), runs = 0;
    uint32_t commonest = 0;
    for (uint32_t index = 0; index < count; index++) {
        edge.key = keys[index];
        own[index] = profile_source_count(reader->profile, edge_name(arena, edge));
        if (own[index] < 0)
            return false;
        runs += own[index];
        commonest = own[index] > own[commonest] ? index : commonest;
    }
    /* The tests that unrolling dropped all went on with the loop, as the commonest way does. */
    for (uint32_t index = 0; index < count; index++)
        counts[index] += own[index] + (index == commonest ? (edge.factor - 1) * runs : 0);
    return runs > 0;
}

static bool count_site(void *context, uint32_t site, const uint32_t *keys, uint32_t count, double *counts)
{
    Reader *reader = context;
    if (!reader->profile)
        return false;
    ShimSiteEdge edge = {.owner = reader->owner, .owner_length = strlen(reader->owner), .site = site};
    bool has_run = false;
    for (edge.factor = 1; edge.factor <= UNROLL_FACTOR_LIMIT; edge.factor++)
        has_run |= add_counts(reader, edge, keys, count, counts);
    /* The cases of a switch may share a count. */
    ARRAY_PUSH(reader->compilation->scratch, reader->runs, count == 2 ? counts[0] + counts[1] : 0);
    return has_run;
}

/* A function that was inlined has no entries of its own, but its branches tell how often it ran. */
static double count_calls(const Reader *reader, IrValue function)
{
    uint32_t block_count = LLVMCountBasicBlocks(function), site = 0;
    ShimBlockFacts *blocks = ARENA_NEW(reader->compilation->scratch, ShimBlockFacts, block_count);
    shim_analyse_blocks(function, blocks);
    double runs = 0, runs_in_call = 0;
    for (uint32_t index = 0; index < block_count; index++) {
        IrValue end = LLVMGetBasicBlockTerminator(blocks[index].block);
        double counted = LLVMIsASwitchInst(end) || (LLVMIsABranchInst(end) && LLVMIsConditional(end))
                             ? reader->runs.items[site++]
                             : 0;
        runs += counted;
        runs_in_call += counted > 0 ? blocks[index].frequency : 0;
    }
    return MAX(runs_in_call > 0 ? runs / runs_in_call : 0,
               profile_entries(reader->profile, source_name(function)));
}

void read_profile(Compilation *compilation)
{
    Arena *arena = compilation->scratch;
    const char *path = compilation->options->scheduler.profile_path;
    const Profile *profile = path ? profile_load(arena, path, compilation->diagnostics) : NULL;
    DEFINITIONS_EACH(function, compilation->ir.module)
    {
        Reader reader = {
            .compilation = compilation,
            .profile = profile,
            .owner = arena_format(arena, "%s:%u", source_name(function), LLVMCountBasicBlocks(function))};
        shim_number_sites(function, reader.owner, count_site, &reader);
        ARRAY_EACH (runs, reader.runs)
            compilation->is_profiled |= *runs > 0;
        double calls = profile ? count_calls(&reader, function) : 0;
        if (calls > 0)
            LLVMAddTargetDependentFunctionAttr(function, CALLS_ATTRIBUTE,
                                               arena_format(arena, "%.0f", MAX(calls, 1)));
    }
}

double measured_calls(IrValue function)
{
    LLVMAttributeRef calls = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                           CALLS_ATTRIBUTE, strlen(CALLS_ATTRIBUTE));
    unsigned length;
    return calls ? strtod(LLVMGetStringAttributeValue(calls, &length), NULL) : -1;
}
