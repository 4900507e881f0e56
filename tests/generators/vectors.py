"""Kernels for vector machines: loops whose trips are independent or nearly so, and C's own vector types."""
from collections.abc import Callable

from .writer import Writer, bits_of

ELEMENTS = ["u8", "u8", "i8", "u16", "i16", "i16", "u32", "i32"]
LIMITS = [(0, 255), (0, 255), (-128, 127), (0, 65535), (-32768, 32767), (0, 254), (-128, 128), (1, 255), (-5, 9)]


def term(writer: Writer, leaf: Callable[[], str], depth: int) -> str:
    """An i32. Sums and products are made unsigned, which is defined and which LLVM takes for the same."""
    if not depth:
        return writer.pick(*[f"(i32){leaf()}"] * 6, str(writer.pick(1, 3, 77, 128, 255, 256, -1, -7, 32767, 40000)))
    a, b = (term(writer, leaf, writer.randrange(depth)) for _ in range(2))
    least, most = writer.choice(LIMITS)
    count, difference = writer.pick(1, 1, 3, 7, 8, 8, 15, 16, 24), f"(i32)((u32){a} - (u32){b})"
    return writer.pick(
        *[f"(i32)((u32){a} {writer.pick(*'++-**&|^')} (u32){b})"] * 6,
        f"({a} >> {count})", f"(i32)((u32){a} {writer.pick('<<', '>>')} {count})", f"(i32)((u32){a} {writer.pick('<<', '>>')} ({b} & {writer.pick(3, 7, 15, 31)}))",
        f"((i32)((u32){a} * (u32){b}) >> {writer.pick(8, 15, 16)})", f"((i32)((u32){a} + (u32){b} + 1) >> 1)",
        f"{writer.pick('least', 'most')}({a}, {b})", f"(i32){writer.pick('MIN', 'MAX')}((u32){a}, (u32){b})",
        *[f"least(most({writer.pick(a, difference, f'(i32)((u32){a} + (u32){b})')}, {least}), {most})"] * 3,
        f"magnitude({writer.pick(a, difference, difference)})", f"(i32)({writer.choice(ELEMENTS)}){a}",
        f"({writer.pick('', '(u32)')}{a} {writer.pick('<', '<=', '==', '!=', '>')} {b}{writer.pick('', f' ? {b} : {term(writer, leaf, 0)}', f' ? {a} : 0')})",
        f"(i32)(({writer.pick('(i64)', '(i64)', '(u64)(u32)')}{a} * {b} + {writer.pick(0, '(1 << 30)', '(1ll << 35)', a)}) >> {writer.pick(15, 31, 31, 32, 40, '(level & 63)')})",
        f"(i32)({writer.pick('', '(u32)')}{a} {writer.pick(*'//%')} {writer.pick(2, 3, 4, 7, 10, 128, 255)})")


def define_helpers(writer: Writer) -> None:
    writer.define("#ifndef LANE_HELPERS\n#define LANE_HELPERS\nstatic inline i32 least(i32 a, i32 b) { return MIN(a, b); }\n"
                  "static inline i32 most(i32 a, i32 b) { return MAX(a, b); }\n"
                  "static inline i32 magnitude(i32 a) { return a < 0 ? -(u32)a : (u32)a; }\n#endif")


