"""Kernels of everyday code. Like all kernels, each defines what it needs and returns statements that work on `sum`."""
from .expressions import DIVISORS, Expressions
from .statements import TABLE_SIZE, Statements, word_function
from .writer import Writer, bits_of, either


def global_state(writer: Writer) -> list[str]:
    """Variables of several sorts: plain, volatile, in another address space, and bit fields."""
    names = []
    for _ in range(writer.randint(0, 2)):
        names.append(writer.name("global"))
        writer.define(f"static {writer.pick('', '', 'volatile', 'SPACE(1)')} {writer.element()} {names[-1]}{writer.pick('', ' = 77')};")
    if writer.chance(30):
        record, widths = writer.name("record"), [writer.pick(1, 3, 7, 8, 13, 17, 31) for _ in range(writer.randint(2, 4))]
        fields = " ".join(f"{writer.pick('unsigned', 'signed')} field{index} : {width};" for index, width in enumerate(widths))
        writer.define(f"static {'volatile' * writer.chance(15)} struct {'__attribute__((packed))' * writer.chance(30)} {{ {fields} }} {record};")
        names += [f"{record}.field{index}" for index in range(len(widths))]
    return names


def control(writer: Writer) -> str:
    state, elements = global_state(writer), [writer.element() for _ in range(writer.randint(0, 2))]
    tables = [writer.array(element, TABLE_SIZE) for element in elements]
    callees = [word_function(writer, writer.randint(1, 2), tables, state=state) for _ in range(writer.pick(0, 0, 1, 2))]
    function = word_function(writer, writer.randint(4, 11), tables, callees, state)
    return "\n".join([writer.repeat(f"MIX(sum, {function}(sum + {writer.hidden(writer.number())}, round));", 12),
                      *(writer.digest(element, table, TABLE_SIZE) for element, table in zip(elements, tables)),
                      *(f"MIX(sum, {name});" for name in state)])


def arithmetic(writer: Writer) -> str:
    """Long expressions, on edge values too."""
    expressions, count = Expressions(writer, ["a", "b", "c"]), 12
    inputs = writer.array("u32", [writer.number() for _ in range(count + 2)])
    body = "\n".join(f"MIX(sum, {expressions.word(3)});" for _ in range(writer.randint(1, 4)))
    parameters = ", ".join(f"{writer.element()} {name}" for name in "abc")
    function = writer.function("formula", "u32", parameters, f"u32 sum = 0;\n{body}\nreturn sum;")
    return (f"{writer.pragma()}for (int i = zero; i < {count}; i++)\n"
            f"MIX(sum, {function}({inputs}[i], {inputs}[i + 1], {inputs}[i + 2] {writer.pick('', '^ sum')}));")


def recursion(writer: Writer) -> str:
    first, second = writer.name("recurse"), writer.name("recurse")
    names = [first, second][:writer.randint(1, 2)]
    writer.define("\n".join(f"static u32 {name}(u32, u32, u32 *);" for name in names))
    for name in names:
        words = Expressions(writer, ["depth", "x", "sum", "outer[0]", "own[1]"])

        def call() -> str:
            return f"{writer.choice(names)}(depth - 1, {words.word(1)}, {writer.pick('own', 'outer')})"

        middle = "".join(f"{{ u32 got = {call()}; MIX(sum, got); }}\n" for _ in range(writer.randint(0, 1)))
        end = writer.pick(f"return {call()};", f"return {call()} + sum;", f"x = {call()};\nreturn {words.word()};")
        writer.function("", "u32", "u32 depth, u32 x, u32 *outer", f"u32 sum = x, own[2] = {{x, depth}};\nif (!depth) return {words.word()};\n"
                        f"outer[{writer.randint(0, 1)}] += {words.word(1)};\n{middle}{end}", 30, name)
    return f"u32 cells[2] = {{1, 2}};\nsum = {first}({writer.hidden(writer.randint(0, 5))}, zero, cells);\nMIX(sum, cells[0] ^ cells[1]);"


