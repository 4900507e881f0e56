"""Runs the FileCheck files in programs/.

A line `// RUN: MACHINE FLAG... [=> PREFIX]` compiles the file, with every function kept and none inlined, and checks
all that ttacc prints against the lines with that prefix (CHECK by default).
"""
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import MACHINES, TestCase, run

FILECHECK = os.environ.get("FILECHECK", "FileCheck-22")


class Passes(TestCase):
    def check(self, source, machine, flags, prefix):
        done = run("ttacc", "-a", MACHINES / f"{machine}.adf", "--disable-internalize", "--disable=inline,specialise",
                   "-o", "-" if "-S" in flags else self.folder / "a.tpef", *flags, source,
                   self.write("main.c", "__attribute__((weak)) int main(void) { return 0; }"))
        checked = subprocess.run([FILECHECK, f"--check-prefix={prefix}", source], input=done.stderr + done.stdout,
                                 capture_output=True)
        self.assertEqual(checked.returncode, 0, checked.stderr.decode())

    def test_files(self):
        for source in sorted(Path(__file__).with_name("programs").glob("*.c")):
            runs = re.findall(r"^// RUN: (\S+) (.*?)(?: => (\S+))?$", source.read_text(), re.MULTILINE)
            self.assertTrue(runs, source)
            for machine, flags, prefix in runs:
                with self.subTest(file=source.name, prefix=prefix):
                    self.check(source, machine, flags.split(), prefix or "CHECK")


if __name__ == "__main__":
    unittest.main()
