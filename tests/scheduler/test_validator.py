"""The validator rejects every corruption that changes what a program does, and the compiler recovers.

With the argument `all`, this is the long campaign, and prints its table.
"""
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

from harness import BIN, MACHINES, ROOT, compile_and_run, run_command

CORRUPT = BIN.parent / "tests/bin/corrupt"
PROGRAM = Path(__file__).parent / "programs/validator/corruptible.c"
EXITS = PROGRAM.with_name("many_exits.c")


def corrupt(cases):
    """By kind: trials, those that are harmful, those rejected, and those harmful but not rejected."""
    totals = defaultdict(lambda: [0, 0, 0, 0])
    for seed, (machine, source, code_trials, allocation_trials) in enumerate(cases):
        done = run_command(CORRUPT, MACHINES / f"{machine}.adf", source, seed, code_trials, allocation_trials)
        for line in done.stdout.decode().splitlines():
            kind, counts = line.split(": ")
            totals[kind] = [total + int(count) for total, count in zip(totals[kind], counts.split())]
    return totals


class Validator(unittest.TestCase):
    def test_corruptions(self):
        totals = corrupt([("dsp6", PROGRAM, 200, 3), ("hardware_loop", PROGRAM, 60, 0), ("guard_latency", PROGRAM, 60, 0),
                          ("tiny", PROGRAM, 30, 3), ("dsp6", EXITS, 60, 0)])
        for kind, (_, harmful, _, missed) in totals.items():
            self.assertGreater(harmful, 0, kind)
            self.assertEqual(missed, 0, kind)

    def test_chained_choices_pass(self):
        source = PROGRAM.with_name("chained_choices.c")
        expected = compile_and_run(MACHINES / "tiny.adf", "-O0", source).output
        for machine in ("wide12", "dsp6"):
            self.assertEqual(compile_and_run(MACHINES / f"{machine}.adf", "-O3", source).output, expected)

    def test_unusual_branches_pass(self):
        source = PROGRAM.with_name("unusual_branches.c")
        expected = compile_and_run(MACHINES / "tiny.adf", "-O0", source).output
        for machine in ("wide12", "big_endian", "sparse"):
            self.assertEqual(compile_and_run(MACHINES / f"{machine}.adf", "-O3", source).output, expected)

    def test_an_unrolled_loop_may_carry_no_value(self):
        source = PROGRAM.with_name("waiting_loop.c")
        self.assertEqual(compile_and_run(MACHINES / "wide12.adf", "-O2", "--disable=delay-slots", source).output, b"ss5\n")

    def test_an_input_with_no_latch_may_differ_after_an_overlap(self):
        with tempfile.TemporaryDirectory() as folder:
            machine, source = Path(folder, "a.adf"), Path(folder, "a.c")
            source.write_text("volatile double a = 3, b = 5; int main(void) { a = a * b; }")
            run_command(BIN / "tta", "new", "-o", machine, "--random", 21102)
            self.assertNotIn(b"internal error", run_command(BIN / "ttacc", "-a", machine, "-o", Path(folder, "a.tpef"), source).stderr)

    def refuse(self, times):
        return subprocess.run([CORRUPT, MACHINES / "dsp6.adf", PROGRAM, "lagged", str(times)], capture_output=True, text=True)

    def test_a_refused_function_is_compiled_again(self):
        done = self.refuse(2)
        self.assertEqual((done.returncode, done.stdout.encode()), (0, compile_and_run(MACHINES / "dsp6.adf", PROGRAM).output))
        self.assertEqual(done.stderr.count("warning: internal error: the code for 'lagged' fails validation"), 2)
        self.assertIn("the proof needs more work than", done.stderr)
        self.assertIn("please report it", done.stderr)

    def test_the_simplest_code_must_pass(self):
        done = self.refuse(3)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("error: internal error: the code for 'lagged' fails validation", done.stderr)


def campaign():
    cases = [(machine.stem, PROGRAM, 100, 5) for machine in sorted(MACHINES.glob("*.adf"))]
    cases += [("dsp6", ROOT / f"bench/programs/{name}.c", 50, 0) for name in ("adpcm", "fft", "huffman", "sort", "viterbi", "vm")]
    print(f"{'':20} {'trials':>8} {'harmful':>8} {'rejected':>8} {'missed':>8}")
    for kind, counts in corrupt(cases).items():
        print(f"{kind:20}", *(f"{count:8}" for count in counts))


if __name__ == "__main__":
    campaign() if sys.argv[1:] == ["all"] else unittest.main()