def nests(writer: Writer) -> str:
    """Small constant loops over separate arrays, inside a loop that its data ends or that counts."""
    element, rows, columns = writer.pick("u32", "u32", "u16", "u8"), writer.pick(1, 1, 2, 3, 4), writer.pick(1, 2, 2, 2, 3, 4, 8)
    size = rows * columns + 1
    arrays = [writer.array(element, size) for _ in range(2)]
    at, across = f"row * {columns} + i", f"i * {rows} + row"
    value = Expressions(writer, [f"from[{at}]", f"from[{across}]", f"from[{at} + 1]", "i"]).word(writer.randint(0, 2))
    guard = f"if (from[{at}] & 1) " * writer.chance(20)
    inner = writer.function("sweep", "void", f"{element} *restrict to, const {element} *restrict from",
                            f"{writer.pragma()}for (int row = 0; row < {rows}; row++)\n{writer.pick('', '#pragma nounroll', '#pragma nounroll')}\n"
                            f"for (int i = 0; i < {columns}; i++) {guard}to[{at}] += {value};", 10)
    call = f"{inner}(p, q);" + f" {inner}(q, p);" * writer.chance(25)
    loop = writer.pick(f"do {{ {call} }} while (--n > 0);", f"do {{ {call} }} while (p[0] % 8 != 5 && --n > 0);",
                       f"for (int k = 0; k < n; k++) {{ {call} }}", f"while (n--) if (q[n & 1] & 2) {{ {call} }}")
    outer = writer.function("nest", "void", f"{element} *p, {element} *q, int n", writer.pragma() + loop, 85)
    return "\n".join([f"{outer}({writer.hidden(arrays[0])}, {writer.hidden(arrays[1])}, {writer.hidden(writer.randint(0, 9))});",
                      *(writer.digest(element, array, size) for array in arrays)])


def retries(writer: Writer) -> str:
    """A tiny counted loop that starts again until its data says so. Both loops may come to share one block."""
    count = writer.pick(2, 2, 2, 3, 4)
    totals, steps = writer.array("u32", count), writer.array("u32", [writer.number() | 1 for _ in range(count)])
    # Odd steps reach every residue.
    test = writer.pick(f"p[{writer.randrange(count)}] % 8 != {writer.randrange(8)}", f"p[0] & {writer.pick(3, 7)}", "(i32)(p[0] << 29) >= 0")
    inner = f"#pragma nounroll\nfor (int i = 0; i < {count}; i++) p[i] {writer.pick(*'++-')}= q[i];"
    if writer.chance(70):
        inner = writer.function("advance", "void", "u32 *restrict p, const u32 *restrict q", inner, 0) + "(p, q);"
    loop = writer.pick(*[f"do {{\n{inner}\n}} while ({test});"] * 2, f"while ({test}) {{\n{inner}\n}}", f"again:;\n{inner}\nif ({test}) goto again;")
    function = writer.function("retry", "void", "u32 *p, const u32 *q", loop, 90)
    return f"{function}({totals} + zero, {steps} + zero);\n{writer.digest('u32', totals, count)}"


def bytewise(writer: Writer) -> str:
    """Hot work on few bits, and checksums that are linear: what a compiler can look up in a table."""
    count, element = writer.pick(40, 100, 256), writer.pick("u8", "u8", "i8", "u16")
    data, state = writer.array(element, count), writer.pick("u32", "u32", "u16", "u8")
    polynomial, steps, top = f"{writer.getrandbits(32):#x}u", writer.pick(8, 8, 8, 4, 7, 9), int(state[1:]) - 1
    if writer.chance(50):
        step = writer.pick(f"x & 1 ? x >> 1 ^ {polynomial} : x >> 1", f"x >> 1 ^ (-(x & 1u) & {polynomial})",
                           f"x >> {top} ? (u32)x << 1 ^ {polynomial} : (u32)x << 1", f"x & 1 ? (x >> 1) + {polynomial} : x >> 1")
        body = f"x ^= (u32){data}[i] << {writer.pick(0, 0, top - 7)};\nfor (int bit = 0; bit < {steps}; bit++) x = {step};"
    else:
        words = Expressions(writer, ["part", "y"])
        body = (f"u32 part = {writer.pick(f'{data}[i]', f'(x + {data}[i]) >> {writer.randint(0, 9)} & {writer.pick(15, 255, 255, 511)}')}, y = part;\n"
                + "".join(f"y += {words.word()};\n" for _ in range(writer.randint(2, 4)))
                + writer.pick("x += y;", "x = y ^ x >> 3 ^ part << 5 ^ i ^ x << 1 ^ part * 27;"))
    function = writer.function("scan", "u32", f"{state} x", f"for (int i = 0; i < {count}; i++) {{\n{body}\n}}\nreturn x;")
    return f"{data}[zero] = 3;\n" + writer.repeat(f"MIX(sum, {function}(sum + zero));", 8)


