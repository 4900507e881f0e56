"""Kernels of callbacks, computed jumps, variadic functions and structures by value."""
from .expressions import Expressions
from .statements import word_function
from .writer import Writer

CALLBACK = "u32 (*visit)(u32, u32)"


def small_callbacks(writer: Writer, count: int) -> tuple[list[str], str]:
    """Functions, and the variable in which they count their calls."""
    calls = writer.name("calls")
    writer.define(f"static u32 {calls};")
    words = Expressions(writer, ["a", "b"])
    return [writer.function("callback", "u32", "u32 a, u32 b", f"{calls} += {index + 1};\nreturn {words.word(1)};", 10)
            for index in range(count)], calls


def callbacks(writer: Writer) -> str:
    functions, calls = small_callbacks(writer, writer.pick(1, 1, 2, 3))
    may_be_null, name = writer.chance(60), writer.name("visit")
    visit = f"{'if (visit) ' * may_be_null}sum += visit(sum, n);"
    handed_on = writer.pick("visit", "visit", "visit", writer.choice(functions), "n & 1 ? visit : 0" if may_be_null else "visit")
    body = writer.pick(f"{writer.pragma()}for (; n > 0; n--) {{ {visit} MIX(sum, n); }}\nreturn sum;",
                       f"if (n < 2) return 1;\n{visit}\nsum ^= {name}(n - 1, visit);\nreturn sum + {name}(n - 2, {handed_on});")
    writer.function("", "u32", f"int n, {CALLBACK}", f"u32 sum = n;\n{body}", 10, name)
    choices = functions + ["0"] * may_be_null
    table = writer.name("table")

    def argument() -> str:
        if writer.chance(20) and not any(table in text for text in writer.definitions):
            writer.define(f"static u32 (*{table}[])(u32, u32) = {{{', '.join(choices)}}};")
            return f"{table}[(round + zero) % {len(choices)}]"
        return writer.pick(writer.choice(choices), *[f"(round + zero) & {writer.pick(1, 2)} ? {writer.choice(functions)} : {choices[-1]}"] * 2)

    uses = "\n".join(f"MIX(sum, {name}(round & 7, {argument()}));" for _ in range(writer.randint(1, 2)))
    return f"{writer.repeat(uses, 100)}\nMIX(sum, {calls});"


def labels(writer: Writer) -> str:
    """A threaded interpreter, which its callers, its loops and its callback invite a compiler to copy."""
    functions, calls = small_callbacks(writer, writer.randint(1, 2))
    words, count = Expressions(writer, ["sum", "x"]), writer.randint(2, 4)
    cells = writer.array("u32", 12)
    actions = ["sum = visit(sum, x);", *(writer.pick(f"sum += {words.word(1)};", f"x ^= {words.word(1)};", "p[turn + 1] += q[turn] + sum;")
                                         for _ in range(count - 1))]
    addresses = ["&&end", *(f"&&step{index}" for index in range(count))]
    if writer.chance(25):
        table, jump = f"static const int steps[] = {{{', '.join(f'{label} - &&end' for label in addresses)}}};", "goto *(&&end + steps[*at++]);"
    else:
        table, jump = f"{writer.pick('static', 'static', '')} void *const steps[] = {{{', '.join(addresses)}}};", "goto *steps[*at++];"
    steps = "\n".join(f"step{index}: {action} {jump}" for index, action in enumerate(actions))
    function = writer.function("interpret", "u32", f"const u8 *code, {CALLBACK}, u32 sum, u32 *p, u32 *q",
                               f"{table}\nu32 x = 1;\n{writer.pragma()}for (int turn = 0; turn < {writer.pick(1, 1, 2, 4, 'zero + 5')}; turn++) {{\n"
                               f"const u8 *at = code;\n{jump}\n{steps}\nend:;\n}}\nreturn sum + x;", 10)
    code = writer.hidden_pointer("u8", writer.array("u8", [*(writer.randint(1, count) for _ in range(writer.randint(1, 6))), 0]))
    uses = "\n".join(f"sum = {function}({code}, {callback}, sum + round, {cells} + zero, {cells} + {writer.randint(0, 3)});" for callback in functions)
    return f"{writer.repeat(uses, 100)}\nMIX(sum, {calls});\n{writer.digest('u32', cells, 12)}"


