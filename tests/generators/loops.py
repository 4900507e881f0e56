"""Kernels of loops whose trips meet in memory, whose arithmetic wraps, or which end in several ways."""
from collections.abc import Callable

from .expressions import Expressions
from .writer import Writer, bits_of

MOST_TRIPS, MOST_LAG = 20, 9


def trip_count(writer: Writer) -> int:
    return writer.pick(writer.randint(0, 3), writer.randint(4, MOST_TRIPS), writer.randint(8, MOST_TRIPS))


def traffic(writer: Writer, load: Callable[[], str], store: Callable[[str], str]) -> str:
    """A body with loads and stores in any order, some late and some guarded. It uses `i`, `carried` and `sum`."""
    kinds = ["load", "store", *(writer.pick("load", "store") for _ in range(writer.pick(0, 0, 1, 1, 2, 3)))]
    writer.shuffle(kinds)
    lines = []
    for kind in kinds:
        plain, loaded = Expressions(writer, ["i", "i", "carried"]), Expressions(writer, [load(), load(), load(), "carried"])
        guard = writer.weighted([("", 7), (f"if ({plain.slow()} & 4) ", 1), (f"if {loaded.condition(0)} ", 1)])
        if kind == "store":
            lines.append(guard + store(writer.pick(plain.word(1), plain.slow(), loaded.word(), loaded.slow(), f"(u32){load()} + (u32){load()}")))
        else:
            lines.append(guard + writer.pick(f"sum += (u32){load()} * {writer.number()}u;", f"MIX(sum, {load()});", f"carried += (u32){load()};"))
    return "\n".join(lines)


