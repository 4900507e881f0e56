"""The Verilog of each kind of machine does what the simulator does, under Icarus. Verilator lints each."""
import csv
import re
import unittest

from hardware import Hardware, simulate
from harness import MACHINES, ROOT, TestCase, run

OPERATIONS = (ROOT / "src/machine/operations.def").read_text()


def operations_from(heading, next_heading):
    return ",".join(re.findall(r'OPERATION\(\w+, "(\w+)"', OPERATIONS.split(f"/* {heading}")[1].split(f"/* {next_heading}")[0]))


class Cores(TestCase):
    def new_machine(self, *words, flags=()):
        machine = self.folder / "machine.adf"
        run("tta", "new", "-o", machine, *" ".join(words).split())
        return Hardware(machine, self.folder / "design", *flags)

    def assemble(self, text):
        return self.write("program.tceasm", "CODE ;\n" + text)

    def test_conformance_cases(self):
        cores, count = {}, 0
        for table in sorted((ROOT / "tests/conformance").glob("*/expected.tsv")):
            for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
                machine = table.parent / row["adf"]
                core = cores.setdefault(machine, Hardware(machine, self.folder / machine.stem))
                with self.subTest(row["case"]):
                    core.load(table.parent / f"{row['case']}.tpef")
                    self.assertEqual(core.run(), (bytes.fromhex(row["stdout_hex"]), int(row["cycles"])))
                    self.assertEqual(core.run("+random_waits=2")[0].hex(), row["stdout_hex"])
                count += 1
        self.assertEqual(count, 39)

    def test_shipped_machines(self):
        for name in "big_endian no_call no_register port_guards relative_jumps two_spaces".split():
            with self.subTest(name):
                Hardware(MACHINES / f"{name}.adf", self.folder / name).check_compiled()

    def test_each_length_of_the_fetch_pipeline(self):
        for slots in range(7):
            with self.subTest(slots):
                core = self.new_machine(f"--delay-slots {slots} --multipliers 1 add-operation gcu hwloop,jumpr,bnzr,apc",
                                        f"set-control guard-latency={1 + slots % 3}")
                core.check_compiled()

    def check_operations(self, word, names, latency):
        """Dividers and roots get the time to go a step a cycle, in which form Icarus runs them much faster."""
        slow = [name for name in names if re.match("div|mod|rem|sqrt|invsqrt", name)]
        quick = [name for name in names if name not in slow]
        core = self.new_machine(f"--word {word} --buses 1 add-unit QUICK {','.join(quick)} latency={latency}",
                                f"add-unit SLOW {','.join(slow)} latency=24 interval={12 * (word // 32)}")
        core.check_generated()
        self.assertIn("loop_remainder", (core.folder / "core/tta_fu_SLOW.v").read_text())

    def test_integer_operations(self):
        self.check_operations(32, operations_from("Integers of 32", "Integers of 64").replace(",lmbd", "").split(","), 2)
        self.check_operations(64, operations_from("Integers of 64", "Big-endian").split(","), 3)

    def test_float_operations(self):
        floats = operations_from("Single", "Control").split(",")
        doubles = [name for name in floats if name.endswith("d") or name.startswith(("cd", "cl"))]
        self.check_operations(64, doubles, 5)
        self.check_operations(32, [name for name in floats if name not in doubles], 3)

    def test_memory_operations_of_both_byte_orders(self):
        for endian, latency in ("big", 1), ("little", 2):
            with self.subTest(endian):
                accesses = operations_from("Big-endian", "Memory at addresses")
                self.new_machine(f"--buses 2 --endian {endian} add-unit ALL {accesses} latency={latency}").check_generated()

    def test_state_and_streams(self):
        core = self.new_machine("--buses 1 --immediate 32 add-unit T ecc,rtc,rtimer,lmbd,read_switch_state,leds",
                                "add-unit S stream_in,stream_in_status,stream_out,stream_out_status",
                                "add-unit M ild_init,ist_init,ildu8,ist8,ildu32_ist32 latency=2")
        def shown(unit, operand, operation):
            return f"{operand} -> {unit}.in1t.{operation} ;\n{'... ;' * 8}\n{unit}.out1 -> IO.in1t.stdout ;\n"
        text = "1 -> M.in2 ; 9 -> M.in1t.ist_init ; 65 -> M.in1t.ist8 ; 66 -> M.in1t.ist8 ; 9 -> M.in1t.ild_init ;\n"
        text += 2 * shown("M", 0, "ildu8") + shown("T", 3, "rtimer") + shown("T", 0, "ecc") + shown("T", 5, "read_switch_state")
        text += "1 -> T.in2 ;\n" + shown("T", 16, "lmbd") + "7 -> T.in1t.leds ; 90 -> S.in1t.stream_out ;\n"
        text += 3 * (shown("S", 0, "stream_in_status") + shown("S", 0, "stream_in")) + shown("S", 0, "stream_out_status")
        text += 9 * (shown("T", 1, "rtc") + shown("T", 0, "rtimer")) + shown("T", 0, "rtc") + 11 * shown("T", 1, "rtc")
        program = self.assemble(text)
        core.load(program)
        (core.folder / "S.in").write_bytes(b"x\xff")
        self.assertEqual(core.run("+junk=1"), simulate(core.machine, program, core.folder))
        (core.folder / "S.out").unlink()
        core.run()
        self.assertEqual((core.folder / "S.out").read_bytes(), b"Z")

    def test_fixed_wait_states_of_one_instruction_overlap(self):
        for latency in 1, 3:
            core = self.new_machine("--buses 2 --lsus 2 set-space data id=0 add-space far bytes=256 id=1",
                                    f"add-unit FAR lsu space=far latency={latency}")
            core.load(self.assemble("0 -> LSU0.in1t.ld32, 4 -> LSU1.in1t.ld32 ;\n... ;\n"
                                    "0 -> LSU0.in1t.st32, 0 -> FAR.in1t.ld32 ;\n65 -> IO.in1t.stdout, 0 -> LSU0.in1t.ld8 ;\n"))
            for options, cycles in ("+wait_data=2", 10), ("+wait_data=2 +wait_far=5", 13), ("+wait_instructions=1", 8), \
                                   ("+wait_instructions=1 +wait_far=3", 10), ("+stream_wait=4", 8):
                self.assertEqual(core.run(*options.split()), (b"A", cycles), options)
                self.assertEqual(self.simulate_with(core, self.folder / "program.tceasm", options), (b"A", cycles), options)

    def simulate_with(self, core, program, options):
        """With the memory model that stands for those options of the bench."""
        model = re.sub(r"\+wait_(\w+)", r"\1:wait", options).replace("+stream_wait", "@streams:wait")
        return simulate(core.machine, program, core.folder, "--memory", model)

    def test_the_simulator_counts_the_wait_states_of_a_compiled_program(self):
        core = self.new_machine("--buses 3 --lsus 2 add-unit T ecc")
        source = self.write("waits.c", """#include <stdio.h>
            #include <tceops.h>
            volatile char text[] = "wait states";
            int main(void) {
                unsigned running;
                for (int i = 0; text[i]; i++) if (text[i] > 'a') putchar(text[i] ^= text[i / 2] & 1);
                _TCE_ECC(0, running);
                putchar(running);
            }""")
        run("ttacc", "-a", core.machine, "-o", self.folder / "a.tpef", source)
        core.load(self.folder / "a.tpef")
        for options in "+wait_data=3", "+wait_instructions=2", "+wait_instructions=1 +wait_data=2 +stream_wait=5":
            self.assertEqual(self.simulate_with(core, self.folder / "a.tpef", options), core.run(*options.split()), options)


if __name__ == "__main__":
    unittest.main()
