"""Single passes on machine IR from text, the verifier, and the round trip through the parser.

In passes/*.mir, a line `; RUN: MACHINE [EDIT...] : PASS... [=> PREFIX]` runs those passes on the file, for the machine
as `tta edit` changes it, and checks the result against the lines with that prefix (CHECK by default).
"""
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from harness import MACHINES, TestCase, run, run_command

FILECHECK = os.environ.get("FILECHECK", "FileCheck-22")
DRIVER = sys.argv.pop(1)
HERE = Path(__file__).parent
SMALL = MACHINES / "small3.adf"


class Passes(TestCase):
    def test_files(self):
        for source in sorted(HERE.glob("passes/*.mir")):
            runs = re.findall(r"^; RUN: (\S+) (.*?): (.*?)(?: => (\S+))?$", source.read_text(), re.MULTILINE)
            self.assertTrue(runs, source)
            for name, edits, passes, prefix in runs:
                with self.subTest(file=source.name, prefix=prefix):
                    machine = MACHINES / f"{name}.adf"
                    if edits:
                        run("tta", "edit", "-a", machine, "-o", machine := self.folder / "edited.adf", *edits.split())
                    done = run_command(DRIVER, machine, source, *passes.split())
                    checked = subprocess.run([FILECHECK, f"--check-prefix={prefix or 'CHECK'}", source], input=done.stdout, capture_output=True)
                    self.assertEqual(checked.returncode, 0, checked.stderr.decode())

    def test_a_label_is_printed_before_its_block_is_known(self):
        source = self.write("a.c", "void *volatile t, *volatile u; int main(void) { t = &&a; u = &&b; goto *t; a: return 1; b: return 2; }")
        listing = run("ttacc", "-a", SMALL, "--print-after=all", "-o", self.folder / "a.tpef", source).stderr.decode()
        self.assertRegex(listing, r"(?s)@t, label\d.*@t, @main:block\d")


class RoundTrip(TestCase):
    def parsed(self, machine, text):
        return run_command(DRIVER, machine, self.write("a.mir", text)).stdout.decode()

    def test_every_form_reads_back(self):
        """Frequencies follow from rounded odds, so they alone may differ."""
        def plain(text):
            return re.sub(r"frequency \S+|^[#;].*\n", "", text, flags=re.MULTILINE)

        assembly = self.write("assembly.c", r"""int f(int x) { register int y __asm__("RF.5") = x;
            __asm__ volatile("%1 -> %0 ;\n%2 -> RF.9 ;" : "+r"(x) : "r"(y), "i"(4) : "RF.9"); _TCEFU_ADD("ALU", x, 1, x); return x; }""")
        for name, source in [("dsp6", "edges.c"), ("small3", "frames.c"), ("word64", "loops.c"), ("small3", assembly)]:
            machine = MACHINES / f"{name}.adf"
            dumps = run("ttacc", "-w", "-a", machine, "--disable-internalize", "--print-after=all", "-o", self.folder / "a.tpef", HERE / "programs" / source,
                        self.write("main.c", "__attribute__((weak)) int main(void) { return 0; }")).stderr.decode()
            parts = re.findall(r"^[#;] after (\S+)\n(.*?)(?=^[#;] after )", dumps, re.MULTILINE | re.DOTALL)
            variables = "".join(re.findall(r"^global .*\n", dict(parts)["select"], re.MULTILINE))
            for stage in ("build", "cfg", "if-convert", "registers", "allocate"):
                with self.subTest(source=source, stage=stage):
                    text = variables + "".join(body for after, body in parts if after == stage)
                    self.assertIn("function _start", text)
                    again = self.parsed(machine, text)
                    self.assertEqual(sorted(plain(again).split("function ")), sorted(plain(text).split("function ")))

    def test_files_as_editors_save_them(self):
        text = "global g: 4 bytes, align 4\nfunction f\nn0:\n  return @g+2\n  -> n1\n"
        self.assertEqual(self.parsed(SMALL, "\ufeff" + text.replace("\n", "\r\n").rstrip()), self.parsed(SMALL, text))

    def test_mistakes_name_their_line(self):
        for line, message in [("%0 = frob 1", "an operation at 'frob 1'"), ("%0 = add 1,", "an operand"), ("return @nothing", "a global or a function"),
                              ("%0 = ld32 8 [bytes 4", "']'"), ("-> n99999999", "a smaller number"), ("return 1 2", "the end of the line"),
                              ("function f", "a name that is not taken")]:
            done = run_command(DRIVER, SMALL, self.write("a.mir", f"function f\nn0:\n  {line}\n"), status=1)
            self.assertIn(f"a.mir:3: error: expected {message}", done.stderr.decode())


class Verifier(TestCase):
    LOOP = "-> n2(0)| n2(%1):| %2 = add %1, 1| %3 = eq %2, 10| branch if %3| -> n3| -> n2(%2), {} trips| n3:| return| -> n1"

    def verdict(self, body, stage="cfg"):
        source = self.write("a.mir", "function f\nn0:\n%0 = arguments\n" + body.replace("|", "\n"))
        return run_command(DRIVER, SMALL, source, stage, status=None).stderr.decode()

    def test_a_true_trip_count_passes(self):
        self.assertEqual(self.verdict(self.LOOP.format(10)), "")

    def test_each_broken_rule_is_named(self):
        for body, message in [
            (self.LOOP.format(9), "said to make 9 trips, but goes on after 9"), (self.LOOP.format(11), "but ends after 10"),
            ("-> n2, 4 trips| n2:", "has the facts of a loop, and repeats none"),
            ("return %5| -> n1", "%5 is never defined"), ("%0 = add 1, 2", "%0 is defined twice"), ("%1 = add %2, 1| %2 = add %0, 1", "%2 does not dominate"),
            ("branch if %0| -> n2| -> n3| n2:| %1 = add %0, 1| -> n3| n3:| return %1| -> n1", "%1 does not dominate"),
            ("-> n2(1, 2)| n2(%1):", "n2 has 1 parameters, and gets 2 arguments"), ("%1 = add %0", "'add' has the wrong number of operands"),
            ("%1:guard = add %0, 1", "%1 is a guard, but may hold more"), ("%1:0x8 = add %0, 1", "does not fit its bank"),
            ("%1 = add %0, 4294967296", "wider than the word"), ("%1 = add frame0, 1", "there is no frame0"),
            ("%1 = ld32 %0", "description of memory"), ("%1 = select 1, 2", "a guard is missing"), ("branch if %0| -> n2| n2:", "1 successors do not suit"),
            ("call @f| %1 = add %0, 1| -> n2| n2:", "a step follows a transfer of control"), ("call @f| -> n2 jump| n2:", "passes to a node of its own"),
            ("-> n1", "only returns lead to the exit"), ("-> n2| n2: address taken,", "lead to landings"),
            ('assembly {"..."}', "not marked as assembly, and holds 1"), ("-> n2| n2: as written,", "is marked as assembly, and holds 0"),
            ("%1 = rotl %0, 1", "the machine has no 'rotl'"), ("%1 = load %0 [bytes 4]", "an access has no operation"),
        ]:
            self.assertIn(message, self.verdict(body), body)


if __name__ == "__main__":
    unittest.main()
