"""Whole PPU programs through ttacc and ttasim."""
import json
import re
import unittest
from pathlib import Path

import ppu_tools
from harness import MACHINES, TestCase, compile_and_run, run, run_command
from ppu_tools import CLANG, DSP6, GCC, INTERPRETER, PROGRAMS, assemble, build, build_ps3, call, run_host, run_qemu, run_tta

EXIT = "li 0,1\nsc\ntrap\n"


class Programs(TestCase):
    def fault(self, program: Path, *flags: object) -> str:
        run("ttacc", "-a", DSP6, "-o", self.folder / "a.tpef", program, *flags)
        done = run("ttasim", "-a", DSP6, "-p", self.folder / "a.tpef", status=None)
        self.assertNotEqual(done.returncode, 0)
        return done.stderr.decode()

    def symbol(self, program: Path, name: str) -> str:
        found = re.search(rf"^0*(\w+) \w {name}$", call("powerpc64-linux-gnu-nm", program).decode(), re.M)
        assert found
        return "0x" + found[1]

    def test_flow_from_both_compilers(self) -> None:
        for compiler, level in ((GCC, "-O0"), (GCC, "-Os"), (GCC, "-O3"), (CLANG, "-O0"), (CLANG, "-O2")):
            with self.subTest(compiler=compiler[0], level=level):
                program = build(self.folder / "a.elf", level, PROGRAMS / "flow.c", compiler=compiler)
                self.assertEqual(run_host(program), run_qemu(program))

    def test_flow_without_symbols_on_each_kind_of_machine(self) -> None:
        program = build(self.folder / "a.elf", "-O2", "-s", PROGRAMS / "flow.c")
        for machine in ("dsp6", "big_endian", "word64"):
            with self.subTest(machine):
                self.assertEqual(run_tta(program, machine=MACHINES / f"{machine}.adf"), run_qemu(program))

    def test_flow_interpreted(self) -> None:
        program = build(self.folder / "a.elf", "-Os", "-DHIDDEN", PROGRAMS / "flow.c")
        self.assertEqual(run_tta(program), run_qemu(program))

    def test_labels_and_tables_need_no_interpreter(self) -> None:
        for compiler, *flags in ((GCC, "-O0"), (GCC, "-O2", "-freorder-blocks-and-partition"), (GCC, "-Os", "-s"), (CLANG, "-O2")):
            with self.subTest(compiler=compiler[0], flags=flags):
                program = build(self.folder / "a.elf", *flags, PROGRAMS / "labels.c", compiler=compiler)
                self.assertEqual(run_host(program), run_qemu(program))
                self.assertNotIn(b"ppu.interpret", call("llvm-dis-22", program.with_suffix(".bc"), "-o", "-"))

    def test_jumps_into_other_frames(self) -> None:
        for level in "-O0", "-O2":
            program = build(self.folder / "a.elf", level, "-DFAR", PROGRAMS / "labels.c")
            self.assertEqual(run_host(program), run_qemu(program))

    def test_calculated_targets_are_interpreted(self) -> None:
        for name, text in {"data after a call": "bl 1f\n.long 4\nb 2f\n1: mflr 4\nlwz 3,0(4)\naddi 4,4,4\nmtlr 4\nblr",
                           "a call that returns": "bl 1f\nmflr 4\nlwz 3,0(4)\nb 2f\n1: blrl\n.long 4",
                           "a table of halves": "lis 4,3f@ha\naddi 4,4,3f@l\nld 5,112(1)\nadd 5,5,5\nlhax 5,4,5\nadd 5,5,4\nmtctr 5\nli 29,4\n"
                                                "bctr\n3: .short 0,1f-3b\n1: mr 3,29"}.items():
            with self.subTest(name):
                program = assemble(self.folder / "a.elf", f"start: stdu 1,-112(1)\n{text}\n2: {EXIT}")
                run_command(*ppu_tools.QEMU, program, status=4)
                compile_and_run(DSP6, "-O1", program, status=4)

    def test_cell_instructions(self) -> None:
        self.assertEqual(run_tta(build(self.folder / "a.elf", "-O1", PROGRAMS / "cell.c")), b".")
        self.assertEqual(run_host(build(self.folder / "a.elf", "-O1", "-DHIDDEN", PROGRAMS / "cell.c"), INTERPRETER), b".")

    def test_vector_units(self) -> None:
        """Also where some are lacking, and big-endian. The cycles show whether the units are used."""
        program, cell = build(self.folder / "a.elf", "-O2", PROGRAMS / "vectors.c"), build(self.folder / "b.elf", "-O1", PROGRAMS / "cell.c")
        simd, partial, swapped = MACHINES / "simd128.adf", self.folder / "partial.adf", self.folder / "swapped.adf"
        run("tta", "edit", "-a", simd, "-o", partial, "remove-unit", "VMUL", "remove-unit", "VFPU")
        run("tta", "edit", "-a", MACHINES / "big_endian.adf", "-o", swapped, "add-vectors", "128")
        outcomes = [compile_and_run(*arguments, program) for arguments in ((simd, "--disable=vectorise"), (simd,), (swapped,), (partial,))]
        self.assertEqual({outcome.output for outcome in outcomes}, {run_qemu(program)})
        self.assertLess(4 * max(outcome.statistics["cycles"] for outcome in outcomes[1:3]), outcomes[0].statistics["cycles"])
        for machine in simd, swapped:
            self.assertEqual(run_tta(cell, machine=machine), b".")

    def test_ps3_program_with_imports(self) -> None:
        outcome = compile_and_run(DSP6, build_ps3(self.folder / "a.elf"), PROGRAMS / "ps3_imports.c", status=7)
        self.assertEqual(outcome.output, b"Hello PS3 world")

    def test_undefined_import_traps_with_its_hash(self) -> None:
        program = build_ps3(self.folder / "a.elf", "-Wa,--defsym,MISSING=1")
        self.assertRegex(self.fault(program, PROGRAMS / "ps3_imports.c"), "0x12345678.*import")

    def test_sources_that_do_not_fit_are_refused(self) -> None:
        program = build_ps3(self.folder / "a.elf")
        for text, message in (("int greet(const char *text) { return *text; }", "'greet' must take"), ("int main(void) { return 0; }", "whole program")):
            done = run("ttacc", "-a", DSP6, "-o", self.folder / "a.tpef", program, self.write("a.c", text), status=1)
            self.assertIn(message, done.stderr.decode())

    def test_hidden_code_is_interpreted_unless_it_is_named(self) -> None:
        program = assemble(self.folder / "a.elf", "start: stdu 1,-112(1)\nlis 9,where@ha\nld 9,where@l(9)\naddi 9,9,-1\nmtctr 9\nli 3,4\n"
                           f"bctrl\n{EXIT}hidden: addi 3,3,5\nblr\n.data\nwhere: .quad hidden + 1")
        address = self.symbol(program, "hidden")
        named = compile_and_run(DSP6, program, "--guest-entry", address, status=9)
        self.assertLess(named.statistics["cycles"], compile_and_run(DSP6, program, status=9).statistics["cycles"])

    def test_hidden_label_of_a_function(self) -> None:
        program = assemble(self.folder / "a.elf", "start: stdu 1,-112(1)\nlis 9,where@ha\nld 9,where@l(9)\naddi 9,9,-1\nmtctr 9\nli 29,6\n"
                           f"bctr\nnop\nhidden: addi 3,29,5\n{EXIT}.data\nwhere: .quad hidden + 1")
        address = self.symbol(program, "hidden")
        compile_and_run(DSP6, program, "--guest-entry", address, status=11)
        compile_and_run(DSP6, program, status=11)

    def test_flags_cross_calls_if_a_function_looks_at_them(self) -> None:
        program = build(self.folder / "a.elf", "-O0", PROGRAMS / "flags.c")
        self.assertEqual(run_tta(program), run_qemu(program))

    def test_traps_happen_only_when_reached(self) -> None:
        passed = "tweq 4,5\ntwlt 5,4\ntwllt 4,5\ntdgti 4,0\ntdlti 6,0\ntwgt 6,5\ntwnei 6,0\n"
        for fatal, message in ((".long 0xf0000490", "no translation"), ("twlgt 4,5", "guest trap"), ("tdgti 6,5", "guest trap"), ("sc", "system call")):
            with self.subTest(fatal):
                program = assemble(self.folder / "a.elf", f"start: li 4,-1\nli 5,1\nsldi 6,5,32\n{passed}cmpw 4,5\nblt 1f\n.long 1\n"
                                   f"1: li 0,2\nfatal: {fatal}\n{EXIT}")
                self.assertRegex(self.fault(program), f"guest address {self.symbol(program, 'fatal')}.*{message}")

    def test_full_stack_is_reported(self) -> None:
        source = self.write("a.c", "int down(int n) { volatile char pad[1000]; pad[0] = 1; return n ? down(n - 1) + pad[0] : 0; }\n"
                                   "int main(void) { return down(100) - 95; }")
        program = build(self.folder / "a.elf", "-O1", source)
        self.assertIn("--guest-stack", self.fault(program, "--guest-stack", 32768))
        compile_and_run(DSP6, program, status=5)

    def test_profile_keeps_cold_code_out(self) -> None:
        # `mix` is cold in the profile's run, which differs from the last only in one byte of data.
        steps = "".join(f"x = x * {2 * i + 3} + step(x >> {i % 31});" for i in range(600))
        source = self.write("a.c", '#include <stdio.h>\nvolatile char mode[] = "mode:0";\nvolatile unsigned sink;\n'
                                   "__attribute__((noinline)) unsigned step(unsigned x) { return sink = x + sink; }\n"
                                   f"unsigned mix(unsigned x) {{ {steps} return x; }}\nunsigned (*volatile cold)(unsigned) = mix;\n"
                                   "int main(void) { putchar(step(mode[5])); if (mode[5] == 49) putchar(cold(1) >> 24); return 0; }")
        program, profile = build(self.folder / "a.elf", "-O2", source), self.folder / "profile.json"
        run("ttacc", "-a", DSP6, "-o", self.folder / "a.tpef", program)
        run("ttasim", "-a", DSP6, "-p", self.folder / "a.tpef", "--profile-out", profile, "--stats-json", self.folder / "whole.json")
        program.write_bytes(program.read_bytes().replace(b"mode:0", b"mode:1"))
        outcome = compile_and_run(DSP6, program, INTERPRETER, "--profile-use", profile)
        self.assertEqual(outcome.output, run_qemu(program))
        self.assertLess(outcome.statistics["code_instructions"], json.loads((self.folder / "whole.json").read_text())["code_instructions"])


if __name__ == "__main__":
    ppu_tools.require_tools()
    unittest.main()
