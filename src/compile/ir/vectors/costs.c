/* What vector code costs, for LLVM's vectorisers. The unit is a simple scalar operation. Operations are
 * counted by the builder that later makes them, so what stands in for a missing one costs what it will. */
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    VectorBuilder builder;
    const ShimVectorQuery *query;
    uint32_t lanes, bits;
} Estimate;

static uint32_t bits_of(const Estimate *estimate, LLVMTypeRef type)
{
    return (uint32_t)type_width_bits(estimate->builder.ir, is_vector(type) ? LLVMGetElementType(type) : type);
}

static bool is_named(const Estimate *estimate, const char *intrinsic)
{
    return estimate->query->intrinsic == LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic));
}

/* For each register of lanes of `result_bits`. */
static void count_giving(Estimate *estimate, VectorFamily family, uint32_t bits, uint32_t result_bits)
{
    for (uint32_t part = 0; part < registers_for(&estimate->builder, estimate->lanes, result_bits); part++)
        vector_apply(&estimate->builder, family, bits, NULL, NULL, NULL);
}

static void count(Estimate *estimate, VectorFamily family)
{
    count_giving(estimate, family, estimate->bits, estimate->bits);
}

static void count_resize(Estimate *estimate, uint32_t from, uint32_t to, bool is_signed)
{
    for (; from < to; from *= 2)
        count_giving(estimate, is_signed ? VECTOR_SXLO : VECTOR_ZXLO, from, 2 * from);
    for (; from > to; from /= 2)
        count_giving(estimate, VECTOR_PACK, from, from / 2);
}

static void count_shuffles(Estimate *estimate, uint32_t shuffles, bool is_regular)
{
    VectorBuilder *builder = &estimate->builder;
    /* What stands in for a zip is a shuffle of any width. */
    bool has_any = !is_regular && vector_has(builder, VECTOR_SHUFFLE, 8);
    for (uint32_t index = 0; index < shuffles; index++)
        vector_apply(builder, is_regular ? VECTOR_ZIPLO : VECTOR_SHUFFLE, has_any ? 8 : estimate->bits, NULL,
                     NULL, NULL);
}

static void count_cast(Estimate *estimate)
{
    LLVMOpcode opcode = estimate->query->opcode;
    uint32_t from = bits_of(estimate, estimate->query->source), to = estimate->bits;
    bool from_integer = opcode == LLVMSIToFP || opcode == LLVMUIToFP,
         to_integer = opcode == LLVMFPToSI || opcode == LLVMFPToUI;
    if (from == 1 && (opcode == LLVMZExt || opcode == LLVMSExt))
        count(estimate, VECTOR_NEG);
    else if (!is_lane_width(from) || (from_integer && from > to) || (to_integer && to > from) ||
             opcode == LLVMPtrToInt || bits_of(estimate, estimate->query->type) == 1)
        vector_fail(&estimate->builder, VECTOR_NONE, to);
    else if (opcode == LLVMFPExt || opcode == LLVMFPTrunc)
        count_giving(estimate, to > from ? VECTOR_WIDENLOF : VECTOR_PACKF, from, to);
    else if (opcode != LLVMBitCast)
        count_resize(estimate, from, to, opcode == LLVMSExt || opcode == LLVMSIToFP);
    if (from_integer || to_integer)
        count_giving(estimate, from_integer ? VECTOR_CIF : VECTOR_CFI, MAX(from, to), MAX(from, to));
}

