"""Code that depends on what the machine has: it must be chosen where it pays, and agree with the host."""
import random
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES

TINY = MACHINES / "tiny.adf"
EDGES = [0, 1, 2, 7, 255, 256, 65535, 65536, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF]


def checksums(expressions: list[str], values: list[int], kind: str = "unsigned") -> str:
    """Prints for each expression of x and y a checksum over the values."""
    functions = "".join(f"__attribute__((noinline)) static unsigned f{index}({kind} x, {kind} y) {{ return {text}; }}\n"
                        for index, text in enumerate(expressions))
    return f"""#include <stdio.h>
        {functions}
        static unsigned (*const functions[])({kind}, {kind}) = {{{", ".join(f"f{index}" for index in range(len(expressions)))}}};
        static volatile union {{ unsigned bits; {kind} value; }} values[] = {{{", ".join(f"{{{value}u}}" for value in values)}}};
        int main(void) {{
            for (int f = 0; f < {len(expressions)}; f++) {{
                unsigned sum = 0;
                for (int i = 0; i < {len(values)}; i++)
                    for (int j = 0; j < {len(values) if kind == "float" else 1}; j++)
                        sum = sum * 3 + functions[f](values[i].value, values[j].value);
                printf("%x\\n", sum);
            }}
        }}"""


class AgainstHost(CompilerTest):
    def agree(self, source, *machines):
        expected = self.host_output(source)
        for machine in machines:
            with self.subTest(machine.name):
                self.assertEqual(self.output(source, machine=machine), expected)

    def test_constant_divisors(self):
        generator = random.Random(1)
        divisors = [3, 7, 10, 641, 65537, 0x7FFFFFFF, generator.randrange(1 << 20)]
        forms = ["x / {}u", "x % {}u", "(int)x / {}", "(int)x % -{}", "(x & 0xffff) / {}", "(short)x / -{}", "(unsigned char)x % {}"]
        source = checksums([form.format(divisor) for form in forms for divisor in divisors], EDGES + [generator.getrandbits(32) for _ in range(20)])
        self.agree(source, SMALL, MACHINES / "word64.adf", MACHINES / "one_bus.adf", self.edited(SMALL, "add-operation MUL mulhi,mulhiu"))

    def test_constant_factors_and_shifts(self):
        generator = random.Random(2)
        factors = [3, 5, 45, 255, 0x10001, 0x80000001, 0xFFFFFFF9, *(generator.getrandbits(32) for _ in range(6))]
        shifts = [f"{value} {count}" for value in ("x <<", "x >>", "(int)x >>") for count in (1, 8, 15, 16, 19, 24, 30, 31)]
        source = checksums([f"x * {factor}u" for factor in factors] + shifts, EDGES + [generator.getrandbits(32) for _ in range(5)])
        self.agree(source, TINY, self.edited(TINY, "add-operation LSU ld8,ld16 add-operation ALU shl2add,shl4_32 remove-operation ALU shr1_32"),
                   self.edited(MACHINES / "big_endian.adf", "remove-operation ALU0 shl,shr,shru remove-unit ALU1,MUL add-operation ALU0 shr1_32"))

    def test_float_comparisons_from_few(self):
        tests = ["x == y", "x < y", "x <= y", "x > y", "x >= y", "__builtin_islessgreater(x, y)", "__builtin_isunordered(x, y)"]
        source = checksums(tests + [f"!({test})" for test in tests], [0, 0x80000000, 0x3F800000, 0xBF800000, 0x7F800000, 0x7FC00000], "float")
        self.agree(source, SMALL, *(self.edited(SMALL, f"add-unit COMPARE {names}") for names in ("eqf,gtf", "leuf", "nef,ordf")))

    def test_bytes_through_words(self):
        source = """#include <stdio.h>
            volatile signed char bytes[8] = {1, -2, 3, -4}; volatile short halves[4] = {-5, 6};
            int main(void) { for (int i = 0; i < 4; i++) { bytes[7 - i] = bytes[i] - i; halves[3 - i] = halves[i] * 3; }
                for (int i = 0; i < 8; i++) printf("%d %d %d ", bytes[i], (unsigned char)bytes[i], halves[i / 2]); }"""
        self.agree(source, self.edited(TINY, "remove-operation LSU st8,st16"),
                   self.edited(MACHINES / "big_endian.adf", "remove-operation LSU ldq,ldqu,ldh,ldhu,stq,sth"),
                   self.edited(SMALL, "remove-operation LSU ld16,ldu16,st16 add-operation LSU ald32,ast32,ald8"))


class Choices(CompilerTest):
    def function(self, body, *flags, machine=SMALL):
        source = f"volatile int v; int table[64];\n__attribute__((noinline)) int f(int a, int b, int c) {{ {body} }}\nint main(void) {{ return f(v, v, v); }}"
        return self.selected(source, "-k", "f,table", *flags, machine=machine).split("function f\n")[1].split("function ")[0]

    def test_fused_operations(self):
        rich = self.edited(SMALL, "add-unit RICH mac,shl2add,andn,rotl,min")
        for body, name in [("return a + b * c;", "mac"), ("return table[a];", "shl2add"), ("return a & ~b;", "andn"),
                           ("return a << 3 | (unsigned)a >> 29;", "rotl"), ("return a < b ? a : b;", "min")]:
            self.assertIn(f"= {name} ", self.function(body, machine=rich))
        self.assertNotIn("= mac ", self.function("return a + b * c;", "--disable=fuse", machine=rich))

    def test_constants_need_no_routine(self):
        self.assertNotIn("call", self.function("return a * 1000 + (b << 9);", machine=TINY))
        self.assertNotIn("call", self.function("return (a & 1023) / 10;", "-Os"))
        self.assertIn("call", self.function("return (a & 1023) / 10;", "-Os", "--disable=constant-arithmetic"))

    def test_pragmas_are_obeyed(self):
        loop = '_Pragma("{}") for (int i = 0; i < {}; i++) v = i; return 0;'
        self.assertEqual(self.function(loop.format("nounroll", 3)).count("st32"), 1)
        self.assertEqual(self.function(loop.format("unroll", 100), "-Os").count("st32"), 100)

    def test_only_bounded_loads_are_safe(self):
        self.assertIn("safe", self.function("return table[a & 63];"))
        self.assertNotIn("safe", self.function("return table[a & 127];"))


if __name__ == "__main__":
    unittest.main()
