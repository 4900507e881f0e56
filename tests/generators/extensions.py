"""Kernels of what lies at the edge of C: builtins, attributes, atomics, vectors, the library and named operations."""
from .expressions import COMPARISONS, Expressions
from .operations import MEANINGS, SHIFTS
from .writer import Writer, either

MORE_MEANINGS = {
    "mulhi": "(i64)(i32){0} * (i32){1} >> 32", "mulhiu": "(u64){0} * {1} >> 32", "mulhisu": "(i64)(i32){0} * (i64){1} >> 32",
    "rotr": "{0} >> ({1} & 31) | {0} << (-{1} & 31)", "sxbw": "-({0} & 1)", "truncwh": "(i16){0}", "shl2add": "{0} * 4 + {1}",
    "shl8_32": "{0} << 8", "shr4_32": "(i32){0} >> 4", "shru16_32": "{0} >> 16", "leu": "{0} <= {1}", "ge": "(i32){0} >= (i32){1}",
    "mod": "(i32){0} % (i32){1}"}
FLOAT_MEANINGS = {"addf": "{0} + {1}", "subf": "{0} - {1}", "mulf": "{0} * {1}", "divf": "{0} / {1}", "negf": "-{0}",
                  "absf": "__builtin_fabsf({0})", "macf": "{0} + {1} * {2}", "msuf": "{0} - {1} * {2}", "maxf": "MAX({0}, {1})", "minf": "MIN({0}, {1})"}


def named_operation(writer: Writer, cells: str) -> str:
    """Computes `result` from the words a, b and c. The machine may well lack the operation."""
    def apply(name: str, meaning: str, inputs: str, output: str) -> str:
        used = [value for index, value in enumerate(inputs) if f"{{{index}}}" in meaning]
        return either(f"_TCE_{name.upper()}({', '.join(used)}, {output});", f"{output} = {meaning.format(*inputs)};")

    if "float" in writer.features and writer.chance(70):
        reals = "float x = (i8)a, y = (u8)b + 1, z = (i8)c, real;"
        return f"{{ {reals} " + writer.pick(
            apply(*writer.choice(list(FLOAT_MEANINGS.items())), "xyz", "real") + "result = float_bits(real + 0.5f);",
            apply(*writer.pick(("cif", "(i32){0}"), ("cifu", "{0}")), "a", "real") + "result = float_bits(real);",
            apply(*writer.pick(("cfi", "(i32){0}"), ("cfiu", "(u32){0}")), "y", "result"),
            apply(*writer.pick(("gtf", "{0} > {1}"), ("leuf", "{0} <= {1}")), "xz", "result")) + " }"
    if writer.chance(25):
        bits, at = writer.pick(8, 16, 32), f"(u8 *){cells} + (a & 12)"
        size = str(bits) if writer.target.little_endian else {8: "Q", 16: "H", 32: "W"}[bits]
        cell = f"*({at})" if bits == 8 else f"LOAD(aligned, {bits}, {at})"
        store = f"{cell} = b;" if bits == 8 else f"STORE(aligned, {bits}, {at}, b);"
        return writer.pick(either(f"_TCE_ST{size}({at}, b);", store), either(f"_TCE_LD{size}({at}, result);", f"result = (i{bits}){cell};"))
    if writer.chance(8):
        return either("_TCE_ADDSUB(a, b, result, c);", "result = a + b, c = a - b;")
    if writer.target.adder and writer.target.word_bits == 32 and writer.chance(15):
        return either(f'_TCEFU_ADD("{writer.target.adder.unit}", a, b, result);', "result = a + b;")
    name, meaning = writer.choice([*MEANINGS.items(), *MORE_MEANINGS.items()])
    return "b = b % 1000 + 1;" * name.startswith(("div", "mod")) + "b &= 31;" * (name in SHIFTS) + apply(name, meaning, "abc", "result")


def named(writer: Writer) -> str:
    cells, words = writer.array("u8", 16, "__attribute__((aligned(4)))"), Expressions(writer, ["sum", "round", "result"])
    steps = [f"{{ u32 a = {words.word(1)}, b = {words.operand(0)}, c = sum + zero;\n{named_operation(writer, cells)}\nMIX(sum, result + c); }}"
             for _ in range(writer.randint(1, 4))]
    return "\n".join([f"u32 result = zero + {writer.number()}u;", writer.repeat("\n".join(steps), 10), writer.digest("u8", cells, 16)])


