"""PTX operations, each with its result as the PTX manual defines it.

ptxas turns a family of them into one kernel. That makes it an oracle for what Maxwell instructions mean: whatever it
chose must give these results. `operations.py PTXAS` remakes operations.cubin.

In the PTX, A, B and C are the 64-bit inputs, a, b and c their low words, and x, y and z their low halfwords. The result
is D, d or w. T, t, u, v, p and q are scratch. A model names the inputs that it takes in the same way.
"""
import inspect
import itertools
import math
import operator
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from floats import F16, F32, F64

HERE = Path(__file__).resolve().parent
MODES = ("rn", "rz", "rm", "rp")
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
FAMILIES = {}


@dataclass
class Operation:
    ptx: str
    model: object
    format: object  # of a float result
    tolerance: float  # relative to the result, or to 1 if that is larger

    @property
    def result(self):
        return next((name, bits) for name, bits in (("D", 64), ("d", 32), ("w", 16)) if re.search(rf"\b{name}\b", self.ptx))

    def expected(self, inputs):
        """The result's bits; None for any NaN; Ellipsis where PTX leaves it open."""
        known = {name: value % 2**bits for names, bits in (("ABC", 64), ("abc", 32), ("xyz", 16)) for name, value in zip(names, inputs)}
        value = self.model(*(known[name] for name in self.parameters))
        return value if value is None or value is ... else int(value) % 2 ** self.result[1]

    def __post_init__(self):
        self.parameters = [name for name in inspect.signature(self.model).parameters if len(name) == 1]


def define(family, ptx, model, format=None, tolerance=0):
    FAMILIES.setdefault(family, []).append(Operation(ptx, model, format, tolerance))


def typed(value, kind):
    """`value` as the PTX integer type `kind`."""
    bits = int(kind[1:])
    value %= 2**bits
    return value - (value >> bits - 1 << bits) if kind[0] == "s" else value


def clamp(value, kind):
    bits = int(kind[1:])
    return max(min(value, 2 ** (bits - (kind[0] == "s")) - 1), -(2 ** (bits - 1)) if kind[0] == "s" else 0)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer(kind):
    bits = int(kind[1:])
    d, a, b, c = {16: "wxyz", 32: "dabc", 64: "DABC"}[bits]

    def add(ptx, model):
        define("integer_" + kind, ptx, lambda A, B, C: model(typed(A, kind), typed(B, kind), typed(C, kind)))

    for name, model in (("add", operator.add), ("sub", operator.sub), ("mul.lo", operator.mul), ("min", min), ("max", max),
                        ("mul.hi", lambda a, b: a * b >> bits), ("div", lambda a, b: quotient(a, b) if b else ...),
                        ("rem", lambda a, b: a - quotient(a, b) * b if b else ...)):
        add(f"{name}.{kind} {d},{a},{b}", lambda a, b, c, model=model: model(a, b))
        for constant in (7, 1000, typed(-30000, kind), typed(0x12345679, kind), typed(0x9E3779B97F4A7C15, kind)):
            add(f"{name}.{kind} {d},{c},{constant}", lambda a, b, c, model=model, constant=constant: model(c, constant))
    add(f"mad.lo.{kind} {d},{b},{c},{a}", lambda a, b, c: b * c + a)
    add(f"mad.hi.{kind} {d},{a},{c},{b}", lambda a, b, c: (a * c >> bits) + b)
    add(f"sad.{kind} {d},{a},{b},{c}", lambda a, b, c: abs(a - b) + c)
    add(f"shr.{kind} {d},{a},b", lambda a, b, c: a >> b % 2**32) if bits > 16 else None
    add(f"shr.{kind} {d},{a},5", lambda a, b, c: a >> 5)
    if kind[0] == "s":
        add(f"abs.{kind} {d},{a}", lambda a, b, c: abs(a))
        add(f"neg.{kind} {d},{a}", lambda a, b, c: -a)
    if bits == 32:
        add(f"mul.wide.{kind} D,b,c", lambda a, b, c: b * c)
        add(f"mul.wide.{kind} D,a,100003", lambda a, b, c: a * 100003)
        define("integer_" + kind, f"mad.wide.{kind} D,a,a,C", lambda a, C: typed(a, kind) ** 2 + C)
        add(f"mul24.lo.{kind} d,a,b", lambda a, b, c: typed(a, kind[0] + "24") * typed(b, kind[0] + "24"))
        add(f"mul24.hi.{kind} d,a,b", lambda a, b, c: typed(a, kind[0] + "24") * typed(b, kind[0] + "24") >> 16)
    if bits > 16:
        add(f"bfind.{kind} t,{a}; cvt.u64.u32 D,t", lambda a, b, c: (max(a, ~a).bit_length() - 1) % 2**32)
        add(f"bfind.shiftamt.{kind} t,{a}; cvt.u64.u32 D,t", lambda a, b, c: bits - max(a, ~a).bit_length() if max(a, ~a) else 2**32 - 1)
        add(f"and.b32 t,b,255; and.b32 u,c,255; bfe.{kind} {d},{a},t,u", lambda a, b, c: typed(a >> (b & 255), f"{kind[0]}{c & 255}") if c & 255 else 0)
        add(f"bfe.{kind} {d},{a},9,13", lambda a, b, c: typed(a >> 9, kind[0] + "13"))
    for name, test in COMPARISONS.items():
        add(f"setp.{name}.{kind} p,{a},{b}; selp.b32 d,3,9,p", lambda a, b, c, test=test: 3 if test(a, b) else 9)
        add(f"set.{name}.u32.{kind} d,{b},{c}", lambda a, b, c, test=test: -test(b, c))
    add(f"set.lt.f32.{kind} d,{a},{c}", lambda a, b, c: F32.round(int(a < c)))


