"""Kernels of pointers that are returned, stored, chosen, retyped or NULL."""
from .expressions import Expressions
from .writer import Writer


def aliases(writer: Writer) -> str:
    """Straight code in which one cell is reached in several ways."""
    element, size = writer.pick("u32", "u32", "u16", "u8"), 4
    shared, private = writer.array(element, size), writer.array(element, size)
    outside, slot = writer.name("outside"), writer.name("slot")
    writer.define(f"static {element} *volatile {outside} = {shared}, *{writer.pick('volatile ', '')}{slot};")
    offset = writer.function("offset", f"{element} *", f"{element} *base, int by", "return base + by;", 90)
    keep = writer.function("keep", "void", f"{element} *base", f"{slot} = base;", 80)
    objects, lines = ["local", "local", "other", shared, "given"], []
    pointers = [outside] * writer.chance(80)
    for _ in range(writer.randint(1, 3)):
        name, base = writer.local("p"), writer.choice(objects)
        lines.append(writer.pick(*[f"{element} *{name} = {offset}({base}, i - j);"] * 3, f"{keep}({base}); {element} *{name} = {slot};",
                                 f"{element} *{name} = ({element} *)((address){base} + (i ^ j));",
                                 f"{element} *{name} = {writer.pick('i == j', 'x & 1')} ? {base} : {writer.pick(private, *objects)};"))
        pointers += [name, name]
        objects.append(base)

    def cell() -> str:
        return f"{writer.choice(writer.pick(pointers, objects, [*objects, private]))}[{writer.pick('i', 'j', 'i', 'j', 1, 2)}]"

    words = Expressions(writer, ["i", "j", "x", "x"])
    accesses = [writer.pick(f"{cell()} = {words.slow()};", f"{cell()} = {words.operand(0)};", f"MIX(sum, {cell()});", f"sum += {cell()};")
                for _ in range(writer.randint(5, 12))]
    body = "\n".join([f"u32 sum = 0;\n{element} local[{size}] = {{1}}, other[{size}] = {{x}};", f"*{outside} = 1;" * writer.chance(50), *lines,
                      *accesses, "return sum + local[j] + other[i];"])
    function = writer.function("alias", "u32", f"{element} *given, int i, int j, u32 x", body, 85)
    call = f"MIX(sum, {function}({writer.hidden_pointer(element, shared)}, zero + 1, zero + 1, sum + round));"
    return f"{writer.repeat(call, 4)}\n{writer.digest(element, shared, size)}\nMIX(sum, {private}[zero + 1]);"


def retyped(writer: Writer) -> str:
    """A store changes the effective type of memory that has no declared one, so two stores of any types may meet."""
    kinds = writer.sample(["u32", "u16", "u64", "void *", *["float"] * ("float" in writer.features)], writer.randint(2, 3))
    last = kinds.pop(next(index for index, kind in enumerate(kinds) if kind != "void *"))
    words = Expressions(writer, ["x", "y"])
    stores = [f"*({kind} *)p = ({kind})(address){words.slow()};" for kind in kinds] + [f"*({last} *)q = {writer.pick('5', 'y & 255')};"]
    function = writer.function("reuse", "void", "void *p, void *q, u32 x, u32 y", "\n".join(stores), 90)
    return (f"void *volatile first = __builtin_alloca(zero + 8), *volatile second = first;\n"
            f"{function}(first, second, zero + {writer.number()}u, zero + 77);\nsum = (u32)*({last} *)first;")


def lists(writer: Writer) -> str:
    """Walks that must not load through the NULL or the wild pointer at their end."""
    node, nodes, count = f"struct {writer.name('node')}", writer.name("nodes"), writer.randint(1, 9)
    order, is_counted = writer.sample(range(count), count), writer.chance(35)
    end = writer.pick("(void *)-16", "(void *)3") if is_counted else "0"
    following = dict(zip(order, [*(f"{nodes} + {index}" for index in order[1:]), end]))
    fields = [f"{node} *next;", f"{writer.element()} key;", f"{writer.element()} value;", "u32 *extra;"]
    writer.shuffle(fields)
    extras = writer.array("u32", 2)
    items = ", ".join(f"{{.next = {following[index]}, .key = {writer.randrange(9)}, .value = {writer.randrange(99)}, "
                      f".extra = {writer.pick('0', extras, f'{extras} + 1')}}}" for index in range(count))
    writer.define(f"{node} {{ {' '.join(fields)} }};\nstatic {node} {nodes}[{count}] = {{{items}}};")
    words = Expressions(writer, ["p->key", "p->value", "sum", "key"])
    steps = [f"MIX(sum, {words.word(1)});", f"p->value = {words.word(1)};", "if (p->key == key) break;", "if (p->extra) sum += *p->extra;",
             f"if (p->extra) *p->extra += {words.word(1)};", f"if ({'n > 1' if is_counted else 'p->next'}) p->next->value ^= p->value;"]
    body = "\n".join(writer.sample(steps, writer.randint(1, 4)))
    function = writer.function("walk", "u32", f"{node} *p, u32 key, int n", f"u32 sum = 0;\n{writer.pragma()}"
                               f"for (; {'n' if is_counted else 'p'}; p = p->next, n--) {{\n{body}\n}}\nreturn sum + n;")
    call = f"MIX(sum, {function}(round == 2 ? {end} : {nodes} + {order[0]} + zero, round, round == 2 ? 0 : {count}));"
    return f"{writer.repeat(call, 10)}\nMIX(sum, {nodes}[zero].value);\nMIX(sum, {extras}[0] + {extras}[1]);"