def builtins(writer: Writer) -> str:
    words, cell = Expressions(writer, ["sum", "round"]), writer.name("cell")
    writer.define(f"static {writer.pick('', '_Thread_local')} {writer.pick('u32', 'u16', 'u8')} {cell} = 5;")

    def hooks() -> str:
        trace = writer.name("trace")
        writer.define(f"static u32 {trace};")
        for priority in writer.sample([101, 200, 300], writer.randint(1, 3)):
            writer.define(f"__attribute__((constructor({priority}))) static void {writer.name('start')}(void) {{ {trace} = {trace} * 7 + zero + {priority}; }}")
        writer.define(f"__attribute__((destructor)) static void {writer.name('end')}(void) {{ {trace} += zero; }}")
        return f"sum += {trace};"

    def linkage() -> str:
        real, other, absent = writer.name("real"), writer.name("other"), writer.name("absent")
        writer.define(f"u32 {real}(u32 x) {{ return x * 3; }}\nu32 {other}(u32) __attribute__((alias(\"{real}\")));\n"
                      f"__attribute__((weak)) u32 {absent}(u32);")
        return f"sum += {absent} ? {absent}(sum) : {other}(round);"

    def vectors() -> str:
        element = writer.pick("u8", "u16", "u32")
        return (f"{{ {element} __attribute__((vector_size(4 * sizeof({element})))) v = {{sum, round, {words.word(1)}, 9}}, w = v >> 2;\n"
                f"v = (v {writer.pick(*'+*^')} w) ^ (__typeof__(v))(v {writer.choice(COMPARISONS)} w + 3); v[round & 3] = 1; MIX(sum, v[sum & 3] + v[1]); }}")

    def records() -> str:
        """Their distance is an exact quotient."""
        items = writer.name("records")
        writer.define(f"static struct {{ char bytes[{writer.pick(3, 6, 12, 20)}]; }} {items}[8], *volatile at_{items};")
        return f"at_{items} = {items} + sum % 8; sum += at_{items} - ({items} + 5);"

    def widest() -> str:
        if writer.target.word_bits == 32:
            return f"MIX(sum, fold({words.wide(2)}));"
        value = writer.pick("x >> round % 128", "(__int128)x >> sum % 128", "x << sum % 128", "x / (round + 3)", "(__int128)x % 1000003", "x * x")
        return f"{{ unsigned __int128 x = (unsigned __int128){words.wide(0)} * {words.wide(0)}; x = {value}; MIX(sum, fold(x) + fold(x >> 64)); }}"

    def atomics() -> str:
        return writer.pick(f"sum += __atomic_fetch_{writer.pick('add', 'xor', 'nand')}(&{cell}, round, __ATOMIC_SEQ_CST);",
                           f"sum += __sync_val_compare_and_swap(&{cell}, 5, round + 4); __sync_synchronize();",
                           f"__atomic_store_n(&{cell}, sum, __ATOMIC_RELEASE); sum += __atomic_load_n(&{cell}, __ATOMIC_ACQUIRE);")

    def hints() -> str:
        return writer.pick(f"__builtin_prefetch(&{cell});", "if (zero) __builtin_trap();", "if (round > 99) __builtin_unreachable();",
                           "sum += (address)__builtin_frame_address(0) + zero != 0;", f"sum += __builtin_constant_p(zero) + {cell}++;",
                           "switch (sum & 3) { case 0: sum += 5; break; case 1: sum ^= round; break; case 2: case 3: sum *= 3; break; "
                           "default: __builtin_unreachable(); }")

    steps = [form() for form in writer.sample([hooks, linkage, vectors, records, widest, atomics, hints, hints], writer.randint(2, 4))]
    return writer.repeat("\n".join([f"sum += zero + {writer.number()}u;", *steps]), 8)


def library(writer: Writer) -> str:
    writer.define("#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>")
    words, count = Expressions(writer, ["*(const u16 *)a", "*(const u16 *)a"]), writer.randint(1, 20)
    items, text = writer.array("u16", count), writer.array("u8", [*(writer.randint(48, 60) for _ in range(count)), 0])
    key = words.word(1)
    order = writer.function("order", "int", "const void *a, const void *b", f"u32 x = {key};\nint tie = *(const u16 *)a - *(const u16 *)b;\n"
                            f"a = b;\nu32 y = {key};\nreturn x == y ? tie : x < y ? -1 : 1;", 0)
    return writer.pick(
        f"qsort({items}, {writer.hidden(count)}, 2, {order});\n{writer.digest('u16', items, count)}",
        f"u16 *copy = malloc(zero + {2 * count});\nmemcpy(copy, {items}, {2 * count});\ncopy = realloc(copy, 300);\n"
        f"{writer.digest('u16', 'copy', count)}\nfree(copy);",
        f"char copy[32], *from = (char *){text} + zero;\nstrcpy(copy, from);\ncopy[{count // 2}] = '5';\n"
        "sum = strlen(copy) + 32 * (strcmp(copy, from) > 0) + 64 * (strchr(copy, '5') - copy);",
        f"char line[48];\nint length = snprintf(line, sizeof line, \"%{writer.randint(1, 9)}d|%x|%.3s\", zero - {writer.randrange(9999)}, "
        f"{writer.number()}u, (char *){text});\nsum = digest8(line, length);")


def reals(writer: Writer) -> str:
    """Filters in floating point, and conversions to and from 64 bits."""
    kind, count = writer.pick("float", "float", "float", "double"), 8
    samples, words = writer.name("samples"), Expressions(writer, ["sum", "i"])
    writer.define(f"static {kind} {samples}[] = {{{', '.join(str(round(writer.uniform(-99, 99), 2)) for _ in range(count + 1))}}};")
    x, y = f"{samples}[i]", f"{samples}[i + 1]"
    forms = [f"total {writer.pick(*'+-')}= {x} * {y};", f"{y} = {x} * {writer.pick('0.5f', '0.3f', '-1')} {writer.pick(*'+-')} total / 8;",
             f"if ({writer.pick('', '!')}({x} {writer.choice(COMPARISONS)} total)) sum += i;", f"total = MAX(total, {x});",
             f"total += __builtin_sqrt{'f' * (kind == 'float')}(__builtin_fabs{'f' * (kind == 'float')}({x}));",
             f"total += {writer.pick('', '(i64)')}{words.wide(0)} {writer.pick('', '/ 2')} * ({kind})0x1p-60;",
             f"if (total > -1e9f && total < 1e9f) sum += fold({writer.pick('(i64)(total * 4096)', '(u64)(total * total)')});",
             f"MIX(sum, {words.from_real(kind, 0)});"]
    body = "\n".join(writer.sample(forms, writer.randint(1, 3)))
    return (f"{kind} total = zero;\n{samples}[zero] = 1;\n{writer.pragma()}for (int i = 0; i < {writer.hidden(count, 50)}; i++) {{\n{body}\n}}\n"
            f"MIX(sum, {kind}_bits(total)); MIX(sum, {kind}_bits({samples}[zero + 5]));")
