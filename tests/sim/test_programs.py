"""The engines agree on compiled programs, also when stopped at a random cycle, and strict mode accepts them.

    test_programs.py [MACHINE.adf...]      every benchmark on those machines; by default, a few on a few
"""
import json
import random
import re
import sys
import unittest
from pathlib import Path

from harness import BIN, MACHINES, ROOT, TestCase, run, skip_without

PROGRAMS = ROOT / "bench/programs"
CHOSEN = [Path(argument) for argument in sys.argv[1:]]
CELLS = [(machine, source) for machine in CHOSEN for source in sorted(PROGRAMS.glob("*.c"))] or [
    (MACHINES / f"{machine}.adf", PROGRAMS / f"{name}.c")
    for machine, name in [("dsp6", "nbody"), ("big_endian", "vm"), ("word64", "sort"), ("hardware_loop", "fir")]]
OTHER_WAYS = (["--engine=translate", "--translate-threshold=1"], ["--engine=auto", "--translate-threshold=20"],
              ["--strict"])


class Programs(TestCase):
    def observe(self, machine, *flags):
        """All that a run leaves: its status, output, messages and statistics."""
        statistics = self.folder / "statistics.json"
        done = run("ttasim", "-a", machine, "-p", self.folder / "a.tpef", "--stats-json", statistics, *flags,
                   status=None)
        return done.returncode, done.stdout, done.stderr, json.loads(statistics.read_text())

    def check_cell(self, machine, source):
        run("ttacc", "-a", machine, "-o", self.folder / "a.tpef", source)
        whole = self.observe(machine, "--engine=interpret")
        self.assertEqual(whole[:3], (0, source.with_suffix(".expected").read_bytes(), b""))
        for way in OTHER_WAYS:
            self.assertEqual(self.observe(machine, *way), whole)
        limit = f"--max-cycles={random.Random(machine.stem + source.stem).randrange(whole[3]['cycles'])}"
        self.assertEqual(self.observe(machine, limit, "--engine=translate", "--translate-threshold=50"),
                         self.observe(machine, limit, "--engine=interpret"))

    def translations(self, machine, *flags):
        """The run without its messages, and the verdict and blocks of each translation."""
        status, output, log, statistics = self.observe(machine, "--engine=translate", "--translate-threshold=20",
                                                       "--log-translations", *flags)
        lines = re.findall(r"steps: (\w+); blocks at (.*)", log.decode())
        return (status, output, b"", statistics), [(verdict, blocks.split()) for verdict, blocks in lines]

    def test_translations_are_merged_and_can_be_skipped(self):
        machine = MACHINES / "dsp6.adf"
        run("ttacc", "-a", machine, "-o", self.folder / "a.tpef", PROGRAMS / "vm.c")
        whole = self.observe(machine, "--engine=interpret")
        observed, log = self.translations(machine)
        self.assertEqual(observed, whole)
        self.assertTrue(any(set(blocks) > set(log[0][1]) for _, blocks in log), log)
        observed, log = self.translations(machine, "--skip-translations=2-3")
        self.assertEqual(observed, whole)
        self.assertEqual([verdict for verdict, _ in log[:4]], ["done", "skipped", "skipped", "done"])

    def test_engines_agree(self):
        for machine, source in CELLS:
            with self.subTest(f"{machine.stem}/{source.stem}"):
                self.check_cell(machine, source)


if __name__ == "__main__":
    skip_without(BIN / "ttacc")
    unittest.main(argv=sys.argv[:1])
