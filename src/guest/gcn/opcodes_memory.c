#include "guest/gcn/opcodes.h"
#include "support/array.h"

/* clang-format off */
#define INCREMENT "a >= b ? 0 : a + 1"
#define DECREMENT "a == 0 | a > b ? b : a - 1"

/* An operation without a result, with one, and with its data in memory. `word` is "i" or "l". */
#define DS_TWO_FORMS(number, name, suffix, word, data, formula) \
    GCN_ROW(number, name suffix, "-" data, formula, GCN_ATOMIC, 0), \
    GCN_ROW((number) + 32, name "_rtn" suffix, word data, formula, GCN_ATOMIC, 0)
#define DS_THREE_FORMS(number, name, suffix, word, formula) \
    DS_TWO_FORMS(number, name, suffix, word, word, formula), \
    GCN_ROW((number) + 128, name "_src2" suffix, "-" word, formula, GCN_ATOMIC, GCN_FROM_MEMORY)
#define DS_PAIRS(number, name, suffix, types, formula, kind) \
    GCN_ROW(number, name "2" suffix, types, formula, kind, GCN_TWO_PLACES), \
    GCN_ROW((number) + 1, name "2st64" suffix, types, formula, kind, GCN_TWO_PLACES | GCN_STRIDE_64)
#define DS_FAMILY(first, bits, word, real, pair) \
    DS_THREE_FORMS(first, "ds_add", "_u" bits, word, "a + b"), \
    DS_THREE_FORMS((first) + 1, "ds_sub", "_u" bits, word, "a - b"), \
    DS_THREE_FORMS((first) + 2, "ds_rsub", "_u" bits, word, "b - a"), \
    DS_THREE_FORMS((first) + 3, "ds_inc", "_u" bits, word, INCREMENT), \
    DS_THREE_FORMS((first) + 4, "ds_dec", "_u" bits, word, DECREMENT), \
    DS_THREE_FORMS((first) + 5, "ds_min", "_i" bits, word, "llvm.smin(a, b)"), \
    DS_THREE_FORMS((first) + 6, "ds_max", "_i" bits, word, "llvm.smax(a, b)"), \
    DS_THREE_FORMS((first) + 7, "ds_min", "_u" bits, word, "llvm.umin(a, b)"), \
    DS_THREE_FORMS((first) + 8, "ds_max", "_u" bits, word, "llvm.umax(a, b)"), \
    DS_THREE_FORMS((first) + 9, "ds_and", "_b" bits, word, "a & b"), \
    DS_THREE_FORMS((first) + 10, "ds_or", "_b" bits, word, "a | b"), \
    DS_THREE_FORMS((first) + 11, "ds_xor", "_b" bits, word, "a ^ b"), \
    DS_TWO_FORMS((first) + 12, "ds_mskor", "_b" bits, word, word word, "a & ~b | c"), \
    GCN_SPECIAL((first) + 13, "ds_write_b" bits, "-" word, GCN_STORE), \
    DS_PAIRS((first) + 14, "ds_write", "_b" bits, "-" word word, NULL, GCN_STORE), \
    DS_TWO_FORMS((first) + 16, "ds_cmpst", "_b" bits, word, word word, "a == b ? c : a"), \
    DS_TWO_FORMS((first) + 17, "ds_cmpst", "_f" bits, real, real real, "a == b ? c : a"), \
    DS_THREE_FORMS((first) + 18, "ds_min", "_f" bits, real, "minimum(a, b)"), \
    DS_THREE_FORMS((first) + 19, "ds_max", "_f" bits, real, "maximum(a, b)"), \
    GCN_ROW((first) + 45, "ds_wrxchg_rtn_b" bits, word word, "b", GCN_ATOMIC, 0), \
    DS_PAIRS((first) + 46, "ds_wrxchg", "_rtn_b" bits, pair word word, "b", GCN_ATOMIC), \
    GCN_SPECIAL((first) + 54, "ds_read_b" bits, word, GCN_LOAD), \
    DS_PAIRS((first) + 55, "ds_read", "_b" bits, pair, NULL, GCN_LOAD), \
    GCN_ROW((first) + 141, "ds_write_src2_b" bits, "-" word, "b", GCN_ATOMIC, GCN_FROM_MEMORY)
#define GLOBAL_SHARE(number, name, types, flags) GCN_ROW(number, name, types, "the global data share", GCN_REFUSED, flags)

