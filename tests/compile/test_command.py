"""ttacc's flags, and its answers to mistakes."""
import contextlib
import re
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, ROOT, compile_and_run, run

HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); return 0; }\n'
PRIMES = ROOT / "examples/primes.c"


class Flags(CompilerTest):
    def test_every_level_gives_the_same_output(self):
        source = "#include <stdio.h>\nvolatile int n = 10;\nint main(void) { int s = 0; for (int i = 0; i < n; i++) s += i * i; printf(\"%d\", s); }"
        for level in "0123s":
            self.assertEqual(self.output(source, f"-O{level}"), "285")

    def test_preprocessor_flags_reach_clang(self):
        (self.folder / "headers").mkdir()
        self.write("headers/value.h", "#define VALUE 7\n")
        source = '#include <stdio.h>\n#include <value.h>\n#ifdef GONE\n#error\n#endif\nint main(void) { printf("%d %ld", VALUE * TWO, __STDC_VERSION__); }'
        for flag in "-I", "-isystem":
            self.assertEqual(self.output(source, flag, self.folder / "headers", "-DTWO=2", "-D", "GONE", "-UGONE", "-std=c99"), "14 199901")

    def test_oacc_command_line(self):
        source = self.write("a.c", '#include <lwpr.h>\nstatic int result;\nint main(void) { result = 41 + 1; lwpr_print_hex(255); }')
        program = self.folder / "a.tpef"
        run("ttacc", "-O", "3", "--adf-file", SMALL, "--output-name=" + str(program), "-k", "main,result", "-llwpr", "--swfp",
            "--unroll-threshold=0", "--bypass-distance", "3", "--bottom-up", "-fshort-enums", "-Wall", "-d", source)
        done = run("ttasim", "-a", SMALL, "-p", program, "--no-debugmode", "-e", "run; puts [x /u w result]")
        self.assertIn("ff", done.stdout.decode())
        self.assertIn("0x0000002a", done.stdout.decode())

    def test_short_double(self):
        source = '#include <stdio.h>\nvolatile double x = 1;\nint main(void) { printf("%d %d", (int)sizeof x, x + 0x1p-40 != x); }'
        self.assertEqual(self.output(source), "8 1")
        self.assertEqual(self.output(source, "--short-double"), "4 0")

    def test_stack_and_data_start(self):
        source = '#include <stdio.h>\nchar g;\nint main(void) { volatile char l[n]; printf("%d %d", (unsigned)&g >> 8, (unsigned)l >> 8); }'
        self.assertEqual(self.output("volatile int n = 4;" + source.replace("#", "\n#"), "--data-start=0x1000", "--init-sp", "0x4080"), "16 64")

    def test_own_start(self):
        source = "void _exit(int);\nvoid _start(void) { _TCE_STDOUT('s'); _exit(0); }"
        self.assertEqual(self.output(source, "--no-startfiles"), "s")
        self.assertIn("_start", self.refusal("-a", SMALL, "--no-startfiles", self.write("b.c", HELLO)))

    def test_assembly_is_the_same_program(self):
        text, program = self.folder / "a.tceasm", self.folder / "a.tpef"
        run("ttacc", "-a", SMALL, "-S", "-o", text, self.write("a.c", HELLO))
        self.assertIn("_start", text.read_text())
        run("tta", "as", "-a", SMALL, "-o", program, text)
        self.assertEqual(run("ttasim", "-a", SMALL, "-p", program).stdout, b"hello\n")

    def test_thread_count_changes_nothing(self):
        programs = [run("ttacc", "-a", SMALL, "--threads", count, "-o", "-", PRIMES).stdout for count in (1, 3)]
        self.assertEqual(*programs)

    def test_line_numbers_cost_no_cycles(self):
        plain, marked = (compile_and_run(SMALL, *flags, PRIMES).statistics["cycles"] for flags in ([], ["-g"]))
        self.assertEqual(plain, marked)

    def test_remarks_name_emulated_lines(self):
        source = self.write("a.c", "volatile int a, b = 1;\nvolatile float f;\nint main(void) {\n  a = a / b;\n  f = f + f;\n}")
        remarks = run("ttacc", "-a", SMALL, "--remarks", "-o", self.folder / "a.tpef", source).stderr.decode()
        self.assertRegex(remarks, r"a\.c:4: remark: div is emulated by __divsi3")
        self.assertRegex(remarks, r"a\.c:5: remark: addf is emulated by __tta_addsf3")

    def test_reports(self):
        with contextlib.chdir(self.folder):
            run("ttacc", "-a", SMALL, "--map=map", "--dump-cfg=graph", self.write("a.c", HELLO))
        self.assertIn("_start", (self.folder / "map").read_text())
        self.assertIn("digraph", (self.folder / "graph").read_text())
        self.assertTrue((self.folder / "a.out").exists())

    def test_documentation_names_every_flag(self):
        manual = (ROOT / "docs/ttacc.md").read_text()
        flags = re.findall(r"^  (?:-\w, |    )(--[\w-]+)", run("ttacc", "--help").stdout.decode(), re.MULTILINE)
        self.assertGreater(len(flags), 20)
        self.assertEqual([flag for flag in flags if flag not in manual], [])