def permuted(a, b, selectors):
    pool = (b << 32 | a).to_bytes(8, "little")
    return sum((255 * (pool[s & 7] >> 7) if s & 8 else pool[s]) << 8 * i for i, s in enumerate(selectors))


def inserted(a, b, position, length):
    mask = 2**length - 1 << position
    return b & ~mask | a << position & mask


def bits():
    def add(ptx, model):
        define("bits", ptx, model)

    add("add.sat.s32 d,a,b", lambda a, b: clamp(typed(a, "s32") + typed(b, "s32"), "s32"))
    add("sub.sat.s32 d,a,b", lambda a, b: clamp(typed(a, "s32") - typed(b, "s32"), "s32"))
    add("mad.hi.sat.s32 d,a,b,c", lambda a, b, c: clamp((typed(a, "s32") * typed(b, "s32") >> 32) + typed(c, "s32"), "s32"))
    add("add.cc.u32 t,a,b; addc.cc.u32 t,b,c; addc.u32 d,a,c", lambda a, b, c: a + c + (b + c + (a + b >> 32) >> 32))
    add("sub.cc.u32 t,a,b; subc.cc.u32 t,b,c; subc.u32 d,a,c", lambda a, b, c: a - c + (b - c + (a - b >> 32) >> 32))
    add("mad.lo.cc.u32 t,a,b,c; madc.hi.cc.u32 u,a,b,c; addc.u32 d,u,a",
        lambda a, b, c: (lambda total: total + (total >> 32) + a)((a * b + c >> 32) + c))
    add("add.u64 T,A,B; add.u64 D,T,C", lambda A, B, C: A + B + C)
    add("sub.u64 T,B,A; sub.u64 D,T,C", lambda A, B, C: B - A - C)
    add("shl.b64 T,A,5; add.u64 D,T,C", lambda A, C: (A << 5) + C)
    add("shl.b64 T,B,3; sub.u64 D,C,T", lambda B, C: C - (B << 3))
    add("shl.b32 t,B_high,3; sub.u32 d,c,t", lambda B, c: c - (B >> 32 << 3))
    add("shl.b32 d,a,b", lambda a, b: a << min(b, 32))
    add("shl.b64 D,A,b", lambda A, b: A << min(b, 64))
    add("shl.b64 D,A,37", lambda A: A << 37)
    for name, count in (("wrap", lambda c: c % 32), ("clamp", lambda c: min(c, 32))):
        add(f"shf.l.{name}.b32 d,a,b,c", lambda a, b, c, count=count: (b << 32 | a) << count(c) >> 32)
        add(f"shf.r.{name}.b32 d,a,b,c", lambda a, b, c, count=count: (b << 32 | a) >> count(c))
    for size, d, a in ((32, "d", "a"), (64, "D", "A")):
        add(f"popc.b{size} d,{a}", lambda A, size=size: (A % 2**size).bit_count())
        add(f"clz.b{size} d,{a}", lambda A, size=size: size - (A % 2**size).bit_length())
        add(f"brev.b{size} {d},{a}", lambda A, size=size: int(f"{A % 2**size:0{size}b}"[::-1], 2))
    add("and.b32 t,c,255; bfe.u32 u,c,8,6; bfi.b32 d,a,b,t,u", lambda a, b, c: inserted(a, b, c & 255, c >> 8 & 63))
    add("bfi.b64 D,A,B,20,30", lambda A, B: inserted(A, B, 20, 30))
    add("prmt.b32 d,a,b,c", lambda a, b, c: permuted(a, b, [c >> 4 * i & 15 for i in range(4)]))
    for selector in (0x0123, 0x7531, 0xB9F4):
        add(f"prmt.b32 d,a,b,{selector}", lambda a, b, selector=selector: permuted(a, b, [selector >> 4 * i & 15 for i in range(4)]))
    for name, pick in (("f4e", operator.add), ("b4e", lambda s, i: (s - i) % 8), ("rc8", lambda s, i: s), ("ecl", max), ("ecr", min),
                       ("rc16", lambda s, i: s % 2 * 2 + i % 2)):
        add(f"prmt.b32.{name} d,a,b,c", lambda a, b, c, pick=pick: permuted(a, b, [pick(c & 3, i) for i in range(4)]))
    for table in (0x1B, 0x96, 0xE8, 0x7F, 0xD2):
        add(f"lop3.b32 d,a,b,c,{table}",
            lambda a, b, c, table=table: sum((table >> (a >> i & 1) * 4 + (b >> i & 1) * 2 + (c >> i & 1) & 1) << i for i in range(32)))
    add("cnot.b32 d,a", lambda a: a == 0)
    add("slct.b32.s32 d,a,b,c", lambda a, b, c: b if c >> 31 else a)
    add("slct.b32.f32 d,a,b,c", lambda a, b, c: a if F32.value(c) >= 0 else b)
    add("setp.lt.u32 p,a,b; setp.lt.xor.s32 p|q,b,c,p; selp.b32 t,1,0,p; selp.b32 u,2,0,q; or.b32 d,t,u",
        lambda a, b, c: 1 if (a < b) != (typed(b, "s32") < typed(c, "s32")) else 2)
    add("{.reg .pred r<6>; mov.b32 d,0; " + "".join(f"and.b32 t,a,{1 << i}; setp.ne.u32 r{i},t,0; @r{i} mad.lo.u32 d,d,3,b; " for i in range(6)) + "}",
        lambda a, b: b * (3 ** (a & 63).bit_count() - 1) // 2)


def video():
    parts = {"": (0, 32), ".b1": (8, 8), ".b3": (24, 8), ".h0": (0, 16), ".h1": (16, 16)}
    models = {"vadd": operator.add, "vsub": operator.sub, "vabsdiff": lambda a, b: abs(a - b), "vmin": min, "vmax": max}

    def part(value, sign, name):
        return typed(value >> parts[name][0], f"{sign}{parts[name][1]}")

    def add(name, signs, first, second):
        def result(a, b):
            return models[name](part(a, signs[1], first), part(b, signs[2], second))

        head, kind = f"{name}.{signs[0]}32.{signs[1]}32.{signs[2]}32", signs[0] + "32"
        define("video", f"{head} d,a{first},b{second}", result)
        define("video", f"{head}.add d,a{first},b{second},c", lambda a, b, c: result(a, b) + c)
        define("video", f"{head} d.h1,a{first},b{second},c", lambda a, b, c: inserted(result(a, b), c, 16, 16))
        define("video", f"{head}.sat d,a{first},b{second}", lambda a, b: clamp(result(a, b), kind))
        define("video", f"{head}.sat d.b0,a{first},b{second},c", lambda a, b, c: inserted(clamp(result(a, b), kind[0] + "8"), c, 0, 8))
        define("video", f"{head}.sat.min d,a{first},b{second},c", lambda a, b, c: min(clamp(result(a, b), kind), typed(c, kind)))

    for name in models:
        add(name, "sus", ".b1", ".h1")
        add(name, "usu", "", "")
    define("video", "vshl.u32.u32.u32.clamp d,a.h1,b.b1", lambda a, b: a >> 16 << min(b >> 8 & 255, 32))
    define("video", "vshr.s32.s32.u32.wrap d,a,b", lambda a, b: typed(a, "s32") >> b % 32)
    define("video", "vset.s32.u32.lt d,a.b3,b.h0", lambda a, b: part(a, "s", ".b3") < b % 65536)
    define("video", "vset.u32.u32.ge.add d,a.b1,b.b3,c", lambda a, b, c: ((a >> 8 & 255) >= b >> 24) + c)
    define("video", "vmad.s32.s32.u32 d,a.b1,b.h1,c", lambda a, b, c: part(a, "s", ".b1") * (b >> 16) + c)
    define("video", "vmad.s32.s32.s32.sat.shr7 d,-a,b.h1,c", lambda a, b, c: clamp(typed(c, "s32") - typed(a, "s32") * part(b, "s", ".h1") >> 7, "s32"))
    define("video", "vmad.u32.u32.u32.po.shr15 d,a.h0,b.h1,c", lambda a, b, c: a % 65536 * (b >> 16) + typed(c, "s32") + 1 >> 15 if c < 2**31 else ...)

    def lanes(model, a, b, size):
        return [model((a >> i) % 2**size, (b >> i) % 2**size) for i in range(0, 32, size)]

    for (name, model), size in itertools.product(models.items(), (8, 16)):
        define("video", f"{name}{32 // size}.u32.u32.u32 d,a,b,c",
               lambda a, b, model=model, size=size: sum(lane % 2**size << size * i for i, lane in enumerate(lanes(model, a, b, size))))
    define("video", "vabsdiff4.u32.u32.u32.add d,a,b,c", lambda a, b, c: sum(lanes(models["vabsdiff"], a, b, 8)) + c)


def extreme(pick, a, b):
    return b if a != a else a if b != b else pick(a, b, key=lambda value: (value, math.copysign(1, value)))


def real(kind, format, flush=""):
    d, a, b, c = {32: "dabc", 64: "DABC"}[format.bits]
    family = kind + flush.replace(".", "_")

    def add(ptx, model, is_float=True):
        def run(A, B, C):
            result = model(*(format.value(value, flush) for value in (A, B, C)))
            return format.flush(result) if flush and is_float else result

        define(family, ptx, run, format if is_float else None)

    for mode in MODES:
        suffix = f"{mode}{flush}.{kind} {d},{a}"
        add(f"add.{suffix},{b}", lambda a, b, c, mode=mode: format.fused(a, 1, b, mode))
        add(f"sub.{suffix},{c}", lambda a, b, c, mode=mode: format.fused(a, 1, -c, mode))
        add(f"mul.{suffix},{b}", lambda a, b, c, mode=mode: format.fused(a, b, None, mode))
        add(f"fma.{suffix},{b},{c}", lambda a, b, c, mode=mode: format.fused(a, b, c, mode))
        add(f"div.{suffix},{b}", lambda a, b, c, mode=mode: format.divide(a, b, mode))
        add(f"rcp.{suffix}", lambda a, b, c, mode=mode: format.divide(1, a, mode))
        add(f"sqrt.{suffix}", lambda a, b, c, mode=mode: format.root(a, mode))
    add(f"mul.rn{flush}.{kind} {d},{a},0.25", lambda a, b, c: format.fused(a, 0.25, None))
    add(f"abs{flush}.{kind} {d},{a}; neg{flush}.{kind} {d},{d}", lambda a, b, c: format.round(-abs(a)))
    for pick in (min, max):
        add(f"{pick.__name__}{flush}.{kind} {d},{a},{b}", lambda a, b, c, pick=pick: format.round(extreme(pick, a, b)))
    for name, test in COMPARISONS.items():
        add(f"setp.{name}{flush}.{kind} p,{a},{b}; selp.b32 d,3,9,p", lambda a, b, c, test=test: 3 if test(a, b) and a == a and b == b else 9, False)
        add(f"set.{name}u{flush}.u32.{kind} d,{a},{c}", lambda a, b, c, test=test: -(test(a, c) or a != a or c != c), False)
    add(f"set.nan{flush}.f32.{kind} d,{a},{b}", lambda a, b, c: F32.round(int(a != a or b != b)), False)
    add(f"testp.finite.{kind} p,{a}; selp.b32 d,1,0,p", lambda a, b, c: math.isfinite(a), False)
    if format is F32:
        add(f"add.rn{flush}.sat.f32 d,a,b", lambda a, b, c: F32.saturate(F32.fused(a, 1, b)))
        add(f"fma.rn{flush}.sat.f32 d,a,b,c", lambda a, b, c: F32.saturate(F32.fused(a, b, c)))


def approximations():
    for name, model, low, high in (("sin", math.sin, -100, 100), ("cos", math.cos, -100, 100), ("ex2", lambda a: 2**a, -140, 127),
                                   ("lg2", math.log2, 1e-44, 3e38), ("rsqrt", lambda a: a**-0.5, 1e-44, 3e38),
                                   ("sqrt", math.sqrt, 0, 3e38), ("rcp", lambda a: 1 / a, 1e-38, 1e37)):
        define("approximations", f"{name}.approx.f32 d,a",
               lambda a, model=model, low=low, high=high: F32.round(model(F32.value(a))) if low <= F32.value(a) <= high else ..., F32, 2**-20)
    define("approximations", "rsqrt.approx.f64 D,A", lambda A: F64.round(F64.value(A) ** -0.5) if F64.value(A) > 0 else ..., F64, 2**-50)


def conversions():
    formats = {"f16": F16, "f32": F32, "f64": F64}
    whole = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}
    integers = [sign + bits for bits in ("8", "16", "32", "64") for sign in "us"]

    def add(family, modifiers, to, source, model):
        d, a = ({8: "w", 16: "w", 32: "d", 64: "D"}[int(to[1:])], {8: "x", 16: "x", 32: "a", 64: "A"}[int(source[1:])])
        define(family, f"cvt{modifiers}.{to}.{source} {d},{a}",
               lambda A: model(formats[source].value(A) if source in formats else typed(A, source)), formats.get(to))

    def to_integer(value, mode, to):
        return ... if value != value else clamp(whole[mode](max(min(value, 2.0**70), -(2.0**70))), to)

    for to, source in itertools.permutations(integers, 2):
        if clamp(2**64, to) < clamp(2**64, source) or to[0] + source[0] == "us":
            add("between_integers", ".sat", to, source, lambda value, to=to: clamp(value, to))
        add("between_integers", "", to, source, lambda value, to=to: typed(value, to))
    for (name, format), mode in itertools.product(formats.items(), MODES):
        for kind in integers:
            add("from_integers", "." + mode, name, kind, lambda value, format=format, mode=mode: format.round(value, mode))
            add("to_integers", f".{mode}i", kind, name, lambda value, mode=mode, kind=kind: to_integer(value, mode, kind))
        add("between_floats", f".{mode}i", name, name, lambda value, format=format, mode=mode: format.round(
            math.copysign(whole[mode](value), value) if math.isfinite(value) else value))
        for wider in (other for other in formats if other > name):
            add("between_floats", "." + mode, name, wider, lambda value, format=format, mode=mode: format.round(value, mode))
    for narrow, wide in itertools.combinations(formats, 2):
        add("between_floats", "", wide, narrow, formats[wide].round)
    add("between_floats", ".sat", "f32", "f32", lambda value: F32.saturate(F32.round(value)))


