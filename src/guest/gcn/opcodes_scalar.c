#include "guest/gcn/opcodes.h"
#include "support/array.h"

/* clang-format off */
#define TESTED(number, name, types, formula) GCN_ROW(number, name, types, formula, GCN_COMPUTE, GCN_SETS_SCC)
#define LOGIC(number, name, formula) \
    TESTED(number, name "_b32", "iii", formula), \
    GCN_ROW((number) + 1, name "_b64", "lll", formula, GCN_BITWISE, GCN_SETS_SCC)
#define ALL_LOGIC(ROW, first, step) \
    ROW(first, "s_and", "a & b"), \
    ROW((first) + (step), "s_or", "a | b"), \
    ROW((first) + 2 * (step), "s_xor", "a ^ b"), \
    ROW((first) + 3 * (step), "s_andn2", "a & ~b"), \
    ROW((first) + 4 * (step), "s_orn2", "a | ~b"), \
    ROW((first) + 5 * (step), "s_nand", "~(a & b)"), \
    ROW((first) + 6 * (step), "s_nor", "~(a | b)"), \
    ROW((first) + 7 * (step), "s_xnor", "~(a ^ b)")
#define SAVE_EXEC(number, name, formula) \
    GCN_ROW(number, name "_saveexec_b64", "ll", formula, GCN_SAVE_EXEC, GCN_SETS_SCC | GCN_WRITES_EXEC)
#define COMPARES(first, name, types) \
    GCN_FORMULA(first, name "_eq_i32", types, "scc = a == b"), \
    GCN_FORMULA((first) + 1, name "_lg_i32", types, "scc = a != b"), \
    GCN_FORMULA((first) + 2, name "_gt_i32", types, "scc = less(b, a)"), \
    GCN_FORMULA((first) + 3, name "_ge_i32", types, "scc = ~less(a, b)"), \
    GCN_FORMULA((first) + 4, name "_lt_i32", types, "scc = less(a, b)"), \
    GCN_FORMULA((first) + 5, name "_le_i32", types, "scc = ~less(b, a)"), \
    GCN_ROW((first) + 6, name "_eq_u32", types, "scc = a == b", GCN_COMPUTE, GCN_UNSIGNED), \
    GCN_ROW((first) + 7, name "_lg_u32", types, "scc = a != b", GCN_COMPUTE, GCN_UNSIGNED), \
    GCN_ROW((first) + 8, name "_gt_u32", types, "scc = a > b", GCN_COMPUTE, GCN_UNSIGNED), \
    GCN_ROW((first) + 9, name "_ge_u32", types, "scc = a >= b", GCN_COMPUTE, GCN_UNSIGNED), \
    GCN_ROW((first) + 10, name "_lt_u32", types, "scc = a < b", GCN_COMPUTE, GCN_UNSIGNED), \
    GCN_ROW((first) + 11, name "_le_u32", types, "scc = a <= b", GCN_COMPUTE, GCN_UNSIGNED)
#define FORKS "the fork stack"
#define DEBUGGING "the debugger"