def passed_type(writer: Writer, is_variadic: bool) -> tuple[str, str, list[str]]:
    """A type, a value of it, and the words that can be read from it, with @ for its name."""
    number = f"(zero + {writer.number()}u)"
    if writer.chance(35):
        record = f"{writer.pick('struct', 'struct', 'struct __attribute__((packed))')} {writer.name('record')}"
        fields = [writer.pick("u8", "i16", "u32", "u64") for _ in range(writer.randint(1, 3))]
        element, length = writer.weighted([(("", 0), 12), (("u8", 3), 2), (("u8", 9), 1), (("u32", 9), 2), (("u64", 140), 1), (("u32", 140), 2)])
        array = f"{element} items[{length}];" * (length > 0)
        writer.define(f"{record} {{ {' '.join(f'{kind} field{index};' for index, kind in enumerate(fields))} {array} }};")
        values = [f"{number} + {index}" for index in range(len(fields))] + [f"{{1, [{length - 1}] = {number}}}"] * (length > 0)
        record = record.replace(" __attribute__((packed))", "")
        return record, f"({record}){{{', '.join(values)}}}", [*(f"fold(@.field{index})" for index in range(len(fields))),
                                                            *[f"@.items[zero + {length - 1}]"] * (length > 0)]
    real = f"{writer.randint(-99, 99)}.25"
    kinds = [("u32", number, ["@"]), ("i32", f"(i32){number}", ["@"]), ("u64", f"((u64){number} << 29)", ["fold(@)"]),
             ("long", f"(long){number}", ["@"]), ("double", real, ["double_bits(@)"]), ("const char *", '"text" + zero', ["@[1]"]),
             ("float _Complex", f"__builtin_complex({real}f, 6.0f)", ["float_bits(__real__ @)", "float_bits(__imag__ @)"]),
             ("double _Complex", f"__builtin_complex({real}, 6.0)", ["double_bits(__real__ @)", "double_bits(__imag__ @)"])]
    if not is_variadic:
        kinds += [("i8", number, ["@"]), ("u16", number, ["@"]), ("_Bool", number, ["@"]), ("float", f"{real}f", ["float_bits(@)"])]
    return writer.choice(kinds)


def mix_words(words: list[str], name: str) -> str:
    return " ".join(f"MIX(sum, {word.replace('@', name)});" for word in words)


def variadics(writer: Writer) -> str:
    fixed = [passed_type(writer, False) for _ in range(writer.randint(0, 2))]
    rest = [passed_type(writer, True) for _ in range(writer.randint(1, 5))]
    reads = "\n".join(f"{{ {kind} item = __builtin_va_arg(list, {kind}); {mix_words(words, 'item')} }}" for kind, _, words in rest)
    if writer.chance(35):
        reader = writer.function("read", "u32", "__builtin_va_list list, u32 sum", f"{reads}\nreturn sum;")
        reads = f"__builtin_va_list copy;\n__builtin_va_copy(copy, list);\nsum = {reader}(copy, sum);\n__builtin_va_end(copy);\nsum = {reader}(list, sum);"
    parameters = [*(f"{kind} fixed{index}" for index, (kind, _, _) in enumerate(fixed)), "u32 sum", "..."]
    function = writer.function("gather", "u32", ", ".join(parameters), "\n".join([
        "__builtin_va_list list;\n__builtin_va_start(list, sum);", *(mix_words(words, f"fixed{index}") for index, (_, _, words) in enumerate(fixed)),
        reads, "__builtin_va_end(list);\nreturn sum;"]))
    return writer.repeat(f"sum = {function}({', '.join([*(value for _, value, _ in fixed), 'sum', *(value for _, value, _ in rest)])});", 3)


def arguments(writer: Writer) -> str:
    """Many parameters of many types, handed on in another order, and one of them returned."""
    types = [passed_type(writer, False) for _ in range(writer.pick(1, 2, 4, 9))]
    result, total = writer.randrange(len(types)), writer.name("total")
    order = writer.sample(range(len(types)), len(types))
    writer.define(f"static u32 {total};")
    inner = writer.function("take", types[result][0], ", ".join(f"{types[index][0]} p{index}" for index in order), "\n".join([
        f"u32 sum = {total};", *(mix_words(types[index][2], f"p{index}") for index in order), f"{total} = sum;\nreturn p{result};"]), 90)
    if writer.chance(30):
        writer.define(f"static __typeof__({inner}) *volatile to_{inner} = {inner};")
        inner = f"to_{inner}"
    before = f"{total} = {word_function(writer, 1, noinline_percent=100)}({total}, 3);\n" if writer.chance(30) else ""
    outer = writer.function("hand", types[result][0], ", ".join(f"{kind} p{index}" for index, (kind, _, _) in enumerate(types)),
                            f"{before}return {inner}({', '.join(f'p{index}' for index in order)});", 80)
    return f"{types[result][0]} got = {outer}({', '.join(value for _, value, _ in types)});\n{mix_words(types[result][2], 'got')}\nMIX(sum, {total});"