def halves():
    def add(ptx, model):
        """Each half of the result is looked at on its own, so that it may be any NaN."""
        for half, target in ((0, "{w,v}"), (16, "{v,w}")):
            define("halves", f"{ptx}; mov.b32 {target},t", lambda a, b, c, half=half: model(*(F16.value(value >> half) for value in (a, b, c))), F16)

    add("add.rn.f16x2 t,a,b", lambda a, b, c: F16.fused(a, 1, b))
    add("sub.rn.sat.f16x2 t,a,b", lambda a, b, c: F16.saturate(F16.fused(a, 1, -b)))
    add("mul.rn.f16x2 t,a,b", lambda a, b, c: F16.fused(a, b, None))
    add("fma.rn.f16x2 t,a,b,c", lambda a, b, c: F16.fused(a, b, c))
    add("set.lt.f16x2.f16x2 t,a,b", lambda a, b, c: F16.round(int(a < b)))
    define("halves", "add.rn.ftz.f16 w,x,y", lambda x, y: F16.flush(F16.fused(F16.value(x, True), 1, F16.value(y, True))), F16)
    define("halves", "mov.b16 v,0x4248; mul.rn.f16 w,x,v", lambda x: F16.fused(F16.value(x), F16.value(0x4248), None), F16)
    define("halves", "setp.gt.f16x2 p|q,a,b; selp.b32 t,1,0,p; selp.b32 u,2,0,q; or.b32 d,t,u",
           lambda a, b: (F16.value(a) > F16.value(b)) + 2 * (F16.value(a >> 16) > F16.value(b >> 16)))


