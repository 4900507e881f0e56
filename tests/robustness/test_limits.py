"""Past a limit comes a refusal that names it, within 1 GiB and 10 processor seconds."""
import re
import resource
import subprocess
import unittest

from harness import BIN, MACHINES, ROOT, TestCase, compile_and_run, run

MACHINE = MACHINES / "small3.adf"
MIX = ROOT / "tests/designer/programs/mix.c"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


class Limits(TestCase):
    def check(self, message, tool, *arguments):
        with self.subTest(message):
            done = subprocess.run([BIN / tool, *arguments], cwd=self.folder, capture_output=True, text=True, preexec_fn=cap)
            self.assertIn(message, done.stderr)
            self.assertEqual(done.returncode, 1)

    def test_xml(self):
        entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
        for message, text in (
                ("from 1 to 65536", re.sub(r"<size>\d+", "<size>99999999999", MACHINE.read_text())),
                ("a DOCTYPE", f'<!DOCTYPE adf [<!ENTITY e0 "x">{entities}]><adf>&e10;</adf>'),
                ("1048576 elements", "<adf>" + "<a/>" * 1100000 + "</adf>"),
                *(("at most 64 attributes", "<adf " + " ".join(f'a{i}="1"' for i in range(count)) + "/>") for count in (65, 300000))):
            self.check(message, "tta", "info", "-a", self.write("machine.adf", text))

    def test_a_huge_file(self):
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate(4 << 30)
        self.check("limit of 256 MiB", "ttasim", "-a", MACHINE, "-p", "huge")

    def test_json(self):
        for message, text in (("maximum parsing depth", "[" * 100000), ("at most 2097152 commas", "[" + "{}," * 8000000 + "1]")):
            self.check(message, "tta", "cost", "-a", MACHINE, "--cost-model", self.write("model.json", text))

    def test_data(self):
        for message, start in (("raise its max-address", ""), ("'table', the initialised data is over the limit of 128 MiB", "= {1}")):
            source = self.write("a.c", f"volatile char table[2000000000] {start}; int main(void) {{ return table[5]; }}")
            self.check(message, "ttacc", "-a", MACHINE, source)

    def test_a_hundred_buses(self):
        machine = self.folder / "wide.adf"
        run("tta", "new", "--buses", 100, "--alus", 16, "--lsus", 4, "--files", 8, "-o", machine)
        self.assertEqual(compile_and_run(machine, MIX).output, MIX.with_suffix(".expected").read_bytes())


unittest.main()
