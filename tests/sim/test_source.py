"""Debugging and profiles in C's terms."""
import re
import unittest

from harness import MACHINES, ROOT, TestCase, run

VARIABLES, OPTIMISED = (ROOT / "tests/sim/programs" / name for name in ("variables.c", "optimised.c"))
SMALL = MACHINES / "small3.adf"
QUIET = "setting next_instruction_printing 0\n"
STATE = ('{count = -2, mode = BUSY, low = 5, middle = -9, wide = 4886718345, {gain = 1.5, raw = 1069547520}, name = "ab\\n", '
         "grid = {{1, 2, 3}, {4, 5, -6}}}")


def line(comment):
    return next(number for number, text in enumerate(VARIABLES.read_text().splitlines(), 1) if f"/* {comment} */" in text)


class SourceCase(TestCase):
    def compile(self, source, *flags, machine=SMALL):
        self.machine, self.program = machine, self.folder / "a.tpef"
        run("ttacc", "-a", machine, "-o", self.program, *flags, source)

    def simulate(self, *arguments, status=0):
        return run("ttasim", "-a", self.machine, "-p", self.program, *arguments, status=status)

    def script(self, text):
        return self.simulate("-e", QUIET + text).stdout.decode().splitlines()

    def assert_refused(self, script, message):
        self.assertIn(message, self.simulate("-e", script, status=1).stderr.decode())


class Unoptimised(SourceCase):
    def test_variables_in_each_byte_order_and_word(self):
        for name in "small3", "big_endian", "word64", "no_call":
            with self.subTest(name):
                self.compile(VARIABLES, "-O0", "-g", machine=MACHINES / f"{name}.adf")
                self.assertEqual(self.script(f"""
                    print state; print first.next->value
                    until variables.c:{line("sum")}; until variables.c:{line("sum")}; info locals"""),
                                 [STATE, "20", "total = 0", "ratio = 0.1", "i = 1", "value = 10"])
                self.assertEqual(self.script(f"""
                    until variables.c:{line("doubled")}
                    print block; print result.words[0]; print lengths[0]@count; print calls
                    until variables.c:{line("show")}
                    print value; print total
                    set var state.middle = -20; print state.low = 9; set var total = total + BUSY; set var block.words[0] = 1.9
                    set var greeting = greeting + 1; print state.wide; resume"""),
                                 ["{words = {7, 8, 9, 0, 0, 0}}", "154", "{30, 40}", "101", "77", "54", "1", "4886718345",
                                  "59 1 1 -20 87 ello"])

    def test_stepping(self):
        self.compile(VARIABLES, "-O0", "-g")

        def stops(script):
            return [int(number) for number in re.findall(r"^\w+ \(.*:(\d+)\)", self.simulate("-e", script).stdout.decode(), re.MULTILINE)]

        self.assertEqual(stops("next; next; step 2; next; next; next 7; next"),
                         list(map(line, ["start", "second", "inner", "sum", "loop", "call", "after"])))
        self.assertEqual(stops(f"until variables.c:{line('call')}; step; step; step; next; next; finish; next"),
                         list(map(line, ["test", "descend", "test", "descend", "multiply", "descend", "multiply"])))
        self.assertEqual(stops(f"bp variables.c:{line('call')}; run; next"), [line("after")])
        self.assertEqual(stops(f"bp variables.c:{line('descend')}; run; next; print n")[-1:], [line("descend")])
        self.assertEqual(self.script("bp factorial; condition 1 {[print n] == 2}; run; print n; deletebp; finish; print n; finish; print n; finish; print total"),
                         ["2", "3", "4", "30"])
        self.assertEqual(self.script("bp factorial; commands 1 {print n; resume}; run")[:4], ["4", "3", "2", "1"])
        self.assertEqual(self.script("watch {print state.count}; print input = 1; run"), ["1", "31 154 5 -9 87 hello"])
        self.assert_refused("until [symbol_address factorial]; print n", "being entered")
        self.assert_refused("finish", "no call")

    def test_expressions_and_listing(self):
        self.compile(VARIABLES, "-O0", "-g")
        for expression, value in [("1 + 2 * 3 << 1", "14"), ("-7 / 2", "-3"), ("-7 % 2", "-1"), ("-1 < 1u", "0"), ("-1 < 1", "1"),
                                  ("~0u >> 28", "15"), ("state.low - 6", "-1"), ("state.gain / 4", "0.375"), ("1 / 3.f", "0.33333334"),
                                  ("2147483647 + 1", "-2147483648"), ("4294967296 | 1", "4294967297"), ("!input", "0"),
                                  ("*(state.grid[1] + 2)", "-6"), ("&state.grid[1][1] - state.grid[0]", "4"), ("state.name[0] == 'a'", "1"),
                                  ("first.next == &last", "1"), ("BROKEN", "BROKEN"), ("BROKEN + 0", "-1"), ("doubled::calls", "100"),
                                  ("variables.c::value", "77"), ("/x state.middle", "0x77"), ("state.grid[[expr 2 - 1]]", "{4, 5, -6}")]:
            self.assertEqual(self.script(f"print {expression}"), [value], expression)
        self.assertRegex(self.script("print greeting")[0], r'^0x\w+ "hello"$')
        for expression, message in [("total", "in scope"), ("state.absent", "no member"), ("1 / 0", "by zero"), ("*input", "no pointer"),
                                    ("state + 1", "choose a member"), ("(1", "expected ')'"), ("1 2", "an operator"), ("1 = 2", "no address"),
                                    ("&state.low", "bit-field"), ("first.next[0x7000000].value", "outside the memory"), ("-" * 99 + "1", "nested")]:
            self.assert_refused(f"print {expression}", message)
        listed = self.script("until factorial; list; list")
        self.assertEqual([int(text[2:6]) for text in listed], list(range(line("test") - 5, line("test") + 15)))
        self.assertRegex(listed[5], r"^=> +\d+ +if \(n < 2\)")
        self.assertIn("static void leap", self.script("list leap")[5])
        self.assertIn("For the debugger", self.script("list variables.c:1")[0])

    def test_addresses_and_registers(self):
        self.compile(VARIABLES, "-O0", "-g")
        self.assertEqual(self.script(f"""
            puts [x /u w state+4]; puts [x state+8-4]; puts [x /u b {{&state.grid[1][0]}}]
            until variables.c:{line("pass")}; puts [x /u w block+4]
            set_memory /u w block+8 -1 0x10; print block
            set_register RF 3 -2; puts [info registers RF 3]"""),
                         ["0x00000005", "0x00000005", "0x04", "0x00000008", "{words = {7, 8, -1, 16, 0, 0}}", "0xfffffffe"])
        self.assert_refused("set_memory value 256", "does not fit in 8 bits")
        self.assert_refused("set_register RF 3 0x100000000", "does not fit in 32 bits")

    def test_pointers_into_another_space(self):
        source = self.write("a.c", "#define FAR __attribute__((address_space(1)))\nFAR int far = 5;\nint near = 6;\n"
                                   "struct { FAR int *to; } box = {&far};\nint main(void) {\n FAR int *p = box.to;\n int *q = &near;\n return *p - *q + 1; }")
        self.compile(source, "-O0", "-g", machine=MACHINES / "two_spaces.adf")
        self.assertEqual(self.script("until a.c:8; print far; print *p; print *q"), ["5", "5", "6"])
        self.assert_refused("print *box.to", "several address spaces")

    def test_tcl_keeps_its_commands(self):
        self.compile(self.write("a.c", "int main(void) { return 0; }"))
        self.assertEqual(self.script("proc f {a} {set b 1; info locals}; puts [f 1]; puts [llength [list]]; set var 3; list $var 2"), ["a b", "0", "3 2"])
        self.assertEqual(self.script("proc print {x} {puts <$x>}; print a[list b]"), ["<ab>"])
        self.assert_refused("step", "ttacc -g")


