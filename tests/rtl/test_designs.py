"""What `tta rtl` writes and refuses, and operations of the user's own."""
import re
import shutil
import unittest

from hardware import Hardware
from harness import MACHINES, ROOT, TestCase, run

COUNTER_OPP = """<osal version="0.1">
  <operation><name>TALLY</name><inputs>1</inputs><outputs>1</outputs><side-effects/>
    <in id="1" type="UIntWord"/><out id="2" type="UIntWord"/></operation>
</osal>"""
COUNTER_CC = """#include "OSAL.hh"
DEFINE_STATE(SUM) unsigned sum; INIT_STATE(SUM) sum = 0; END_INIT_STATE; END_DEFINE_STATE
OPERATION_WITH_STATE(TALLY, SUM) TRIGGER STATE.sum += UINT(1); IO(2) = STATE.sum; END_TRIGGER; END_OPERATION_WITH_STATE(TALLY)
"""
COUNTER_LOGIC = """reg [31:0] sum;
    always @(posedge clk) if (reset) sum <= 0; else if (tally_start && !lock) sum <= sum + tally_in1;
    assign tally_out2 = sum;"""


def with_dag(name, inputs, dag, flags=""):
    operands = "".join(f'<in id="{n + 1}" type="UIntWord">{"<mem-address/>" * bool(flags and not n)}</in>' for n in range(inputs))
    return (f"<operation><name>{name}</name><inputs>{inputs}</inputs><outputs>1</outputs>{flags}{operands}"
            f'<out id="{inputs + 1}" type="UIntWord"/><trigger-semantics>{dag}</trigger-semantics></operation>')