def filters(writer: Writer) -> str:
    """Hot sums of products and quotients of narrow data, which a machine may have to do by tables or by chains of `mac`."""
    element, count, taps = writer.pick("u8", "i8", "i16", "u16", "u32"), writer.pick(16, 64), writer.pick(1, 2, 4, 8, 11)
    samples, weights = writer.array(element, count + taps), writer.array(writer.pick(element, "u8", "i8"), taps)
    term = writer.pick(*["(u32)p[i + {0}] * w[{0}]"] * 3, "(u32)p[i + {0}] " + writer.pick(*"/%") + " ((u8)w[{0}] + 1u)",
                       "(u32)(p[i + {0}] " + writer.pick(*"/%") + f" {writer.choice(DIVISORS)})", "(u32)__builtin_abs((i16)p[i + {0}] - (i16)w[{0}])")
    taps = min(taps, 2) if "*" not in term and "abs" not in term else taps
    total = " + ".join([*(term.format(tap) for tap in range(taps)), *["i", "sum"][:writer.randint(0, 2)]])
    function = writer.function("filter", "u32", f"{element} *p, __typeof__(*{weights}) *w", f"u32 sum = 0;\n{writer.pragma()}"
                               f"for (int i = 0; i < {count}; i++) {{ u32 total = {total}; "
                               f"{writer.pick('MIX(sum, total);', 'sum += total;', 'p[i] = total >> 4;')} }}\nreturn sum;")
    return f"{writer.repeat(f'MIX(sum, {function}({samples} + zero, {weights} + zero));', 16)}\n{writer.digest(element, samples, count)}"


def pressure(writer: Writer) -> str:
    """More live values than registers, round a loop and across calls."""
    names = [writer.local("v") for _ in range(writer.randint(6, 18))]
    callees = [word_function(writer, 1, noinline_percent=90)] * writer.chance(50)
    turned = writer.sample(names, writer.randint(2, 5))
    rotation = f"{{ u32 first = {turned[0]}; " + " ".join(f"{to} = {source};" for to, source in zip(turned, [*turned[1:], "first"])) + " }"
    statements = Statements(writer, ["round"], names, callees=callees)
    body = "\n".join([*(statements.simple() for _ in range(writer.randint(2, 6))), rotation])
    return "\n".join([*(f"u32 {name} = zero + {writer.number()}u;" for name in names), writer.repeat(body, 10),
                      *(f"MIX(sum, {name});" for name in names)])


def hashes(writer: Writer) -> str:
    """Rotations and shifted sums in independent chains, which keep the adders busy. Some halves of a rotation overlap."""
    names, count = [f"h{index}" for index in range(writer.randint(3, 8))], writer.pick(5, 16, 33)
    word = "u64" if writer.target.word_bits == 64 and writer.chance(70) else "u32"
    bits, data, out = bits_of(word), writer.array("u32", count + len(names)), writer.array("u32", count + len(names))

    def mixed(x: str, y: str) -> str:
        by = writer.pick(1, 2, 3, bits - 1, writer.randrange(1, bits), writer.randrange(1, bits))
        rest = min(max(bits - by + writer.pick(0, 0, 0, 1, -1), 1), bits - 1)
        return writer.pick(f"({x} << {by} | {x} >> {rest})", f"({x} << {by} | {y} >> {rest})", f"({y} + ({x} << {by}))",
                           f"({y} - ({x} << {by}))", f"(({x} << {by}) - {y})", f"({y} ^ {x} << {by})")

    lines = [f"{word} x{index} = p[i + {index}] ^ {writer.pick('i', 'seed')};" for index in range(len(names))]
    lines += [f"{name} {writer.pick(*'^^+')}= {mixed(f'x{index}', writer.pick(name, f'x{writer.randrange(len(names))}', 'seed'))};"
              for index, name in enumerate(names)]
    if writer.chance(40):
        lines.append(f"out[i + (i & {writer.pick(0, 1)})] = out[i + {writer.randint(0, 2)}] + {mixed('x0', 'x1')};")
    body = "\n".join(lines)
    function = writer.function("hash", "u32", f"const u32 *p, u32 *out, u32 n, {word} seed",
                               f"{word} {', '.join(f'{name} = seed' for name in names)};\n{writer.pragma()}for (u32 i = 0; i < n; i++) {{\n{body}\n}}\n"
                               f"return fold({' + '.join(f'({name} ^ {name} >> {index + 1})' for index, name in enumerate(names))});", 85)
    return (writer.repeat(f"MIX(sum, {function}({writer.hidden(data)}, {writer.hidden(out)}, {writer.hidden(count)}, ~({word})sum * 77));", 4)
            + "\n" + writer.digest("u32", out, count))


