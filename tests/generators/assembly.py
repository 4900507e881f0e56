"""Kernels of inline assembly, in loops, under conditions and in inlined functions. The host runs the C that it stands for."""
from .expressions import Expressions
from .statements import Statements, declare_variables
from .writer import Writer, either


def moves(writer: Writer) -> tuple[str, str]:
    """An asm of moves from `a` and `b` to `result`, and its value in C."""
    adder = writer.target.adder
    assert adder
    port, spare = f"{adder.unit}.{adder.operation}", writer.choice(writer.target.spare_registers)

    def add(first: str, second: str, to: str) -> list[str]:
        return [f"{first} -> {port}.{3 - adder.trigger}", f"{second} -> {port}.{adder.trigger}", *["..."] * (adder.latency - 1), f"{port}.3 -> {to}"]

    lines, operands, value = writer.pick(
        (add("%1", "%2", "%0"), '"=r"(result) : "r"(a), "r"(b)', "a + b"),
        (add("%0", "%1", "%0"), '"+r"(result) : "r"(b)', "a + b"),
        (add("%1", "%2", spare) + add(spare, "%2", "%0"), f'"=r"(result) : "r"(a), "r"(b) : "{spare}"', "a + b + b"),
        ([f"%1 -> {spare}", "...", f"{spare} -> %0"], f'"=r"(result) : "r"(b) : "{spare}", "memory"', "b"),
        (["again%=: ...", *add("%1", "%2", "%0"), *add("%0", "%1", "%1")], '"=&r"(result), "+r"(a) : "r"(b)', "a + b"),
        (add(spare, "%2", "%0"), '"=r"(result) : "r"(fixed), "r"(b)', "a + b"))
    fixed = f'register address fixed __asm__("{spare}") = a;\n' * ("fixed" in operands)
    return f'{fixed}__asm__ {writer.pick("volatile", "")}("{" ".join(f"{line} ;" for line in lines)}" : {operands});', value


def operation(writer: Writer) -> tuple[str, str]:
    name, sign = writer.pick(("ADD", "+"), ("SUB", "-"), ("XOR", "^"), ("AND", "&"), ("IOR", "|"))
    name += "64" * (writer.target.word_bits == 64)
    return f'__asm__ {writer.pick("volatile", "")}("{name}" : "=r"(result) : "r"(a), "r"(b));', f"a {sign} b"


def barrier(writer: Writer) -> tuple[str, str]:
    return writer.pick('__asm__("" : "+r"(result));', '__asm__ volatile("" : "+r"(result) : "r"(b) : "memory");',
                       '__asm__ volatile(".pregion_start.1"); __asm__ volatile(" # nothing " : : "i"(3)); __asm__ volatile(".pregion_end");',
                       '__asm__(".pointer_category %0, %1" : "=r"(result) : "r"(a));',
                       '{ address top; __asm__ volatile(".read_sp %0" : "=r"(top)); result += top % 4; }'), "a"


def assembly(writer: Writer) -> str:
    callees = []
    for _ in range(writer.randint(1, 2)):
        text, value = writer.weighted([(moves, 8 if writer.target.adder else 0), (operation, 2), (barrier, 1)])(writer)
        callees.append(writer.function("inline_asm", "u32", "address a, address b",
                                       f"address result = a;{either(text, f'result = {value};')}return result;", 5))
    names, start, end = declare_variables(writer, ["zero"], writer.randint(1, 8))
    words = Expressions(writer, [*names, "round"])
    lines = [f"{writer.pick('', '', f'if {words.condition(0)} ')}sum = {callee}(sum, {words.word(1)});" for callee in callees]
    lines.append(Statements(writer, ["round"], names, callees=callees).block(writer.randint(0, 4)))
    writer.shuffle(lines)
    return "\n".join([start, writer.repeat("\n".join(lines), 12), end])