class Designs(TestCase):
    def edited(self, *words):
        machine = self.folder / "machine.adf"
        shutil.copy(MACHINES / "small3.adf", machine)
        run("tta", "edit", "-a", machine, "-i", *" ".join(words).split())
        return machine

    def refusal(self, machine):
        return run("tta", "rtl", "-a", machine, "-o", self.folder / "design", status=1).stderr.decode()

    def test_operations_are_built_from_their_dags(self):
        shutil.copy(ROOT / "examples/custom/video.opp", self.folder)
        self.write("own.opp", '<osal version="0.1">' + with_dag(
            "DOT", 2, "Var a, b, c, d; OP(sxqw, IO(1), a); OP(sxqw, IO(2), b); OP(mul, a, b, c); OP(shr, IO(1), 24, a);"
                      "OP(and, IO(2), 0xff0, b); OP(mul, a, b, d); OP(sub, c, d, c); OP(mul, c, 77, IO(3));") + with_dag(
            "LOAD_SUM", 2, "Var a; OP(ldu16, IO(1), a); OP(sad, a, IO(2), 9, IO(3));", "<reads-memory/>") + "</osal>")
        machine = self.edited("add-unit OWN sad,dot,load_sum latency=2 space=data")
        Hardware(machine, self.folder / "design").check_generated()

    def test_a_plug_in_gets_a_skeleton_and_then_the_users_verilog(self):
        self.write("counter.opp", COUNTER_OPP)
        self.write("counter.cc", COUNTER_CC)
        machine = self.edited("add-unit OWN tally latency=2")
        skeleton = self.folder / "design/core/tta_ops_counter.v"
        said = run("tta", "rtl", "-a", machine, "-o", self.folder / "design").stderr.decode()
        self.assertRegex(said, "'tally' has no DAG.*skeleton.*counter.v")
        filled = skeleton.read_text().replace("assign tally_out2 = 32'd0;", COUNTER_LOGIC)
        skeleton.write_text(filled)
        run("tta", "rtl", "-a", machine, "-o", self.folder / "design")
        self.assertEqual(skeleton.read_text(), filled)
        self.write("counter.v", "\ufeff" + filled.replace("\n", "\r\n"))
        self.assertIn("did not write this file", self.refusal(machine))
        skeleton.unlink()
        Hardware(machine, self.folder / "design").check_generated()

    def test_what_cannot_be_built_is_named(self):
        self.write("own.opp", '<osal version="0.1">' + with_dag(
            "CHASE", 1, "Var a; OP(ld32, IO(1), a); OP(ld32, a, IO(2));", "<reads-memory/>") + "</osal>")
        machine = self.edited("add-unit OWN chase space=data")
        self.assertRegex(self.refusal(machine), "cannot build unit 'OWN'.*sends out what it loads")
        (self.folder / "own.opp").unlink()
        self.assertRegex(self.refusal(machine), "cannot build 'chase' of unit 'OWN': no module defines it")
        self.assertFalse((self.folder / "design").exists())
        Hardware(machine, self.folder / "design").check_compiled()

    def test_compressed_instructions(self):
        machine = MACHINES / "small3.adf"
        hardware = Hardware(machine, self.folder / "design", "--compress")
        hardware.check_compiled()
        images = [run("tta", "image", "-a", machine, *flags, hardware.folder / "a.tpef") for flags in ([], ["--compress"])]
        plain, packed = (len(image.stdout.replace(b"\n", b"")) for image in images)
        dictionary = int(re.search(rb"dictionary (\d+)", images[1].stderr)[1])
        self.assertLess(packed + dictionary, 0.8 * plain)
        rows = (hardware.folder / "images/instructions.hex").read_text().split()[1:]
        self.assertEqual([int(row, 16) for row in rows], [int(row, 2) for row in images[1].stdout.split()])
        files = [self.write(f"{i}.img", image.stdout.decode()) for i, image in enumerate(images)]
        decode = ["tta", "image", "-a", machine, "--decode"]
        self.assertEqual(run(*decode, files[1], "--dictionary", hardware.folder / "a.tpef").stdout, run(*decode, files[0]).stdout)
        self.assertIn(b"--dictionary", run(*decode, files[1], "--compress", status=2).stderr)
        ones = self.write("ones.img", images[1].stdout.decode().replace("0", "1"))
        self.assertIn(b"not in the dictionary", run(*decode, ones, "--dictionary", hardware.folder / "a.tpef", status=1).stderr)
        Hardware(machine, self.folder / "alike", "--compress").check(self.write("a.tceasm", "CODE ;\n" + 4 * "65 -> IO.in1t.stdout ;\n"))

    def test_a_loop_buffer_spares_the_instruction_memory(self):
        loop = self.write("loop.tceasm", "CODE ;\n3 -> gcu.in2, 20 -> gcu.pc.hwloop ;\n... ;\n... ;\n"
                                         "65 -> IO.in1t.stdout ;\n66 -> IO.in1t.stdout ;\n... ;\n... ;\n")
        machine = self.edited("add-operation gcu hwloop")
        for size, most_fetches in (1, 64), (4, 7):
            hardware = Hardware(machine, self.folder / "design", "--loop-buffer", size)
            cycles = hardware.check(loop)
            self.assertIn(hardware.run("+wait_instructions=1")[1] - cycles, range(most_fetches - 3, most_fetches + 1))
        Hardware(MACHINES / "no_call.adf", self.folder / "other", "--loop-buffer", 16).check_compiled()

    def test_code_that_starts_above_0_and_a_zero_register(self):
        machine = self.edited("set-file RF zero-register=yes add-operation gcu jumpr")
        text, count = re.subn(r'(name="instructions">.*?<min-address>)0', r"\g<1>64", machine.read_text(), count=1, flags=re.DOTALL)
        self.assertEqual(count, 1)
        machine.write_text(text)
        Hardware(machine, self.folder / "design").check_compiled()

    def test_names_that_verilog_does_not_allow(self):
        machine = self.edited("add-unit A_b add add-unit Ax add add-bus wire add-file reg")
        machine.write_text(machine.read_text().replace('"Ax"', '"A:b"'))
        Hardware(machine, self.folder / "design").check_generated()

    def test_generated_tests_pass_with_a_return_address_as_narrow_as_proge_makes_it(self):
        hardware = Hardware(self.edited("set-space instructions bytes=8192"), self.folder / "design")
        tests = self.folder / "tests"
        self.assertNotIn("gcu.ra", run("tta", "test", "--generate", "-a", hardware.machine, tests).stdout.decode())
        for program in tests.glob("*.tceasm"):
            hardware.load(program)
            control = hardware.folder / "core/tta_fu_gcu.v"
            self.assertIn("ra_value = ra_held;", control.read_text())
            control.write_text(control.read_text().replace("ra_value = ra_held;", "ra_value = ra_held & 32'h1fff;"))
            hardware.build()
            self.assertEqual(hardware.run()[0], program.with_suffix(".expected.bin").read_bytes())

    def test_what_proge_would_refuse(self):
        done = run("tta", "check", "--proge", "-a", self.edited("set-control guard-latency=2 add-operation gcu bnz"), status=1)
        self.assertRegex(done.stderr.decode(), "(?s)3 delay slots, not 2.*guard latency of 0 or 1, not 2.*not 'bnz'")
        self.assertIn(b"ProGe would take it", run("tta", "check", "--proge", "-a", MACHINES / "tiny.adf").stdout)

    def test_another_machine_leaves_no_module_behind(self):
        core = self.folder / "design/core"
        run("tta", "rtl", "-a", MACHINES / "small3.adf", "-o", core.parent)
        self.write("design/core/mine.v", "module mine; endmodule\n")
        self.assertTrue((core / "tta_fu_MUL.v").exists())
        run("tta", "rtl", "-a", MACHINES / "one_bus.adf", "-o", core.parent)
        self.assertFalse((core / "tta_fu_MUL.v").exists())
        self.assertTrue((core / "mine.v").exists())


if __name__ == "__main__":
    unittest.main()