def lanes(writer: Writer) -> str:
    """Maps and reductions, over any count from none up, at any offset, and with pointers that may overlap."""
    define_helpers(writer)
    most_trips = writer.pick(16, 32, 40, 64, 70, 133)
    main, is_direct = writer.choice(ELEMENTS), writer.chance(35)
    elements = [writer.pick(main, main, writer.choice(ELEMENTS)) for _ in range(3)]
    strides = [writer.pick(1, 1, 1, 1, 1, 1, 2, 3, 4, -1) for _ in elements]
    size = 4 * most_trips + 24
    arrays = [writer.array(element, size) for element in elements]
    if elements[0] == elements[1] and writer.chance(30):
        arrays[1] = arrays[0]
    starts = [f"{array} + {writer.pick(0, 0, 1, 3, 4, 16) + most_trips * (stride < 0)}" for array, stride in zip(arrays, strides)]

    def cell(which: int, offset: int) -> str:
        return f"{'pqr'[which]}[i * {strides[which]} + {offset}]"

    def leaf() -> str:
        which = writer.pick(1, 1, 1, 2, 2, 2, 0)
        return writer.pick(*[cell(which, writer.randrange(max(strides[which], writer.pick(1, 1, 3))))] * 10, "level", "i")

    def value() -> str:
        return term(writer, leaf, writer.pick(1, 2, 2, 3))

    def real() -> str:
        a, b = f"(float)(i16){leaf()}", f"(float)(u8){leaf()}"
        return "(i32)" + writer.pick(f"({a} * 0.75f + {b})", f"({a} / ({b} + 1))", f"({a} < {b} ? {a} : -{b})", f"MAX({a}, {b} * 1.5f)",
                                     f"(!({a} >= {b}) ? __builtin_fabsf({a}) : 2.5f - {b})")

    summand = writer.pick(value(), leaf(), f"(u32){leaf()} * (u32){leaf()}", f"magnitude((u32){leaf()} - (u32){leaf()})")
    store = "".join(f"{cell(0, offset)} = {writer.pick(value(), value(), value(), value(), real())};\n" for offset in range(max(strides[0], 1)))
    body = writer.pick(store, store, store, store, f"if ({leaf()} & 2) {{\n{store}}} else {cell(0, 0)} = {value()};", f"{store}total += {summand};",
                       f"total += {summand};", f"total += {summand};", f"if ({leaf()} > 9) total += {summand};", f"total {writer.pick(*'^|&')}= {value()};",
                       f"total = {writer.pick('least', 'most')}(total, {value()});", f"if ({leaf()} == 7) total = 1;",
                       f"total += {leaf()} > 9;", f"total += (i64){value()} * {writer.pick(1, leaf())};",
                       *[f"if ({writer.pick(leaf(), cell(0, 0))} {writer.pick('<', '>', '!=')} {writer.pick('level', 'n', 9)}) {{\n{store}}}"] * 3)
    is_fixed = writer.chance(40)
    pointers = [f"{element} *{name}" for element, name in zip(elements, "pqr")]
    opening = "".join(f"{pointer} = {start};\n" for pointer, start in zip(pointers, starts)) * is_direct
    function = writer.function("lanes", "u32", ", ".join([*pointers * (not is_direct), "int n", f"{main} level"]),
                               f"{opening}{writer.pick('u32', 'u32', 'u32', 'u16', 'u8', 'u64')} total = level;\n"
                               f"for (int i = 0; i < {most_trips if is_fixed else 'n'}; i++) {{\n{body}\n}}\nreturn fold(total);", 85)
    arguments = [writer.hidden_pointer(element, start) for element, start in zip(elements, starts)] * (not is_direct)
    counts = writer.array("u8", [0, 1, most_trips, most_trips - 1, *(writer.randint(2, most_trips) for _ in range(4))], "volatile")
    call = f"MIX(sum, {function}({', '.join([*arguments, f'{counts}[round % 8]', 'round * 37 + zero'])}));"
    return f"#pragma nounroll\nfor (u32 round = 0; round < 24; round++) {call}\n{writer.digest(elements[0], arrays[0], size)}"


