"""Ordinary code: assignments, branches, switches, loops, jumps and calls, nested at random. All of it ends."""
from collections.abc import Callable, Sequence

from .expressions import Expressions
from .writer import Writer

TABLE_SIZE = 16


class Statements:
    """They read `values`, change `variables` and `sum`, index `tables`, and call `callees` with two words."""

    def __init__(self, writer: Writer, values: Sequence[str], variables: Sequence[str], tables: Sequence[str] = (),
                 callees: Sequence[str] = (), may_return: bool = False) -> None:
        self.writer, self.variables, self.tables, self.callees = writer, list(variables), tables, callees
        self.expressions = Expressions(writer, [*values, *variables])
        self.escapes = ["return sum;"] * may_return
        self.loop_depth = 0

    def block(self, size: int) -> str:
        """Of about `size` simple statements."""
        parts = []
        while size > 0:
            share = self.writer.randint(1, size)
            parts.append(self.simple() if share == 1 else self.compound(share - 1))
            size -= share
        return "\n".join(parts)

    def cell(self) -> str:
        index = self.writer.pick(self.writer.randrange(TABLE_SIZE), *[f"{self.expressions.word(depth)} % {TABLE_SIZE}" for depth in (0, 0, 1)])
        return f"{self.writer.choice(self.tables)}[{index}]"

    def simple(self) -> str:
        writer, word, variable = self.writer, self.expressions.word, self.writer.choice(self.variables)
        forms = [f"{variable} = {word()};", f"{variable} {writer.pick(*'+-^')}= {word()};", f"MIX(sum, {word(1)});",
                 f"if {self.expressions.condition()} {variable} = {self.expressions.operand(1)};"]
        if self.tables:
            forms += [f"{self.cell()} {writer.pick('=', '=', '+=')} {word(1)};", f"{variable} += (u32){self.cell()};"]
        if self.callees:
            forms.append(f"{variable} = {writer.choice(self.callees)}({word(1)}, {self.expressions.operand(0)});")
        if self.escapes:
            forms.append(f"if {self.expressions.condition()} {writer.choice(self.escapes)}")
        return writer.choice(forms)

    def compound(self, size: int) -> str:
        forms: list[tuple[Callable[[int], str], int]] = [(self.branch, 5), (self.switch, 2), (self.jump, 1)]
        return self.writer.weighted(forms + [(self.loop, 6)] * (self.loop_depth < 2))(size)

    def branch(self, size: int) -> str:
        other = self.writer.randint(0, size - 1)
        text = f"if {self.expressions.condition(2)} {{\n{self.block(size - other)}\n}}"
        return text + (f" else {{\n{self.block(other)}\n}}" if other else "")

    def switch(self, size: int) -> str:
        writer = self.writer
        span, first, scale = writer.pick(4, 8, 8, 16), writer.pick(0, 0, 1, -3, 100), writer.pick(1, 1, 1, 4, 37)
        labels = [f"case {first + scale * case}:" for case in writer.sample(range(span), min(span, size + writer.randint(1, 4)))]
        labels += ["default:"] * writer.chance(60)
        writer.shuffle(labels)
        variable, is_table = writer.choice(self.variables), writer.chance(25)
        arms = [f"{label} {variable} = {writer.number()}u; break;" if is_table else
                f"{label} {self.simple() if writer.chance(75) else ';'} {'break;' * writer.chance(75)}" for label in labels]
        return f"switch ((i32)({self.expressions.word(1)} % {span}) * {scale} + {first}) {{\n" + "\n".join(arms) + "\n}"

    def jump(self, size: int) -> str:
        """Forwards out of anything, or into the middle of a loop."""
        label = self.writer.local("label")
        if self.loop_depth < 2 and self.writer.chance(30):
            fuel = self.writer.local("fuel")
            self.loop_depth += 1
            first, second = self.simple(), self.block(size)
            self.loop_depth -= 1
            return (f"{{ int {fuel} = {self.expressions.leaf()} & 3;\nif {self.expressions.condition()} goto {label};\n"
                    f"do {{\n{first}\n{label}:;\n{second}\n}} while ({fuel}-- > 0); }}")
        self.escapes.append(f"goto {label};")
        body = f"if {self.expressions.condition()} goto {label};\n{self.block(size)}"
        self.escapes.pop()
        return f"{body}\n{label}:;"

    def loop(self, size: int) -> str:
        writer, counter, outside = self.writer, self.writer.local("index"), self.escapes
        count = writer.pick(str(writer.randint(1, 4)), str(writer.randint(2, 9)), f"(i32)({self.expressions.leaf()} & 7)")
        kind, step, limit = writer.pick("int", "int", "u32", "u8", "i16"), writer.pick(1, 1, 1, 2, 3), writer.local("limit")
        self.expressions.values += [counter, counter]
        self.escapes, self.loop_depth = [*outside, "break;", "continue;"] * writer.chance(50), self.loop_depth + 1
        body, condition = f"{{\n{self.block(size)}\n}}", self.expressions.condition()
        self.escapes, self.loop_depth = outside, self.loop_depth - 1
        del self.expressions.values[-2:]
        loop = writer.pick(*[f"for (; {counter} {writer.pick('<', '<', '<=')} {limit}; {counter} += {step}) {body}"] * 3,
                           f"for ({counter} = {limit}; {counter}-- > 0;) {body}", f"do {body} while (++{counter} < {limit});",
                           f"while ({condition} && {counter}++ != {limit}) {body}")
        return f"{{ {kind} {counter} = 0, {limit} = {count};\n{writer.pragma()}{loop}\n{f'sum += {counter};' * writer.chance(30)} }}"


def declare_variables(writer: Writer, values: Sequence[str], count: int) -> tuple[list[str], str, str]:
    """Local variables: their names, their declarations, and the statements that add them to `sum`."""
    names, start = [writer.local("v") for _ in range(count)], Expressions(writer, values)
    return (names, "\n".join(f"{writer.element()} {name} = {start.leaf()} + {start.operand(0)};" for name in names),
            " ".join(f"MIX(sum, {name});" for name in names))


def word_function(writer: Writer, size: int, tables: Sequence[str] = (), callees: Sequence[str] = (), state: Sequence[str] = (),
                  noinline_percent: int = 50) -> str:
    """Defines a function from two words to one, which may also change the variables of `state`."""
    names, start, end = declare_variables(writer, ["a", "b"], writer.pick(1, 2, 3, 4, size + 1))
    body = Statements(writer, ["a", "b"], [*names, *state], tables, callees, may_return=writer.chance(40)).block(size)
    return writer.function("compute", "u32", "u32 a, u32 b", f"u32 sum = a;\n{start}\n{body}\n{end}\nreturn sum;", noinline_percent)
