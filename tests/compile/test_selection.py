"""Code that depends on what the machine has: it must be chosen where it pays, and agree with the host."""
import random
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, compile_and_run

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

    def test_loops(self):
        """Sweeps of any step, direction and length, over stretches that may overlap."""
        generator = random.Random(3)
        loops = []
        for index in range(16):
            kind, pick = generator.choice(["int", "short", "unsigned char"]), generator.choice
            head = pick(["int i = 0; i < n; i++", "int i = n; i > 0; i -= 2", "int i = 1; i <= n; i += s", "int i = 0; i < 24; i++", "int i = 0; i < n; i += 2 << s"])
            places = ["i", "i + 1", "2 * i", "40 - i", "i * s", "i + s", "i + (1 << s)", "3"]
            body = f"a[{pick(places)}] = (b[{pick(places)}] + a[{pick(places)}] + i) & 63; last = i * 5; " + pick(["", "", "if (b[i] == 7) break;", "if (b[i] & 1) a[i] = last;"])
            loops.append(f"""__attribute__((noinline)) static int f{index}(void *p, int x, int y, int n, int s) {{
                {kind} *a = ({kind} *)p + x, *b = ({kind} *)p + y; int last = 0; for ({head}) {{ {body} }} return last; }}""")
        source = f"""#include <stdio.h>
            #include <string.h>
            {"".join(loops)}
            static int (*volatile const functions[])(void *, int, int, int, int) = {{{", ".join(f"f{index}" for index in range(16))}}};
            static int data[200];
            int main(void) {{
                for (unsigned f = 0, seed = 1; f < 16; f++) {{
                    unsigned sum = 0;
                    for (int run = 0; run < 24; run++) {{
                        seed = seed * 5 + (seed >> 9) + 12345;
                        for (int i = 0; i < 200; i++) ((unsigned char *)data)[4 * i + (run & 3)] = (seed >> 3) + i & 63;
                        sum += functions[f](data, seed >> 4 & 63, seed >> 10 & 63, run + run / 3, 1 + (seed >> 16 & 1));
                        for (int i = 0; i < 800; i++) sum = sum * 3 + ((unsigned char *)data)[i];
                    }}
                    printf("%x\\n", sum);
                }}
            }}"""
        self.agree(source, MACHINES / "dsp6.adf", MACHINES / "word64.adf", TINY)

    def test_searches(self):
        """A load in the trip after the last would run past both ends of memory, or through a pointer that is no address."""
        source = """#include <stdio.h>
            static short heap[40]; static volatile int key = 25; static int links[8] = {3, 0, 0, 5, 0, -0x7fffffff};
            int main(void) {
                for (int count = 0; count < 40; count++) {
                    int at = count, value = count * key % 37;
                    for (; at > 0 && heap[at - 1] > value; at--) heap[at] = heap[at - 1];
                    heap[at] = value;
                }
                int at = 0, limit = key, steps = 0;
                while (heap[at] < limit) at++;
                for (int link = links[limit - 25]; link > 0; link = links[link]) steps++;
                printf("%d %d %d", at, heap[39], steps);
            }"""
        self.agree(source, MACHINES / "dsp6.adf", MACHINES / "wide12.adf")

    def test_hoisted_operations_with_operands_out_of_range(self):
        """Each runs before its loop, though the test that bounds its operand fails."""
        bodies = ["(255 - alpha) * level", "(255 - alpha) * (level + 300)", "(255 - alpha) * (alpha << 4)", "(alpha << 20) / (level | 1u)", "1000u >> (255 - alpha >> 3)"]
        functions = "".join(f"""__attribute__((noinline)) unsigned f{index}(unsigned alpha, unsigned char level, int n) {{ unsigned sum = 0;
            for (int i = 0; i < n; i++) {{ sum += in[i] * flags[i]; if (alpha <= 255 && flags[i]) in[i] = ({body}) >> 2; }} return sum; }}""" for index, body in enumerate(bodies))
        source = f"""#include <stdio.h>
            unsigned char in[64], flags[64]; {functions}
            volatile unsigned alphas[] = {{0x10000000, 200, 0x7fff0101}}; volatile unsigned char level = 7; volatile int n = 64;
            int main(void) {{ unsigned sum = 0; for (int i = 0; i < 64; i++) in[i] = i, flags[i] = i & 3;
                for (int r = 0; r < 30; r++) {", ".join(f"sum += f{index}(alphas[r % 3], level, n)" for index in range(len(bodies)))};
                printf("%u", sum); }}"""
        self.agree(source, self.edited(SMALL, "remove-unit MUL"), MACHINES / "one_bus.adf")

    def test_tables(self):
        """Functions of bytes, linear functions of words, and products of each size."""
        bodies = ["(b * b >> 3 ^ b) * 77 >> 4", "(signed char)b / 3 + ((signed char)b < 5 ? b << 2 : b >> 1) * b", "(x >> 9 & 15) * (x >> 9 & 15) % 7",
                  "(RIGHT, RIGHT, RIGHT, RIGHT, RIGHT)", "(LEFT, LEFT, LEFT, LEFT, LEFT, LEFT)", "x * y", "(unsigned)(short)x * (short)y",
                  "(x & 65535) * (y & 65535)", "(short)x * b", "(x >> 16) * (signed char)y", "(signed char)y * b", "b * (y & 255)", "((int)x >> 15) * (unsigned)((int)y >> 16)"]
        loops = "".join(f"""sum = 0; for (int i = 0; i < 1000; i++) {{ unsigned x = data[i], y = data[i + 1]; unsigned short h = x; unsigned char b = x;
            sum = (sum ^ sum >> 1) + ({body}); }} printf("%x\\n", sum);""" for body in bodies)
        source = f"""#include <stdio.h>
            #define RIGHT (x = x >> 1 ^ (x & 1 ? 0x82f63b78 : 0))
            #define LEFT (h = h << 1 ^ (h & 0x8000 ? 0x8005 : 0))
            static volatile unsigned data[1001] = {{{", ".join(f"{edge}u" for edge in EDGES + [0x7FFF, 0x8000, 0x8000, 0xFFFF, 0xFFFF, 128, 128, 255, 255])}}};
            int main(void) {{ unsigned sum = 1; for (int i = 30; i < 1001; i++) data[i] = sum ^= sum << 13, sum ^= sum >> 17, sum ^= sum << 5; {loops} }}"""
        roomy = self.edited(SMALL, "remove-unit MUL")
        self.assertIn("quarter_squares", self.selected(source, "--sequential-schedule", machine=roomy))
        self.agree(source, roomy, MACHINES / "big_endian.adf")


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

    def test_only_hot_divisions_get_a_table(self):
        loop = "for (int i = 0; i < {}; i++) v = (unsigned)v / b; return 0;"
        self.assertIn("small_inverses", self.selected("volatile int v, b; int main(void) { %s }" % loop.format(1000)))
        self.assertNotIn("small_inverses", self.selected("volatile int v, b; int main(void) { %s }" % loop.format(2)))

    def test_loops_bound_their_dividends(self):
        loop = '_Pragma("nounroll") for (int i = 0; i < {}; i++) v = (i + 3) % 30; return 0;'
        self.assertLessEqual(self.function(loop.format(1000)).count("= mul "), 2)
        self.assertGreater(self.function(loop.format(1000000)).count("= mul "), 2)

    def test_only_loads_inside_an_object_are_safe(self):
        for body, count in [("return table[a & 63];", 1), ("return table[a & 127];", 0), ("return table[(a & 63) + 1];", 0), ("return table[(a & 63) - 1];", 0),
                            ("return table[(unsigned)a >> 26];", 1), ("return table[(unsigned)a >> 25];", 0), ("return table[(a & 7) * 9];", 1), ("return table[(a & 7) * 10];", 0),
                            ("return table[((unsigned char *)table)[a & 7] >> 2];", 2), ("return table[((signed char *)table)[a & 7]];", 1),
                            ("return (unsigned)a < 64 ? table[a] : 0;", 0), ("int *p = table; while (*p < a) p++; return *p;", 0)]:
            self.assertEqual(self.function(body, machine=MACHINES / "dsp6.adf").count(" safe"), count, body)
        self.assertNotIn("safe", self.function("return table[a & 63];", "--disable=early-loads"))

    def test_a_search_through_a_bad_pointer_faults(self):
        source = self.write("a.c", """struct node { struct node *next; int key; } c = {0, 3}, b = {&c, 2}, a = {&b, 1}; volatile int off = OFF;
            __attribute__((noinline)) int find(struct node *p, int key) { int n = 0; while (p->key != key) p = p->next, n++; return n; }
            int main(void) { a.next = (struct node *)((char *)&b + off); return find(&a, 3); }""")
        for offset, status in [(0, 2), (2, 125), (0x1000000, 125)]:
            compile_and_run(MACHINES / "dsp6.adf", f"-DOFF={offset}", source, status=status)


if __name__ == "__main__":
    unittest.main()