def planes(writer: Writer) -> str:
    """Nests over rows and columns in any order, with sizes that are fixed or not, and rows that depend on each other."""
    define_helpers(writer)
    side, is_direct = writer.pick(8, 16, 18, 24, 35), writer.chance(50)
    main = writer.choice(ELEMENTS)
    elements = [writer.pick(main, main, writer.choice(ELEMENTS)) for _ in range(3)]
    size = (side + 3) * (side + 8)
    arrays = [writer.name("plane") for _ in elements]
    for element, array in zip(elements, arrays):
        writer.define(f"static {element} {array}[{size}];")
    fills = "".join(f"#pragma nounroll\nfor (u32 i = zero; i < {size}; i++) {array}[i] = (i + {writer.randrange(999)}) * (i + 77) * 40503u >> 7;\n" for array in arrays)
    if elements[0] == elements[1] and writer.chance(20):
        arrays[1] = arrays[0]
    starts = [f"{array} + {writer.pick(0, 0, 1, 5)}" for array in arrays]
    pitch = writer.pick(side, side, side + 3, "pitch", "pitch")

    def cell(which: int, *indices: str) -> str:
        a, b = writer.choice(indices), writer.choice(indices[1:])
        place = writer.pick(*[f"{b} * {pitch} + {indices[0]}"] * 4, f"{indices[0]} * {pitch} + {b}", f"{indices[0]} + {b}", a, f"{side} + {indices[0]} - {b}", f"2 * {a} + {b}")
        return f"{'pqr'[which]}[{place} + {writer.pick(0, 0, 0, 0, 1, pitch)}]"

    def value(*indices: str) -> str:
        def leaf() -> str:
            return writer.pick(*[cell(writer.pick(1, 1, 1, 1, 2, 2, 2, 2, 0), *indices)] * 12, "level", writer.choice(indices))
        return writer.pick(f"(i32){leaf()}", f"(i32)((u32){leaf()} * (u32){leaf()})", term(writer, leaf, 1), term(writer, leaf, 2))

    def loop(index: str, body: str) -> str:
        limit = writer.pick(side, side, "n", "n", *[3, "x / 2"] * (index == "k"))
        return f"for (int {index} = {writer.pick(0, 0, 0, 1)}; {index} < {limit}; {index}++) {{\n{body}\n}}"

    target, summand = writer.pick(f"p[y * {pitch} + x]", f"p[y * {pitch} + x]", cell(0, "x", "y")), value("x", "y", "k")
    guard = writer.pick("", "", "", "", f"if ({value('x', 'y', 'k')} > 40) ", "if (k != y) ")
    body = writer.pick(
        f"{target} = {value('x', 'y')};", f"if ({value('x', 'y')} & 4) {target} = {value('x', 'y')};", f"{target} = q[x * {pitch} + y];",
        *[f"u32 s = {writer.pick(0, target)};\n{loop('k', f'{guard}s += {summand};')}\n{writer.pick('', '', 'if (s & 8) ', 'total += s; ', 'total = s; ')}{target} = s >> 3;"] * 3,
        f"float s = 0;\n{loop('k', f'{guard}s += (float)(i16){summand} * 0.3f;')}\n{target} = (i32)s;",
        f"u64 s = 0;\n{loop('k', f's += (i64){summand} * (i32)r[k];')}\n{target} = (i64)s >> 20;",
        f"i32 s = -99;\nfor (int k = x; k < x + 5; k++) s = most(s, q[y * {pitch} + k]);\n{target} = s;",
        loop("k", f"{guard}{target} += (u32){summand};"))
    outer, inner = writer.pick("yx", "yx", "xy")
    pointers = [f"{element} *{name}" for element, name in zip(elements, "pqr")]
    opening = "".join(f"{pointer} = {start};\n" for pointer, start in zip(pointers, starts)) * is_direct
    function = writer.function("planes", "u32", ", ".join([*pointers * (not is_direct), "int n", "int pitch", "int level"]),
                               f"{opening}u32 total = 0;\n{loop(outer, loop(inner, body))}\nreturn total;", 85)
    arguments = [writer.hidden_pointer(element, start) for element, start in zip(elements, starts)] * (not is_direct)
    counts = writer.array("u8", [0, side, side - 1, writer.randint(1, side)], "volatile")
    pitches = writer.array("u8", [side, side + 1, writer.randint(0, 7)], "volatile")
    call = f"MIX(sum, {function}({', '.join([*arguments, f'{counts}[round % 4]', f'{pitches}[round % 3]', 'round * 37 + zero'])}));"
    digest = f"#pragma nounroll\nfor (u32 i = zero; i < {size}; i++) MIX(sum, {arrays[0]}[i]);"
    return f"{fills}#pragma nounroll\nfor (u32 round = 0; round < 12; round++) {{\n{call}\n{digest}\n}}"


