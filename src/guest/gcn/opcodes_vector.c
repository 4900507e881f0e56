#include "guest/gcn/opcodes.h"
#include "support/array.h"

/* clang-format off */
#define COMPARE(number, name, types, formula) \
    GCN_FORMULA(number, "v_cmp" name, types, formula), \
    GCN_ROW((number) + 16, "v_cmpx" name, types, formula, GCN_COMPUTE, GCN_WRITES_EXEC)
/* These differ only in the exceptions that they raise. */
#define FLOAT_COMPARE(number, name, types, formula) \
    COMPARE(number, name, types, formula), \
    GCN_FORMULA((number) + 64, "v_cmps" name, types, formula), \
    GCN_ROW((number) + 80, "v_cmpsx" name, types, formula, GCN_COMPUTE, GCN_WRITES_EXEC)
#define FLOAT_COMPARES(first, suffix, types) \
    FLOAT_COMPARE(first, "_f" suffix, types, "0"), \
    FLOAT_COMPARE((first) + 1, "_lt" suffix, types, "a < b"), \
    FLOAT_COMPARE((first) + 2, "_eq" suffix, types, "a == b"), \
    FLOAT_COMPARE((first) + 3, "_le" suffix, types, "a <= b"), \
    FLOAT_COMPARE((first) + 4, "_gt" suffix, types, "a > b"), \
    FLOAT_COMPARE((first) + 5, "_lg" suffix, types, "a < b | a > b"), \
    FLOAT_COMPARE((first) + 6, "_ge" suffix, types, "a >= b"), \
    FLOAT_COMPARE((first) + 7, "_o" suffix, types, "a == a & b == b"), \
    FLOAT_COMPARE((first) + 8, "_u" suffix, types, "a != a | b != b"), \
    FLOAT_COMPARE((first) + 9, "_nge" suffix, types, "~(a >= b)"), \
    FLOAT_COMPARE((first) + 10, "_nlg" suffix, types, "~(a < b | a > b)"), \
    FLOAT_COMPARE((first) + 11, "_ngt" suffix, types, "~(a > b)"), \
    FLOAT_COMPARE((first) + 12, "_nle" suffix, types, "~(a <= b)"), \
    FLOAT_COMPARE((first) + 13, "_neq" suffix, types, "a != b"), \
    FLOAT_COMPARE((first) + 14, "_nlt" suffix, types, "~(a < b)"), \
    FLOAT_COMPARE((first) + 15, "_tru" suffix, types, "1")
#define INTEGER_COMPARES(first, suffix, types, below, above) \
    COMPARE(first, "_f" suffix, types, "0"), \
    COMPARE((first) + 1, "_lt" suffix, types, below), \
    COMPARE((first) + 2, "_eq" suffix, types, "a == b"), \
    COMPARE((first) + 3, "_le" suffix, types, "~" above), \
    COMPARE((first) + 4, "_gt" suffix, types, above), \
    COMPARE((first) + 5, "_ne" suffix, types, "a != b"), \
    COMPARE((first) + 6, "_ge" suffix, types, "~" below), \
    COMPARE((first) + 7, "_t" suffix, types, "1")
#define OF_THREE(first, name, formula) \
    GCN_FORMULA(first, name "_f32", "ffff", formula("minimum", "maximum")), \
    GCN_FORMULA((first) + 1, name "_i32", "iiii", formula("llvm.smin", "llvm.smax")), \
    GCN_FORMULA((first) + 2, name "_u32", "iiii", formula("llvm.umin", "llvm.umax"))
#define LEAST(min, max) min "(" min "(a, b), c)"
#define GREATEST(min, max) max "(" max "(a, b), c)"
#define MEDIAN(min, max) max "(" min "(a, b), " min "(" max "(a, b), c))"
#define CARRYING(number, name, types, formula) GCN_ROW(number, name, types, formula, GCN_COMPUTE, GCN_CARRIES)
#define VOP2(number) (GCN_FIRST_VOP2 + (number))
#define VOP1(number) (GCN_FIRST_VOP1 + (number))