def lookups(writer: Writer) -> str:
    """Each trip looks up what the last one left, and joins it to the state by one operation, as a CRC does. Now and then by two."""
    count, join = writer.pick(1, 7, 40), writer.pick(*"^^++|&")
    data = writer.array("u8", [writer.getrandbits(8) for _ in range(count)])
    table = writer.array("u32", [writer.getrandbits(32) for _ in range(256)], "const")
    first = join if writer.chance(85) else writer.pick(*"^+|&-")
    term = "~(p[i] & 0x11u)" if first == "&" else "(p[i] & 0x11)" if first == "|" else "p[i]"
    index = writer.pick(f"(x {first} {term}) & 255", f"(x {first} {term}) & 255", f"(x {first} {term}) >> 24", f"(x {first} {term}) * 77 >> 24")
    rest = writer.pick("x >> 8", "x << 8", "~x", "i", "x")
    side = writer.pick("", "", "last = x;\n", "last += x;\n")
    function = writer.function("lookup", "u32", "const u8 *p, u32 n, u32 x",
                               f"u32 last = 0;\n{writer.pick(*['#pragma nounroll'] * 3, '')}\nfor (u32 i = 0; i < n; i++) {{\n"
                               f"{side}x = {table}[{index}] {join} ({rest});\n}}\nreturn x + 3 * last;", 85)
    return writer.repeat(f"MIX(sum, {function}({writer.hidden(data)}, {writer.hidden(count)}, sum + round + {writer.number()}u));", 8)


def bit_tests(writer: Writer) -> str:
    """Tests of single bits, at fixed and variable places. `shl` by name takes any count."""
    word = "u64" if "wide" in writer.features or writer.target.word_bits == 64 else "u32"
    top, data = bits_of(word) - 1, writer.array(word, [writer.getrandbits(bits_of(word)) for _ in range(8)])
    named = "mask = 1u << (n & 31);"
    if writer.target.word_bits == 32:
        named = either("_TCE_SHL(1, n, mask);", named)
    lines = []
    for _ in range(writer.randint(2, 5)):
        mask = writer.pick(f"({word})1 << {writer.pick(1, 7, 15, 31, top, writer.randint(1, top))}", f"({word})1 << (n & {writer.pick(7, 31, top)})",
                           f"({word})1 << i", "mask")
        test = f"{writer.pick('', '!')}({writer.pick('x', 'x', 'sum', '(i8)x')} & {mask})"
        lines.append(writer.pick(f"if ({test}) MIX(sum, n);", f"sum += {test} ? n : {writer.number()}u;", f"if ({test}) continue;",
                                 f"if ({test}) p[i & 7] ^= {mask};", f"sum += !!{test};"))
    body = "\n".join(lines)
    function = writer.function("bits", "u32", f"{word} *p, u32 n, u32 sum", f"{writer.pragma()}for (u32 i = 0; i <= {top}; i++, n += 7) {{\n"
                               f"{word} x = p[n & 7];\nu32 mask;{named}\n{body}\n}}\nreturn sum;", 85)
    return writer.repeat(f"MIX(sum, {function}({writer.hidden(data)}, sum + zero, round));", 4)
