"""What must hold for the passes on IR. Each program in programs/preconditions breaks the assumptions of one."""
import unittest
from pathlib import Path

from common import CompilerTest
from harness import MACHINES, run

DSP = MACHINES / "dsp6.adf"
TABULATED = "((x * x * x + 7) * x ^ x << 9) * (x + 3) + (x >> 2)"
TWO_SCOPES = """#include <stdio.h>
    #include <stdlib.h>
    volatile int k = 5;
    __attribute__((noinline)) static void fill(volatile char *b) { for (int i = 0; i < 400; i++) b[i] = k; }
    __attribute__((noinline)) static void scopes(void) { { char a[400]; fill(a); } { char b[400]; fill(b); } }"""


class Preconditions(CompilerTest):
    def test_programs_print_what_the_host_prints(self):
        for path in sorted(Path(__file__).with_name("programs").glob("preconditions/*.c")):
            source = path.read_text()
            expected = self.host_output(source)
            for machine, level in ("dsp6", "-O3"), ("wide12", "-O3"), ("dsp6", "-Os"):
                with self.subTest(program=path.name, machine=machine, level=level):
                    self.assertEqual(self.output(source, level, "--disable=search", machine=MACHINES / f"{machine}.adf"), expected)

    def test_no_loop_is_ended_by_a_variable_that_may_be_unset(self):
        source = """#include <stdio.h>
            volatile int zero, count = 20;
            __attribute__((noinline)) unsigned mix(int has_key, int n) {
                int key;
                unsigned state = 1;
                if (has_key) key = zero;
                for (int i = 0; i < n; i++) { state = state * 3 + 1; if (has_key & state >> 3) state ^= key + i; }
                return state;
            }
            int main(void) { printf("%x", mix(zero, count)); }"""
        self.assertEqual(self.output(source, "-O3", machine=MACHINES / "hardware_loop.adf"), self.host_output(source))

    def test_no_load_is_made_before_the_test_that_guards_it(self):
        listing = run("ttacc", "-a", DSP, "--print-after=stack", "--disable-internalize", "-o", self.folder / "a.tpef", self.write("a.c", """
            int either(int *p, int *q, int c) { return c ? *p + 1 : 3; }
            int both(int *p, int *q, int c) { return c && *p > 2 && *q > 3; }
            int invariant(int *p, int *q, int n) { int s = 0; for (int i = 0; i < n; i++) if (i == 70) s += *p; return s; }
            int main(void) { return 0; }""")).stderr.decode()
        for name in "either", "both", "invariant":
            with self.subTest(name):
                body = listing.split(name)[1].split("\n}")[0]
                self.assertIn(" load ", body)
                self.assertNotIn(" load ", body.split(" br ")[0])


class DataMemory(CompilerTest):
    """A program that fits at -Os fits at -O3."""
    BYTES = 32768

    def setUp(self):
        super().setUp()
        self.machine = self.edited(DSP, f"set-space data bytes={self.BYTES}")

    def source(self, buffer: str, size: int) -> str:
        return f"""#include <stdio.h>
            #include <stdlib.h>
            volatile int one = 1;
            enum {{ N = {size} }};
            int main(void) {{
                {buffer};
                unsigned sum = 0;
                for (int i = 0; i < N; i++) b[i] = i * one;
                for (int i = 0; i < N; i++) {{ unsigned x = b[i]; sum += {TABULATED}; }}
                putchar('0' + (sum & 7));
            }}"""

    def test_a_table_takes_memory_that_is_free(self):
        self.assertIn("__tta_table", self.selected(self.source("unsigned char b[N]", 4000), machine=self.machine))

    def test_no_table_takes_memory_that_the_program_needs(self):
        for buffer in "static unsigned char b[N]", "unsigned char b[N]", "unsigned char b[N * one]", "unsigned char *b = malloc(N * one)":
            with self.subTest(buffer):
                source = self.source(buffer, self.BYTES - 700)
                self.assertNotIn("__tta_table", self.selected(source, machine=self.machine))
                if "malloc" not in buffer:
                    self.assertEqual(self.output(source, machine=self.machine), self.host_output(source))

    def test_recursion_may_need_all_memory(self):
        for callee in "down", "again":
            with self.subTest(callee):
                self.assertNotIn("__tta_table", self.selected(f"""
                    volatile unsigned char byte;
                    unsigned down(int), (*volatile again)(int) = down;
                    unsigned down(int n) {{
                        unsigned sum = n ? {callee}(n - 1) ^ {callee}(n - 1) : 0;
                        for (int i = 0; i < 1000; i++) {{ unsigned x = byte; sum += {TABULATED}; }}
                        return sum;
                    }}
                    int main(void) {{ return down(byte); }}""", machine=self.machine))

    def test_a_large_frame_is_not_kept_through_the_callers_other_calls(self):
        source = """#include <stdio.h>
            volatile int k = 5;
            static int one(int x) { volatile char b[20000]; b[k] = x; return b[k]; }
            __attribute__((noinline)) static int two(int x) { volatile char b[20000]; b[k] = x + 1; return b[k]; }
            int main(void) { int s = 0; for (int i = 0; i < 99; i++) s += one(i) + two(i) + one(s & 7); putchar('0' + s % 8); }"""
        self.assertEqual(self.output(source, machine=self.machine), self.host_output(source))

    def test_locals_share_a_place_where_two_would_not_fit(self):
        for flags in [], [f"--init-sp={self.BYTES - 8}"]:
            for free in 700, 860:
                with self.subTest(flags=flags, free=free):
                    self.assertEqual(self.output(f"""{TWO_SCOPES}
                        volatile char rest[{self.BYTES - free}];
                        int main(void) {{ scopes(); putchar('0' + rest[k]); }}""", *flags, machine=self.machine), "0")

    def test_locals_share_a_place_on_a_stack_of_the_programs_own(self):
        self.assertEqual(self.output(TWO_SCOPES + """
            static struct { volatile char below[400]; _Alignas(16) char stack[608]; } area;
            __attribute__((noinline)) static void task(void) {
                scopes();
                putchar('0' + area.below[300]);
                exit(0);
            }
            int main(void) { __asm__ volatile(".write_sp %0" : : "r"(area.stack + 592)); task(); }""", machine=self.machine), "0")


if __name__ == "__main__":
    unittest.main()
