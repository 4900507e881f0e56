"""tta test --generate."""
import re
import unittest

import harness
from designer import SWIRL, TestCase, machine, tta


class Generate(TestCase):
    def generate(self, path, *options, name="tests"):
        return tta("test", "--generate", "-a", path, *options, self.folder / name)

    def test_every_part_of_every_shipped_machine_is_used(self):
        for path in sorted(harness.MACHINES.glob("*.adf")):
            with self.subTest(path.name):
                lines = self.generate(path).splitlines()[1:]
                self.assertEqual(len(lines), 4)
                unused = [name for line in lines for name in line.partition("; not ")[2].split(", ") if name]
                # The loader gives the first bus the first port, so no program can use a second one there.
                self.assertEqual([name for name in unused if not re.fullmatch(r"V?RF\d?\.(rd|wr)1:[BV][03]", name)], [])
                self.assertIn(" 0 failed", tta("test", self.folder / "tests"))

    def test_random_machines(self):
        for seed in range(12):
            tta("new", "--random", seed, "-o", self.folder / "random.adf")
            self.assertRegex(self.generate(self.folder / "random.adf"), r"\n(\d+) of \1 operations\n.*\n(\d+) of \2 registers\n")

    def test_faults_of_the_hardware_show(self):
        self.generate(machine("small3"))
        text = machine("small3").read_text()
        swapped = re.sub(r'(<name>sub</name>\s*<bind name=")1(">in1t</bind>\s*<bind name=")2', r"\g<1>2\g<2>1", text)
        faulty = [self.write("swapped.adf", swapped)]
        for number, edits in enumerate(["set-operation MUL mul latency=4", "set-operation LSU ldu8 latency=4", "set-file RF width=31",
                                        "set-port ALU.in2 width=31", "set-control delay-slots=4", "set-control guard-latency=8",
                                        "set-bus B1 width=31"]):
            faulty.append(self.edited(machine("small3"), *edits.split(), name=f"fault{number}.adf"))
        for path in faulty:
            self.assertIn("WRONG", tta("test", "-a", path, self.folder / "tests", status=1), path.name)

    def test_faults_in_the_last_lane_show(self):
        self.generate(machine("simd128"))
        for edits in ["set-bus V2 width=120", "set-file VRF width=120", "set-port VMUL.in3 width=120"]:
            path = self.edited(machine("simd128"), *edits.split())
            self.assertIn("WRONG", tta("test", "-a", path, self.folder / "tests", status=1), edits)

    def test_the_seed_decides(self):
        for name, seed in (("first", 5), ("again", 5), ("other", 6)):
            self.generate(machine("one_bus"), "--seed", seed, name=name)
        first, again, other = ((self.folder / name / "generated_001.expected.bin").read_bytes() for name in ("first", "again", "other"))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_custom_operations_travel_with_the_tests(self):
        self.write("ours.opp", SWIRL)
        path = self.edited(self.copy(machine("one_bus")), "add-operation", "ALU", "swirl")
        self.assertIn("25 of 25 operations", self.generate(path))
        self.assertIn(" 0 failed", tta("test", self.folder / "tests"))

    def test_a_small_instruction_memory_gets_many_tests(self):
        self.assertIn("24 of 24 operations", self.generate(self.edited(machine("one_bus"), "set-space", "instructions", "bytes=64")))
        sizes = [int(size) for size in re.findall(r"(\d+) instructions", tta("test", self.folder / "tests"))]
        self.assertGreater(len(sizes), 20)
        self.assertLessEqual(max(sizes), 64)

    def test_refusals(self):
        silent = self.edited(machine("one_bus"), "remove-unit", "IO")
        self.assertIn("add-unit IO stdout", tta("test", "--generate", "-a", silent, self.folder / "tests", status=1))
        self.assertIn("holds other files", tta("test", "--generate", "-a", machine("one_bus"), self.folder, status=1))


if __name__ == "__main__":
    unittest.main()
