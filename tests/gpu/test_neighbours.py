"""A file's kernels stand or fall one by one, and Maxwell's take pointers to constant memory."""
import unittest

from harness import MACHINES, ROOT, TestCase, compile_and_run, run, run_command

PROGRAMS = ROOT / "tests/gpu/maxwell/programs"
DSP6 = MACHINES / "dsp6.adf"


class Neighbours(TestCase):
    def compile(self, kernel, binary, status):
        host = self.write("host.c", f"#include <ttaguest.h>\nextern const tta_kernel {kernel};\n"
                                    f"int main(void) {{ return tta_launch(&{kernel}, (tta_dim3){{1, 1, 1}}, (tta_dim3){{1, 1, 1}}, 0, 0); }}")
        return run("ttacc", "-a", DSP6, "-O1", "-o", self.folder / "a.tpef", host, binary, status=status).stderr.decode()

    def test_constant_pointers(self):
        for machine in "dsp6", "big_endian", "word64":
            outcome = compile_and_run(MACHINES / f"{machine}.adf", "-O1", PROGRAMS / "constants.c", PROGRAMS / "constants.cubin")
            self.assertEqual(outcome.output, b"0 faults\n")

    def test_maxwell_kernel_is_refused_only_if_it_is_used(self):
        self.assertRegex(self.compile("talk", PROGRAMS / "constants.cubin", 1), "error: .*'vprintf'")
        messages = self.compile("arrive", PROGRAMS / "constants.cubin", 1)
        self.assertRegex(messages, "error: .*'arrive'")
        self.assertRegex(messages, "warning: .*'vprintf'.*'talk' is left out")

    def test_gcn_kernel_is_refused_only_if_it_is_used(self):
        source = self.write("k.s", "".join(f".type {name},@function\n.globl {name}\n{name}: {code}\ns_endpgm\n"
                                           for name, code in (("clock_reader", "s_memtime s[0:1]"), ("plain", "s_nop 0"))))
        run_command("llvm-mc-22", "-triple=amdgcn--", "-mcpu=bonaire", "-filetype=obj", source, "-o", self.folder / "k.o")
        self.assertRegex(self.compile("plain", self.folder / "k.o", 0), "warning: .*s_memtime.*'clock_reader' is left out")
        self.assertRegex(self.compile("clock_reader", self.folder / "k.o", 1), "error: .*s_memtime")


unittest.main()