static const GcnOpcode ds[] = {
    DS_FAMILY(0, "32", "i", "r", "l"),
    DS_FAMILY(64, "64", "l", "d", "q"),
    GCN_ROW(20, "ds_nop", "-", NULL, GCN_NOTHING, GCN_NO_ADDRESS),
    GLOBAL_SHARE(24, "ds_gws_sema_release_all", "-", GCN_NO_ADDRESS),
    GLOBAL_SHARE(25, "ds_gws_init", "-", 0),
    GLOBAL_SHARE(26, "ds_gws_sema_v", "-", GCN_NO_ADDRESS),
    GLOBAL_SHARE(27, "ds_gws_sema_br", "-", 0),
    GLOBAL_SHARE(28, "ds_gws_sema_p", "-", GCN_NO_ADDRESS),
    GLOBAL_SHARE(29, "ds_gws_barrier", "-", 0),
    GCN_SPECIAL(30, "ds_write_b8", "-b", GCN_STORE),
    GCN_SPECIAL(31, "ds_write_b16", "-s", GCN_STORE),
    GCN_ROW(52, "ds_wrap_rtn_b32", "iii", "a >= b ? a - b : a + c", GCN_ATOMIC, 0),
    GCN_SPECIAL(53, "ds_swizzle_b32", "i", GCN_SWIZZLE),
    GCN_SPECIAL(57, "ds_read_i8", "B", GCN_LOAD),
    GCN_SPECIAL(58, "ds_read_u8", "b", GCN_LOAD),
    GCN_SPECIAL(59, "ds_read_i16", "S", GCN_LOAD),
    GCN_SPECIAL(60, "ds_read_u16", "s", GCN_LOAD),
    GCN_ROW(61, "ds_consume", "i", "a - b", GCN_COUNT_LANES, GCN_NO_ADDRESS),
    GCN_ROW(62, "ds_append", "i", "a + b", GCN_COUNT_LANES, GCN_NO_ADDRESS),
    GLOBAL_SHARE(63, "ds_ordered_count", "i", 0),
    GLOBAL_SHARE(126, "ds_condxchg32_rtn_b64", "ll", 0),
    GCN_SPECIAL(222, "ds_write_b96", "-t", GCN_STORE),
    GCN_SPECIAL(223, "ds_write_b128", "-q", GCN_STORE),
    GCN_SPECIAL(254, "ds_read_b96", "t", GCN_LOAD),
    GCN_SPECIAL(255, "ds_read_b128", "q", GCN_LOAD),
};

