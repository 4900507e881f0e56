"""Vector units in hardware: each operation against its loop, with the simulator's cycles."""
import tempfile
import unittest
from pathlib import Path

from hardware import Hardware
from harness import TestCase, run
from vector_model import Exercise

VECTOR = 'type="UIntWord" element-width="16" element-count="8"'
MODULE = f"""<osal version="0.1"><operation><name>BLEND</name><inputs>2</inputs><outputs>1</outputs>
    <in id="1" {VECTOR}/><in id="2" type="UIntWord"/><out id="3" {VECTOR}/>
    <trigger-semantics>Var lane, all; OP(extract16x8, IO(1), 5, lane); OP(xor, lane, IO(2), lane); OP(bcast16x8, lane, all);
        OP(avgu16x8, IO(1), all, IO(3));</trigger-semantics></operation></osal>"""


class Vectors(TestCase):
    def exercise(self, bits, *words, rounds=4):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        machine = folder / "machine.adf"
        run("tta", "new", "--vector", bits, "--immediate", 32, "-o", machine, *words)
        exercise = Exercise(machine, bits, rounds)
        hardware = Hardware(machine, folder / "design")
        hardware.check(self.write("program.tceasm", exercise.assembly()))
        self.assertEqual(exercise.mistakes((hardware.folder / "output.bin").read_bytes()), [])

    def test_every_integer_family_within_a_word(self):
        self.exercise(32, rounds=2)

    def test_wide_vectors_in_both_byte_orders(self):
        units = ("remove-unit VALU,VMUL,VFPU add-unit VALU ziphi16x8,shuffle8x16,insert32x4,packsat32x4,redadd8x16,sxhi8x16 "
                 "add-unit VMUL dot16x8,mulhi32x4 add-unit VFPU macf32x4,addf32x4")
        for order in ("little", "big"):
            with self.subTest(order):
                self.exercise(128, "--endian", order, *units.split(), rounds=3)

    def test_a_dag_over_vectors_and_lanes(self):
        self.write("own.opp", MODULE)
        machine = self.folder / "machine.adf"
        run("tta", "new", "--buses", 1, "--registers", 2, "--immediate", 32, "-o", machine,
            *"add-vectors 128 units=no size=3 bus-count=1 add-unit VLSU vlsu128".split())
        run("tta", "edit", "-a", machine, "-i", "add-unit", "OWN", "blend")
        Hardware(machine, self.folder / "design").check_generated()


if __name__ == "__main__":
    unittest.main()
