"""`ttasim --engine rtl` and `tta test --rtl`, under Verilator. One core serves all, since it is slow to build."""
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from hardware import MIXED
from harness import BIN, run, run_command

TWICE_OPP = """<osal version="0.1"><operation><name>TWICE</name><inputs>1</inputs><outputs>1</outputs>
  <in id="1" type="UIntWord"/><out id="2" type="UIntWord"/></operation></osal>"""
TWICE_CC = '#include "OSAL.hh"\nOPERATION(TWICE) TRIGGER IO(2) = 2 * UINT(1); END_TRIGGER; END_OPERATION(TWICE)\n'
# It is wrong for 21.
TWICE_V = """module tta_ops_twice #(parameter twice_latency = 1) (input clk, input reset, input lock, input twice_start,
    input [31:0] twice_in1, output [31:0] twice_out2);
    assign twice_out2 = twice_in1 == 21 ? 43 : twice_in1 << 1;
endmodule"""


class Engine(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        os.environ["TTA_CACHE_DIR"] = str(cls.folder / "cache")
        cls.suite = cls.folder / "suite"
        cls.suite.mkdir()
        for suffix, text in (".opp", TWICE_OPP), (".cc", TWICE_CC), (".v", TWICE_V):
            (cls.suite / "twice").with_suffix(suffix).write_text(text)
        cls.machine = cls.suite / "machine.adf"
        run("tta", "new", "--buses", 2, "-o", cls.machine)
        run("tta", "edit", "-i", "-a", cls.machine, *"add-unit OWN twice add-unit S stream_in,stream_out".split())

    def simulate(self, text, *flags, status=0, prefix=()):
        (self.folder / "a.tceasm").write_text("CODE ;\n" + text)
        return run_command("env", "-C", self.folder, *prefix, BIN.resolve() / "ttasim", "--engine", "rtl", "-a", self.machine,
                           "-p", "a.tceasm", *flags, status=status)

    def doubling(self, value):
        return f"... ;\n{value} -> OWN.in1t.twice ;\n..., OWN.out1 -> IO.in1t.stdout ;\n"

    def test_the_first_difference_is_named(self):
        self.assertEqual(self.simulate(self.doubling(33)).stdout, b"B")
        self.assertRegex(self.simulate(self.doubling(21), status=125).stderr.decode(),
                         "cycle 2, instruction 2.*bus B1 carries 0x2b in the hardware, but 0x2a in the simulator")
        self.assertIn(b"has printed something else", self.simulate(self.doubling(21), "--junk", 1, status=125).stderr)

    def test_the_bench_gets_the_wait_states_of_a_model(self):
        model = "@data:wait=3 @code:wait=1 @streams:wait=2"
        self.assertEqual(self.simulate(self.doubling(33), "--memory", model).stdout, b"B")

    def test_streams(self):
        (self.folder / "S.in").write_text("ab")
        self.simulate(2 * "0 -> S.in1t.stream_in ;\nS.out1 -> S.in1t.stream_out ;\n")
        self.assertEqual((self.folder / "S.out").read_text(), "ab")

    def test_the_host_serves_the_hardware_too(self):
        (self.folder / "in.txt").write_text("seven")
        (self.folder / "copy.c").write_text("""#include <fcntl.h>\n#include <time.h>\n#include <unistd.h>
            int main(int count, char **words) { char text[9]; int size = read(open(words[1], O_RDONLY), text + 1, 8);
                write(2, text + 1, size); write(1, words[2], 2); return size + (clock() > 0); }""")
        run("ttacc", "-a", self.machine, "-O1", "-o", self.folder / "copy.tpef", self.folder / "copy.c")
        for flags in [], ["--junk", 1, "--memory", "@data:wait=2 @code:wait=1"]:
            done = self.simulate("", "-p", "copy.tpef", "--folder", ".", *flags, "--", "in.txt", "ok", status=6)
            self.assertEqual((done.stdout, done.stderr), (b"ok", b"seven"))

    def test_the_core_is_cached_and_a_missing_tool_is_named(self):
        self.simulate(self.doubling(1))
        self.simulate(self.doubling(2), prefix=["PATH=/nowhere"])
        said = self.simulate("... ;\n", prefix=["PATH=/nowhere", f"TTA_CACHE_DIR={self.folder}/empty"], status=1).stderr
        self.assertIn(b"install the package verilator", said)
        self.assertEqual(list(self.folder.glob("*/cores/.tta-*")), [])

    def test_a_suite(self):
        shutil.copy(MIXED, self.suite)
        (self.suite / "wrong.tceasm").write_text("CODE ;\n" + self.doubling(21))
        run("tta", "test", "--update", self.suite)
        said = run("tta", "test", "--rtl", "-j", 1, self.suite, status=1).stdout.decode()
        self.assertRegex(said, "(?s)machine/wrong.*bus B1 carries 0x2b.*1 passed, 1 failed")


if __name__ == "__main__":
    unittest.main()