static const GcnOpcode sop2[] = {
    GCN_FORMULA(0, "s_add_u32", "iii", "scc = a + b < a; a + b"),
    GCN_FORMULA(1, "s_sub_u32", "iii", "scc = a < b; a - b"),
    GCN_FORMULA(2, "s_add_i32", "iii", "scc = overflows(a, b, a + b); a + b"),
    GCN_FORMULA(3, "s_sub_i32", "iii", "scc = overflows(a, ~b, a - b); a - b"),
    GCN_FORMULA(4, "s_addc_u32", "iii", "sum = a + b + scc; scc = carries(a, b, scc); sum"),
    GCN_FORMULA(5, "s_subb_u32", "iii", "rest = a - b - scc; scc = borrows(a, b, scc); rest"),
    GCN_FORMULA(6, "s_min_i32", "iii", "scc = less(a, b); llvm.smin(a, b)"),
    GCN_FORMULA(7, "s_min_u32", "iii", "scc = a < b; llvm.umin(a, b)"),
    GCN_FORMULA(8, "s_max_i32", "iii", "scc = less(b, a); llvm.smax(a, b)"),
    GCN_FORMULA(9, "s_max_u32", "iii", "scc = a > b; llvm.umax(a, b)"),
    GCN_FORMULA(10, "s_cselect_b32", "iii", "scc ? a : b"),
    GCN_ROW(11, "s_cselect_b64", "lll", "scc ? a : b", GCN_BITWISE, 0),
    ALL_LOGIC(LOGIC, 14, 2),
    TESTED(30, "s_lshl_b32", "iii", "a << b"),
    TESTED(31, "s_lshl_b64", "lli", "a << b"),
    TESTED(32, "s_lshr_b32", "iii", "a >> b"),
    TESTED(33, "s_lshr_b64", "lli", "a >> b"),
    TESTED(34, "s_ashr_i32", "iii", "shift_signed(a, b)"),
    TESTED(35, "s_ashr_i64", "lli", "shift_signed(a, b)"),
    GCN_FORMULA(36, "s_bfm_b32", "iii", "((1 << a) - 1) << b"),
    GCN_FORMULA(37, "s_bfm_b64", "lii", "((resize(1, 64) << a) - 1) << b"),
    GCN_FORMULA(38, "s_mul_i32", "iii", "a * b"),
    TESTED(39, "s_bfe_u32", "iii", "field(a, b, b >> 16 & 127)"),
    TESTED(40, "s_bfe_i32", "iii", "signed_field(a, b, b >> 16 & 127)"),
    TESTED(41, "s_bfe_u64", "lli", "field(a, b, b >> 16 & 127)"),
    TESTED(42, "s_bfe_i64", "lli", "signed_field(a, b, b >> 16 & 127)"),
    GCN_MISSING(43, "s_cbranch_g_fork", "-ll", FORKS),
    TESTED(44, "s_absdiff_i32", "iii", "llvm.smax(a - b, b - a)"),
};

static const GcnOpcode sopk[] = {
    GCN_FORMULA(0, "s_movk_i32", "ik", "a"),
    GCN_FORMULA(2, "s_cmovk_i32", "ik", "scc ? a : old"),
    COMPARES(3, "s_cmpk", "-ik"),
    GCN_FORMULA(15, "s_addk_i32", "ik", "scc = overflows(old, a, old + a); old + a"),
    GCN_FORMULA(16, "s_mulk_i32", "ik", "old * a"),
    GCN_MISSING(17, "s_cbranch_i_fork", "-lk", FORKS),
    GCN_SPECIAL(18, "s_getreg_b32", "ik", GCN_GET_MODE),
    GCN_SPECIAL(19, "s_setreg_b32", "-ki", GCN_SET_MODE),
    GCN_ROW(21, "s_setreg_imm32_b32", "-ki", NULL, GCN_SET_MODE, GCN_LITERAL_SECOND),
};