#define ATOMICS(first, name, suffix, word, real) \
    GCN_ROW(first, name "swap" suffix, word word, "b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 1, name "cmpswap" suffix, word word word, "a == c ? b : a", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 2, name "add" suffix, word word, "a + b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 3, name "sub" suffix, word word, "a - b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 5, name "smin" suffix, word word, "llvm.smin(a, b)", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 6, name "umin" suffix, word word, "llvm.umin(a, b)", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 7, name "smax" suffix, word word, "llvm.smax(a, b)", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 8, name "umax" suffix, word word, "llvm.umax(a, b)", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 9, name "and" suffix, word word, "a & b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 10, name "or" suffix, word word, "a | b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 11, name "xor" suffix, word word, "a ^ b", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 12, name "inc" suffix, word word, INCREMENT, GCN_ATOMIC, 0), \
    GCN_ROW((first) + 13, name "dec" suffix, word word, DECREMENT, GCN_ATOMIC, 0), \
    GCN_ROW((first) + 14, name "fcmpswap" suffix, real real real, "a == c ? b : a", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 15, name "fmin" suffix, real real, "minimum(a, b)", GCN_ATOMIC, 0), \
    GCN_ROW((first) + 16, name "fmax" suffix, real real, "maximum(a, b)", GCN_ATOMIC, 0)
#define ACCESSES(name) \
    GCN_SPECIAL(8, name "_load_ubyte", "b", GCN_LOAD), \
    GCN_SPECIAL(9, name "_load_sbyte", "B", GCN_LOAD), \
    GCN_SPECIAL(10, name "_load_ushort", "s", GCN_LOAD), \
    GCN_SPECIAL(11, name "_load_sshort", "S", GCN_LOAD), \
    GCN_SPECIAL(12, name "_load_dword", "i", GCN_LOAD), \
    GCN_SPECIAL(13, name "_load_dwordx2", "l", GCN_LOAD), \
    GCN_SPECIAL(14, name "_load_dwordx4", "q", GCN_LOAD), \
    GCN_SPECIAL(15, name "_load_dwordx3", "t", GCN_LOAD), \
    GCN_SPECIAL(24, name "_store_byte", "-b", GCN_STORE), \
    GCN_SPECIAL(26, name "_store_short", "-s", GCN_STORE), \
    GCN_SPECIAL(28, name "_store_dword", "-i", GCN_STORE), \
    GCN_SPECIAL(29, name "_store_dwordx2", "-l", GCN_STORE), \
    GCN_SPECIAL(30, name "_store_dwordx4", "-q", GCN_STORE), \
    GCN_SPECIAL(31, name "_store_dwordx3", "-t", GCN_STORE), \
    ATOMICS(48, name "_atomic_", "", "i", "r"), \
    ATOMICS(80, name "_atomic_", "_x2", "l", "d")
#define COMPONENTS(first, name, none, kind) \
    GCN_ROW(first, name "_format_x", none "i", NULL, kind, GCN_FORMATTED), \
    GCN_ROW((first) + 1, name "_format_xy", none "l", NULL, kind, GCN_FORMATTED), \
    GCN_ROW((first) + 2, name "_format_xyz", none "t", NULL, kind, GCN_FORMATTED), \
    GCN_ROW((first) + 3, name "_format_xyzw", none "q", NULL, kind, GCN_FORMATTED)

static const GcnOpcode mubuf[] = {
    COMPONENTS(0, "buffer_load", "", GCN_LOAD),
    COMPONENTS(4, "buffer_store", "-", GCN_STORE),
    ACCESSES("buffer"),
    GCN_ROW(112, "buffer_wbinvl1_vol", "-", NULL, GCN_NOTHING, GCN_NO_ADDRESS),
    GCN_ROW(113, "buffer_wbinvl1", "-", NULL, GCN_NOTHING, GCN_NO_ADDRESS),
};

static const GcnOpcode mtbuf[] = {COMPONENTS(0, "tbuffer_load", "", GCN_LOAD), COMPONENTS(4, "tbuffer_store", "-", GCN_STORE)};

static const GcnOpcode flat[] = {ACCESSES("flat")};

#define IMAGE(number, name) GCN_MISSING(number, "image_" name, "-", "images and texture sampling")
#define SAMPLE(number, name, flags) GCN_ROW(number, "image_" name, "-", "texture sampling", GCN_REFUSED, GCN_SAMPLER | (flags))
#define FILTERS(first, name, suffix, flags) \
    SAMPLE(first, name suffix, flags), \
    SAMPLE((first) + 1, name "_cl" suffix, flags), \
    SAMPLE((first) + 4, name "_l" suffix, flags), \
    SAMPLE((first) + 5, name "_b" suffix, flags), \
    SAMPLE((first) + 6, name "_b_cl" suffix, flags), \
    SAMPLE((first) + 7, name "_lz" suffix, flags)
#define SAMPLES(variant, compare, suffix) \
    FILTERS(32 + 8 * (variant), "sample" compare, suffix, 0), \
    SAMPLE(34 + 8 * (variant), "sample" compare "_d" suffix, 0), \
    SAMPLE(35 + 8 * (variant), "sample" compare "_d_cl" suffix, 0), \
    FILTERS(64 + 8 * (variant), "gather4" compare, suffix, GCN_GATHERS), \
    SAMPLE(104 + 2 * (variant), "sample" compare "_cd" suffix, 0), \
    SAMPLE(105 + 2 * (variant), "sample" compare "_cd_cl" suffix, 0)

static const GcnOpcode mimg[] = {
    IMAGE(0, "load"), IMAGE(1, "load_mip"), IMAGE(2, "load_pck"), IMAGE(3, "load_pck_sgn"),
    IMAGE(4, "load_mip_pck"), IMAGE(5, "load_mip_pck_sgn"),
    IMAGE(8, "store"), IMAGE(9, "store_mip"), IMAGE(10, "store_pck"), IMAGE(11, "store_mip_pck"),
    IMAGE(14, "get_resinfo"),
    IMAGE(15, "atomic_swap"), IMAGE(16, "atomic_cmpswap"), IMAGE(17, "atomic_add"), IMAGE(18, "atomic_sub"),
    IMAGE(19, "atomic_rsub"), IMAGE(20, "atomic_smin"), IMAGE(21, "atomic_umin"), IMAGE(22, "atomic_smax"),
    IMAGE(23, "atomic_umax"), IMAGE(24, "atomic_and"), IMAGE(25, "atomic_or"), IMAGE(26, "atomic_xor"),
    IMAGE(27, "atomic_inc"), IMAGE(28, "atomic_dec"), IMAGE(29, "atomic_fcmpswap"), IMAGE(30, "atomic_fmin"),
    IMAGE(31, "atomic_fmax"),
    SAMPLES(0, "", ""), SAMPLES(1, "_c", ""), SAMPLES(2, "", "_o"), SAMPLES(3, "_c", "_o"),
    SAMPLE(96, "get_lod", 0),
};
/* clang-format on */

const GcnTable gcn_ds = {ds, COUNT_OF(ds)}, gcn_mubuf = {mubuf, COUNT_OF(mubuf)};
const GcnTable gcn_mtbuf = {mtbuf, COUNT_OF(mtbuf)}, gcn_flat = {flat, COUNT_OF(flat)};
const GcnTable gcn_mimg = {mimg, COUNT_OF(mimg)};
