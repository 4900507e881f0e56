"""Runs the FileCheck files in programs/.

A line `// RUN: MACHINE FLAG... [=> PREFIX]` compiles the file with every function kept, and checks the selected
operations against the lines with that prefix (CHECK by default).
"""
import os
import re
import subprocess
import unittest
from pathlib import Path

from common import CompilerTest
from harness import MACHINES

FILECHECK = os.environ.get("FILECHECK", "FileCheck-22")


class Passes(CompilerTest):
    def test_files(self):
        for source in sorted(Path(__file__).with_name("programs").glob("*.c")):
            for machine, flags, prefix in re.findall(r"^// RUN: (\S+)(.*?)(?: => (\S+))?$", source.read_text(), re.MULTILINE):
                with self.subTest(file=source.name, prefix=prefix):
                    selected = self.selected(source.read_text() + "int main(void) { return 0; }", "--disable-internalize",
                                             "--disable=search", *flags.split(), machine=MACHINES / f"{machine}.adf")
                    checked = subprocess.run([FILECHECK, f"--check-prefix={prefix or 'CHECK'}", source], input=selected,
                                             capture_output=True, text=True)
                    self.assertEqual(checked.returncode, 0, checked.stderr)


if __name__ == "__main__":
    unittest.main()