def memory():
    """`own` is eight bytes of global memory, `near` of shared and `mine` of local memory, for this work-item alone."""
    atomics = {"add.u32": operator.add, "min.s32": min, "max.u32": max, "and.b32": operator.and_, "or.b32": operator.or_,
               "xor.b32": operator.xor, "exch.b32": lambda a, b: b, "inc.u32": lambda a, b: 0 if a >= b else a + 1,
               "dec.u32": lambda a, b: b if a == 0 or a > b else a - 1, "add.u64": operator.add, "min.u64": min, "max.s64": max,
               "xor.b64": operator.xor, "exch.b64": lambda a, b: b}

    def places():
        yield ".global", "own", ""
        yield ".shared", "near", ""
        yield "", "T", "setp.lt.u32 p,c,a; cvta.shared.u64 T,near; @p cvta.global.u64 T,own; "

    for space, place, setup in places():
        family = "memory" + space.replace(".", "_")
        for name, model in atomics.items():
            kind = name[-3:]
            d, a, b, old = ("d", "a", "b", "t") if kind[1:] == "32" else ("D", "A", "B", "U")
            start = f"{setup}st.volatile{space}.{kind} [{place}],{a}; atom{space}.{name} {old},[{place}],{b}; "
            define(family, start + f"ld.volatile{space}.{kind} {d},[{place}]; sub.u{kind[1:]} {d},{d},{old}",
                   lambda A, B, model=model, kind=kind: model(typed(A, kind), typed(B, kind)) - A)
        for size, d, a, b, c in ((32, *"dabc"), (64, *"DABC")):
            define(family, f"{setup}st.volatile{space}.b{size} [{place}],{a}; atom{space}.cas.b{size} {d},[{place}],{b},{c}; "
                   f"ld.volatile{space}.b{size} {d},[{place}]", lambda A, B, C, size=size: A if (A - B) % 2**size else C)
        define(family, f"{setup}st.volatile{space}.b32 [{place}],a; red{space}.add.f32 [{place}],b; ld.volatile{space}.b32 d,[{place}]",
               lambda a, b: F32.fused(F32.value(a), 1, F32.value(b)) if not any(0 < abs(F32.value(v)) < 1e-30 for v in (a, b)) else ..., F32)
    for kind in ("u8", "s8", "u16", "s16", "u32"):
        define("memory", "setp.lt.u32 p,c,a; setp.lt.u32 q,b,a; cvta.local.u64 T,mine; @p cvta.global.u64 T,own; @q cvta.shared.u64 T,near; "
               f"st.volatile.b64 [T],A; ld.volatile.{kind} d,[T+4]", lambda A, kind=kind: typed(A >> 32, kind))
    for index, space in enumerate(("local", "global", "shared")):
        define("memory", "setp.lt.u32 p,c,a; setp.lt.u32 q,b,a; cvta.local.u64 T,mine; @p cvta.global.u64 T,own; @q cvta.shared.u64 T,near; "
               f"isspacep.{space} p,T; selp.b32 d,1,0,p", lambda a, b, c, index=index: index == (2 if b < a else int(c < a)))
    define("memory", "cvt.u64.u32 T,a; and.b64 T,T,12; mov.u64 U,table; add.u64 T,T,U; ld.global.u32 d,[T]", lambda a: [11, 22, 33, 0][a >> 2 & 3])
    define("memory", "cvt.u64.u32 T,a; and.b64 T,T,6; mov.u64 U,fixed; add.u64 T,T,U; ld.const.s16 d,[T]", lambda a: [5, -6, 7, -8][a >> 1 & 3])
    define("memory", "ld.global.u64 T,[pointer]; ld.global.u32 d,[T]", lambda: 22)