def tables(writer: Writer) -> str:
    """Addresses that depend on data: histograms, hash tables, heaps and sorts."""
    element, size = writer.choice(["u32", "i32", "u16", "u8"]), 16
    array, keys = writer.array(element, size), writer.array("u8", size)
    words, order = Expressions(writer, ["keys[i]", "keys[i]", "i"]), writer.pick("<", ">", "<=")
    spoil = writer.pick("", "", "p[i / 2] ^= 1;", "p[child] += 3;", "keys[i] = sum;")
    body = writer.pick(
        f"for (int i = 0; i < n; i++) {{ p[{words.word(1)} % {writer.pick(2, 4, 16)}] += {words.word(0)}; sum += p[keys[i] & 3]; }}",
        f"for (int i = 0; i < n; i++) {{ {element} *slot = &p[{words.word(1)} % 16]; MIX(sum, *slot); *slot = i; }}",
        f"for (int i = 0, child; (child = 2 * i + 1) + 1 < n; i = child) {{\nif (p[child] {order} p[child + 1]) child++;\n{spoil}\n"
        f"{element} chosen = p[child]; MIX(sum, chosen); p[child] = p[i]; p[i] = chosen;\n}}",
        f"for (int i = 1; i < n; i++) {{ {element} x = p[i]; int j = i; for (; j && p[j - 1] {order} x; j--) p[j] = p[j - 1]; p[j] = x; }}",
        f"for (int i = 0, j = n - 1; i < j;) {{ int at = p[i] {order} p[j] ? i++ : j--; MIX(sum, p[at]); }}",
        f"for (int i = 0; i + 1 < n; i++) {{ {element} *a = p + i, *b = p + (keys[i] & 15), *c = *a {order} *b ? a : b; "
        f"{writer.pick('', '*a += 1u;', 'keys[0]++;')} MIX(sum, *c); sum += c - p; }}")
    function = writer.function("arrange", "u32", f"{element} *p, u8 *keys, int n", f"u32 sum = 0;\n{writer.pragma()}{body}\nreturn sum;")
    call = f"MIX(sum, {function}({writer.hidden_pointer(element, array)}, {writer.hidden(keys)}, {writer.hidden(writer.pick(size, size, 7, 1))}));"
    return f"{writer.repeat(call, 8)}\n{writer.digest(element, array, size)}"


def blocks(writer: Writer) -> str:
    """Copies and fills of many lengths and alignments."""
    element, size = writer.pick("u8", "u16", "u32", "u32"), 96
    arrays, lines = [writer.array(element, size) for _ in range(2)], []
    for _ in range(writer.randint(1, 3)):
        count = writer.pick(writer.randint(0, 9), writer.randint(10, 80))
        length = f"{writer.hidden(count, 30)} * sizeof({element})"
        to, other = writer.sample(arrays, 2)
        target, offset = f"{to} + {writer.hidden(writer.randint(0, 9), 30)}", writer.randint(0, 9)
        lines += [writer.pick(f"__builtin_memcpy({target}, {other} + {offset}, {length});", f"__builtin_memmove({target}, {to} + {offset}, {length});",
                              f"__builtin_memset({target}, {writer.hidden(writer.pick(0, 255, 90), 40)}, {length});",
                              f"{{ struct block {{ {element} items[{count + 1}]; }} copy = *(struct block *)({other} + {offset});\n"
                              f"copy.items[zero] ^= 9; *(struct block *)({target}) = copy; }}"),
                  f"MIX(sum, {to}[zero + {offset}]); {other}[{writer.randrange(size)}] = sum;"]
    return "\n".join([writer.repeat("\n".join(lines), 5), *(writer.digest(element, array, size) for array in arrays)])
