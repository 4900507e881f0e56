"""Stream files in suites, reports and explorations."""
import os
import re
import subprocess
import unittest

import harness
from designer import TestCase, read_results, tta

GAIN = """int main(void)
{
    for (;;) {
        int is_ready, sample;
        _TCE_STREAM_IN_STATUS(0, is_ready);
        if (!is_ready)
            return 0;
        _TCE_STREAM_IN(0, sample);
        _TCE_STREAM_OUT(sample * 2);
    }
}
"""
SAMPLES = bytes(range(256)) * 40
DOUBLED = bytes(2 * sample & 255 for sample in SAMPLES)


class Streams(TestCase):
    def setUp(self):
        super().setUp()
        self.suite = self.folder / "suite"
        self.suite.mkdir()
        self.source, self.machine = self.write("suite/gain.c", GAIN), self.suite / "m.adf"
        tta("new", "-o", self.machine, "add-unit", "SIN", "stream_in,stream_in_status", "add-unit", "SOUT", "stream_out")
        (self.suite / "SIN.in").write_bytes(SAMPLES)
        # No job may touch these.
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        self.write("SIN.in", "not this")
        self.write("SOUT.out", "mine")

    def tearDown(self):
        self.assertEqual((self.folder / "SOUT.out").read_text(), "mine")

    def test_streams_count_as_output(self):
        (self.suite / "other.inputs").mkdir()
        self.write("suite/other.inputs/SIN.in", "\x01\x02")
        self.write("suite/other.c", GAIN)
        tta("test", "--update", self.suite)
        self.assertEqual((self.suite / "gain.outputs/SOUT.out").read_bytes(), DOUBLED)
        self.assertEqual((self.suite / "other.outputs/SOUT.out").read_bytes(), b"\x02\x04")
        self.source.write_text(GAIN.replace("* 2", "* 4"))
        self.write("suite/other.c", "int main(void) { return 0; }")
        output = tta("test", "--update", self.suite, status=1)
        self.assertRegex(output, r"(?s)gain.outputs/SOUT.out at byte 1:.*other.outputs/SOUT.out is expected, and the program did not write it")
        (self.folder / "hand").mkdir()
        subprocess.run(re.search("by hand: +(.*)", output)[1], shell=True, check=True, cwd="hand", env=dict(os.environ, PATH=f"{harness.BIN}:{os.environ['PATH']}"))
        self.assertEqual((self.folder / "hand/run/SOUT.out").read_bytes(), bytes(4 * sample & 255 for sample in SAMPLES))

    def test_an_output_with_nothing_to_compare_it_with_fails(self):
        self.write("suite/gain.expected", "")
        self.assertIn("the program wrote SOUT.out", tta("test", self.suite, status=1))

    def test_a_missing_input_fails_the_run(self):
        (self.suite / "SIN.in").unlink()
        for command in (["test", "--update", self.suite], ["report", "-a", self.machine, self.source], ["explore", "-a", self.machine, "-o", "search", self.source]):
            self.assertIn("the input stream SIN.in is missing", tta(*command, status=1))
        self.assertIn(b"SIN.in is missing", harness.run("ttacc", "--verify", "-a", self.machine, self.source, status=1).stderr)

    def test_streams_travel(self):
        self.need("parallel")
        tta("test", "--update", "--via", "parallel", self.suite)
        self.assertEqual((self.suite / "gain.outputs/SOUT.out").read_bytes(), DOUBLED)

    def test_every_design_of_an_exploration_gets_the_input(self):
        command = ["explore", "-a", self.machine, "-o", "search", "--budget", 3, self.source]
        tta(*command)
        self.assertEqual([(row["status"], int(row["cycles"]) > len(SAMPLES)) for row in read_results(self.folder / "search")], [("ok", True)] * 3)
        (self.suite / "SIN.in").write_bytes(b"other")
        self.assertIn("only --budget may change", tta(*command, status=1))

    def test_a_design_whose_stream_differs_is_not_ranked(self):
        self.source.write_text("volatile int a; int main(void) { unsigned now; a = a * a + (a | 8); _TCE_ECC(0, now); _TCE_STREAM_OUT(now); return 0; }")
        tta("edit", "-a", self.machine, "-i", "add-operation", "IO", "ecc")
        tta("explore", "-a", self.machine, "-o", "search", "--budget", 7, "--no-verify", self.source)
        self.assertIn("wrong-output", [row["status"] for row in read_results(self.folder / "search")])


if __name__ == "__main__":
    unittest.main()