def extremes(writer: Writer) -> str:
    """The place of a minimum or maximum: among ties, zeros of either sign and NaNs, and where no trip gives one."""
    element, size = writer.pick("float", "float", *ELEMENTS), writer.pick(32, 37, 70)
    kept = writer.pick(element, element, element if element == "float" else "i32")
    array = writer.name("values")
    choices = ["0.0f", "-0.0f", "0.0f", "-0.0f", '__builtin_nanf("")', *writer.sample(["1.5f", "-2.0f", "__builtin_inff()", "-7.0f"], writer.randrange(4))] \
        if element == "float" else [f"({element}){writer.number()}u" for _ in range(writer.pick(1, 3, 20))]
    writer.define(f"static {element} {array}[{size}] = {{{', '.join(writer.choices(choices, k=size))}}};")
    test = writer.pick(*[f"p[i] {order} best" for order in ("<", ">", "<=", ">=")], "best < p[i]", "!(p[i] < best)", "p[i] > p[place]")
    limit, place = writer.pick("n", "n", size), writer.pick("i", "i", "i", "3 * i + 1", "place")
    start, place = (0, "i") if "place" in test else (-1, place)
    head = writer.pick(*[f"int i = {writer.pick(0, 1)}; i < {limit}; i++"] * 3, f"int i = {limit} - 1; i >= 0; i--")
    function = writer.function("extremes", "u32", f"{element} *p, int n, {kept} best", f"""int place = {start};
        for ({head}) if ({test}) best = p[i], place = {place};
        return {'float_bits' * (element == 'float')}(best) * 999u + place;""", 85)
    return (f"#pragma nounroll\nfor (u32 round = 0; round < {size}; round++) "
            f"MIX(sum, {function}({array} + zero, {size} - round, {array}[round + zero]));")


def vector_types(writer: Writer) -> str:
    """Vectors that are shorter and longer than a register, live across calls, and more than there are registers."""
    element, count = writer.pick("u8", "u16", "u32", "u32", "u64"), writer.pick(2, 4, 4, 8, 16)
    other, bits = writer.pick("i8", "u8", "i16", "u16", "i32"), bits_of(element)
    vector, converted = writer.name("vector"), writer.name("converted")
    writer.define(f"typedef {element} {vector} __attribute__((vector_size({count * bits // 8})));\n"
                  f"typedef {other} {converted} __attribute__((vector_size({count * bits_of(other) // 8})));")
    names = [f"v{index}" for index in range(writer.pick(2, 3, 3, 5, 18 if count * bits <= 128 else 4))]
    array = writer.array(element, count * len(names) + 1)
    callee = writer.function("pass", vector, f"{vector} a, {vector} b", "return a - (b >> 1);", 80)
    shared = writer.name("shared")
    writer.define(f"static volatile {vector} {shared};")

    def step() -> str:
        a, b, to = (writer.choice(names) for _ in range(3))
        start = writer.randrange(2 * count)
        indices = writer.pick([writer.randrange(2 * count) for _ in range(count)], [(start + lane) % (2 * count) for lane in range(count)],
                              [2 * lane + start % 2 for lane in range(count)], [lane // 2 + lane % 2 * count for lane in range(count)], [start] * count)
        return writer.pick(
            *[f"{to} = {a} {writer.pick(*'+-*^|')} {b};"] * 3, f"{to} += {a} {writer.pick('<<', '>>')} {writer.pick(writer.randrange(bits), f'({b} & 7)')};",
            f"{to} ^= ({vector})({a} {writer.pick('<', '==', '>=')} {b}) & {a};", f"{to} += {a} / {writer.pick(f'({b} | 1)', 3, 16)};",
            *[f"{to} += __builtin_shufflevector({a}, {b}, {', '.join(map(str, indices))});"] * 2,
            f"{to} += __builtin_convertvector(__builtin_convertvector({a}, {converted}) >> 1, {vector});",
            f"{to}[{writer.pick(writer.randrange(count), f'round % {count}')}] = sum;", f"MIX(sum, {a}[{writer.pick(writer.randrange(count), f'round % {count}')}]);",
            f"{to} += ({element})round;", f"{to} = {callee}({a}, {b});", f"if (sum & 4) {to} = {a};", f"{shared} = {a}; {to} += {shared};",
            f"{{ {vector} old = {a}; {a} = {b}; {b} = old; }}")

    def copies(is_in: bool) -> str:
        places = [(f"&{name}", f"{array} + {index * count + 1}") for index, name in enumerate(names)]
        return "\n".join(f"__builtin_memcpy({', '.join(pair if is_in else pair[::-1])}, sizeof v0);" for pair in places)

    body = "\n".join([*(step() for _ in range(writer.randint(2, 7))), *(f"{a} += {b};" for a, b in zip(names, names[1:]))])
    return (f"{vector} {', '.join(names)};\n{array}[zero] = 1;\n{copies(True)}\n{writer.repeat(body, 20)}\n{copies(False)}\n"
            + writer.digest(element, array, count * len(names) + 1))
