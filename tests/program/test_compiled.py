"""Compiled benchmarks come back from assembly and from their images. Given ADFs, each benchmark on each."""
import re
import sys
import unittest
from pathlib import Path

from harness import MACHINES, ROOT, TestCase, run

BENCHMARKS = sorted((ROOT / "bench/programs").glob("*.c"))
NAMES = ["dsp6", "wide12", "big_endian", "word64", "clustered", "relative_jumps", "port_guards"]


def cells():
    if sys.argv[1:]:
        return [(Path(machine), source) for machine in sys.argv[1:] for source in BENCHMARKS]
    return [(MACHINES / f"{NAMES[number % len(NAMES)]}.adf", source) for number, source in enumerate(BENCHMARKS)]


class Compiled(TestCase):
    def check_assembly(self, machine, program):
        text, again = self.folder / "p.tceasm", self.folder / "again.tpef"
        run("tta", "dis", "-a", machine, "-o", text, program)
        self.assertIn(":procedure _exit;", text.read_text())
        run("tta", "as", "-a", machine, "-o", again, text)
        self.assertEqual(again.read_bytes(), program.read_bytes())

    def run_from_images(self, machine, program):
        """An image has no symbols, so the end of the run is marked again by its address."""
        listing = run("tta", "dis", "-a", machine, "-n", program).stdout.decode()
        end = int(re.search(r":procedure _exit;.*?# @(\d+)", listing, re.DOTALL)[1])
        parts = []
        for options in [[]] + [["--data", space, "-w", 4] for space in sorted(set(re.findall(r"^DATA (\w+)", listing, re.MULTILINE)))]:
            run("tta", "image", "-a", machine, *options, "-o", self.folder / "p.img", program)
            parts.append(run("tta", "image", "-a", machine, *options, "--decode", self.folder / "p.img").stdout.decode())
        lines = parts[0].splitlines(keepends=True)
        lines.insert(1 + end, ":procedure _exit;\n")
        lines.insert(2, ":procedure rest;\n")
        return run("ttasim", "-a", machine, "-p", self.write("decoded.tceasm", "".join(lines + parts[1:]))).stdout

    def test_benchmarks(self):
        program = self.folder / "p.tpef"
        for machine, source in cells():
            with self.subTest(machine=machine.stem, program=source.stem):
                run("ttacc", "-a", machine, "-g", "--disable=search", "-o", program, source)
                self.check_assembly(machine, program)
                self.assertEqual(self.run_from_images(machine, program), source.with_suffix(".expected").read_bytes())


unittest.main(argv=sys.argv[:1])