static void count_instruction(Estimate *estimate)
{
    const ShimVectorQuery *query = estimate->query;
    VectorFamily family = plain_family(query->opcode, query->intrinsic);
    bool divides = query->opcode == LLVMUDiv || query->opcode == LLVMSDiv || query->opcode == LLVMURem ||
                   query->opcode == LLVMSRem;
    if (query->has_uniform_operand && (family == VECTOR_SHL || family == VECTOR_SHR || family == VECTOR_SHRU))
        family = family == VECTOR_SHL   ? VECTOR_SHLSAME
                 : family == VECTOR_SHR ? VECTOR_SHRSAME
                                        : VECTOR_SHRUSAME;
    if (family != VECTOR_NONE) {
        count(estimate, family);
    } else if (query->source) {
        count_cast(estimate);
    } else if (divides && query->has_uniform_operand && query->has_constant_operand) {
        count(estimate, VECTOR_MULHIU);
        count(estimate, VECTOR_SHRUSAME);
        count(estimate, VECTOR_SUB);
    } else if (is_named(estimate, "llvm.minnum") || is_named(estimate, "llvm.maxnum")) {
        count(estimate, VECTOR_MINF);
        count(estimate, VECTOR_EQF);
        count(estimate, VECTOR_BITSELECT);
    } else if (is_named(estimate, "llvm.fshl") || is_named(estimate, "llvm.fshr")) {
        count(estimate, VECTOR_SHLSAME);
        count(estimate, VECTOR_IOR);
    } else if (is_named(estimate, "llvm.bswap")) {
        count_giving(estimate, VECTOR_SHUFFLE, 8, estimate->bits);
    } else if (query->opcode != LLVMFreeze) {
        count(estimate, query->opcode == LLVMICmp     ? VECTOR_GT
                        : query->opcode == LLVMFCmp   ? VECTOR_GTF
                        : query->opcode == LLVMSelect ? VECTOR_BITSELECT
                                                      : VECTOR_NONE);
    }
}

static uint32_t lane_cost(const Estimate *estimate, bool inserts)
{
    const VectorBuilder *builder = &estimate->builder;
    bool is_direct = inserts ? vector_has(builder, VECTOR_INSERT, estimate->bits)
                             : vector_has(builder, VECTOR_EXTRACTU, estimate->bits) ||
                                   vector_has(builder, VECTOR_EXTRACT, estimate->bits);
    return is_direct ? VECTOR_LANE_COST : VECTOR_LANE_IN_MEMORY_COST;
}

/* A guess, for an access in a loop: it walks over a variable of the program's own from its start. */
static bool may_be_aligned(IrValue access)
{
    IrValue pointer = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
    if (!LLVMIsAGetElementPtrInst(pointer))
        return LLVMIsAGlobalVariable(pointer);
    return LLVMIsAGlobalVariable(LLVMGetOperand(pointer, 0)) &&
           LLVMIsAPHINode(LLVMGetOperand(pointer, LLVMGetNumOperands(pointer) - 1));
}

static uint32_t access_cost(Estimate *estimate)
{
    const ShimVectorQuery *query = estimate->query;
    VectorBuilder *builder = &estimate->builder;
    const Compilation *compilation = builder->compilation;
    bool stores = query->opcode == LLVMStore;
    IrValue origin = LLVMIsALoadInst(query->origin) || LLVMIsAStoreInst(query->origin) ? query->origin : NULL;
    uint32_t size_bytes = estimate->lanes * estimate->bits / 8, whole_bytes = builder->units->bits / 8,
             whole = size_bytes / whole_bytes,
             alignment_bytes =
                 origin && may_be_aligned(origin) ? MIN(size_bytes, whole_bytes) : query->alignment_bytes;
    if (vector_access(compilation, stores, compilation->target.data_space, alignment_bytes) == NO_ID) {
        builder->units->lacking = (VectorShape){stores ? VECTOR_UST : VECTOR_ULD, 8, whole_bytes};
        whole = 0;
    } else if (!stores && origin && can_read_beyond(compilation, LLVMGetOperand(origin, 0))) {
        whole = registers_for(builder, estimate->lanes, estimate->bits);
    }
    uint32_t pieces = (size_bytes - MIN(size_bytes, whole * whole_bytes)) /
                      MIN(alignment_bytes, compilation->target.word_bytes);
    if (query->stride) {
        uint32_t parts = registers_for(builder, estimate->lanes / query->stride, estimate->bits),
                 sources = MIN(query->stride, registers_for(builder, estimate->lanes, estimate->bits)),
                 each = MAX(sources - 1, 1);
        bool is_tree = !(query->stride & (query->stride - 1));
        count_shuffles(estimate,
                       parts *
                           MIN(query->used_count * each, is_tree ? query->stride * bits_length(each) : NO_ID),
                       is_tree);
    }
    return whole * VECTOR_ACCESS_COST + pieces * (1 + lane_cost(estimate, !stores));
}

static uint32_t reduction_cost(Estimate *estimate, VectorFamily family)
{
    VectorBuilder *builder = &estimate->builder;
    if (!is_integer(LLVMGetElementType(estimate->query->type)) || family == VECTOR_NONE)
        return estimate->lanes * (1 + lane_cost(estimate, false));
    count(estimate, family);
    return vector_has(builder, reducing_family(family), estimate->bits)
               ? 0
               : MIN(estimate->lanes, lanes_in_register(builder, estimate->bits)) *
                     (1 + lane_cost(estimate, false));
}

