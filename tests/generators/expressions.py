"""Expressions with no side effect and no undefined behaviour, over a list of C expressions that can be read."""
from collections.abc import Callable, Sequence

from .writer import Writer

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
DIVISORS = [2, 3, 4, 5, 6, 7, 9, 10, 12, 16, 25, 60, 100, 255, 256, 641, 1000, 65521, 65536, 1000000007, 0x7FFFFFFF]
REALS = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "3.25", "0.1", "-7.5", "1e9", "1e-30", "1e30", "16777217.0"]


class Expressions:
    def __init__(self, writer: Writer, values: Sequence[str]) -> None:
        self.writer, self.values = writer, list(values)

    def leaf(self) -> str:
        return f"(u32){self.writer.choice(self.values)}"

    def operand(self, depth: int) -> str:
        return f"{self.writer.number():#x}u" if self.writer.chance(35) else self.word(depth)

    def word(self, depth: int = 2) -> str:
        """A u32."""
        if depth <= 0 or self.writer.chance(12):
            return self.leaf()
        forms: list[tuple[str, Callable[[int], str], int]] = [
            ("", self.plain, 10), ("", self.shift, 4), ("products", self.product, 4), ("narrow", self.narrow, 4),
            ("choices", self.choice, 4), ("variable shifts", self.variable_shift, 2), ("builtins", self.builtin, 3),
            ("constant division", self.constant_quotient, 3), ("division", self.quotient, 2), ("wide", self.from_wide, 4),
            ("float", lambda depth: self.from_real("float", depth), 3), ("double", lambda depth: self.from_real("double", depth), 3)]
        allowed = [(form, weight) for feature, form, weight in forms if not feature or feature in self.writer.features]
        return f"(u32)({self.writer.weighted(allowed)(depth - 1)})"

    def slow(self, steps: int = 0) -> str:
        """A value that comes late, so that a scheduler wants to move other things before its use."""
        value = self.leaf()
        for _ in range(steps or self.writer.randint(1, 3)):
            value = self.writer.pick(f"({value} * {self.leaf()} + {self.operand(0)})", f"(({value} ^ {self.leaf()}) * 65283u >> 3)")
        return value

    def small(self, depth: int) -> str:
        """An int of at most 16 bits, on which signed arithmetic cannot overflow."""
        word = self.word(depth)
        return self.writer.pick(f"(i16){word}", f"(i8){word}", f"(u8){word}", f"(i32)({word} >> {self.writer.randint(17, 31)})")

    def condition(self, depth: int = 1) -> str:
        writer = self.writer
        if depth > 0 and writer.chance(25):
            return f"({self.condition(depth - 1)} {writer.pick('&&', '&&', '||', '||', '&', '^')} {self.condition(depth - 1)})"
        if writer.chance(30):
            return f"(({self.word(depth)} & {writer.pick(1, 2, 3, 4, 6, 0x80, 0x8000, 0x80000000)}u) {writer.pick('==', '!=')} 0)"
        if "wide" in writer.features and writer.chance(20):
            cast = writer.pick("(i64)", "")
            return f"({cast}{self.wide(depth)} {writer.choice(COMPARISONS)} {cast}{self.wide(0)})"
        cast = writer.pick("", "", "(i32)", "(i32)", "(u8)", "(i8)", "(i16)", "(u16)")
        return f"({cast}{self.word(depth)} {writer.choice(COMPARISONS)} {cast}{self.operand(0)})"

    def plain(self, depth: int) -> str:
        writer = self.writer
        if writer.chance(8):
            return " + ".join(self.word(depth - 1) for _ in range(writer.randint(4, 7)))
        return f"{writer.pick(*[''] * 8, '~', '-')}{self.word(depth)} {writer.pick(*'+++--&|^^')} {self.operand(depth)}"

    def shift(self, depth: int) -> str:
        word, count = self.word(depth), self.writer.pick(1, 2, 3, 8, 16, 24, 31, self.writer.randint(1, 31))
        leaf = self.leaf()
        return self.writer.pick(f"{word} << {count}", f"{word} >> {count}", f"(i32){word} >> {count}", f"({word} << {count}) + {leaf}",
                                f"{leaf} << {count} | {leaf} >> {32 - count}", f"{word} >> {count} & {self.writer.pick(1, 15, 255)}")

    def variable_shift(self, depth: int) -> str:
        word, count, leaf = self.word(depth), f"({self.leaf()} & {self.writer.pick(7, 31, 31)})", self.leaf()
        return self.writer.pick(f"{word} << {count}", f"{word} >> {count}", f"(i32){word} >> {count}", f"1u << {count}",
                                f"{leaf} << {count} | {leaf} >> (-{count} & 31)", f"{leaf} >> {count} | {leaf} << (-{count} & 31)")

    def product(self, depth: int) -> str:
        return self.writer.pick(f"{self.word(depth)} * {self.operand(depth)}", f"{self.word(depth)} * {self.operand(0)} + {self.leaf()}",
                                f"{self.small(depth)} * {self.small(0)}", f"{self.small(depth)} * {self.writer.randint(-300, 300)}")

    def narrow(self, depth: int) -> str:
        return self.writer.pick(f"({self.writer.pick('u8', 'i8', 'u16', 'i16')}){self.word(depth)}",
                                f"{self.small(depth)} {self.writer.pick(*'+-')} {self.small(0)}")

    def choice(self, depth: int) -> str:
        writer = self.writer
        cast, difference = writer.pick("", "(i32)", "(i16)", "(u8)"), f"({self.small(0)} - {self.small(0)})"
        return writer.pick(f"{self.condition(depth)} ? {self.operand(depth)} : {self.operand(depth)}", self.condition(depth),
                           f"{self.condition(0)} ? {self.word(depth)} : {self.operand(0)}", f"-{self.condition(depth)}",
                           f"{writer.pick('MIN', 'MAX')}({cast}{self.word(depth)}, {cast}{self.operand(0)})",
                           f"__builtin_abs{difference}", f"MIN(MAX({difference}, {writer.pick(0, -128)}), {writer.pick(127, 255)})")

    def dividend(self, depth: int) -> str:
        return self.writer.pick(self.word(depth), f"(i32){self.word(depth)}", self.small(depth), f"(u16){self.word(depth)}")

    def constant_quotient(self, depth: int) -> str:
        divisor = self.writer.pick(self.writer.choice(DIVISORS), self.writer.randint(2, 5000)) * self.writer.pick(1, 1, 1, -1)
        return f"{self.dividend(depth)} {self.writer.pick(*'/%')} {divisor}"

    def quotient(self, depth: int) -> str:
        leaf, operator = self.leaf(), self.writer.pick(*"/%")
        return self.writer.pick(f"{leaf} ? {self.word(depth)} {operator} {leaf} : {self.operand(0)}",
                                f"{self.dividend(depth)} {operator} ((u8){leaf} + 1)", f"{self.small(depth)} {operator} ((i32){leaf} | 1)")

    def builtin(self, depth: int) -> str:
        word, other, cast = self.word(depth), self.leaf(), self.writer.pick("u32", "i32", "u8", "i16")
        overflows = f"__builtin_{self.writer.pick('add', 'sub', 'mul')}_overflow(({cast}){word}, ({cast}){other}, &({cast}){{0}})"
        return self.writer.pick(f"__builtin_{self.writer.pick('popcount', 'bswap32', 'bswap16', 'parity', 'ffs')}({word})", overflows,
                                f"{other} ? __builtin_{self.writer.pick('clz', 'ctz')}({other}) : 32", f"__builtin_expect({other} & 1, 0)")

    def wide(self, depth: int) -> str:
        """A u64."""
        writer = self.writer
        if depth <= 0:
            return writer.pick(f"(u64){self.leaf()}", f"(u64)(i32){self.leaf()}", f"(u64){writer.choice(self.values)}",
                               f"((u64){self.leaf()} << 32 | {self.leaf()})", f"({self.leaf()} + {writer.getrandbits(64):#x}ull)")
        left, right, count = self.wide(depth - 1), self.wide(0), writer.pick(writer.randint(1, 63), 32, f"({self.leaf()} & 63)")
        forms = [f"{left} {writer.pick(*'++--&|^')} {right}"] * 3 + [f"{left} << {count}", f"{left} >> {count}", f"(i64){left} >> {count}",
                                                                     f"{self.condition(0)} ? {left} : {right}"]
        if "products" in writer.features:
            forms += [f"{left} * {right}", f"(i64)(i32){self.leaf()} * (i32){self.operand(0)}", f"(u64){self.leaf()} * {self.operand(0)}"]
        if "division" in writer.features:
            forms += [f"{left} {writer.pick(*'/%')} ({right} | 1)", f"(i64){left} {writer.pick(*'/%')} {writer.choice(DIVISORS)}"]
        return f"(u64)({writer.choice(forms)})"

    def from_wide(self, depth: int) -> str:
        wide = self.wide(depth + 1)
        return self.writer.pick(f"fold({wide})", f"{wide} >> 32", f"{wide} >> {self.writer.randint(1, 63)}")

    def real(self, kind: str, depth: int) -> str:
        writer = self.writer
        if depth <= 0:
            return f"({kind})" + writer.pick(self.leaf(), f"(i32){self.leaf()}", self.small(0), writer.choice(REALS))
        left, right, suffix = self.real(kind, depth - 1), self.real(kind, 0), "f" * (kind == "float")
        return "(" + writer.pick(*[f"{left} {operator} {right}" for operator in "+-**/"], f"-{left}", f"__builtin_fabs{suffix}({left})",
                                 f"{left} {writer.choice(COMPARISONS)} {right} ? {right} : {left}", f"({kind})(float){left}") + ")"

    def from_real(self, kind: str, depth: int) -> str:
        writer, real = self.writer, self.real(kind, depth + 1)
        other = self.real(kind, 0)
        return writer.pick(f"{kind}_bits({real})", f"{kind}_bits({real})", f"{writer.pick('', '!')}({real} {writer.choice(COMPARISONS)} {other})",
                           f"__builtin_{writer.pick('isunordered', 'islessgreater')}({real}, {other})",
                           f"({{ {kind} real = {real}; real > -2e9f && real < 2e9f ? (i32)real : 7; }})",
                           f"({{ {kind} real = {real}; real >= 0 && real < 4e9f ? (u32)real : 7; }})")