def sweep(writer: Writer, element: str, step: int, reach: int, access: Callable[[Callable[[], str]], str]) -> str:
    """Sweeps up to three pointers over one array or two. `access` makes the body from a source of places, which are pointers."""
    trips, distance = trip_count(writer), 8 * writer.pick(0, 1, 1, 3) if element == "u8" and step % 8 == 0 else writer.pick(0, 1, 2, 5, 24)
    margin = -(-(abs(step) * trips + reach + distance) // 8) * 8
    arrays = [writer.array(element, 2 * margin + 1, "__attribute__((aligned(8)))") for _ in range(writer.pick(1, 1, 1, 2))]
    starts = [f"{writer.choice(arrays)} + {margin + writer.pick(-distance, 0, distance)}" for _ in range(writer.pick(1, 1, 2, 2, 3))]
    names, stride = ["p", "q", "r"][:len(starts)], writer.pick(str(step), str(step), str(step), "stride")
    walks, is_direct = writer.chance(25), writer.chance(20)
    body = access(lambda: writer.choice(names) + ("" if walks else f" + i * {stride}"))
    advance = "".join(f", {name} += {stride}" for name in names) * walks
    head = writer.pick(*[f"for (int i = 0; i < n; i++{advance})"] * 3, f"for (int i = 0; i != n; i++{advance})", f"for (int i = n; i-- > 0;{advance[1:]})")
    leave = f"\nif {Expressions(writer, ['sum', 'carried']).condition(0)} break;" * writer.chance(12)
    loop = f"{writer.pick('', '', '', 'if (stride > 0 || n & 1)', 'if (stride)')}\n{writer.pragma()}{head} {{\n{body}{leave}\n}}"
    if is_direct:
        parameters, arguments = [], []
        loop = "".join(f"{element} *{name} = {start};\n" for name, start in zip(names, starts)) + loop
    else:
        parameters, arguments = [f"{element} *{name}" for name in names], [writer.hidden_pointer(element, start) for start in starts]
    function = writer.function("sweep", "u32", ", ".join([*parameters, "int n", "int stride"]),
                               f"u32 sum = 0, carried = 1;\n{loop}\nreturn sum + carried;", 75)
    call = f"MIX(sum, {function}({', '.join([*arguments, writer.hidden(trips), writer.hidden(step, 100)])}));"
    return "\n".join([writer.repeat(call, 20) if writer.chance(40) else call, *(writer.digest(element, array, 2 * margin + 1) for array in arrays)])


def lags(writer: Writer) -> str:
    most = writer.pick(1, 1, 2, 3, MOST_LAG)

    def body(place: Callable[[], str]) -> str:
        def cell() -> str:
            return f"({place()})[{writer.randint(-most, most)}]"
        return traffic(writer, cell, lambda value: f"{cell()} = {value};")

    return sweep(writer, writer.element(), writer.pick(1, 1, 1, 1, 2, 3, -1, -1, -2, 0), most, body)


def races(writer: Writer) -> str:
    """Two accesses that nothing else orders: one waits for a slow value, and a later trip's other one could overtake it."""
    step = writer.pick(1, 1, 1, 2, -1)

    def body(place: Callable[[], str]) -> str:
        at = place()
        ahead = f"({at})[{step * writer.randint(1, 3)}]"
        slow = Expressions(writer, ["i", writer.pick("i", ahead, ahead)]).slow(writer.randint(2, 4))
        first, second = f"({at})[0]", f"({at})[{-step * writer.pick(1, 1, 1, 2, 3)}]"
        late_store, late_load = f"{first} = {slow};", f"if ({slow} & 4) sum += (u32){first};"
        pair = list(writer.pick((late_store, f"sum += (u32){second} * 127;"), (late_store, f"{second} = i;"), (late_load, f"{second} = i;")))
        return "\n".join(pair if writer.chance(75) else pair[::-1])

    return sweep(writer, writer.element(), step, 6, body)


def sizes(writer: Writer) -> str:
    """Accesses of several sizes to the same bytes, and block moves among them."""
    kind, widths = writer.pick("aligned", "aligned", "packed"), [8, 16, 32] + [64] * ("wide" in writer.features)

    def body(place: Callable[[], str]) -> str:
        def at(bits: int) -> str:
            unit = bits // 8 if kind == "aligned" else 1
            return f"{place()} + {writer.randint(-8 // unit, 8 // unit) * unit}"

        def load() -> str:
            bits = writer.choice(widths)
            return f"*({at(8)})" if bits == 8 else f"({writer.pick('u', 'i')}{bits})LOAD({kind}, {bits}, {at(bits)})"

        def store(value: str) -> str:
            bits, length = writer.choice(widths), writer.pick(writer.randint(1, 8), "i & 7")
            if writer.chance(12):
                return writer.pick(f"__builtin_memmove({at(bits)}, {at(bits)}, {length});", f"__builtin_memset({at(bits)}, {value}, {length});")
            return f"*({at(8)}) = {value};" if bits == 8 else f"STORE({kind}, {bits}, {at(bits)}, {value});"

        return traffic(writer, load, store)

    return sweep(writer, "u8", writer.pick(8, -8) if kind == "aligned" else writer.pick(1, 2, 3, 4, -1, -4), 16, body)


def wraps(writer: Writer) -> str:
    """Indices that stay in their array only because they wrap, or are cut or masked."""
    element, scale, trips = writer.element(), writer.pick(1, 2, 4, 4, 8, 256), trip_count(writer)
    true_step = writer.pick(0, 0, 0, 1) if scale < 256 else 0
    stride = (2**32 // scale * writer.randint(1, 3) + true_step) % 2**32
    start = writer.pick(250, 120, 65530, 2**32 - 5, 2**31 - 5)
    index = writer.pick(*[f"i * stride * {scale}"] * 4, "(u8)(start + i)", "((i8)(start + i) + 128)", "(start + i) % 8", "(u8)(start - i * 3)",
                        "(u8)(i * stride)", f"(start + i - {start}u)", "((u16)(start + i) & 255)")
    array, lag = writer.array(element, 260), writer.pick(0, 0, 1, 2)

    def cell() -> str:
        return f"p[{index} + {writer.randint(0, lag)}]"

    body = writer.pick(traffic(writer, cell, lambda value: f"{cell()} = {value};"), f"{cell()} = (u32){cell()} * {writer.number()}u + 1;")
    function = writer.function("wrap", "u32", f"{element} *p, u32 stride, u32 start, u32 n",
                               f"u32 sum = 0, carried = 1;\n{writer.pick('if (stride)', 'if (stride)', 'if (stride > 1)', '')}\n"
                               f"{writer.pragma()}for (u32 i = 0; i < n; i++) {{\n{body}\n}}\nreturn sum + carried;", 85)
    arguments = [writer.hidden_pointer(element, array), writer.hidden(f"{stride}u", 90), writer.hidden(f"{start}u"), writer.hidden(trips)]
    return f"sum = {function}({', '.join(arguments)});\n{writer.digest(element, array, 260)}"


def searches(writer: Writer) -> str:
    """Loops with several exits. The key is always there, so the limit may be far beyond the array."""
    element, count, step = writer.element(), 24, writer.pick(1, 1, 1, 2, 3)
    values = writer.sample(range(1, 120), count * step)
    array, place, backwards = writer.array(element, values), writer.randrange(count), writer.chance(20)
    key = values[(count - 1 - place if backwards else place) * step]
    counter = writer.pick("u32", "u32", "u32", "i32", "u64" if "wide" in writer.features else "u16")
    cell = f"p[-(i32)i * {step}]" if backwards else f"p[i * {step}]"
    words = Expressions(writer, [cell, "i", "sum"])
    found = writer.pick("return i;", f"return (u32)(address)&{cell} - (u32)(address)p;", f"return &{cell} - p;", "break;", "return sum;")
    lines = [f"if ({cell} == key) {found}", *writer.sample([f"MIX(sum, {words.word(1)});", f"if {words.condition(0)} return ~sum;",
                                                            f"if ({cell} > 115) break;", f"out[i] = {words.word(1)};"], writer.randint(0, 2))]
    writer.shuffle(lines)
    body, out = "\n".join(lines), writer.array("u32", count)
    function = writer.function("search", "u32", f"{element} *p, {counter} limit, {element} key, u32 *out",
                               f"u32 sum = 0;\n{counter} i;\n{writer.pragma()}for (i = 0; i {writer.pick('<', '<', '!=', '<=')} limit; i++) {{\n{body}\n}}\n"
                               f"return sum{writer.pick('', ' + i')};", 85)
    period = 2**32 // (bits_of(element) // 8 * (2 if step == 2 else 1))
    limits = [0, 1, place, place + 1, count - 1, 2**31 - 1, 2**32 - 1, *((period * turns + writer.randint(0, place)) % 2**32 for turns in (1, 1, 2, 3))]
    table = writer.array("u32", [limit % 2**31 if counter == "i32" else limit for limit in writer.sample(limits, 6)], "volatile")
    start = writer.hidden_pointer(element, f"{array} + {(count - 1) * step * backwards}")
    return (f"#pragma nounroll\nfor (int k = 0; k < 6; k++) MIX(sum, {function}({start}, {table}[k], {writer.hidden(key)}, {writer.hidden(out)}));\n"
            + writer.digest("u32", out, count))


def scans(writer: Writer) -> str:
    """Loops that go on by two conditions: one on the count, which is known early, and one on memory."""
    count, calls = 16, []
    for _ in range(writer.randint(2, 4)):
        element = writer.pick("u32", "i32", "u32", "i32", writer.element())
        values = [writer.pick(3, 3, 4, 5, 2**bits_of(element) - 1, writer.getrandbits(bits_of(element))) for _ in range(count + 2)]
        array, key = writer.array(element, values), writer.pick("key", "key", "key", "4", "q[i]")
        sides = writer.sample(["p[i]", key], 2)
        late = f"({sides[0]} {writer.pick('!=', '!=', '==', '<', '<=', '>', '>=')} {sides[1]})"
        more, done = writer.pick(("(i < n)", "(i >= n)"), ("(i != n)", "(i == n)"))
        test = writer.pick(f"{more} && {late}", f"{late} && {more}", f"{more} & {late}", f"{more} & {late}", f"!({done} || {late})",
                           f"!({done} | {late})", f"{more} > {late}", f"{late} > {done}")
        source = writer.pick("", f"p = {array};\n")  # a known object may be read early
        function = writer.function("scan", "u32", f"const {element} *p, const {element} *q, u32 i, u32 n, {element} key",
                                   f"{source}{writer.pragma()}while ({test}) i++;\nreturn i;", 90)
        calls.append(f"MIX(sum, {function}({writer.hidden(array)}, {writer.hidden(array)} + 1, round / 2, round + zero, {array}[round * 5 % {count}]));")
    return f"#pragma nounroll\nfor (u32 round = 0; round <= {count}; round++) {{\n" + "\n".join(calls) + "\n}"


def guarded(writer: Writer) -> str:
    """Work that does not change in a loop, and is harmless only under its guard."""
    count, bound = writer.pick(8, 24, 64), writer.pick(15, 255, 255, 255, 1000)
    data, flags = writer.array("u8", count), writer.array("u8", [writer.randrange(3) for _ in range(count)])
    table = writer.array("u16", 16, "const")
    guard, value = writer.pick(
        *[(f"x <= {bound}", f"({bound} - x) * {writer.pick('level', 'level', f'{data}[i]')} >> {writer.pick(0, 4, 8)}")] * 3,
        (f"x <= {bound}", f"(u32)((i32)x * 1000 + level) {writer.pick('/ 7', '>> 3', '% 10', '/ (level + 1)')}"),
        (f"x <= {bound}", f"level * 256u / ({bound + 1} - x)"), ("x < 32", "(u32)level << x"), ("x", f"{writer.number()}u / x"),
        ("x < 16", f"{table}[x]"), ("x < 16", f"*(u16 *)((address){table} + x * 2) + level"),
        ("x % 2 == 0 && x < 32", f"*(u16 *)((address){table} + x)"), ("(i32)x > 0", "(i32)(level - 0x80000000u) % (i32)x"))
    use = writer.pick(f"{data}[i] = {value};", f"{data}[i] = {value};", f"sum += {value};")
    test = writer.pick(f"{guard} && {flags}[i]", f"{flags}[i] && {guard}", guard)
    function = writer.function("blend", "u32", "u32 x, u8 level, int n", f"u32 sum = 0;\n{writer.pragma()}for (int i = 0; i < n; i++) {{\n"
                               f"sum += {data}[i] {writer.pick(*'**+^')} {flags}[i];\nif ({test}) {use}\n}}\nreturn sum;", 85)
    inputs = writer.array("u32", writer.sample([0, 3, 8, bound, bound + 1, 0x10000000, 0x7FFFFFFF, 0x80000001, 0xFFFFFFFF, 0x1234567], 8), "volatile")
    call = f"MIX(sum, {function}({inputs}[round % 8], zero + {writer.randint(1, 255)}, {writer.hidden(count)}));"
    return f"{flags}[zero] = 1;\nfor (u32 round = 0; round < {writer.pick(8, 30, 100)}; round++) {call}\n{writer.digest('u8', data, count)}"


def grids(writer: Writer) -> str:
    """Two dimensions, with a row length that may be variable, and stencils that read what they wrote."""
    element, width, height = writer.element(), writer.randint(3, 9), writer.randint(3, 7)
    size = (width + 2) * (height + 2)
    arrays = [writer.array(element, size) for _ in range(2)]
    pitch = writer.pick("pitch", str(width + 2))

    def cell() -> str:
        return f"{writer.pick('p', 'p', 'q')}[(y + {writer.randint(-1, 1)}) * {pitch} + i + {writer.randint(-1, 1)}]"

    heads = ["for (int y = 1; y <= height; y++)", writer.pick("for (int i = 1; i <= width; i++)", "for (int i = width; i > 0; i--)")]
    writer.shuffle(heads)
    function = writer.function("grid", "u32", f"{element} *p, {element} *q, int width, int height, int pitch",
                               f"u32 sum = 0, carried = 1;\n{writer.pragma()}{heads[0]}\n{writer.pragma()}{heads[1]} {{\n"
                               f"{traffic(writer, cell, lambda value: f'{cell()} = {value};')}\n}}\nreturn sum + carried;")
    arguments = [writer.hidden_pointer(element, array) for array in (arrays[0], writer.choice(arrays))]
    arguments += [writer.hidden(writer.pick(width, width, 1, 0)), writer.hidden(height), writer.hidden(width + 2)]
    return "\n".join([f"sum = {function}({', '.join(arguments)});", *(writer.digest(element, array, size) for array in arrays)])
