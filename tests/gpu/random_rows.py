"""Loops over work-items in LLVM IR, marked as a guest marks them, with random reducible flow in their bodies."""
import itertools
import random

ITEMS = 23
# These start the same in all lanes, with a stride, and unrelated. Any may come to differ by where it is set.
UNIFORM, STRIDED, VARYING = ["%u0", "%u1"], ["%s"], ["%v0", "%v1"]


class Row:
    def __init__(self, seed):
        self.random, self.lines, self.variables, self.numbers = random.Random(seed), [], UNIFORM + STRIDED + VARYING, itertools.count()

    def value(self, text):
        name = f"%t{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def label(self):
        return f"b{next(self.numbers)}"

    def read(self, *choices):
        return self.value(f"load i32, ptr {self.random.choice(choices)}")

    def write(self, value, *choices):
        self.lines.append(f"store i32 {value}, ptr {self.random.choice(choices)}")

    def element(self, array, index):
        return self.value(f"getelementptr i32, ptr {array}, i32 {index}")

    def low_bits(self, count, *choices):
        shifted = self.value(f"lshr i32 {self.read(*choices)}, {self.random.randrange(8)}")
        return self.value(f"and i32 {shifted}, {(1 << count) - 1}")

    def step(self):
        kind = self.random.choice((UNIFORM, UNIFORM, STRIDED, VARYING, VARYING, None))
        if kind is STRIDED:
            self.write(self.value(f"add i32 %x, {self.low_bits(4, *UNIFORM)}"), *STRIDED)
        elif kind:
            index = self.read(*STRIDED) if kind is VARYING and self.random.random() < 0.6 else self.low_bits(6, *kind)
            term = self.read(self.element("%in", index)) if self.random.random() < 0.5 else self.read(*kind, *UNIFORM)
            self.write(self.value(f"add i32 {self.value(f'mul i32 {self.read(*kind)}, 13')}, {term}"), *kind)
        else:
            self.add_to_output(self.read(*self.variables[:5]))

    def add_to_output(self, value):
        own = self.element("%out", "%x")
        self.write(self.value(f"add i32 {self.value(f'mul i32 {self.read(own)}, 3')}, {value}"), own)

    def branch(self, following, targets):
        key, others = self.low_bits(2, *self.random.choice((UNIFORM, VARYING))), self.random.choices(targets, k=2)
        if self.random.random() < 0.2:
            self.lines.append(f"switch i32 {key}, label %{following} [i32 0, label %{others[0]} i32 2, label %{others[1]}]")
        else:
            test = self.value(f"icmp ult i32 {key}, {self.random.choice((1, 1, 2))}")
            self.lines.append(f"br i1 {test}, label %{others[0]}, label %{following}")

    def loop(self, depth, following, targets):
        trips, header, latch = f"%trips{next(self.numbers)}", self.label(), self.label()
        self.variables = [*self.variables, trips]
        self.write(self.low_bits(2, *self.random.choice((UNIFORM, UNIFORM, VARYING))), trips)
        self.lines.append(f"br label %{header}")
        self.sequence(depth - 1, header, latch, self.random.sample(targets, self.random.randrange(min(3, len(targets) + 1))))
        self.lines.append(f"{latch}:")
        left = self.read(trips)
        self.write(self.value(f"sub i32 {left}, 1"), trips)
        self.lines.append(f"br i1 {self.value(f'icmp ne i32 {left}, 0')}, label %{header}, label %{following}")

    def sequence(self, depth, first, end, exits):
        """Blocks that may jump to any later one, and to the exits of what is around them."""
        labels = [first, *(self.label() for _ in range(self.random.randrange(1, 4))), end]
        for position, label in enumerate(labels[:-1]):
            self.lines.append(f"{label}:")
            self.step()
            if depth and self.random.random() < 0.35:
                self.loop(depth, labels[position + 1], labels[position + 1:] + exits)
            else:
                self.branch(labels[position + 1], labels[position + 1:] + exits)

    def function(self, name):
        for variable in UNIFORM:
            self.write(self.value(f"mul i32 %n, {self.random.getrandbits(16)}"), variable)
        self.write("%x", *STRIDED)
        for variable in VARYING:
            self.write(self.read(self.element("%in", self.value(f"add i32 %x, {self.random.randrange(32)}"))), variable)
        self.lines.append("br label %first")
        self.sequence(2, "first", "last", ["next"])
        self.lines.append("last:")
        for variable in UNIFORM + STRIDED + VARYING:
            self.add_to_output(self.read(variable))
        return "\n".join([
            f"define void @{name}(ptr %in, ptr %out, i32 %n, i32 %items) noinline {{", "entry:",
            *(f"{variable} = alloca i32" for variable in self.variables), "br label %item",
            "item:", "%x = phi i32 [0, %entry], [%after, %next]", *self.lines, "br label %next",
            "next:", "%after = add i32 %x, 1", "%more = icmp ne i32 %after, %items, !tta.row_test !0", "br i1 %more, label %item, label %done",
            "done:", "ret void", "}"])


def module(seeds):
    return "\n".join([*(Row(seed).function(f"row{seed}.part0") for seed in seeds), "!0 = !{i32 0}"])


def host(seeds):
    declarations = "".join(f'Row row{seed} __asm__("row{seed}.part0");\n' for seed in seeds)
    return f"""#include <stdio.h>
typedef void Row(const unsigned *in, unsigned *out, unsigned n, unsigned items);
{declarations}Row *const volatile rows[] = {{{", ".join(f"row{seed}" for seed in seeds)}}};
unsigned in[64], out[{ITEMS}];
int main(void)
{{
    for (unsigned row = 0, state = 1; row < {len(seeds)}; row++) {{
        for (unsigned n = 1; n < 60; n++) {{
            for (int i = 0; i < 64; i++)
                in[i] = (state = state * 1664525 + 1013904223) >> 12 & (n % 4 ? -1 : 0x111);
            rows[row](in, out, n, 1 + n % {ITEMS});
        }}
        unsigned sum = 0;
        for (int i = 0; i < {ITEMS}; out[i++] = 0)
            sum = sum * 31 + out[i];
        printf("%u %x\\n", row + {seeds[0]}, sum);
    }}
}}
"""