for kind in ("u16", "s16", "u32", "s32", "u64", "s64"):
    integer(kind)
bits()
video()
real("f32", F32)
real("f32", F32, ".ftz")
real("f64", F64)
approximations()
conversions()
halves()
memory()

PROLOGUE = """.visible .entry {name}(.param .u64 inputs, .param .u64 outputs, .param .u32 count) {{
.reg .b64 A,B,C,D,T,U,from,to,own,near; .reg .b32 a,b,c,d,t,u,i,B_high; .reg .b16 x,y,z,w,v; .reg .pred p,q;
.shared .align 8 .b8 pool[1024]; .local .align 8 .b8 mine[8];
mov.u32 t,%ctaid.x; mov.u32 u,%ntid.x; mov.u32 i,%tid.x; mov.u64 T,pool; mad.wide.u32 near,i,8,T; mad.lo.u32 i,t,u,i;
ld.param.u64 from,[inputs]; mad.wide.u32 from,i,24,from; ld.param.u64 to,[outputs]; mad.wide.u32 to,i,{stride},to;
"""
# Reading the inputs anew for each operation keeps ptxas from sharing work between them.
INPUTS = {name: f"ld.volatile.global.b{bits} {name},[from+{8 * i}];" for names, bits in (("ABC", 64), ("abc", 32), ("xyz", 16))
          for i, name in enumerate(names)} | {"B_high": "ld.volatile.global.b32 B_high,[from+12];"}


def module():
    lines = [".version 6.3", ".target sm_53", ".address_size 64", ".global .u32 table[4] = {11, 22, 33};",
             ".global .u64 pointer = table+4;", ".const .s16 fixed[4] = {5, -6, 7, -8};"]
    for name, operations in FAMILIES.items():
        lines.append(PROLOGUE.format(name=name, stride=8 * len(operations)))
        for index, operation in enumerate(operations):
            result, size = operation.result
            lines += [load for name, load in INPUTS.items() if re.search(rf"[ ,-]{name}\b", operation.ptx)]
            lines.append(f"add.u64 own,to,{8 * index}; {operation.ptx}{'' if operation.ptx[-1] == '}' else ';'} st.volatile.global.b{size} [own],{result};")
        lines.append("ret; }")
    return "\n".join(lines)


def build(ptxas, cubin, *flags):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "operations.ptx")
        source.write_text(module())
        subprocess.run([ptxas, "-arch=sm_53", *flags, source, "-o", cubin], check=True)


if __name__ == "__main__":
    build(sys.argv[1], HERE / "operations.cubin")
