"""Variadic calls in every ABI, and modules whose ABI is not the library's: right, or refused."""
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, ROOT, compile_and_run, run

BIG, WIDE = MACHINES / "big_endian.adf", MACHINES / "word64.adf"
VARIADICS = ROOT / "tests/compile/programs/variadics.c"
PRELUDE = """
int printf(const char *, ...), vprintf(const char *, __builtin_va_list), sscanf(const char *, const char *, ...);
typedef struct { int quot, rem; } div_t;
div_t div(int, int);
long long atoll(const char *);
static void say(const char *format, ...) { __builtin_va_list a; __builtin_va_start(a, format); vprintf(format, a); }
volatile int n = 17;
volatile float half = 0.5f;
const char *volatile unknown;
"""


class Variadics(CompilerTest):
    def test_every_type_in_every_abi(self):
        for machine, *flags in [(SMALL,), (BIG,), (WIDE,), (SMALL, "--short-double"), (BIG, "--short-double")]:
            with self.subTest(machine=machine.name, flags=flags):
                compile_and_run(machine, "-w", "-O0", *flags, VARIADICS)

    def test_an_aligned_structure_after_the_widest_integer(self):
        source = """#include <stdarg.h>
            #include <stdio.h>
            typedef struct { _Alignas(16) long a; long b; } Pair;
            static void show(int n, ...) {
                va_list list; va_start(list, n);
                long wide = va_arg(list, WIDEST);
                Pair pair = va_arg(list, Pair);
                printf("%ld %ld %ld", wide, pair.a, pair.b); }
            int main(void) { show(0, (WIDEST)5, (Pair){6, 7}); }"""
        self.assertEqual(self.output(source, "-DWIDEST=__int128", machine=WIDE), "5 6 7")
        for level in "-O0", "-O3":
            self.assertIn("a.c:9: error: a structure or vector cannot follow a 128-bit integer",
                          self.refusal("-a", WIDE, level, "-DWIDEST=_BitInt(128)", self.write("a.c", source)))

    def test_every_type_in_foreign_modules(self):
        for target, machine, *flags in [("tcele", SMALL), ("i386", SMALL), ("wasm32", SMALL), ("armv7-none-eabi", SMALL),
                                        ("riscv32", SMALL, "--short-double"), ("riscv64", WIDE)]:
            with self.subTest(target):
                module = self.bitcode(VARIADICS.read_text(), f"--target={target}", "-DFOREIGN")
                compile_and_run(machine, "-w", "-O0", *flags, module)

    def test_our_call_of_a_foreign_function(self):
        module = self.bitcode("""long long last(int n, ...) {
            __builtin_va_list a; __builtin_va_start(a, n); return __builtin_va_arg(a, long long); }""", "--target=i386", "-O1")
        self.assertEqual(self.output("""#include <stdio.h>
            long long last(int, ...), (*volatile pointer)(int, ...) = last;
            int main(void) { printf("%lld %lld", last(0, 1LL << 40), pointer(0, -5LL)); }""", module), "1099511627776 -5")


class Library(CompilerTest):
    def foreign(self, target, body):
        return self.bitcode(f"{PRELUDE} int main(void) {{ {body}; return 0; }}", f"--target={target}", "-O1", "-fno-builtin")

    def test_calls_that_agree(self):
        for target, body, output, *flags in [
            ("tcele", 'printf("%d %f %d", n, half, n)', "17 0.500000 17", "--short-double"),
            ("tcele", 'say("%d %s", (int)atoll("-12"), "x")', "-12 x"),
            ("i386", 'printf("%d %lld %g", n, 1LL << 40, half)', "17 1099511627776 0.5"),
            ("i386", 'div_t d = div(n, 5); printf("%d %d", d.quot, d.rem)', "3 2"),
            ("riscv32", 'say("%d %lld %g", n, 1LL << 40, half)', "17 1099511627776 0.5"),
        ]:
            with self.subTest(target=target, body=body):
                self.assertEqual(compile_and_run(SMALL, *flags, self.foreign(target, body)).output.decode(), output)

    def test_calls_that_disagree(self):
        for target, body, message, *flags in [
            ("tcele", 'printf("%f", half)', "'printf'.*add --short-double"),
            ("tcele", 'unknown = "%g"; printf(unknown, half)', "'printf'.*add --short-double"),
            ("tcele", 'printf("%lld", (long long)n)', "long long has 32 bits", "--short-double"),
            ("tcele", 'double d; sscanf("1", "%lf", &d)', "'sscanf'.*add --short-double"),
            ("i386", 'say("%d %f", n, half)', "'say' was built for i386.*va_list"),
            ("riscv32", 'printf("%Lf", 1.0L)', "long double"),
            ("riscv32", 'printf("%f", half)', "leave out --short-double", "--short-double"),
            ("riscv32", "n = div(n, 5).rem", "'main', built for riscv, calls 'div'"),
            ("riscv32", "half = __builtin_floor(half / 3.0)", "'floor'.*leave out --short-double", "--short-double"),
            ("powerpcle", 'say("%d", n)', "va_list of powerpcle"),
        ]:
            with self.subTest(target=target, body=body):
                self.assertRegex(self.refusal("-a", SMALL, *flags, self.foreign(target, body)), message)

    def test_objects_must_agree_on_double(self):
        source, short, plain = self.write("a.c", "int main(void) {}"), self.folder / "short.o", self.folder / "plain.o"
        run("ttacc", "--little-endian", "--short-double", "-c", source, "-o", short)
        run("ttacc", "--little-endian", "-c", source, "-o", plain)
        self.assertRegex(self.refusal("-a", SMALL, short), r"short\.o: error: .*built with --short-double")
        self.assertRegex(self.refusal("-a", SMALL, "--short-double", plain), r"plain\.o: error: .*built without")
        compile_and_run(SMALL, "--short-double", short)

    def test_whole_structure_of_another_layout(self):
        module = self.write("pair.ll", """
            target datalayout = "e-m:e-p:32:32-f64:32:64-n8:16:32-S128"
            target triple = "i386"
            @words = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
            define i32 @main() {
              store volatile {i32, i64} {i32 5, i64 6}, ptr @words, align 4
              %whole = load volatile {i32, i64}, ptr getelementptr (i32, ptr @words, i32 1), align 4
              %first = extractvalue {i32, i64} %whole, 0
              %pair = extractvalue {i32, i64} %whole, 1
              %high = lshr i64 %pair, 28
              %low = trunc i64 %high to i32
              %sum = add i32 %first, %low
              ret i32 %sum
            }""")
        compile_and_run(SMALL, module, status=6 + (4 << 4))


if __name__ == "__main__":
    unittest.main()
