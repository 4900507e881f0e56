"""Bitcode, archives, and modules that were built for other targets."""
import contextlib
import subprocess
import unittest

from common import SMALL, CompilerTest
from harness import BIN, MACHINES, ROOT, compile_and_run, run

# Its layout differs between targets: `wide` is at 4 or at 8, and has 4 or 8 bytes.
LAYOUT = """
int printf(const char *, ...);
struct item { char tag; long long wide; struct item *next; short tail; };
struct item items[3] = {{1, 10, &items[1], 2}, {3, 20, &items[2], 4}, {5, 30, 0, 6}};
short *volatile last = &items[2].tail;
__attribute__((noinline)) int weigh(struct item copy) { copy.wide += copy.tag; return (int)copy.wide + copy.tail; }
__attribute__((noinline)) int add(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    int sum = 0;
    while (count--) sum += (int)__builtin_va_arg(list, long long) + __builtin_va_arg(list, int);
    return sum;
}
int main(void) {
    int sum = 0;
    for (struct item *volatile at = items; at; at = at->next) sum += weigh(*at);
    int is_in_place = (char *)last - (char *)items == 2 * sizeof *items + __builtin_offsetof(struct item, tail);
    printf("%d %d %d %d", sum, *last, is_in_place, add(2, 1LL, 2, 3LL, 4));
    return 0;
}
"""


class Bitcode(CompilerTest):
    def test_bitcode_gives_the_cycles_of_its_source(self):
        source, linked = ROOT / "examples/primes.c", self.folder / "prog.bc"
        run("ttacc", "--little-endian", "--emit-llvm", "-o", linked, source)
        by_clang = self.bitcode(source.read_text(), f"--config={BIN.parent}/lib/tta/le32/clang.cfg", "-O2", "-Xclang", "-disable-llvm-passes")
        outcomes = [compile_and_run(SMALL, path) for path in (source, linked, by_clang)]
        self.assertEqual(outcomes[0], outcomes[1])
        self.assertEqual(outcomes[0], outcomes[2])

    def test_objects_and_archives(self):
        self.write("used.c", "int deeper(void); int used(void) { return deeper() + 1; }")
        self.write("deeper.c", "int deeper(void) { return 6; }")
        self.write("unused.c", "int absent(void); int main(void) { return absent(); }")
        with contextlib.chdir(self.folder):
            run("ttacc", "--little-endian", "-c", "used.c", "deeper.c", "unused.c")
            subprocess.run(["llvm-ar-22", "rc", "libparts.a", "deeper.o", "unused.o", "used.o"], check=True)
        main = self.write("main.c", "int used(void); int main(void) { return used(); }")
        compile_and_run(SMALL, "-L", self.folder, "-lparts", main, status=7)
        cut = self.folder / "cut.a"
        cut.write_bytes((self.folder / "libparts.a").read_bytes()[:-300])
        self.assertIn("cut.a", self.refusal("-a", SMALL, main, cut))

    def test_other_targets(self):
        for target, machine in [("tcele", SMALL), ("riscv32", SMALL), ("wasm32", SMALL), ("i386", SMALL),
                                ("tce", MACHINES / "big_endian.adf"), ("riscv64", MACHINES / "word64.adf")]:
            with self.subTest(target):
                self.assertEqual(compile_and_run(machine, self.bitcode(LAYOUT, f"--target={target}", "-O1")).output, b"81 6 1 10")

    def test_wrong_target_is_named_with_the_remedy(self):
        for target in "x86_64-linux-gnu", "mips":
            message = self.refusal("-a", SMALL, self.bitcode(LAYOUT, f"--target={target}"))
            self.assertRegex(message, rf"module\.bc: error: .*built for {target[:4]}.*clang-22 --config=\S+le32/clang\.cfg")

    def test_other_size_of_double_is_refused_by_name(self):
        module = self.bitcode("double cbrt(double); volatile double x = 27; int main(void) { return cbrt(x) + 0.5; }",
                              "--target=tcele", "-O1", "-fno-builtin")
        self.assertRegex(self.refusal("-a", SMALL, module), "'cbrt'.*add --short-double")
        compile_and_run(SMALL, "--short-double", module, status=3)

    def test_optnone_compiles_with_a_note(self):
        module = self.bitcode("int main(void) { int x = 5; return x; }", "--target=riscv32", "-O0")
        self.assertIn("optnone", run("ttacc", "-a", SMALL, "-o", self.folder / "a.tpef", module).stderr.decode())
        compile_and_run(SMALL, module, status=5)

    def test_cut_bitcode(self):
        module = self.bitcode(LAYOUT, "--target=riscv32")
        module.write_bytes(module.read_bytes()[:400])
        self.assertIn("module.bc: error", self.refusal("-a", SMALL, module))

    def test_distances_between_labels(self):
        source = """volatile int which = 1;
            int main(void) { static const int steps[] = {0, &&b - &&a}; goto *(&&a + steps[which]); a: return 1; b: return 2; }"""
        compile_and_run(SMALL, self.write("a.c", source), status=2)


if __name__ == "__main__":
    unittest.main()
