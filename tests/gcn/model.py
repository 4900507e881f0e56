"""What the ALU opcodes compute, in Python's own arithmetic and from the wording of AMD's manual. It shares nothing
with the lifter's formulas. A model takes the sources and `state` (scc, old, lane), and returns the result, or the
result and the carry or SCC. Floats are Python floats, integers unsigned."""
import math
import operator
import struct
from fractions import Fraction

INF, NAN = math.inf, math.nan
LARGEST = {32: 3.4028234663852886e38, 64: 1.7976931348623157e308}
MODELS = {}


def signed(x, bits=32):
    x &= (1 << bits) - 1
    return x - (x >> (bits - 1) << bits)


def single(x):
    try:
        return struct.unpack("<f", struct.pack("<f", x))[0]
    except OverflowError:
        return math.copysign(INF, x)


def flush(x):
    return math.copysign(0, x) if abs(x) < 2.0**-126 else x


def rounded(exact, bits):
    """A fraction, rounded once."""
    if abs(exact) >= 2**1024 - 2**970:
        return INF if exact > 0 else -INF
    near = float(exact)
    if bits == 32 and near != exact and not struct.pack("<d", near)[0] & 1:
        near = math.nextafter(near, INF if exact > near else -INF)  # to odd, so that the second rounding is right
    return single(near) if bits == 32 else near


def fused(a, b, c, bits):
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    return rounded(Fraction(a) * Fraction(b) + Fraction(c), bits) if math.isfinite(c) else c


def divide(a, b):
    return a / b if b else NAN if a == 0 or a != a else math.copysign(INF, a) * math.copysign(1, b)


def root(a):
    return math.sqrt(a) if a >= 0 else NAN


def whole(function, a):
    return math.copysign(function(a), a) if math.isfinite(a) else a


def to_integer(a, least, most):
    return 0 if a != a else int(min(max(a, least), most))


def choose(pick, a, b):
    return b if a != a else a if b != b else pick(a, b, key=lambda x: (x, math.copysign(1, x)))


def field(value, offset, width, is_signed):
    return (signed(value >> offset, width) if is_signed else value >> offset & (1 << width) - 1) if width else 0


def first(bits_in_order, wanted):
    return next((i for i, bit in enumerate(bits_in_order) if bit == wanted), -1)


def digits(x, bits):
    return f"{x:0{bits}b}"


def pieces(x, width, count):
    return [x >> width * i & (1 << width) - 1 for i in range(count)]


def joined(values, width):
    return sum((value & (1 << width) - 1) << width * i for i, value in enumerate(values))


def distances(a, b, masked=False):
    return sum(abs(x - y) for x, y in zip(pieces(a, 8, 4), pieces(b, 8, 4)) if y or not masked)


def half(x, toward_zero=False):
    if x != x:
        return 0x7E00 | (0x8000 if math.copysign(1, x) < 0 else 0)
    code = struct.unpack("<H", struct.pack("<e", x if abs(x) < 65520 else math.copysign(INF, x)))[0]
    return code - (toward_zero and abs(struct.unpack("<e", struct.pack("<H", code))[0]) > abs(x))


def scale(a, power, bits):
    return rounded(Fraction(a) * Fraction(2) ** max(-3000, min(3000, signed(power))), bits) or a * 0 if math.isfinite(a) else a


def legacy(a, b):
    return 0.0 if a == 0 or b == 0 else flush(single(a * b))


def class_of(a, bits):
    rank = 3 if math.isinf(a) else 0 if a == 0 else 1 if abs(a) < (2.0**-126 if bits == 32 else 2.0**-1022) else 2
    return 1 if a != a else 5 - rank if math.copysign(1, a) < 0 else 6 + rank


