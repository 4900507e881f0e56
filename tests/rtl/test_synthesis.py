"""`tta synth`, on a machine that is small enough to synthesise in a few seconds, and the chip around its core."""
import json
import shutil
import unittest

from hardware import MIXED, simulate
from harness import BIN, TestCase, run, run_command

SMALLEST = ("--buses 1 --immediate 8 --reads 1 --registers 2 --predicates 0 --memory 1024 remove-unit ALU,LSU remove-file IU "
            "add-unit ALU add,xor width=8 set-file RF width=8 set-bus B0 width=8")
PROGRAM = "CODE ;\n1 -> ALU.in2 ;\n64 -> ALU.in1t.add ;\nALU.out1 -> IO.in1t.stdout ;\n3 -> gcu.pc.jump ;\n... ;\n... ;\n"
RECEIVER = """module receiver;
    reg clk = 0;
    reg [7:0] received;
    wire tx;
    tta_chip chip (clk, tx);
    always #1 clk = !clk;
    initial begin
        repeat (%d) begin
            @(negedge tx) #9 repeat (8) #18 received = {tx, received[7:1]};
            #18 if (tx) $write("%%h", received);
        end
        $finish;
    end
    initial #40000 $finish;
endmodule"""


class Synthesis(TestCase):
    def new_machine(self, words):
        run("tta", "new", "-o", self.folder / "machine.adf", *words.split())
        return self.folder / "machine.adf"

    def without_tools(self, *arguments):
        return run_command("env", "PATH=/nowhere", BIN / "tta", "synth", *arguments, status=1).stderr.decode()

    def test_standard_cells(self):
        machine = self.new_machine(SMALLEST)
        report = json.loads(run("tta", "synth", "-a", machine, "--json", "-o", self.folder / "kept").stdout)
        parts = {part["name"] or part["kind"]: part["area"] for part in report["parts"]}
        self.assertEqual(set(parts), {"interconnect", "fetch", "decoder", "RF", "ALU", "IO", "gcu"})
        self.assertAlmostEqual(sum(parts.values()), report["area"], delta=1)
        # Its 16 bits have a flip-flop of 96 units each, and less than twice that again around it.
        self.assertTrue(16 * 96 < parts["RF"] < 3 * 16 * 96, parts)
        self.assertTrue(1 < report["period_ns"] < 4, report)
        for end in report["critical_path"][0], report["critical_path"][-1]:
            self.assertRegex(end, r"^(unit (ALU|IO|gcu)|file RF|decoder|fetch): \w+")
        self.assertIn("DFFPOSX1", (self.folder / "kept/cells.v").read_text())
        self.assertIn("install the package yosys", self.without_tools("-a", machine))

    def test_a_bitstream(self):
        machine, pins = self.new_machine(SMALLEST), self.write("board.pcf", "\ufeffset_io clk 21\r\nset_io tx 8")
        said = run("tta", "synth", "-a", machine, "--ice40", "hx1k", "--pins", pins, "--quick", "-o", self.folder / "chip",
                   self.write("a.tceasm", PROGRAM)).stdout.decode()
        self.assertRegex(said, r"of 1280 logic cells(?s:.*)MHz\nCritical path\n  from ")
        self.assertIn(bytes.fromhex("7eaa997e"), (self.folder / "chip/tta_chip.bin").read_bytes()[:16])

    def test_the_chip_prints_through_its_uart(self):
        machine = self.new_machine("--buses 4 --multipliers 1 --memory 2048 --lsus 2 add-unit IO2 stdout")
        program, chip = self.folder / "a.tpef", self.folder / "chip"
        together = self.write("together.tceasm", "CODE ;\n65 -> LSU0.in2, 66 -> LSU1.in2, 0 -> LSU0.in1t.st32, 4 -> LSU1.in1t.st8 ;\n"
                              + "".join(f"{text} ;\n" for text in [
                                  "4 -> LSU0.in1t.ldu8, 0 -> LSU1.in1t.ld32", "0 -> LSU0.in1t.ldu8, 0 -> LSU1.in1t.st32",
                                  "4 -> LSU0.in1t.st8, 4 -> LSU1.in1t.ldu8",
                                  *3 * ["LSU0.out1 -> IO.in1t.stdout, LSU1.out1 -> IO2.in1t.stdout"], "..."]))
        run("ttacc", "-a", machine, "-o", program, MIXED)
        for each, flags in (program, ["--compress", "--loop-buffer", 4]), (together, []):
            shutil.rmtree(chip, ignore_errors=True)
            self.without_tools("-a", machine, "--ice40", "hx8k", "--clock", 1, "-o", chip, *flags, each)
            output = simulate(machine, each, chip)[0]
            run_command("iverilog", "-o", chip / "run", self.write("receiver.v", RECEIVER % len(output)),
                        *chip.glob("core/*.v"), *chip.glob("chip/*.v"))
            self.assertIn(output.hex(), run_command("env", "-C", chip, "vvp", "run").stdout.decode())

    def test_a_space_that_block_ram_cannot_hold(self):
        said = self.without_tools("-a", self.new_machine("--buses 1 --immediate 32"), "--ice40", "hx8k", "-o", self.folder / "chip",
                                  self.write("a.tceasm", PROGRAM))
        self.assertIn("'set-space data bytes=4096'", said)


if __name__ == "__main__":
    unittest.main()