static const GcnOpcode vector[] = {
    FLOAT_COMPARES(0x00, "_f32", "mff"),
    FLOAT_COMPARES(0x20, "_f64", "mdd"),
    INTEGER_COMPARES(0x80, "_i32", "mii", "less(a, b)", "less(b, a)"),
    INTEGER_COMPARES(0xa0, "_i64", "mll", "less(a, b)", "less(b, a)"),
    INTEGER_COMPARES(0xc0, "_u32", "mii", "(a < b)", "(a > b)"),
    INTEGER_COMPARES(0xe0, "_u64", "mll", "(a < b)", "(a > b)"),
    COMPARE(0x88, "_class_f32", "mri", "in_class(a, b)"),
    COMPARE(0xa8, "_class_f64", "mdi", "in_class(a, b)"),

    GCN_FORMULA(VOP2(0), "v_cndmask_b32", "iiim", "c ? b : a"),
    GCN_SPECIAL(VOP2(1), "v_readlane_b32", "iii", GCN_READ_LANE),
    GCN_SPECIAL(VOP2(2), "v_writelane_b32", "iii", GCN_WRITE_LANE),
    GCN_FORMULA(VOP2(3), "v_add_f32", "fff", "a + b"),
    GCN_FORMULA(VOP2(4), "v_sub_f32", "fff", "a - b"),
    GCN_FORMULA(VOP2(5), "v_subrev_f32", "fff", "b - a"),
    GCN_FORMULA(VOP2(6), "v_mac_legacy_f32", "fff", "flush(legacy_product(a, b)) + old"),
    GCN_FORMULA(VOP2(7), "v_mul_legacy_f32", "fff", "legacy_product(a, b)"),
    GCN_FORMULA(VOP2(8), "v_mul_f32", "fff", "a * b"),
    GCN_FORMULA(VOP2(9), "v_mul_i32_i24", "iii", "signed24(a) * signed24(b)"),
    GCN_FORMULA(VOP2(10), "v_mul_hi_i32_i24", "iii", "signed_product(signed24(a), signed24(b)) >> 32"),
    GCN_FORMULA(VOP2(11), "v_mul_u32_u24", "iii", "(a & 0xffffff) * (b & 0xffffff)"),
    GCN_FORMULA(VOP2(12), "v_mul_hi_u32_u24", "iii", "product(a & 0xffffff, b & 0xffffff) >> 32"),
    GCN_FORMULA(VOP2(13), "v_min_legacy_f32", "fff", "a < b ? a : b"),
    GCN_FORMULA(VOP2(14), "v_max_legacy_f32", "fff", "a >= b ? a : b"),
    GCN_FORMULA(VOP2(15), "v_min_f32", "fff", "minimum(a, b)"),
    GCN_FORMULA(VOP2(16), "v_max_f32", "fff", "maximum(a, b)"),
    GCN_FORMULA(VOP2(17), "v_min_i32", "iii", "llvm.smin(a, b)"),
    GCN_FORMULA(VOP2(18), "v_max_i32", "iii", "llvm.smax(a, b)"),
    GCN_FORMULA(VOP2(19), "v_min_u32", "iii", "llvm.umin(a, b)"),
    GCN_FORMULA(VOP2(20), "v_max_u32", "iii", "llvm.umax(a, b)"),
    GCN_FORMULA(VOP2(21), "v_lshr_b32", "iii", "a >> b"),
    GCN_FORMULA(VOP2(22), "v_lshrrev_b32", "iii", "b >> a"),
    GCN_FORMULA(VOP2(23), "v_ashr_i32", "iii", "shift_signed(a, b)"),
    GCN_FORMULA(VOP2(24), "v_ashrrev_i32", "iii", "shift_signed(b, a)"),
    GCN_FORMULA(VOP2(25), "v_lshl_b32", "iii", "a << b"),
    GCN_FORMULA(VOP2(26), "v_lshlrev_b32", "iii", "b << a"),
    GCN_FORMULA(VOP2(27), "v_and_b32", "iii", "a & b"),
    GCN_FORMULA(VOP2(28), "v_or_b32", "iii", "a | b"),
    GCN_FORMULA(VOP2(29), "v_xor_b32", "iii", "a ^ b"),
    GCN_FORMULA(VOP2(30), "v_bfm_b32", "iii", "((1 << a) - 1) << b"),
    GCN_FORMULA(VOP2(31), "v_mac_f32", "fff", "flush(a * b) + old"),
    GCN_ROW(VOP2(32), "v_madmk_f32", "ffff", "flush(a * b) + c", GCN_COMPUTE, GCN_LITERAL_SECOND),
    GCN_ROW(VOP2(33), "v_madak_f32", "ffff", "flush(a * b) + c", GCN_COMPUTE, GCN_LITERAL_THIRD),
    GCN_FORMULA(VOP2(34), "v_bcnt_u32_b32", "iii", "llvm.ctpop(a) + b"),
    GCN_FORMULA(VOP2(35), "v_mbcnt_lo_u32_b32", "iii", "llvm.ctpop(lane < 32 ? a & (1 << lane) - 1 : a) + b"),
    GCN_FORMULA(VOP2(36), "v_mbcnt_hi_u32_b32", "iii", "llvm.ctpop(lane < 32 ? 0 : a & (1 << lane) - 1) + b"),
    CARRYING(VOP2(37), "v_add_i32", "iii", "carry = a + b < a; a + b"),
    CARRYING(VOP2(38), "v_sub_i32", "iii", "carry = a < b; a - b"),
    CARRYING(VOP2(39), "v_subrev_i32", "iii", "carry = b < a; b - a"),
    CARRYING(VOP2(40), "v_addc_u32", "iiim", "carry = carries(a, b, c); a + b + c"),
    CARRYING(VOP2(41), "v_subb_u32", "iiim", "carry = borrows(a, b, c); a - b - c"),
    CARRYING(VOP2(42), "v_subbrev_u32", "iiim", "carry = borrows(b, a, c); b - a - c"),
    GCN_FORMULA(VOP2(43), "v_ldexp_f32", "ffi", "scale(a, b)"),
    GCN_FORMULA(VOP2(44), "v_cvt_pkaccum_u8_f32", "ifi", "insert_byte(a, b, old)"),
    GCN_FORMULA(VOP2(45), "v_cvt_pknorm_i16_f32", "iff", "pack(signed_normal(a), signed_normal(b))"),
    GCN_FORMULA(VOP2(46), "v_cvt_pknorm_u16_f32", "iff", "pack(unsigned_normal(a), unsigned_normal(b))"),
    GCN_FORMULA(VOP2(47), "v_cvt_pkrtz_f16_f32", "iff", "pack(to_half(a, 0), to_half(b, 0))"),
    GCN_FORMULA(VOP2(48), "v_cvt_pk_u16_u32", "iii", "pack(llvm.umin(a, 0xffff), llvm.umin(b, 0xffff))"),
    GCN_FORMULA(VOP2(49), "v_cvt_pk_i16_i32", "iii", "pack(clamp(a, -0x8000, 0x7fff), clamp(b, -0x8000, 0x7fff))"),

    GCN_FORMULA(320, "v_mad_legacy_f32", "ffff", "flush(legacy_product(a, b)) + c"),
    GCN_FORMULA(321, "v_mad_f32", "ffff", "flush(a * b) + c"),
    GCN_FORMULA(322, "v_mad_i32_i24", "iiii", "signed24(a) * signed24(b) + c"),
    GCN_FORMULA(323, "v_mad_u32_u24", "iiii", "(a & 0xffffff) * (b & 0xffffff) + c"),
    GCN_FORMULA(324, "v_cubeid_f32", "ffff", "unsigned_float(faces(c, a, b) ? 4 + (c < 0) : faces(b, a, a) ? 2 + (b < 0) : 0 + (a < 0), 32)"),
    GCN_FORMULA(325, "v_cubesc_f32", "ffff", "faces(c, a, b) ? (c < 0 ? -a : a) : faces(b, a, a) ? a : a < 0 ? c : -c"),
    GCN_FORMULA(326, "v_cubetc_f32", "ffff", "faces(c, a, b) | ~faces(b, a, a) ? -b : b < 0 ? -c : c"),
    GCN_FORMULA(327, "v_cubema_f32", "ffff", "2 * (faces(c, a, b) ? c : faces(b, a, a) ? b : a)"),
    GCN_FORMULA(328, "v_bfe_u32", "iiii", "a >> b & (1 << c) - 1"),
    GCN_FORMULA(329, "v_bfe_i32", "iiii", "signed_field(a, b, c & 31)"),
    GCN_FORMULA(330, "v_bfi_b32", "iiii", "a & b | ~a & c"),
    GCN_FORMULA(331, "v_fma_f32", "ffff", "llvm.fma(a, b, c)"),
    GCN_FORMULA(332, "v_fma_f64", "dddd", "llvm.fma(a, b, c)"),
    GCN_FORMULA(333, "v_lerp_u8", "iiii", "(a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101)"),
    GCN_FORMULA(334, "v_alignbit_b32", "iiii", "llvm.fshr(a, b, c)"),
    GCN_FORMULA(335, "v_alignbyte_b32", "iiii", "llvm.fshr(a, b, c * 8)"),
    GCN_FORMULA(336, "v_mullit_f32", "ffff", "b > -largest(b) & c > 0 ? legacy_product(a, b) : -largest(b)"),
    OF_THREE(337, "v_min3", LEAST),
    OF_THREE(340, "v_max3", GREATEST),
    GCN_FORMULA(343, "v_med3_f32", "ffff", "a != a | b != b | c != c ? " LEAST("minimum", ) " : " MEDIAN("minimum", "maximum")),
    GCN_FORMULA(344, "v_med3_i32", "iiii", MEDIAN("llvm.smin", "llvm.smax")),
    GCN_FORMULA(345, "v_med3_u32", "iiii", MEDIAN("llvm.umin", "llvm.umax")),
    GCN_FORMULA(346, "v_sad_u8", "iiii", "byte_distances(a, b, 0) + c"),
    GCN_FORMULA(347, "v_sad_hi_u8", "iiii", "(byte_distances(a, b, 0) << 16) + c"),
    GCN_FORMULA(348, "v_sad_u16", "iiii", "distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16) + c"),
    GCN_FORMULA(349, "v_sad_u32", "iiii", "distance(a, b) + c"),
    GCN_FORMULA(350, "v_cvt_pk_u8_f32", "ifii", "insert_byte(a, b, c)"),
    GCN_ROW(351, "v_div_fixup_f32", "ffff", "fix_quotient(a, b, c)", GCN_DIVIDE_FIXUP, 0),
    GCN_ROW(352, "v_div_fixup_f64", "dddd", "fix_quotient(a, b, c)", GCN_DIVIDE_FIXUP, 0),
    GCN_FORMULA(353, "v_lshl_b64", "lli", "a << b"),
    GCN_FORMULA(354, "v_lshr_b64", "lli", "a >> b"),
    GCN_FORMULA(355, "v_ashr_i64", "lli", "shift_signed(a, b)"),
    GCN_FORMULA(356, "v_add_f64", "ddd", "a + b"),
    GCN_FORMULA(357, "v_mul_f64", "ddd", "a * b"),
    GCN_FORMULA(358, "v_min_f64", "ddd", "minimum(a, b)"),
    GCN_FORMULA(359, "v_max_f64", "ddd", "maximum(a, b)"),
    GCN_FORMULA(360, "v_ldexp_f64", "ddi", "scale(a, b)"),
    GCN_FORMULA(361, "v_mul_lo_u32", "iii", "a * b"),
    GCN_FORMULA(362, "v_mul_hi_u32", "iii", "product(a, b) >> 32"),
    GCN_FORMULA(363, "v_mul_lo_i32", "iii", "a * b"),
    GCN_FORMULA(364, "v_mul_hi_i32", "iii", "signed_product(a, b) >> 32"),
    CARRYING(365, "v_div_scale_f32", "rrrr", "carry = rescales(b, c); prescale(a, b, c)"),
    CARRYING(366, "v_div_scale_f64", "dddd", "carry = rescales(b, c); prescale(a, b, c)"),
    GCN_ROW(367, "v_div_fmas_f32", "rrrr", "postscale(llvm.fma(a, b, c), c, vcc)", GCN_DIVIDE_STEP, 0),
    GCN_ROW(368, "v_div_fmas_f64", "dddd", "postscale(llvm.fma(a, b, c), c, vcc)", GCN_DIVIDE_STEP, 0),
    GCN_FORMULA(369, "v_msad_u8", "iiii", "byte_distances(a, b, 1) + c"),
    GCN_FORMULA(370, "v_qsad_pk_u16_u8", "llil", "add_shorts(sliding_distances(a, b, 0), c)"),
    GCN_FORMULA(371, "v_mqsad_pk_u16_u8", "llil", "add_shorts(sliding_distances(a, b, 1), c)"),
    GCN_FORMULA(372, "v_trig_preop_f64", "ddi", "__tta_gcn_two_over_pi(a, b)"),
    GCN_FORMULA(373, "v_mqsad_u32_u8", "qliq", "sums = sliding_distances(a, b, 1); "
                "add_word(sums, c, 0) | add_word(sums, c, 1) | add_word(sums, c, 2) | add_word(sums, c, 3)"),
    CARRYING(374, "v_mad_u64_u32", "liil", "sum = product(a, b) + c; carry = sum < c; sum"),
    CARRYING(375, "v_mad_i64_i32", "liil", "term = signed_product(a, b); sum = term + c; "
             "carry = less(sum, 0) ^ overflows(term, c, sum); sum"),

    GCN_SPECIAL(VOP1(0), "v_nop", "-", GCN_NOTHING),
    GCN_FORMULA(VOP1(1), "v_mov_b32", "ii", "a"),
    GCN_SPECIAL(VOP1(2), "v_readfirstlane_b32", "ii", GCN_READ_FIRST_LANE),
    GCN_FORMULA(VOP1(3), "v_cvt_i32_f64", "id", "to_signed(a)"),
    GCN_FORMULA(VOP1(4), "v_cvt_f64_i32", "di", "signed_float(a, 64)"),
    GCN_FORMULA(VOP1(5), "v_cvt_f32_i32", "fi", "signed_float(a, 32)"),
    GCN_FORMULA(VOP1(6), "v_cvt_f32_u32", "fi", "unsigned_float(a, 32)"),
    GCN_FORMULA(VOP1(7), "v_cvt_u32_f32", "ir", "to_unsigned(a)"),
    GCN_FORMULA(VOP1(8), "v_cvt_i32_f32", "ir", "to_signed(a)"),
    GCN_FORMULA(VOP1(10), "v_cvt_f16_f32", "if", "to_half(a, 1)"),
    GCN_FORMULA(VOP1(11), "v_cvt_f32_f16", "fh", "from_half(a)"),
    GCN_FORMULA(VOP1(12), "v_cvt_rpi_i32_f32", "if", "to_signed(llvm.floor(a + 0.5))"),
    GCN_FORMULA(VOP1(13), "v_cvt_flr_i32_f32", "if", "to_signed(llvm.floor(a))"),
    GCN_FORMULA(VOP1(14), "v_cvt_off_f32_i4", "fi", "signed_float(shift_signed(a << 28, 28), 32) * 0.0625"),
    GCN_FORMULA(VOP1(15), "v_cvt_f32_f64", "fd", "resize(a, 32)"),
    GCN_FORMULA(VOP1(16), "v_cvt_f64_f32", "df", "resize(a, 64)"),
    GCN_FORMULA(VOP1(17), "v_cvt_f32_ubyte0", "fi", "signed_float(a & 255, 32)"),
    GCN_FORMULA(VOP1(18), "v_cvt_f32_ubyte1", "fi", "signed_float(a >> 8 & 255, 32)"),
    GCN_FORMULA(VOP1(19), "v_cvt_f32_ubyte2", "fi", "signed_float(a >> 16 & 255, 32)"),
    GCN_FORMULA(VOP1(20), "v_cvt_f32_ubyte3", "fi", "signed_float(a >> 24, 32)"),
    GCN_FORMULA(VOP1(21), "v_cvt_u32_f64", "id", "to_unsigned(a)"),
    GCN_FORMULA(VOP1(22), "v_cvt_f64_u32", "di", "unsigned_float(a, 64)"),
    GCN_FORMULA(VOP1(23), "v_trunc_f64", "dd", "llvm.trunc(a)"),
    GCN_FORMULA(VOP1(24), "v_ceil_f64", "dd", "llvm.ceil(a)"),
    GCN_FORMULA(VOP1(25), "v_rndne_f64", "dd", "llvm.rint(a)"),
    GCN_FORMULA(VOP1(26), "v_floor_f64", "dd", "llvm.floor(a)"),
    GCN_FORMULA(VOP1(32), "v_fract_f32", "ff", "fraction(a)"),
    GCN_FORMULA(VOP1(33), "v_trunc_f32", "fr", "llvm.trunc(a)"),
    GCN_FORMULA(VOP1(34), "v_ceil_f32", "ff", "llvm.ceil(a)"),
    GCN_FORMULA(VOP1(35), "v_rndne_f32", "fr", "llvm.rint(a)"),
    GCN_FORMULA(VOP1(36), "v_floor_f32", "ff", "llvm.floor(a)"),
    GCN_FORMULA(VOP1(37), "v_exp_f32", "ff", "llvm.exp2(a)"),
    GCN_FORMULA(VOP1(38), "v_log_clamp_f32", "ff", "finite(llvm.log2(a))"),
    GCN_FORMULA(VOP1(39), "v_log_f32", "ff", "llvm.log2(a)"),
    GCN_FORMULA(VOP1(40), "v_rcp_clamp_f32", "ff", "finite(1 / a)"),
    GCN_FORMULA(VOP1(41), "v_rcp_legacy_f32", "ff", "a == 0 ? a : 1 / a"),
    GCN_FORMULA(VOP1(42), "v_rcp_f32", "ff", "1 / a"),
    GCN_FORMULA(VOP1(43), "v_rcp_iflag_f32", "ff", "1 / a"),
    GCN_FORMULA(VOP1(44), "v_rsq_clamp_f32", "ff", "finite(1 / llvm.sqrt(a))"),
    GCN_FORMULA(VOP1(45), "v_rsq_legacy_f32", "ff", "a == 0 ? a : 1 / llvm.sqrt(a)"),
    GCN_FORMULA(VOP1(46), "v_rsq_f32", "ff", "1 / llvm.sqrt(a)"),
    GCN_FORMULA(VOP1(47), "v_rcp_f64", "dd", "1 / a"),
    GCN_FORMULA(VOP1(48), "v_rcp_clamp_f64", "dd", "finite(1 / a)"),
    GCN_FORMULA(VOP1(49), "v_rsq_f64", "dd", "1 / llvm.sqrt(a)"),
    GCN_FORMULA(VOP1(50), "v_rsq_clamp_f64", "dd", "finite(1 / llvm.sqrt(a))"),
    GCN_FORMULA(VOP1(51), "v_sqrt_f32", "ff", "llvm.sqrt(a)"),
    GCN_FORMULA(VOP1(52), "v_sqrt_f64", "dd", "llvm.sqrt(a)"),
    GCN_FORMULA(VOP1(53), "v_sin_f32", "ff", "llvm.sin(radians(a))"),
    GCN_FORMULA(VOP1(54), "v_cos_f32", "ff", "llvm.cos(radians(a))"),
    GCN_FORMULA(VOP1(55), "v_not_b32", "ii", "~a"),
    GCN_FORMULA(VOP1(56), "v_bfrev_b32", "ii", "llvm.bitreverse(a)"),
    GCN_FORMULA(VOP1(57), "v_ffbh_u32", "ii", "leading_zeros(a)"),
    GCN_FORMULA(VOP1(58), "v_ffbl_b32", "ii", "lowest_one(a)"),
    GCN_FORMULA(VOP1(59), "v_ffbh_i32", "ii", "leading_signs(a)"),
    GCN_FORMULA(VOP1(60), "v_frexp_exp_i32_f64", "id", "binary_exponent(a)"),
    GCN_FORMULA(VOP1(61), "v_frexp_mant_f64", "dd", "mantissa(a)"),
    GCN_FORMULA(VOP1(62), "v_fract_f64", "dd", "fraction(a)"),
    GCN_FORMULA(VOP1(63), "v_frexp_exp_i32_f32", "if", "binary_exponent(a)"),
    GCN_FORMULA(VOP1(64), "v_frexp_mant_f32", "ff", "mantissa(a)"),
    GCN_SPECIAL(VOP1(65), "v_clrexcp", "-", GCN_NOTHING),
    GCN_ROW(VOP1(66), "v_movreld_b32", "ii", "a", GCN_COMPUTE, GCN_RELATIVE_DESTINATION),
    GCN_ROW(VOP1(67), "v_movrels_b32", "ii", "a", GCN_COMPUTE, GCN_RELATIVE_SOURCE),
    GCN_ROW(VOP1(68), "v_movrelsd_b32", "ii", "a", GCN_COMPUTE, GCN_RELATIVE_SOURCE | GCN_RELATIVE_DESTINATION),
    GCN_FORMULA(VOP1(69), "v_log_legacy_f32", "ff", "llvm.log2(a)"),
    GCN_FORMULA(VOP1(70), "v_exp_legacy_f32", "ff", "llvm.exp2(a)"),
};

/* `b` is the input's value at the first corner, and `c` the term that the instruction takes. */
static const GcnOpcode vintrp[] = {
    GCN_ROW(0, "v_interp_p1_f32", "ff", "c * a + b", GCN_INTERPOLATE, 0),
    GCN_ROW(1, "v_interp_p2_f32", "ff", "c * a + old", GCN_INTERPOLATE, 0),
    GCN_ROW(2, "v_interp_mov_f32", "f", "c", GCN_INTERPOLATE, 0),
};

static const GcnOpcode export[] = {GCN_SPECIAL(0, "exp", "-iiii", GCN_EXPORT)};
/* clang-format on */

const GcnTable gcn_vector = {vector, COUNT_OF(vector)}, gcn_vintrp = {vintrp, COUNT_OF(vintrp)};
const GcnTable gcn_exp = {export, COUNT_OF(export)};
