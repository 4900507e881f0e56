"""Wide values and vector operations, built in and of modules, in every engine."""
import os
import unittest
from unittest import mock

from harness import MACHINES, TestCase, run
from vector_model import Exercise

ENGINES = [["--engine", "interpret"], ["--engine", "translate", "--translate-threshold", "1"]]
HALVES = "addf16x8,mulf16x8,macf16x8,sqrtf16x8,minf16x8,gtf16x8,widenlof16x8,widenhif16x8,packf32x4"
WIDE = "..., ..., ..., "
VECTOR = 'type="UIntWord" element-width="8" element-count="16"'
OPERATION = f"""<operation><name>{{}}</name><inputs>2</inputs><outputs>2</outputs>
    <in id="1" {VECTOR}/><in id="2" type="UIntWord"/><out id="3" {VECTOR}/><out id="4" type="UIntWord"/>{{}}</operation>"""
# Each adds the scalar to every lane, puts it in lane 9 as it is, and gives lane 12 of the input.
BEHAVIOURS = {
    "dag": ("", "<trigger-semantics>Var all, sum; OP(bcast8x16, IO(2), all); OP(add8x16, IO(1), all, sum);"
                "OP(and128, sum, -1, sum); OP(insert8x16, sum, IO(2), 9, IO(3)); OP(extractu8x16, IO(1), 12, IO(4));"
                "</trigger-semantics>"),
    "osal.c": ("""#include "ttaplugin.h"
        TTA_OPERATION(own) {
            for (int i = 0; i < 16; i++) TTA_SET_LANE(3, 8, i, (i == 9 ? 0 : TTA_LANE(1, 8, i)) + in[2]);
            out[2] = TTA_LANE(1, 8, 12);
        }""", ""),
    "cc": ("""#include "OSAL.hh"
        OPERATION(OWN) TRIGGER
            for (int i = 0; i < 16; i++) SET_SUBWORD8(3, i, (i == 9 ? 0 : SUBWORD8(1, i)) + UINT(2));
            IO(4) = SUBWORD8(1, 12);
        END_TRIGGER; END_OPERATION(OWN)""", "")}
COUNTING = "DATA data 16 ;\nDA 16 " + " ".join(f"1:{n}" for n in range(16)) + " ;\n"


