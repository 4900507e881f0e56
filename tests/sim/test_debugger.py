"""The Tcl commands, as scripts and at a terminal."""
import json
import os
import pty
import subprocess
import unittest

from sample import CORE, ENDLESS, PROGRAM, SimulatorCase

QUIET = "setting next_instruction_printing 0\n"


class Debugger(SimulatorCase):
    def script(self, text, **options):
        """The lines that it prints, without the program's stars."""
        return self.simulate("-e", QUIET + text, **options).stdout.replace("*", "").splitlines()

    def test_regression_script(self):
        done = self.simulate("--no-debugmode", "-q", "-e", "puts start; run; puts [info proc cycles]; x /u w counter")
        self.assertEqual(done.stdout, "start\n***\n75\n0x00000003\n")

    def test_commands_from_input(self):
        self.write("a program.tceasm", PROGRAM)
        self.write("core.pcf", f"Architecture={os.path.relpath(CORE, self.folder)}\r\n")
        text = f"\ufeffconf core.pcf\nprog {{a program.tceasm}}\n{QUIET}foreach i {{1 2}} {{\n run\n}}\ninfo proc cycles"
        self.assertEqual(self.simulate(program=None, input=text.replace("\n", "\r\n")).stdout, "******75\n")

    def test_input_is_not_read_unless_asked(self):
        self.assertEqual(self.simulate(input="puts read\n").stdout, "***")
        self.assertEqual(self.simulate("-e", "puts 1", input="puts 2\n").stdout, "1\n")
        self.assertEqual(self.simulate("-e", "puts 1", "-d", input="puts 2\n").stdout, "1\n2\n")

    def test_start_file(self):
        self.write(".ttasim-init", "puts once; proc cycles {} {info proc cycles}")
        self.assertEqual(self.script("run; cycles"), ["once", "75"])

    def test_errors_give_a_status(self):
        for text, message in [("nonsense", "invalid command name"), ("x absent", "no data label 'absent'"),
                              ("bp 29", "no instruction 29"), ("bp count.c:99", "compile with -g"),
                              ("info registers R 8", "registers 0 to 7"), ("x /n 9 1020", "does not fit"),
                              ("run; stepi", "has ended"), ("deletebp 1", "no breakpoint 1"), ("ignore", "usage"),
                              ("prog absent", "absent: error"), ("mach absent", "absent: error"), ("if {", "missing"),
                              ("run; bt", "call_history_length"), ("watch kill; run", "cannot use 'kill'"),
                              ("setting colour 1", "no setting"), ("stepi -1", "not a whole number")]:
            self.assertIn(message, self.simulate("-e", text, status=1).stderr)
        self.assertEqual(self.simulate("-d", input="nonsense\nputs on\nquit\n", status=1).stdout, "on\n")
        self.assertEqual(self.script("catch {x absent}"), ["1"])

    def test_fault(self):
        program = PROGRAM.replace("counter -> LSU2.t.st32", "2 -> LSU2.t.st32")
        self.assertIn("not aligned", self.simulate("-e", "run; puts on", program=program, status=125).stderr)
        done = self.simulate("-d", input="run\nbt\ninfo registers R 2\n", program=program, status=125)
        self.assertEqual(done.stdout.splitlines(), ["#0 25 <inner+2> (src/count.c:3)", "#1 15 <outer+0> (src/count.c:5)",
                                                    "#2 1 <main+1> (src/count.c:10)", "0x00000005"])

    def test_quit(self):
        text = "set f [open note w]; puts $f kept; stepi 7; catch {exit 3}; puts after"
        self.assertNotIn("after", self.simulate("--stats-json=out", "-e", text, status=3).stdout)
        self.assertEqual(json.loads((self.folder / "out").read_text())["cycles"], 7)
        self.assertEqual((self.folder / "note").read_text(), "kept\n")

    def test_breakpoints(self):
        cycles = "puts [info proc cycles];"
        self.assertEqual(self.script(f"bp inner; run; {cycles} resume 2; {cycles} resume; {cycles}"), ["9", "55", "75"])
        self.assertEqual(self.script(f"tbp count.c:3; bp 0; run; {cycles} resume; {cycles} resume; {cycles}"),
                         ["0", "11", "75"])
        self.assertEqual(self.script(f"bp loop; ignore 1 1; run; {cycles} disablebp 1; run; {cycles} enablebp; run; "
                                     f"{cycles} deletebp; resume; {cycles} info breakpoints"), ["24", "75", "1", "75"])

    def test_conditions_and_commands(self):
        for condition in "[info registers R 1] == 1", "expr {[info registers R 1] == 1}":
            self.assertEqual(self.script(f"bp outer; condition 1 {{{condition}}}; run; info proc cycles"), ["51"])
        text = f"{QUIET}bp inner\ncommands 1\nputs [x counter]\nresume\nend\nrun\n"
        self.assertEqual(self.simulate("-d", input=text).stdout, "1\n0x00\n*0x01\n*0x02\n*")

    def test_resuming_commands_do_not_nest(self):
        self.assertEqual(self.script("bp 0; commands 1 {if {[incr n] < 3000} resume}; run; info proc cycles",
                                     program=ENDLESS), ["11996"])

    def test_watch(self):
        done = self.simulate("-e", "watch {x /u w counter}; run; info proc cycles")
        self.assertEqual(done.stdout, "*Watch 1: 0x00000001\n26 <inner+3>: ..., ..., ... ;\n12\n")

    def test_stepping(self):
        self.assertEqual(self.script("foreach step {stepi {nexti 4} {stepi 2} {until done} until} "
                                     "{eval $step; puts [info proc cycles]}; kill; info proc cycles"),
                         ["1", "18", "20", "70", "71", "0"])

    def test_state(self):
        self.assertEqual(self.script("stepi 19; foreach query {{registers R 1} {registers B} {immediates IZ 0} "
                                     "{ports ALU} regfiles iunits busses {stats register_reads}} {puts [info {*}$query]}"),
                         ["0x00000003", "B.0 0x0", "B.1 0x0", "70000", "a 0x00000003 3", "t 0x00000001 1",
                          "r 0x00000002 2", "R B S", "IZ IS", "b0 b1 b2", "2"])

    def test_tcl_keeps_its_own_info(self):
        self.assertEqual(self.script("proc f {x} {info exists x}; f 1"), ["1"])

    def test_memory(self):
        self.assertEqual(self.script("puts [x /n 2 bytes]; puts [x]; puts [x /u h /a data 20]; symbol_address bytes"),
                         ["0x01 0x02", "0x03 0x04", "0x0201 0x0403", "20"])
        (self.folder / "in").write_bytes(b"\xfe\x00\x00\x00\x09")
        self.script("load_data counter in 4; run; x /n 2 /u w /f out counter")
        self.assertEqual((self.folder / "out").read_bytes(), b"\x01\x01\x00\x00\x01\x02\x03\x04")

    def test_utilisation(self):
        text = self.simulate("-e", "run; info proc stats").stdout
        self.assertIn("b2              12% (9 writes)\n\nsockets:\n\n", text)
        self.assertIn("ALU:\nADD             33.3333% of FU total (3 executions)\n", text)
        self.assertIn("FU port guard accesses:\n\nALU:\nr              : 3 reads\n", text)
        self.assertRegex(text, r"R:\n1 +3 reads, +0 guard reads, +4 writes\n2 .*\nTOTAL +6 reads, +0 guard reads, +7 writes\nTOTAL 2 registers used\n")

    def test_disassemble(self):
        self.assertEqual([row.split()[0] for row in self.script("disassemble 24")], ["23", "24", "25", "26", "27"])
        self.assertEqual(self.script("disassemble 19 19"), ["19 <outer+4>: R.2 -> gcu.t.jump, ..., ... ;"])

    def test_settings(self):
        self.script("setting bus_trace true; run")
        self.assertEqual(len((self.folder / "program.tceasm.bustrace").read_text().splitlines()), 75)
        self.script("setting fu_conflict_detection 0; run", program="CODE; 1 -> MUL.t.divu; 1 -> MUL.t.divu;\n")
        self.script("setting simulation_timeout 1; run", program=ENDLESS, status=124)

    def test_line_editing(self):
        ours, theirs = pty.openpty()
        with subprocess.Popen(self.command("-d"), stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.folder,
                              env={"TERM": "xterm", "HOME": str(self.folder)}) as process:
            os.close(theirs)
            # Ctrl-A goes to the start of the line, and Ctrl-P to the line before. A typing error is no failure.
            for keys in b"tepi 4\x01s\r", b"\x10\r", b"nonsense\r", b"exit [info proc cycles]\r":
                seen = b""
                while not seen.endswith(b"(ttasim) "):
                    seen += os.read(ours, 4096)
                os.write(ours, keys)
            self.assertEqual(process.wait(timeout=60), 8)
        os.close(ours)


if __name__ == "__main__":
    unittest.main()
