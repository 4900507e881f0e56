"""Flow recovery, raw code, shaders and refusals. Hand-encoded code is run through ttacc and ttasim."""
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))
import gpu_host
import harness
from assembler import assemble, shader_header

PROGRAMS = Path(__file__).resolve().parent / "programs"
START = "S2R R0, SR_TID.X; MOV32I R1, 0x0\n"
STORE = "\nISCADD R2.CC, R0, c[0x0][0x140], 0x2; IADD.X R3, RZ, c[0x0][0x144]; STG.E [R2], R1; EXIT\n"
TABLE = """IMNMX.U32 R4, R0, 0x2, PT; SHL R4, R4, 0x2; LDC R4, c[0x1][R4]; BRX R4
           first:; IADD32I R1, R1, 0x1; second:; IADD32I R1, R1, 0x10; third:; IADD32I R1, R1, 0x100"""


class Case(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        if not hasattr(Case, "runtime"):
            Case.runtime = gpu_host.compile_runtime(Path(unittest.enterModuleContext(tempfile.TemporaryDirectory())))

    def save(self, contents, name="code.bin"):
        (self.folder / name).write_bytes(contents)
        return self.folder / name

    def execute(self, code, *flags, bank=(0,), entries=(), status=0):
        machine, program = harness.MACHINES / "dsp6.adf", self.folder / "a.tpef"
        harness.run("ttacc", "-a", machine, "-o", program, PROGRAMS / "run_code.c", f"-DBANK={','.join(map(str, bank))}", *flags,
                    "--guest", "maxwell", *(f"--guest-entry={entry:#x}" for entry in entries), self.save(code))
        done = harness.run("ttasim", "-a", machine, "-p", program, status=status)
        return done.stderr.decode() if status else [word for (word,) in struct.iter_unpack("<I", done.stdout)]

    def results(self, text):
        return self.execute(assemble(START + text + STORE)[0])

    def refusal(self, contents, name="code.bin"):
        done = gpu_host.lift(self.save(contents, name), self.folder / "out.bc", "maxwell")
        self.assertEqual(done.returncode, 1)
        return done.stderr


class Flow(Case):
    def test_the_assembler_agrees_with_the_decoder(self):
        text = START + TABLE + STORE + "ISETP.GT.U32.AND P1, PT, R0, 0x3, PT; @!P1 KIL; IPA R2, a[0x80], R3; IPA.PASS R1, a[0x7c]; CONT"
        code = assemble(text)[0]
        words = "".join(f"{8 * i:x} {word:x}\n" for i, (word,) in enumerate(struct.iter_unpack("<Q", code)) if i % 4)
        decoded = subprocess.run([gpu_host.TOOL, "decode"], input=words, capture_output=True, text=True).stdout
        self.assertEqual(re.sub(r"(BRX R4) \S+", r"\1", decoded).splitlines(), [line.strip() for line in re.split("[;\n]", text) if line and line[-1] != ":"])

    def test_guarded_branches_exits_and_pops_fall_through(self):
        self.assertEqual(self.results("""ISETP.GT.U32.AND P0, PT, R0, 0x6, PT; IADD32I R1, R1, 0x1; @P0 EXIT; SSY joined
            ISETP.GT.U32.AND P0, PT, R0, 0x4, PT; @P0 SYNC; IADD32I R1, R1, 0x10
            ISETP.GT.U32.AND P0, PT, R0, 0x1, PT; @!P0 BRA over; IADD32I R1, R1, 0x100; over:; SYNC; joined:"""),
            [17, 17, 273, 273, 273, 1, 1, 0])

    def test_a_split_block_keeps_its_pushes_and_pops(self):
        self.assertEqual(self.results("""IADD32I R5, R0, 0x0; PBK done; again:; IADD32I R1, R1, 0x3; SSY next; IADD32I R5, R5, 0x1; SYNC
            next:; ISETP.GT.U32.AND P0, PT, R5, 0x4, PT; @!P0 BRA again; BRK; done:"""), [15, 12, 9, 6, 3, 3, 3, 3])

    def test_pops_discard_the_entries_above_their_own(self):
        self.assertEqual(self.results("""IADD32I R5, R0, 0x0; SSY last; PBK done; again:; PCNT step; SSY wrong
            ISETP.GT.U32.AND P0, PT, R5, 0x5, PT; @P0 BRK; IADD32I R1, R1, 0x1; CONT
            wrong:; EXIT; step:; IADD32I R5, R5, 0x2; BRA again; done:; SYNC; last:; IADD32I R1, R1, 0x10"""),
            [19, 19, 18, 18, 17, 17, 16, 16])

    def test_a_pop_that_several_pushes_reach_has_a_selector(self):
        self.assertEqual(self.results("""ISETP.GT.U32.AND P0, PT, R0, 0x2, PT; ISETP.GT.U32.AND P1, PT, R0, 0x5, PT; @P0 BRA other
            PBK one; BRA common; other:; PBK two; @P1 BRA common; PBK three
            common:; SSY inner; CAL plus; SYNC; inner:; BRK
            plus:; IADD32I R1, R1, 0x1000; RET
            three:; IADD32I R1, R1, 0x100; BRK; two:; IADD32I R1, R1, 0x10; one:; IADD32I R1, R1, 0x1"""),
            [0x1001] * 3 + [0x1111] * 3 + [0x1011] * 2)

    def test_conflicting_stacks_are_reported(self):
        self.assertRegex(self.refusal(assemble("@P0 BRA pop; SSY end; pop:; SYNC; end:; EXIT")[0]), "at 0x0018: SYNC .*no push of this kind")
        self.assertRegex(self.refusal(assemble("again:; SSY end; @P0 BRA again; SYNC; end:; EXIT")[0]), "at 0x0008: SSY .*no bound")
        forks = "".join(f"@P0 BRA over{i}; SSY end; over{i}:;" for i in range(40))
        self.assertIn("too many different", self.refusal(assemble(forks + "end:; EXIT")[0]))

    def test_a_table_outside_the_file_needs_its_targets_named(self):
        code, labels = assemble(START + TABLE + STORE)
        table = [labels["third"], labels["first"], labels["second"]]
        self.assertIn("--guest-entry", self.refusal(code))
        self.assertEqual(self.execute(code, bank=table, entries=table), [256, 273] + [272] * 6)
        self.assertRegex(self.execute(code, bank=table, entries=table[:2], status=134), r"0x0*38\b")

    def test_calls_that_multiply_are_shared(self):
        levels = "".join(f"f{i}:; CAL f{i + 1}; CAL f{i + 1}; RET;" for i in range(14))
        self.assertEqual(self.execute(assemble(START + "CAL f0" + STORE + levels + "f14:; IADD32I R1, R1, 0x1; RET")[0]), [2**14] * 8)


class Shaders(Case):
    CODE = """IPA.PASS R4, a[0x7c]; MUFU.RCP R4, R4; IPA R0, a[0x80], R4; IPA R1, a[0x84], R4; MOV R2, c[0x1][0x0]; IPA.CONSTANT R3, a[0x8c]
              IPA.PASS R5, a[0x70]; F2I.U32.F32.TRUNC R5, R5; ISETP.GT.U32.AND P0, PT, R5, 0x3, PT; @P0 KIL; EXIT"""

    def test_inputs_constants_colour_and_discard(self):
        pixels = self.execute(shader_header() + assemble(self.CODE)[0], "-DDRAW", bank=[0x3F800000])
        self.assertEqual(pixels, [[0, 32, 96, 159][x] | [0, 191, 64][y] << 8 | 255 << 16 | 51 << 24 if y and 1 <= x <= 3 else 0
                                  for y in range(3) for x in range(6)])

    def test_only_the_enabled_channels_are_written(self):
        self.assertEqual(set(self.execute(shader_header(colour_mask=4) + assemble(self.CODE)[0], "-DDRAW", bank=[0x3F800000])), {0, 255 << 16})

    def test_what_cannot_be_drawn_is_refused(self):
        code = assemble(self.CODE)[0]
        self.assertIn("vertex shader", self.refusal(shader_header(stage=1) + code))
        self.assertIn("other than the first", self.refusal(shader_header(colour_mask=0xFF) + code))
        self.assertIn("cut short", self.refusal(shader_header()[:50]))
        self.assertIn("80-byte header", self.refusal(code))
        self.assertRegex(self.refusal(shader_header() + assemble(".word d830000000470000; EXIT")[0]), r"TEXS \(0xd830000000470000\): texture sampling")


class Files(Case):
    CUBIN = (gpu_host.PROGRAMS / "saxpy.maxwell.cubin").read_bytes()

    def test_every_unknown_instruction_is_reported(self):
        message = self.refusal(assemble(START + ".word ffff000000070000; .word 50f8000000070000" + STORE)[0])
        self.assertRegex(message, r"at 0x0018: unknown \? \(0xffff000000070000\)")
        self.assertRegex(message, r"at 0x0028: FSWZADD \(0x50f8000000070000\)")

    def test_cut_code(self):
        code = assemble(START + "BRA end" + STORE + "end:; EXIT")[0]
        self.assertIn("cut short", self.refusal(code[:-3]))
        self.assertIn("its target is no instruction", self.refusal(code[:32]))
        self.assertIn("with no EXIT", self.refusal(code[:24]))
        self.assertIn("cut short", self.refusal(b""))

    def test_cut_and_foreign_cubins(self):
        for length in (20, 70, 1000, len(self.CUBIN) - 200):
            self.assertRegex(self.refusal(self.CUBIN[:length], "k.cubin"), "k.cubin: error: .*(cut|damaged)")
        self.assertIn("sm_75, which is not Maxwell", self.refusal(self.CUBIN[:48] + bytes([75]) + self.CUBIN[49:]))
        self.assertIn("cuobjdump", self.refusal(bytes.fromhex("50ed55ba01001000") + self.CUBIN))

    def run_launches(self, *flags):
        program = gpu_host.link(self.folder, PROGRAMS / "launches.cubin", PROGRAMS / "launches.c", *self.runtime, *flags)
        return subprocess.run([program], capture_output=True, text=True, timeout=60)

    def test_launches(self):
        self.assertEqual(self.run_launches().stdout, "0 faults\n")

    def test_deep_recursion_traps(self):
        self.assertRegex(self.run_launches("-DOVERFLOW").stderr, "^trap 7 at")


if __name__ == "__main__":
    unittest.main()