static void count_widened_sum(Estimate *estimate)
{
    const ShimVectorQuery *query = estimate->query;
    uint32_t from = estimate->bits, to = bits_of(estimate, query->type);
    VectorFamily family = query->is_unsigned ? VECTOR_DOTU : VECTOR_DOT;
    if (to == 32 && vector_has(&estimate->builder, family, from)) {
        count(estimate, family);
    } else {
        count_resize(estimate, from, to, !query->is_unsigned);
        if (query->opcode == LLVMMul)
            count_resize(estimate, from, to, !query->is_unsigned);
        count_giving(estimate, query->opcode == LLVMMul ? VECTOR_MAC : VECTOR_ADD, to, to);
    }
    vector_unary(&estimate->builder, VECTOR_REDADD, to, NULL);
}

/* Beyond the operations that it counts in the builder. */
static uint32_t other_costs(Estimate *estimate)
{
    const ShimVectorQuery *query = estimate->query;
    switch (query->work) {
    case SHIM_VECTOR_INSERT:
    case SHIM_VECTOR_EXTRACT:
        return lane_cost(estimate, query->work == SHIM_VECTOR_INSERT);
    case SHIM_VECTOR_BROADCAST:
        vector_unary(&estimate->builder, VECTOR_BCAST, estimate->bits, NULL);
        return 0;
    case SHIM_VECTOR_SHUFFLE:
        count_shuffles(estimate, registers_for(&estimate->builder, estimate->lanes, estimate->bits), false);
        return 0;
    case SHIM_VECTOR_REDUCTION:
        return reduction_cost(estimate, plain_family(query->opcode, query->intrinsic));
    case SHIM_VECTOR_WIDENED_SUM:
        count_widened_sum(estimate);
        return 0;
    default:
        if (query->opcode == LLVMLoad || query->opcode == LLVMStore)
            return access_cost(estimate);
        count_instruction(estimate);
        return 0;
    }
}

uint32_t vector_cost(Compilation *compilation, const ShimVectorQuery *query)
{
    LLVMTypeRef type = query->work == SHIM_VECTOR_WIDENED_SUM ? query->source : query->type;
    Estimate estimate = {
        .builder = vector_builder(compilation), .query = query, .lanes = LLVMGetVectorSize(type)};
    estimate.builder.only_counts = true;
    estimate.bits = bits_of(&estimate, type) == 1 ? 8 : bits_of(&estimate, type);
    bool is_held = is_lane_width(estimate.bits) && estimate.bits <= estimate.builder.units->bits &&
                   LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMPointerTypeKind;
    if (!is_held && (query->work == SHIM_VECTOR_INSERT || query->work == SHIM_VECTOR_EXTRACT))
        return VECTOR_LANE_COST;
    uint32_t paired = count_pair_operations(&estimate.builder, query);
    if (paired)
        return paired * registers_for(&estimate.builder, estimate.lanes, 32) * VECTOR_OPERATION_COST;
    uint32_t cost = is_held ? other_costs(&estimate) : 0;
    if (is_held && !estimate.builder.has_failed)
        return cost + estimate.builder.count * VECTOR_OPERATION_COST;
    if (estimate.builder.missing.family != VECTOR_NONE)
        estimate.builder.units->lacking = estimate.builder.missing;
    return estimate.lanes * VECTOR_SCALARISED_COST;
}

static unsigned cost_for_llvm(void *compilation, const ShimVectorQuery *query)
{
    return vector_cost(compilation, query);
}

ShimVectors describe_vectors(Compilation *compilation)
{
    const VectorUnits *units = compilation->vectors;
    VectorBuilder builder = vector_builder(compilation);
    const IdArray *registers =
        units->fills_word ? &compilation->target.word_registers : &compilation->target.vector_registers;
    return (ShimVectors){.opaque_bits = units->fills_word ? 0 : units->bits,
                         .bits = units->computes ? units->bits : 0,
                         .register_count = units->computes ? registers->count : 0,
                         .sums_in_loop = units->computes && vector_has(&builder, VECTOR_REDADD, 32),
                         .context = compilation,
                         .cost = cost_for_llvm};
}