class Mistakes(CompilerTest):
    def test_usage(self):
        source = self.write("a.c", HELLO)
        for arguments, expected in [
            ([source], "no machine"), (["-a", SMALL], "no input"), (["--fast", source], "unknown option '--fast'"),
            (["-O7", source], "-O takes"), (["--threads=x", source], "--threads takes a number"),
            (["--disable=magic", source], "there are: inline"), (["--print-after=magic", source], "no pass 'magic'"),
            ([source, "-a"], "'-a' needs a value"),
        ]:
            self.assertIn(expected, self.refusal(*arguments, status=2))

    def test_bad_files(self):
        source = self.write("a.c", HELLO)
        self.assertIn("absent.adf", self.refusal("-a", self.folder / "absent.adf", source))
        self.assertRegex(self.refusal("-a", self.write("cut.adf", SMALL.read_text()[:900]), source), r"cut\.adf:\d+: error")
        self.assertIn("absent.c", self.refusal("-a", SMALL, self.folder / "absent.c"))
        self.assertIn("-x", self.refusal("-a", SMALL, self.write("notes.txt", HELLO)))
        self.assertRegex(self.refusal("-a", SMALL, self.write("b.c", "int main(void) {\n return x; }")), r"b\.c:2:\d+: error")
        self.assertRegex(self.refusal("-a", SMALL, self.write("b.ll", "\ndefine i32 @main() { ret i64 0 }")), r"b\.ll:2: error")
        self.assertIn("libabsent.a", self.refusal("-a", SMALL, "-labsent", source))

    def test_undefined_symbols(self):
        message = self.refusal("-a", SMALL, self.write("a.c", "void helper(void);\nint main(void) {\n  helper();\n}"))
        self.assertRegex(message, r"a\.c:3: error: undefined function 'helper', used by 'main'")
        self.assertIn("no input defines 'main'", self.refusal("-a", SMALL, self.write("b.c", "int x;")))
        self.assertIn("undefined variable 'y'", self.refusal("-a", SMALL, self.write("c.c", "extern int y; int main(void) { return y; }")))

    def test_symbol_defined_twice(self):
        self.assertRegex(self.refusal("-a", SMALL, self.write("a.c", HELLO), self.write("b.c", HELLO)), r"b\.c: error: .*'main'")

    def test_machine_that_cannot_run_c(self):
        self.assertIn("'xor'", self.refusal("-a", self.edited(SMALL, "remove-operation ALU xor"), self.write("a.c", HELLO)))
        self.assertIn("--little-endian", self.refusal("-a", MACHINES / "big_endian.adf", "--little-endian", self.write("a.c", HELLO)))

    def test_too_much_data(self):
        self.assertIn("data", self.refusal("-a", SMALL, self.write("a.c", "volatile char big[1 << 30]; int main(void) { return big[5]; }")))

    def test_retreat_when_code_does_not_fit(self):
        source = ROOT / "bench/programs/sha256.c"
        fast, small = (compile_and_run(SMALL, level, source) for level in ("-O3", "-Os"))
        sizes = [outcome.statistics["code_instructions"] for outcome in (fast, small)]
        self.assertGreater(sizes[0], sizes[1] + 20)

        def with_room(count):
            text = re.sub(r'(name="instructions">.*?<max-address>)\d+', rf"\g<1>{count - 1}", SMALL.read_text(), count=1, flags=re.DOTALL)
            return self.write(f"room{count}.adf", text)

        self.assertEqual(compile_and_run(with_room(sizes[1] + 20), source).output, fast.output)
        self.assertIn("instruction", self.refusal("-a", with_room(30), source))
        run("ttacc", "-a", with_room(30), "--ignore-memory-size", "-o", self.folder / "a.tpef", source)


if __name__ == "__main__":
    unittest.main()