static const GcnOpcode sop1[] = {
    GCN_FORMULA(3, "s_mov_b32", "ii", "a"),
    GCN_ROW(4, "s_mov_b64", "ll", "a", GCN_BITWISE, 0),
    GCN_FORMULA(5, "s_cmov_b32", "ii", "scc ? a : old"),
    GCN_ROW(6, "s_cmov_b64", "ll", "scc ? a : old", GCN_BITWISE, 0),
    TESTED(7, "s_not_b32", "ii", "~a"),
    GCN_ROW(8, "s_not_b64", "ll", "~a", GCN_BITWISE, GCN_SETS_SCC),
    TESTED(9, "s_wqm_b32", "ii", "any_in_quad(a) * 15"),
    GCN_ROW(10, "s_wqm_b64", "ll", "any_in_quad(a) * 15", GCN_WHOLE_QUADS, GCN_SETS_SCC),
    GCN_FORMULA(11, "s_brev_b32", "ii", "llvm.bitreverse(a)"),
    GCN_FORMULA(12, "s_brev_b64", "ll", "llvm.bitreverse(a)"),
    TESTED(13, "s_bcnt0_i32_b32", "ii", "llvm.ctpop(~a)"),
    TESTED(14, "s_bcnt0_i32_b64", "il", "llvm.ctpop(~a)"),
    TESTED(15, "s_bcnt1_i32_b32", "ii", "llvm.ctpop(a)"),
    TESTED(16, "s_bcnt1_i32_b64", "il", "llvm.ctpop(a)"),
    GCN_FORMULA(17, "s_ff0_i32_b32", "ii", "lowest_one(~a)"),
    GCN_FORMULA(18, "s_ff0_i32_b64", "il", "lowest_one(~a)"),
    GCN_FORMULA(19, "s_ff1_i32_b32", "ii", "lowest_one(a)"),
    GCN_FORMULA(20, "s_ff1_i32_b64", "il", "lowest_one(a)"),
    GCN_FORMULA(21, "s_flbit_i32_b32", "ii", "leading_zeros(a)"),
    GCN_FORMULA(22, "s_flbit_i32_b64", "il", "leading_zeros(a)"),
    GCN_FORMULA(23, "s_flbit_i32", "ii", "leading_signs(a)"),
    GCN_FORMULA(24, "s_flbit_i32_i64", "il", "leading_signs(a)"),
    GCN_FORMULA(25, "s_sext_i32_i8", "ii", "extend(resize(a, 8), 32)"),
    GCN_FORMULA(26, "s_sext_i32_i16", "ii", "extend(resize(a, 16), 32)"),
    GCN_FORMULA(27, "s_bitset0_b32", "ii", "old & ~(1 << a)"),
    GCN_FORMULA(28, "s_bitset0_b64", "li", "old & ~(resize(1, 64) << a)"),
    GCN_FORMULA(29, "s_bitset1_b32", "ii", "old | 1 << a"),
    GCN_FORMULA(30, "s_bitset1_b64", "li", "old | resize(1, 64) << a"),
    GCN_SPECIAL(31, "s_getpc_b64", "l", GCN_GET_PC),
    GCN_SPECIAL(32, "s_setpc_b64", "-l", GCN_SET_PC),
    GCN_SPECIAL(33, "s_swappc_b64", "ll", GCN_CALL),
    GCN_MISSING(34, "s_rfe_b64", "-l", "trap handlers"),
    ALL_LOGIC(SAVE_EXEC, 36, 1),
    TESTED(44, "s_quadmask_b32", "ii", "quad_mask(a)"),
    TESTED(45, "s_quadmask_b64", "ll", "quad_mask(resize(a, 32)) | quad_mask(resize(a >> 32, 32)) << 8"),
    GCN_ROW(46, "s_movrels_b32", "ii", "a", GCN_COMPUTE, GCN_RELATIVE_SOURCE),
    GCN_ROW(47, "s_movrels_b64", "ll", "a", GCN_COMPUTE, GCN_RELATIVE_SOURCE),
    GCN_ROW(48, "s_movreld_b32", "ii", "a", GCN_COMPUTE, GCN_RELATIVE_DESTINATION),
    GCN_ROW(49, "s_movreld_b64", "ll", "a", GCN_COMPUTE, GCN_RELATIVE_DESTINATION),
    GCN_MISSING(50, "s_cbranch_join", "-i", FORKS),
    TESTED(52, "s_abs_i32", "ii", "llvm.smax(a, 0 - a)"),
};

static const GcnOpcode sopc[] = {
    COMPARES(0, "s_cmp", "-ii"),
    GCN_FORMULA(12, "s_bitcmp0_b32", "-ii", "scc = (a >> b & 1) == 0"),
    GCN_FORMULA(13, "s_bitcmp1_b32", "-ii", "scc = (a >> b & 1) != 0"),
    GCN_FORMULA(14, "s_bitcmp0_b64", "-li", "scc = (a >> b & 1) == 0"),
    GCN_FORMULA(15, "s_bitcmp1_b64", "-li", "scc = (a >> b & 1) != 0"),
    GCN_MISSING(16, "s_setvskip", "-ii", "skipping vector instructions"),
};

