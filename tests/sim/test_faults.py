"""How a run ends: statuses, faults, limits, strict mode and bad input."""
import json
import os
import signal
import subprocess
import unittest

from sample import CONFORMANCE, CORE, ENDLESS, ENGINES, PROGRAM, SimulatorCase, line

ALU_INPUT = "<connects-to>ALU_a</connects-to><width>32</width>"
ALU_OUTPUT = "<connects-to>ALU_r</connects-to><width>32</width>"
FIRST_READ = '<reads name="1"><start-cycle>0</start-cycle><cycles>'


def code(text):
    return f"CODE; :procedure main; {text} ...; ...; ...; ...;\n"


class Faults(SimulatorCase):
    def check_fault(self, program, message, status=125):
        for engine in ENGINES:
            self.assertRegex(self.simulate(*engine, program=program, status=status).stderr, message)

    def test_exit_status(self):
        self.simulate(program=PROGRAM.replace("status: DA 4 4:0", "status: DA 4 4:7"), status=7)

    def test_trap(self):
        data = "DATA data 0; __tta_trap_kind: DA 4 4:1; __tta_trap_address: DA 4 4:5;"
        self.check_fault(data + PROGRAM, "count.c:10: error: cycle 75, instruction 1 in main: .* abort", status=134)

    def test_access(self):
        self.check_fault(code(f"...; 2 -> LSU.t.ld32 {line(4)};"),
                         "count.c:4: error: cycle 1, instruction 1 in main: LSU.ld32: address 0x2 .* not aligned to 4")
        self.check_fault(code("1024 -> LSU.t.st8;"), "address 0x400 is out of range: 'data' holds 0x0 to 0x3ff")

    def test_division_by_zero(self):
        self.check_fault(code("0 -> MUL.t.divu;"), "MUL.divu: division by zero")

    def test_pipeline_conflict(self):
        self.check_fault(code("1 -> MUL.t.divu; 1 -> MUL.t.divu;"), "cycle 1, .* pipeline conflict")

    def test_jumps(self):
        self.check_fault(code("900 -> gcu.t.jump;"), "jump to address 900, but the program has 5 instructions")
        self.check_fault(code("0 -> gcu.t.jump; 0 -> gcu.t.jump;"), "delay slots of the jump at instruction 0")

    def test_stack_overflow(self):
        self.check_fault("#:tta stack R.0 100\n" + code("100 -> R.0; ?B.0 0 -> R.0; 96 -> R.0;"),
                         "cycle 2, .* stack overflow: the stack pointer 0x60 runs into the data")
        self.check_fault("#:tta stack R.0 100\n" + code("1024 -> R.0; ..., -8 -> R.0;"), "cycle 1, .* stack overflow")

    def test_cycle_limit(self):
        for engine in ENGINES:
            done = self.simulate("--max-cycles=1001", "--stats-json=-", *engine, program=ENDLESS, status=124)
            self.assertEqual(json.loads(done.stdout)["cycles"], 1001)
        self.simulate("--max-cycles=75")
        self.simulate("--max-cycles=74", status=124)

    def test_interrupt_keeps_statistics(self):
        program = "CODE; 42 -> IO.t.stdout;" + ENDLESS
        with subprocess.Popen(self.command("--stats-json=-", program=program), stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, bufsize=0) as process:
            self.assertEqual(process.stdout.read(1), b"*")
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 130)
        self.assertIn(f"cycle {json.loads(output)['cycles']}, ".encode(), errors)

    def test_large_space_costs_only_what_is_touched(self):
        space = '"data"><width>8</width><min-address>0</min-address><max-address>'
        machine = self.changed_machine((space + "1023", space + "4294967295"))
        program = code("0xffffffff -> LSU2.t.st8, 65 -> LSU2.d; 0xffffffff -> LSU2.t.ldu8; LSU2.r -> IO.t.stdout;")
        with subprocess.Popen(self.command(program=program, machine=machine), stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.read(), b"A")
            self.assertLess(os.wait4(process.pid, 0)[2].ru_maxrss, 200_000)

    def test_bad_input(self):
        stored = CONFORMANCE / "call_return.tpef"
        (self.folder / "cut.tpef").write_bytes(stored.read_bytes()[:200])
        for machine, program in (CORE, "cut.tpef"), (CORE, "absent.tpef"), (CONFORMANCE.parent / "formats/three_be.adf", stored):
            done = self.simulate("-a", machine, "-p", program, "--stats-json=out", program=None, status=1)
            self.assertIn(f"{program}: error: ", done.stderr)
            self.assertFalse((self.folder / "out").exists())

    def test_bad_usage(self):
        self.simulate(program=None, status=2)
        for flag in "--max-cycles=1e6", "--engine=fast", "--skip-translations=5-2", "--nothing", "stray":
            self.assertIn(flag.split("=")[-1], self.simulate(flag, status=2).stderr)


