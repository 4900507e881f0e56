"""A program while it is drawn: its seeded choices, its definitions so far, and what it may assume of the machine."""
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
INTEGERS = ["u32", "u32", "u32", "i32", "u8", "u8", "i8", "u16", "i16"]
EDGES = [0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFF00, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0xFFFF0000, 0xFFFFFF80, 0xFFFFFFFF]
# Each program has only some of these, so that the others are dense in it. The dear ones are rare.
FEATURE_PERCENTS = {"products": 70, "constant division": 30, "division": 18, "wide": 22, "float": 9, "double": 4, "builtins": 20,
                    "choices": 70, "narrow": 65, "variable shifts": 45}


@dataclass
class Adder:
    """A unit that inline assembly can drive with one move in each instruction, on the first bus."""
    unit: str
    operation: str
    trigger: int
    latency: int


@dataclass
class CustomOperation:
    name: str
    input_bits: list[int]
    steps: list[tuple[str, list[str]]]  # a base operation and its inputs: x0 is an input, t0 a step's result
    outputs: list[int]                  # steps


@dataclass
class Target:
    word_bits: int = 32
    little_endian: bool = True
    adder: Adder | None = None
    spare_registers: list[str] = field(default_factory=list)
    operations: list[CustomOperation] = field(default_factory=list)
    has_vectors: bool = False


def bits_of(integer: str) -> int:
    return int(integer[1:])


def either(target: str, host: str) -> str:
    """Code for a TTA, and what the host runs in its place."""
    return f"\n#ifdef __TCE__\n{target}\n#else\n{host}\n#endif\n"


class Dice(random.Random):
    def chance(self, percent: int) -> bool:
        return self.randrange(100) < percent

    def pick(self, *items: Item) -> Item:
        return self.choice(items)

    def weighted(self, pairs: Sequence[tuple[Item, int]]) -> Item:
        return self.choices([item for item, _ in pairs], [weight for _, weight in pairs])[0]

    def number(self) -> int:
        """Of 32 bits, with a liking for those at which a compiler changes its ways."""
        return self.pick(self.randint(0, 9), self.randint(1, 40), self.randint(1, 300), self.choice(EDGES), self.getrandbits(32),
                         (1 << self.randrange(32)) + self.pick(-1, 0, 0, 1), -self.randint(1, 70), self.getrandbits(16)) % 2**32


class Writer(Dice):
    def __init__(self, seed: int, target: Target) -> None:
        super().__init__(f"program {seed}")
        self.program_seed, self.target = seed, target
        self.definitions: list[str] = []
        self.name_count = 0
        self.features = {feature for feature, percent in FEATURE_PERCENTS.items() if self.chance(percent)}

    def local(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def name(self, stem: str) -> str:
        """For file scope. No other program has it, so that the host can build many as one."""
        return f"{self.local(stem)}_{self.program_seed}"

    def define(self, text: str) -> None:
        self.definitions.append(text)

    def function(self, stem: str, result: str, parameters: str, body: str, noinline_percent: int = 60, name: str = "") -> str:
        name = name or self.name(stem)
        self.define(f"static {'NOINLINE ' * self.chance(noinline_percent)}{result} {name}({parameters})\n{{\n{body}\n}}")
        return name

    def element(self) -> str:
        return "u64" if "wide" in self.features and self.chance(20) else self.choice(INTEGERS)

    def array(self, element: str, values: int | Sequence[int], qualifier: str = "") -> str:
        """Of the given values, or of so many random ones."""
        if isinstance(values, int):
            bits = min(bits_of(element), self.pick(4, 8, 64, 64))
            values = [self.getrandbits(bits) for _ in range(values)]
        name = self.name("array")
        self.define(f"static {qualifier} {element} {name}[{len(values)}] = {{{', '.join(map(hex, values))}}};")
        return name

    def hidden(self, value: object, percent: int = 75) -> str:
        """Most often in a form whose value the optimiser cannot know."""
        return f"({value} + zero)" if self.chance(percent) else f"({value})"

    def hidden_pointer(self, element: str, value: str) -> str:
        """The optimiser may know the pointer, only its object, or nothing."""
        if self.chance(60):
            return self.hidden(value)
        name = self.name("pointer")
        self.define(f"static {element} *volatile {name} = {value};")
        return name

    def pragma(self) -> str:
        return self.weighted([("", 12), ("#pragma nounroll\n", 7), (f"#pragma unroll {self.randint(2, 4)}\n", 1)])

    def digest(self, element: str, array: str, count: int) -> str:
        """Adds an array to `sum`; now and then without letting its address escape."""
        if self.chance(80):
            return f"MIX(sum, digest{bits_of(element)}({array}, {count}));"
        return f"#pragma nounroll\nfor (int at = 0; at < {count}; at++) MIX(sum, {array}[at]);"

    def repeat(self, body: str, most: int = 40) -> str:
        """Runs `body` for each `round`. A large constant count makes it hot."""
        count = self.pick(self.randint(1, 4), self.randint(2, most), most)
        return f"{self.pragma()}for (u32 round = 0; round < {self.hidden(count, 30)}; round++) {{\n{body}\n}}"