static const GcnOpcode sopp[] = {
    GCN_SPECIAL(0, "s_nop", "-k", GCN_NOTHING),
    GCN_SPECIAL(1, "s_endpgm", "-", GCN_END),
    GCN_SPECIAL(2, "s_branch", "-k", GCN_BRANCH),
    GCN_ROW(4, "s_cbranch_scc0", "-k", "scc0", GCN_BRANCH, 0),
    GCN_ROW(5, "s_cbranch_scc1", "-k", "scc1", GCN_BRANCH, 0),
    GCN_ROW(6, "s_cbranch_vccz", "-k", "vccz", GCN_BRANCH, 0),
    GCN_ROW(7, "s_cbranch_vccnz", "-k", "vccnz", GCN_BRANCH, 0),
    GCN_ROW(8, "s_cbranch_execz", "-k", "execz", GCN_BRANCH, 0),
    GCN_ROW(9, "s_cbranch_execnz", "-k", "execnz", GCN_BRANCH, 0),
    GCN_SPECIAL(10, "s_barrier", "-", GCN_BARRIER),
    GCN_MISSING(11, "s_setkill", "-k", DEBUGGING),
    GCN_SPECIAL(12, "s_waitcnt", "-k", GCN_NOTHING),
    GCN_MISSING(13, "s_sethalt", "-k", DEBUGGING),
    GCN_SPECIAL(14, "s_sleep", "-k", GCN_NOTHING),
    GCN_SPECIAL(15, "s_setprio", "-k", GCN_NOTHING),
    GCN_MISSING(16, "s_sendmsg", "-k", "messages to the host"),
    GCN_MISSING(17, "s_sendmsghalt", "-k", "messages to the host"),
    GCN_SPECIAL(18, "s_trap", "-k", GCN_TRAP),
    GCN_SPECIAL(19, "s_icache_inv", "-", GCN_NOTHING),
    GCN_SPECIAL(20, "s_incperflevel", "-k", GCN_NOTHING),
    GCN_SPECIAL(21, "s_decperflevel", "-k", GCN_NOTHING),
    GCN_SPECIAL(22, "s_ttracedata", "-", GCN_NOTHING),
    /* No debugger is attached, so these are never taken. */
    GCN_SPECIAL(23, "s_cbranch_cdbgsys", "-k", GCN_NOTHING),
    GCN_SPECIAL(24, "s_cbranch_cdbguser", "-k", GCN_NOTHING),
    GCN_SPECIAL(25, "s_cbranch_cdbgsys_or_user", "-k", GCN_NOTHING),
    GCN_SPECIAL(26, "s_cbranch_cdbgsys_and_user", "-k", GCN_NOTHING),
};

#define LOADS(first, name, flags) \
    GCN_ROW(first, name, "i", NULL, GCN_LOAD, flags), \
    GCN_ROW((first) + 1, name "x2", "l", NULL, GCN_LOAD, flags), \
    GCN_ROW((first) + 2, name "x4", "q", NULL, GCN_LOAD, flags), \
    GCN_ROW((first) + 3, name "x8", "o", NULL, GCN_LOAD, flags), \
    GCN_ROW((first) + 4, name "x16", "x", NULL, GCN_LOAD, flags)

static const GcnOpcode smrd[] = {
    LOADS(0, "s_load_dword", 0),
    LOADS(8, "s_buffer_load_dword", GCN_DESCRIPTOR),
    GCN_ROW(29, "s_dcache_inv_vol", "-", NULL, GCN_NOTHING, GCN_NO_ADDRESS),
    GCN_ROW(30, "s_memtime", "l", "the GPU's clock", GCN_REFUSED, GCN_NO_ADDRESS),
    GCN_ROW(31, "s_dcache_inv", "-", NULL, GCN_NOTHING, GCN_NO_ADDRESS),
};
/* clang-format on */

const GcnTable gcn_sop2 = {sop2, COUNT_OF(sop2)}, gcn_sopk = {sopk, COUNT_OF(sopk)};
const GcnTable gcn_sop1 = {sop1, COUNT_OF(sop1)}, gcn_sopc = {sopc, COUNT_OF(sopc)};
const GcnTable gcn_sopp = {sopp, COUNT_OF(sopp)}, gcn_smrd = {smrd, COUNT_OF(smrd)};
