"""A program's own names against the library's."""
import re
import subprocess
import unittest

from common import SMALL, CompilerTest
from harness import BIN, compile_and_run, run

# It reaches much of the library, some of it only after optimisation or selection.
USER = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
volatile double x = 2.5;
struct { char bytes[99]; } one = {"copied"}, *volatile other;
int main(void) {
    char text[40];
    other = calloc(1, sizeof one);
    *other = one;
    strftime(text, sizeof text, "%Y", gmtime(&(time_t){86400 * 400}));
    printf("%g %.3f %g %s %s %ld\n", ldexp(x, (int)x), hypot(x, 6), fmod(x, 1), other->bytes, text, strtol(text, 0, 10));
}
"""
USED = "x one other main calloc strftime gmtime printf ldexp hypot fmod strtol".split()
HOOKS = """exit abort putchar malloc free calloc realloc memalign aligned_alloc posix_memalign malloc_usable_size
    errno opterr optind optopt""".split()
CONSOLE = '#include <stdio.h>\n#define PUT(c) __asm__ volatile("STDOUT" :: "r"(c))\n'


def library_names():
    listing = subprocess.check_output(["llvm-nm-22", "--extern-only", "--defined-only",
                                       *(BIN.parent / "lib/tta/le32").glob("*.bc")], text=True)
    return sorted(set(re.findall(r" ([a-z]\w*)$", listing, re.MULTILINE)) - {*USED, *HOOKS})


class Names(CompilerTest):
    def test_every_name_of_the_library_may_be_the_programs(self):
        names = library_names()
        self.assertLess(500, len(names))
        for pattern in ["int NAME __attribute__((used)) = 1;", "__attribute__((used)) int NAME(char *at) { return *at = 1; }",
                        "static int NAME[2] __attribute__((used));"]:
            with self.subTest(pattern):
                own = self.bitcode("\n".join(pattern.replace("NAME", name) for name in names), "-fno-builtin", "-O1",
                                   f"--config={BIN.parent}/lib/tta/le32/clang.cfg")
                self.assertEqual(self.output(USER, "-O1", own), "10 6.500 0.5 copied 1971 1971\n")

    def test_own_functions_are_called(self):
        own = self.write("own.c", """float sinf(float x) { return 7; }
            double pow(double x, double y) { return 8; }
            double sqrt(double x) { return __builtin_sqrt(x) + 1; }
            int puts(const char *text) { return 0; }""")
        source = r"""#include <math.h>
            #include <stdio.h>
            volatile float x = 9;
            int main(void) { puts("unseen"); printf("%d %d %d", (int)sinf(x), (int)pow(x, 2), (int)sqrt(x)); printf("!\n"); }"""
        for level in "-O0", "-O3":
            self.assertEqual(self.output(source, level, own), "7 8 4!\n")

    def test_own_allocator_serves_the_library(self):
        for allocate, release in [("malloc(size_t size)", "free(void *block)"),
                                  ("_malloc_r(struct _reent *r, size_t size)", "_free_r(struct _reent *r, void *block)")]:
            own = self.write("own.c", f"""#include <stdlib.h>
                char pool[64]; int frees;
                void *{allocate} {{ return pool; }}
                void {release} {{ frees += block == pool; }}""")
            self.assertEqual(self.output("""#include <stdio.h>
                #include <stdlib.h>
                #include <string.h>
                extern char pool[]; extern int frees;
                int main(void) { free(strdup("in")); free(malloc(1)); printf("%s %d", pool, frees); }""", "-fno-builtin", own), "in 2")

    def test_own_console(self):
        main = 'int main(void) { printf("a%d", 1); putchar(98); fprintf(stdout, "c%g", 0.5); puts("d"); }'
        for own in ["int (putchar)(int c) { PUT(c == 10 ? 33 : c); return c; }",
                    "int _write(int file, const char *at, int size) { for (int i = 0; i < size; i++) PUT(at[i] == 10 ? 33 : at[i]); return size; }"]:
            self.assertEqual(self.output(CONSOLE + own + main), "a1bc0.5d!")
        printing = "int _write(int file, const char *at, int size) { for (int i = 0; i < size; i++) putchar(at[i]); return size; }"
        self.assertEqual(self.output(CONSOLE + printing + main), "a1bc0.5d\n")

    def test_own_putchar_needs_no_stdout_operation(self):
        mute = self.edited(SMALL, "remove-unit IO")
        compile_and_run(mute, self.write("a.c", """#include <stdio.h>
            int sum;
            int (putchar)(int c) { return sum = 2 * sum + c - '0'; }
            int main(void) { printf("%d", 111); return sum; }"""), status=7)

    def test_own_exit_ends_the_run(self):
        for own, call in [("static void _exit(int status) { for (;;); }", "_exit(3)"), ("void _exit(int status) {}", "return 3")]:
            for level in "-O0", "-O3":
                compile_and_run(SMALL, "-w", level, self.write("a.c", f"{own} int main(void) {{ {call}; }}"), status=3, max_cycles=1000)

    def test_own_start_and_exit_as_oacc_links_them(self):
        module = self.bitcode("""static __attribute__((noinline)) void _exit(int status) { for (volatile int spin;;) spin = status; }
            void _start(void) { __asm__ volatile("STDOUT" :: "r"(65)); _exit(0); }""", "--target=tcele", "-O2")
        self.assertEqual(compile_and_run(SMALL, module, max_cycles=1000).output, b"A")

    def test_kept_name_is_the_programs(self):
        program = self.folder / "a.tpef"
        run("ttacc", "-w", "-std=c11", "-a", SMALL, "-k", "finite", "-o", program, self.write("a.c", """
            double ldexp(double, int); volatile double x = 2.5; int finite = 1;
            int main(void) { finite = (int)ldexp(x, finite); }"""))
        done = run("ttasim", "-a", SMALL, "-p", program, "--no-debugmode", "-e", "run; puts [x /u w finite]")
        self.assertEqual(int(done.stdout.split()[0], 0), 5)

    def test_archive_members_by_alias_and_not_by_weak_reference(self):
        members = [self.bitcode(source, "--target=riscv32", "-O1", name=name) for name, source in [
            ("aliased", 'static int six(void) { return 6; } int wanted(void) __attribute__((alias("six")));'),
            ("optional", "int optional(void) { return 1; }")]]
        archive = self.folder / "parts.a"
        subprocess.run(["llvm-ar-22", "rc", archive, *members], check=True)
        compile_and_run(SMALL, archive, self.write("a.c", """int wanted(void), optional(void) __attribute__((weak));
            int main(void) { return wanted() + (optional ? 10 : 0); }"""), status=6)


if __name__ == "__main__":
    unittest.main()
