"""A small program whose cycles can be counted by hand, and a base for the tests that run it."""
import subprocess

from harness import BIN, ROOT, TestCase

CONFORMANCE = ROOT / "tests/conformance/timing"
CORE = CONFORMANCE / "core.adf"
ENGINES = (["--engine", "interpret"], ["--engine", "translate", "--translate-threshold", "1"])


def annotation(number, text):
    return f"{{{number:#x} {' '.join(f'1:{byte}' for byte in text.encode())}}}"


def line(number):
    return annotation(0x40000, "src/count.c") + annotation(0x40001, str(number))


# main calls outer three times, and that calls inner, which counts and prints a star. A turn takes 10 cycles
# in main, 8 in outer and 5 in inner; 1 cycle comes before the turns, and 5 after them.
CYCLES = 75
PROGRAM = f"""
DATA data 16;
counter: DA 4 4:0;
bytes: DA 4 1 2 3 4;
__tta_exit_status: DA 4 4:0;
:global counter; :global bytes; :global __tta_exit_status;
CODE;
:procedure main;
3 -> R.1 {line(9)} [IZ.0=70000];
loop: outer -> gcu.t.call {line(10)}; ...; ...; ...;                      # 1
R.1 -> ALU.a, 1 -> ALU.t.sub {line(11)};                                  # 5
ALU.r -> R.1, 0 -> ALU.a, ALU.r -> ALU.t.eq;
!ALU.r loop -> gcu.t.jump {annotation(0x7A0001, "main:1")}; ...; ...; ...; # 7
done: _exit -> gcu.t.jump; ...; ...; ...;                                 # 11
:procedure outer;
outer: inner -> gcu.t.call {line(5)}, gcu.ra -> R.2; ...; ...; ...;       # 15
R.2 -> gcu.t.jump; ...; ...; ...;
:procedure inner;
inner: counter -> LSU2.t.ld32 {line(2)};                                  # 23
gcu.ra -> gcu.t.jump, LSU2.r -> ALU.a, 1 -> ALU.t.add;
counter -> LSU2.t.st32 {line(3)}, ALU.r -> LSU2.d, 42 -> IO.t.stdout; ...; ...;
:procedure _exit;
_exit: ...;                                                               # 28
"""
ENDLESS = "CODE; top: top -> gcu.t.jump; ...; ...; ...;\n"


class SimulatorCase(TestCase):
    def command(self, *arguments, program=PROGRAM, machine=CORE):
        given = ["-a", machine, "-p", self.write("program.tceasm", program)] if program else []
        return [BIN / "ttasim", *given, *map(str, arguments)]

    def simulate(self, *arguments, program=PROGRAM, machine=CORE, status=0, input=""):
        done = subprocess.run(self.command(*arguments, program=program, machine=machine), input=input, text=True,
                              capture_output=True, cwd=self.folder, env={"HOME": str(self.folder)}, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def changed_machine(self, *changes, machine=CORE):
        """Each change is a pair of old and new text, for the first place that has the old."""
        text = machine.read_text()
        for old, new in changes:
            self.assertIn(old, text)
            text = text.replace(old, new, 1)
        return self.write("changed.adf", text)