def cube(x, y, z):
    """The face, the two coordinates on it, and twice the major axis."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return (5.0, -x, -y, 2 * z) if z < 0 else (4.0, x, -y, 2 * z)
    if abs(y) >= abs(x):
        return (3.0, x, -z, 2 * y) if y < 0 else (2.0, x, z, 2 * y)
    return (1.0, z, -y, 2 * x) if x < 0 else (0.0, -z, -y, 2 * x)


def define(names, types, function, tests_result=False):
    """`types` is as in src/guest/gcn/opcodes.h, with a capital first letter where there is a carry."""
    def model(state, *sources):
        needs_state = "state" in function.__code__.co_varnames[:1] if hasattr(function, "__code__") else False
        result = function(state, *sources) if needs_state else function(*sources)
        return (result, result % (1 << (64 if types[0] == "l" else 32)) != 0) if tests_result else result
    for name in names.split():
        MODELS[name] = (types, model)


def define_scalar_width(bits, word):
    logic = {"and": lambda a, b: a & b, "or": lambda a, b: a | b, "xor": lambda a, b: a ^ b, "andn2": lambda a, b: a & ~b,
             "orn2": lambda a, b: a | ~b, "nand": lambda a, b: ~(a & b), "nor": lambda a, b: ~(a | b), "xnor": lambda a, b: ~(a ^ b)}
    for name, function in logic.items():
        define(f"s_{name}_b{bits}", word * 3, function, True)
    define(f"s_cselect_b{bits}", word * 3, lambda state, a, b: a if state.scc else b)
    define(f"s_lshl_b{bits}", word * 2 + "i", lambda a, b: a << b % bits, True)
    define(f"s_lshr_b{bits}", word * 2 + "i", lambda a, b: a >> b % bits, True)
    define(f"s_ashr_i{bits}", word * 2 + "i", lambda a, b: signed(a, bits) >> b % bits, True)
    define(f"s_bfm_b{bits}", word + "ii", lambda a, b: (1 << a % bits) - 1 << b % bits)
    define(f"s_bfe_u{bits}", word * 2 + "i", lambda a, b: field(a, b % bits, b >> 16 & 127, False), True)
    define(f"s_bfe_i{bits}", word * 2 + "i", lambda a, b: field(signed(a, bits), b % bits, b >> 16 & 127, True), True)
    define(f"s_mov_b{bits}", word * 2, lambda a: a)
    define(f"s_cmov_b{bits}", word * 2, lambda state, a: a if state.scc else state.old)
    define(f"s_not_b{bits}", word * 2, lambda a: ~a, True)
    define(f"s_wqm_b{bits}", word * 2, lambda a: joined([15 * (quad > 0) for quad in pieces(a, 4, 16)], 4), True)
    define(f"s_quadmask_b{bits}", word * 2, lambda a: joined([quad > 0 for quad in pieces(a, 4, 16)], 1), True)
    define(f"s_brev_b{bits}", word * 2, lambda a: int(digits(a, bits)[::-1], 2))
    for bit in "01":
        define(f"s_bcnt{bit}_i32_b{bits}", "i" + word, lambda a, bit=bit: digits(a, bits).count(bit), True)
        define(f"s_ff{bit}_i32_b{bits}", "i" + word, lambda a, bit=bit: first(digits(a, bits)[::-1], bit))
        define(f"s_bitcmp{bit}_b{bits}", "-" + word + "i", lambda a, b, bit=bit: (0, digits(a, bits)[-1 - b % bits] == bit))
        define(f"s_bitset{bit}_b{bits}", word + "i", lambda state, a, bit=bit: state.old & ~(1 << a % bits) | int(bit) << a % bits)
    define(f"s_flbit_i32_b{bits}" + " v_ffbh_u32" * (bits == 32), "i" + word, lambda a: first(digits(a, bits), "1"))
    define("s_flbit_i32 v_ffbh_i32" if bits == 32 else "s_flbit_i32_i64", "i" + word,
           lambda a: first(digits(a, bits), "10"[a >> (bits - 1)]))


def define_compares():
    orders = {"lt": operator.lt, "eq": operator.eq, "le": operator.le, "gt": operator.gt, "ne": operator.ne, "ge": operator.ge}
    for kind, word, read in [("i32", "i", signed), ("u32", "i", int), ("i64", "l", lambda x: signed(x, 64)), ("u64", "l", int)]:
        for name, order in {**orders, "f": lambda a, b: False, "t": lambda a, b: True}.items():
            define(f"v_cmp_{name}_{kind}", "m" + word * 2, lambda a, b, order=order, read=read: order(read(a), read(b)))
            if word == "i" and name in orders:
                define(f"s_cmp_{name.replace('ne', 'lg')}_{kind}", "-ii", lambda a, b, order=order, read=read: (0, order(read(a), read(b))))
    for bits, word in [(32, "f"), (64, "d")]:
        # The number of a comparison is the set of outcomes for which it holds.
        for number, name in enumerate("f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru".split()):
            define(f"v_cmp_{name}_f{bits} v_cmps_{name}_f{bits}", "m" + word * 2,
                   lambda a, b, number=number: bool(number & (1 if a < b else 2 if a == b else 4 if a > b else 8)))
        define(f"v_cmp_class_f{bits}", "m" + word.replace("f", "r") + "i", lambda a, b, bits=bits: b >> class_of(a, bits) & 1)


def define_float_width(bits, x):
    narrow = single if bits == 32 else float
    clamped = lambda value: max(-LARGEST[bits], min(LARGEST[bits], value)) if value == value else value
    define(f"v_add_f{bits}", x * 3, operator.add)
    define(f"v_mul_f{bits}", x * 3, operator.mul)
    define(f"v_fma_f{bits}", x * 4, lambda a, b, c: fused(a, b, c, bits))
    define(f"v_min_f{bits}", x * 3, lambda a, b: choose(min, a, b))
    define(f"v_max_f{bits}", x * 3, lambda a, b: choose(max, a, b))
    define(f"v_ldexp_f{bits}", x * 2 + "i", lambda a, b: scale(a, b, bits))
    for name, function in {"trunc": math.trunc, "ceil": math.ceil, "rndne": round, "floor": math.floor}.items():
        define(f"v_{name}_f{bits}", x * 2, lambda a, function=function: whole(function, a))
    define(f"v_fract_f{bits}", x * 2, lambda a: min(a % 1, 1 - 2.0 ** (-24 if bits == 32 else -53)) if math.isfinite(a) else NAN)
    define(f"v_rcp_f{bits}" + " v_rcp_iflag_f32" * (bits == 32), x * 2, lambda a: divide(1, a))
    define(f"v_rcp_clamp_f{bits}", x * 2, lambda a: clamped(divide(1, a)))
    define(f"v_sqrt_f{bits}", x * 2, root)
    define(f"v_rsq_f{bits}", x * 2, lambda a: divide(1, narrow(root(a))))
    define(f"v_rsq_clamp_f{bits}", x * 2, lambda a: clamped(divide(1, narrow(root(a)))))
    define(f"v_frexp_mant_f{bits}", x * 2, lambda a: math.frexp(a)[0])
    define(f"v_frexp_exp_i32_f{bits}", "i" + x, lambda a: math.frexp(a)[1])
    define(f"v_cvt_i32_f{bits}", "i" + x, lambda a: to_integer(a, -(2**31), 2**31 - 1))
    define(f"v_cvt_u32_f{bits}", "i" + x, lambda a: to_integer(a, 0, 2**32 - 1))
    define(f"v_cvt_f{bits}_i32", x + "i", lambda a: float(signed(a)))
    define(f"v_cvt_f{bits}_u32", x + "i", float)


define_scalar_width(32, "i")
define_scalar_width(64, "l")
define_float_width(32, "f")
define_float_width(64, "d")
define_compares()

define("s_add_u32 v_add_i32", "Iii", lambda a, b: (a + b, a + b >= 2**32))
define("s_sub_u32 v_sub_i32", "Iii", lambda a, b: (a - b, b > a))
define("v_subrev_i32", "Iii", lambda a, b: (b - a, a > b))
define("s_add_i32", "iii", lambda a, b: (a + b, signed(a) + signed(b) != signed(a + b)))
define("s_sub_i32", "iii", lambda a, b: (a - b, signed(a) - signed(b) != signed(a - b)))
define("s_addc_u32", "iii", lambda state, a, b: (a + b + state.scc, a + b + state.scc >= 2**32))
define("s_subb_u32", "iii", lambda state, a, b: (a - b - state.scc, b + state.scc > a))
define("v_addc_u32", "Iiim", lambda a, b, c: (a + b + c, a + b + c >= 2**32))
define("v_subb_u32", "Iiim", lambda a, b, c: (a - b - c, b + c > a))
define("v_subbrev_u32", "Iiim", lambda a, b, c: (b - a - c, a + c > b))
define("s_mul_i32 v_mul_lo_u32 v_mul_lo_i32", "iii", operator.mul)
define("s_absdiff_i32", "iii", lambda a, b: abs(signed(a - b)), True)
define("s_abs_i32", "ii", lambda a: abs(signed(a)), True)
define("s_sext_i32_i8", "ii", lambda a: signed(a, 8))
define("s_sext_i32_i16", "ii", lambda a: signed(a, 16))
for kind, read in [("i", signed), ("u", int)]:
    read24 = (lambda x: signed(x, 24)) if kind == "i" else (lambda x: x % 2**24)
    define(f"s_min_{kind}32", "iii", lambda a, b, read=read: (min(read(a), read(b)), read(a) < read(b)))
    define(f"s_max_{kind}32", "iii", lambda a, b, read=read: (max(read(a), read(b)), read(a) > read(b)))
    define(f"v_min_{kind}32", "iii", lambda a, b, read=read: min(read(a), read(b)))
    define(f"v_max_{kind}32", "iii", lambda a, b, read=read: max(read(a), read(b)))
    for place, name in enumerate(["min3", "med3", "max3"]):
        define(f"v_{name}_{kind}32", "iiii", lambda *x, read=read, place=place: sorted(map(read, x))[place])
    define(f"v_mul_hi_{kind}32", "iii", lambda a, b, read=read: read(a) * read(b) >> 32)
    define(f"v_mul_{kind}32_{kind}24", "iii", lambda a, b, read=read24: read(a) * read(b))
    define(f"v_mul_hi_{kind}32_{kind}24", "iii", lambda a, b, read=read24: read(a) * read(b) >> 32)
    define(f"v_mad_{kind}32_{kind}24", "iiii", lambda a, b, c, read=read24: read(a) * read(b) + c)
    define(f"v_bfe_{kind}32", "iiii", lambda a, b, c, read=read: field(read(a), b % 32, c % 32, read is signed))
define("v_mad_u64_u32", "Liil", lambda a, b, c: (a * b + c, a * b + c >= 2**64))
define("v_mad_i64_i32", "Liil", lambda a, b, c: (signed(a) * signed(b) + c, signed(a) * signed(b) + signed(c, 64) < 0))
for name, function in {"lshl": lambda a, b, bits: a << b % bits, "lshr": lambda a, b, bits: a >> b % bits,
                       "ashr": lambda a, b, bits: signed(a, bits) >> b % bits}.items():
    kind = "i" if name == "ashr" else "b"
    define(f"v_{name}_{kind}32", "iii", lambda a, b, function=function: function(a, b, 32))
    define(f"v_{name}rev_{kind}32", "iii", lambda a, b, function=function: function(b, a, 32))
    define(f"v_{name}_{kind}64", "lli", lambda a, b, function=function: function(a, b, 64))
define("v_cndmask_b32", "iiim", lambda a, b, c: [a, b][c])
define("v_and_b32", "iii", operator.and_)
define("v_or_b32", "iii", operator.or_)
define("v_xor_b32", "iii", operator.xor)
define("v_not_b32", "ii", operator.invert)
define("v_mov_b32", "ii", int)
define("v_bfrev_b32", "ii", lambda a: int(digits(a, 32)[::-1], 2))
define("v_ffbl_b32", "ii", lambda a: first(digits(a, 32)[::-1], "1"))
define("v_bfm_b32", "iii", lambda a, b: (1 << a % 32) - 1 << b % 32)
define("v_bfi_b32", "iiii", lambda a, b, c: c ^ a & (b ^ c))
define("v_bcnt_u32_b32", "iii", lambda a, b: digits(a, 32).count("1") + b)
define("v_mbcnt_lo_u32_b32", "iii", lambda state, a, b: sum(pieces(a, 1, state.lane)) + b)
define("v_mbcnt_hi_u32_b32", "iii", lambda state, a, b: sum(pieces(a << 32, 1, state.lane)) + b)
define("v_alignbit_b32", "iiii", lambda a, b, c: (a << 32 | b) >> c % 32)
define("v_alignbyte_b32", "iiii", lambda a, b, c: (a << 32 | b) >> 8 * (c % 4))
define("v_lerp_u8", "iiii", lambda *x: joined([(a + b + c % 2) // 2 for a, b, c in zip(*(pieces(y, 8, 4) for y in x))], 8))
define("v_sad_u8", "iiii", lambda a, b, c: distances(a, b) + c)
define("v_sad_hi_u8", "iiii", lambda a, b, c: distances(a, b) * 65536 + c)
define("v_msad_u8", "iiii", lambda a, b, c: distances(a, b, True) + c)
define("v_sad_u16", "iiii", lambda a, b, c: sum(abs(x - y) for x, y in zip(pieces(a, 16, 2), pieces(b, 16, 2))) + c)
define("v_sad_u32", "iiii", lambda a, b, c: abs(a - b) + c)
for name, types, width, masked in [("qsad_pk_u16", "llil", 16, False), ("mqsad_pk_u16", "llil", 16, True), ("mqsad_u32", "qliq", 32, True)]:
    define(f"v_{name}_u8", types, lambda a, b, c, width=width, masked=masked:
           joined([distances(a >> 8 * i, b, masked) + old for i, old in enumerate(pieces(c, width, 4))], width))

define("v_sub_f32", "fff", operator.sub)
define("v_subrev_f32", "fff", lambda a, b: b - a)
define("v_mul_legacy_f32", "fff", legacy)
define("v_mad_legacy_f32", "ffff", lambda a, b, c: legacy(a, b) + c)
define("v_mac_legacy_f32", "fff", lambda state, a, b: legacy(a, b) + state.old)
define("v_mad_f32", "ffff", lambda a, b, c: flush(single(a * b)) + c)
define("v_mac_f32", "fff", lambda state, a, b: flush(single(a * b)) + state.old)
define("v_mullit_f32", "ffff", lambda a, b, c: -LARGEST[32] if b != b or b <= -LARGEST[32] or c != c or c <= 0 else legacy(a, b))
define("v_min_legacy_f32", "fff", lambda a, b: a if a < b else b)
define("v_max_legacy_f32", "fff", lambda a, b: a if a >= b else b)
define("v_min3_f32", "ffff", lambda a, b, c: choose(min, a, choose(min, b, c)))
define("v_max3_f32", "ffff", lambda a, b, c: choose(max, a, choose(max, b, c)))
define("v_med3_f32", "ffff", lambda *x: choose(min, x[0], choose(min, *x[1:])) if any(map(math.isnan, x))
       else sorted(x, key=lambda y: (y, math.copysign(1, y)))[1])
for place, name in enumerate(["id", "sc", "tc", "ma"]):
    define(f"v_cube{name}_f32", "ffff", lambda *x, place=place: cube(*x)[place])
define("v_rcp_legacy_f32", "ff", lambda a: a if a == 0 else 1 / a)
define("v_rsq_legacy_f32", "ff", lambda a: a if a == 0 else 1 / single(root(a)))
define("v_cvt_f32_f64", "fd", float)
define("v_cvt_f64_f32", "df", float)
define("v_cvt_f16_f32", "if", half)
define("v_cvt_f32_f16", "fi", lambda a: struct.unpack("<e", struct.pack("<H", a & 0xFFFF))[0])
define("v_cvt_pkrtz_f16_f32", "iff", lambda *x: joined([half(y, True) for y in x], 16))
define("v_cvt_rpi_i32_f32", "if", lambda a: to_integer(whole(math.floor, single(a + 0.5)), -(2**31), 2**31 - 1))
define("v_cvt_flr_i32_f32", "if", lambda a: to_integer(whole(math.floor, a), -(2**31), 2**31 - 1))
define("v_cvt_off_f32_i4", "fi", lambda a: signed(a, 4) / 16)
for place in range(4):
    define(f"v_cvt_f32_ubyte{place}", "fi", lambda a, place=place: float(pieces(a, 8, 4)[place]))
define("v_cvt_pknorm_i16_f32", "iff", lambda *x: joined([to_integer(whole(round, single(y * 32767)), -32767, 32767) for y in x], 16))
define("v_cvt_pknorm_u16_f32", "iff", lambda *x: joined([to_integer(whole(round, single(y * 65535)), 0, 65535) for y in x], 16))
define("v_cvt_pk_u16_u32", "iii", lambda *x: joined([min(y, 65535) for y in x], 16))
define("v_cvt_pk_i16_i32", "iii", lambda *x: joined([to_integer(signed(y), -32768, 32767) for y in x], 16))
with_byte = lambda a, b, c: joined([to_integer(whole(round, a), 0, 255) if i == b % 4 else old for i, old in enumerate(pieces(c, 8, 4))], 8)
define("v_cvt_pk_u8_f32", "ifii", with_byte)
define("v_cvt_pkaccum_u8_f32", "ifi", lambda state, a, b: with_byte(a, b, state.old))

# These come from the C library, and are compared to within a few units in the last place.
logarithm = lambda a: math.log2(a) if a > 0 else -INF if a == 0 else NAN
APPROXIMATE = "v_exp_f32 v_exp_legacy_f32 v_log_f32 v_log_legacy_f32 v_log_clamp_f32 v_sin_f32 v_cos_f32".split()
define("v_exp_f32 v_exp_legacy_f32", "ff", lambda a: 2.0 ** min(a, 200))
define("v_log_f32 v_log_legacy_f32", "ff", logarithm)
define("v_log_clamp_f32", "ff", lambda a: max(-LARGEST[32], min(LARGEST[32], logarithm(a))) if a >= 0 else NAN)
define("v_sin_f32", "ff", lambda a: math.sin(2 * math.pi * math.remainder(a, 1)) if math.isfinite(a) else NAN)
define("v_cos_f32", "ff", lambda a: math.cos(2 * math.pi * math.remainder(a, 1)) if math.isfinite(a) else NAN)