class Vectors(TestCase):
    def machine(self, bits, *words):
        path = self.folder / "machine.adf"
        run("tta", "new", "--vector", bits, "--immediate", 32, "-o", path, *words)
        return path

    def simulate(self, machine, code, *options, status=0):
        return run("ttasim", "-a", machine, "-p", self.write("program.tceasm", code), *options, status=status)

    def program(self, *instructions):
        return "CODE ;\n" + " ;\n".join(instructions) + " ;\n" + COUNTING

    def exercise(self, bits, *words, rounds=8, engines=ENGINES):
        machine = self.machine(bits, *words)
        exercise = Exercise(machine, bits, rounds)
        outputs = {self.simulate(machine, exercise.assembly(), *engine).stdout for engine in engines}
        self.assertEqual(len(outputs), 1)
        return exercise.mistakes(outputs.pop())

    def test_each_operation_is_its_loop(self):
        for bits, words in [(128, ["--word", 64]), (128, ["--endian", "big"]), (32, []), (64, [])]:
            with self.subTest(bits=bits, words=words):
                self.assertEqual(self.exercise(bits, *words), [])

    def test_the_widest_vectors(self):
        self.assertEqual(self.exercise(1024, rounds=4, engines=ENGINES[:1]), [])
        few = "remove-unit VALU,VFPU add-unit VALU shuffle8x64,slide32x16,redadd16x32,packsat32x16,insert8x64"
        self.assertEqual(self.exercise(512, *few.split(), rounds=4), [])

    def test_junk_and_strictness_change_nothing(self):
        engines = [ENGINES[0], ["--junk", 5, "--strict"]]
        self.assertEqual(self.exercise(128, "remove-unit", "VALU", rounds=2, engines=engines), [])

    def test_a_memory_model_changes_no_value(self):
        engines = [ENGINES[0], ["--memory", "@data:banks=2,cache=64,line=8,miss=3"]]
        for order in "little", "big":
            self.assertEqual(self.exercise(128, "--endian", order, "remove-unit", "VALU", rounds=2, engines=engines), [])

    def test_engines_agree_on_halves(self):
        """Halves are not IEEE 754 at the ends of their range, so the loops do not apply."""
        self.exercise(128, "remove-unit", "VALU,VMUL,VFPU", "add-unit", "VHALF", HALVES)

    def test_bad_accesses_fault(self):
        machine = self.machine(128, "--memory", 4096)
        for operation, step, said in [("ld128", 8, "0x8 in 'data' is not aligned to 16"), ("uld128", 1, "0xff1 is out of range"),
                                      ("st128", 16, "0x1000 is out of range"), ("ust128", 3, "0xff3 is out of range")]:
            code = self.program(f"again: RF.0 -> VLSU.{operation}.1, RF.0 -> ALU.add.1, {step} -> ALU.add.2",
                                "again -> gcu.jump.1, ALU.add.3 -> RF.0", "...", "...")
            for engine in ENGINES:
                self.assertIn(said, self.simulate(machine, code, *engine, status=125).stderr.decode())

    def test_wide_values_are_shown_whole(self):
        machine, value = self.machine(128), bytes(range(16))[::-1].hex()
        code = self.program("16 -> VLSU.ld128.1", "...", "...", f"{WIDE}VLSU.ld128.2 -> VRF.1, -2 -> VALU.add8x16.2", "...")
        self.assertIn(f",{value},{'f' * 31}e,", self.simulate(machine, code, "--bus-trace", "-").stdout.decode())
        self.assertIn(f"b{int(value, 16):b} ", self.simulate(machine, code, "--vcd", "-").stdout.decode())
        script = "stepi 4; puts [info registers VRF 1]; puts [info segments V0]"
        self.assertEqual(self.simulate(machine, code, "-e", script).stdout.decode().split()[-2:], [f"0x{value}"] * 2)

    def test_a_designers_own_operation(self):
        code = ["16 -> VLSU.ld128.1, 100 -> OWN.own.2", "...", "...", f"{WIDE}VLSU.ld128.2 -> OWN.own.1",
                "32 -> VLSU.st128.1, OWN.own.4 -> IO.stdout.1, ..., OWN.own.3 -> VLSU.st128.2"]
        expected = bytes([12] + [100 + n * (n != 9) for n in range(16)])
        for kind, (source, dag) in BEHAVIOURS.items():
            self.write("own.opp", f'<osal version="0.1">{OPERATION.format("OWN", dag)}</osal>')
            plugin = self.write(f"own.{kind}", source)
            for order, load in [("little", "ldu8"), ("big", "ldqu")]:
                with self.subTest(kind=kind, order=order):
                    machine = self.machine(128, "--endian", order)
                    run("tta", "edit", "-a", machine, "-i", "add-unit", "OWN", "own")
                    prints = [line for n in range(16) for line in
                              (f"{32 + n} -> LSU.{load}.1", "...", "...", f"LSU.{load}.2 -> IO.stdout.1")]
                    self.assertEqual(self.simulate(machine, self.program(*code, *prints)).stdout, expected)
            plugin.unlink()

    def test_only_a_chosen_plugin_replaces_a_wide_operation(self):
        machine = self.machine(128)
        self.write("own.opp", f"""<osal version="0.1"><operation><name>NOT128</name><inputs>1</inputs><outputs>1</outputs>
            <in id="1" {VECTOR}/><out id="2" {VECTOR}/></operation></osal>""")
        self.write("own.osal.c", '#include "ttaplugin.h"\nTTA_OPERATION(not128) { out[0] = 7; }')
        code = self.program(f"{WIDE}1 -> VALU.not128.1", f"{WIDE}VALU.not128.2 -> VALU.extractu8x16.1",
                            "VALU.extractu8x16.3 -> IO.stdout.1")
        done = self.simulate(machine, code)
        self.assertEqual((done.stdout, b"stays built in" in done.stderr), (b"\xfe", True))
        with mock.patch.dict(os.environ, TCE_OSAL_PATH=str(self.folder)):
            self.assertEqual(self.simulate(machine, code).stdout, b"\7")

    def test_stores_of_one_cycle_may_not_overlap(self):
        machine = self.machine(128)
        code = self.program("32 -> VLSU.st128.1, 44 -> LSU.st32.1")
        self.assertIn(b"two stores write address 0x2c", self.simulate(machine, code, "--strict", status=125).stderr)
        self.assertIn(b"same address", run("tta", "check", "-a", machine, self.folder / "program.tceasm", status=1).stderr)

    def test_programs_keep_through_tpef_and_assembly(self):
        machine = MACHINES / "simd512.adf"
        source = self.write("a.tceasm", self.program("..., " * 6 + "-3 -> VRF.15, VRF.2 -> VALU.add8x64.1"))
        run("tta", "as", "-a", machine, "-o", self.folder / "a.tpef", source)
        text = run("tta", "dis", "-a", machine, self.folder / "a.tpef").stdout.decode()
        self.assertRegex(text, r"-3 -> VRF.15, VRF.2 -> VALU\S*add8x64")


if __name__ == "__main__":
    unittest.main()