class Optimised(SourceCase):
    def test_globals_at_every_level(self):
        for level in "0123s":
            self.compile(OPTIMISED, f"-O{level}", "-g")
            printed, *values = self.script("run; print totals.sum; print totals.turns; print samples[7]; print is_done; print weights")
            self.assertEqual(values, [*printed.split(), "9", "{3, -5, 7}"])
        self.assertEqual(self.script("print is_done"), ["0"])
        self.assert_refused("run; print never_read", "ttacc -k never_read")
        self.assert_refused("until add; finish; print i", "-O0")
        self.compile(OPTIMISED, "-g", "-k", "never_read")
        self.assertEqual(self.script("run; print never_read")[1], "40")

    def test_code_is_unchanged(self):
        def code(*flags):
            self.compile(VARIABLES, *flags)
            return re.sub(r" \{0x4000[^}]*}|\s*#.*", "", run("tta", "dis", "-a", SMALL, self.program).stdout.decode()).strip()

        self.assertEqual(code("-g"), code())

    def test_description_survives_assembly(self):
        self.compile(OPTIMISED, "-g")
        text = run("tta", "dis", "-a", SMALL, self.program).stdout.decode()
        run("tta", "as", "-a", SMALL, "-o", self.program, self.write("a.tceasm", text))
        self.assertEqual(self.script("run; print totals.turns")[1], "41")
        for damaged, message in (re.sub(r".*debug_v1 type.*\n", "", text), "lacks a row"), (text + "#:tta debug_v1 type 1 x\n", "damaged"):
            self.assertIn(message, run("tta", "as", "-a", SMALL, "-o", self.program, self.write("a.tceasm", damaged), status=1).stderr.decode())

    def test_inlined_functions_have_their_own_cycles(self):
        self.compile(OPTIMISED, "-g")
        self.simulate(f"--profile={self.folder / 'profile'}", "--callgrind", self.folder / "calls")
        total, table = (self.folder / "profile").read_text().split("\n\n")[:2]
        cycles = {row.split(None, 6)[6]: int(row.split()[0]) for row in table.splitlines()[1:]}
        self.assertEqual(sum(cycles.values()), int(total.split()[0]))
        self.assertGreater(cycles["mix (inlined in add)"], 5 * cycles["add"])
        self.assertRegex((self.folder / "calls").read_text(), rf"\ncalls=1 .*\n\d+ \d+ {cycles['mix (inlined in add)']}\n")
        run("tta", "report", "-a", SMALL, "-o", self.folder / "report.html", OPTIMISED)
        self.assertIn("mix (inlined in add)", (self.folder / "report.html").read_text())


if __name__ == "__main__":
    unittest.main()
