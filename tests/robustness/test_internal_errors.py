"""A mistake of ours or of LLVM's says how to report it, and leaves the earlier output as it was."""
import os
import signal
import subprocess
import unittest

from harness import BIN, MACHINES, TestCase, run

MACHINE = MACHINES / "small3.adf"
REMEDY = rb"please report it to the maintainers of ttacc \d"


class InternalErrors(TestCase):
    def setUp(self):
        super().setUp()
        self.output = self.write("earlier.tpef", "earlier")

    def check_nothing_written(self, *inputs):
        self.assertEqual(self.output.read_text(), "earlier")
        self.assertEqual(set(self.folder.iterdir()), {self.output, *inputs})

    def test_a_fatal_signal(self):
        pipe = self.folder / "machine.adf"
        os.mkfifo(pipe)
        for command in (["ttacc", "-o", self.output, "a.c"], ["ttasim", "-p", "a.out", "--stats-json", self.output],
                        ["tta", "as", "-o", self.output, "a.tceasm"]):
            for number in (signal.SIGSEGV, signal.SIGABRT):
                with self.subTest(command[0], signal=number):
                    process = subprocess.Popen([BIN / command[0], *command[1:], "-a", pipe], stderr=subprocess.PIPE)
                    with open(pipe, "w"):  # returns once the command is reading its machine
                        process.send_signal(number)
                        message = process.communicate()[1]
                    self.assertEqual(process.returncode, -number)
                    self.assertRegex(message, rb"^%b: internal error: \w.*\n.*%b" % (command[0].encode(), REMEDY))
                    self.check_nothing_written(pipe)

    def test_llvm_gives_up(self):
        source = self.write("odd.ll", """
            target datalayout = "e-p:32:32-i64:64-n32"
            target triple = "riscv32"
            declare i32 @llvm.read_volatile_register.i32(metadata)
            define i32 @main() {
              %value = call i32 @llvm.read_volatile_register.i32(metadata !{!"nowhere"})
              ret i32 %value
            }""")
        message = run("ttacc", "-a", MACHINE, "-o", self.output, source, status=1).stderr
        self.assertRegex(message, rb"^ttacc: internal error: LLVM gave up: \w.*\n.*" + REMEDY)
        self.check_nothing_written(source)


unittest.main()
