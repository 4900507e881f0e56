"""The checker against the simulator's strict mode, on random programs. Jumps only go forwards and each write to a guard
is a constant, so running every choice of those constants runs every path that there is."""
import itertools
import random
import sys
import unittest

from adf import Machine, Operation
from harness import TestCase, run

PROGRAMS = int(sys.argv.pop()) if len(sys.argv) > 1 else 80
LENGTH = 14
GUARDS = ["", "", "?b.0", "!b.0", "?b.1", "!b.1"]


def draw(generator):
    """The text has a `{}` for each write to a guard."""
    lines = [[] for _ in range(LENGTH)]
    for value, port in enumerate(generator.choices(["alu.mul.1", "alu.add.1", "div.add.1", "div.add.1", "div.a"], k=LENGTH), 1):
        line = generator.choice(lines)
        if not line and generator.random() < 0.6:
            line.append(f"{generator.choice(GUARDS)} {value} -> {port}")
    address = generator.randrange(3)
    while address < LENGTH - 4:
        guard = generator.choice(GUARDS)
        if guard:  # The checker remembers only for a few cycles which way a jump went.
            lines[address + 2].append(f"{{}} -> {guard[1:]}")
        lines[address].append(f"{guard} at{generator.randrange(address + 3, LENGTH)} -> cu.jump.1")
        address += generator.randrange(3, 7)
    generator.choice([line for line in lines if "{}" not in "".join(line)]).append(f"{{}} -> b.{generator.randrange(2)}")
    return ("CODE; {} -> b.0 ; {} -> b.1 ; ... ;\n"
            + "".join(f"at{address}: {', '.join(line) or '...'} ;\n" for address, line in enumerate(lines)))


class Oracle(TestCase):
    def test_verdicts_agree(self):
        generator = random.Random(1)
        verdicts = []
        for number in range(PROGRAMS):
            machine = Machine(guard_latency=1 + number % 2)
            machine.add_unit("alu", Operation("add", "t a r"), Operation("mul", "t a r", latency=3))
            machine.add_unit("div", Operation("add", "t a r", latency=5, busy=5, reads={"a": (0, 3)}))
            adf, text = self.write("m.adf", str(machine)), draw(generator)
            faults = any(run("ttasim", "-a", adf, "--strict", "-p", self.write("p.tceasm", text.format(*values)), status=None).returncode == 125
                         for values in itertools.product((0, 1), repeat=text.count("{}")))
            checked = run("tta", "check", "-a", adf, self.folder / "p.tceasm", status=None)
            with self.subTest(number):
                self.assertEqual(checked.returncode, int(faults), f"{text}{checked.stderr.decode()}")
            verdicts.append(faults)
        self.assertGreater(min(verdicts.count(True), verdicts.count(False)), PROGRAMS // 10)


unittest.main()