class Strict(SimulatorCase):
    def check_rule(self, broken, kept, message, machine=CORE):
        self.simulate(program=code(broken), machine=machine)
        self.simulate("--strict", program=code(kept), machine=machine)
        self.assertRegex(self.simulate("--strict", program=code(broken), machine=machine, status=125).stderr, message)

    def test_sample_passes(self):
        self.assertEqual(self.simulate("--strict").stdout, "***")

    def test_two_writes(self):
        self.check_rule("!B.0 1 -> R.1, !B.1 2 -> R.1;", "!B.0 1 -> R.1, ?B.1 2 -> R.1;", "two moves write R.1")

    def test_early_read(self):
        self.check_rule("1 -> MUL.t.mul; ...; MUL.r -> R.1;", "1 -> MUL.t.mul; ...; ...; MUL.r -> R.1;",
                        "cycle 2, .* MUL.r is read too early: its first result comes in cycle 3")

    def test_read_after_a_squashed_trigger(self):
        self.check_rule("?B.0 1 -> MUL.t.mul; 1 -> MUL.t.mul; MUL.r -> R.1;",
                        "?B.0 1 -> MUL.t.mul; 1 -> MUL.t.mul; ...; MUL.r -> R.1;", "MUL.r is read too early")

    def test_two_stores(self):
        self.check_rule("4 -> LSU.t.st32, 7 -> LSU2.t.st8;", "4 -> LSU.t.st32, 8 -> LSU2.t.st8;",
                        "two stores write address 0x7")

    def test_ports_without_registers(self):
        machine = self.changed_machine(*[(port, port + "<no-register/>") for port in (ALU_INPUT, ALU_OUTPUT)])
        kept = "1 -> ALU.a, 1 -> ALU.t.add; ALU.r -> R.1;"
        self.check_rule("1 -> ALU.a; 1 -> ALU.t.add;", kept, "ALU.a has no register", machine)
        self.check_rule(kept + "ALU.r -> R.2;", kept, "cycle 2, .* ALU.r has no register", machine)

    def test_read_window(self):
        machine = self.changed_machine((FIRST_READ + "1", FIRST_READ + "2"))
        self.check_rule("1 -> ALU.t.add; 2 -> ALU.a;", "1 -> ALU.t.add; ...; 2 -> ALU.a;", "ALU.a is overwritten", machine)

    def test_shared_socket(self):
        machine = self.changed_machine(("<connects-to>MUL_a", "<connects-to>ALU_a"))
        self.check_rule("1 -> ALU.a, 2 -> MUL.a;", "1 -> ALU.a; 2 -> MUL.a;", "both use the socket ALU_a", machine)

    def test_instruction_space(self):
        machine = self.changed_machine(("<max-address>1023", "<max-address>4"))
        self.check_rule("...; ...;", "...;", "instruction 5 .* beyond 'code', which has room for 5", machine)

    def test_jump_in_hardware_loop(self):
        start = "1 -> gcu.a, 2 -> gcu.t.hwloop; ...; ...; ...;"
        self.check_rule(start + "8 -> gcu.t.jump;", start + "...; 9 -> gcu.t.jump;",
                        "jump at instruction 4 was taken within a hardware loop", CONFORMANCE / "branch.adf")


if __name__ == "__main__":
    unittest.main()
