"""What `tta guest` shows of GCN code, and what it says about files that it cannot take."""
import re
import struct
import subprocess
import unittest

import gcn
from harness import TestCase, run

SAXPY = gcn.gpu_host.PROGRAMS / "saxpy.gcn.elf"


class Case(TestCase):
    def raw(self, text):
        return gcn.raw(text.replace(";", "\n"), self.folder / "k.bin")


class Flow(Case):
    def blocks(self, text):
        """By start: the edges and the depth of the divergence scope."""
        found = {}
        for block in gcn.show(self.raw(text), "--cfg").split("\nblock ")[1:]:
            depth = re.search(r"divergent: depth (\d)", block)
            found[int(block.split("..")[0], 16)] = (re.findall(r"-> (.*)", block), int(depth[1]) if depth else 0)
        return found

    def depths(self, text):
        return [depth for _, depth in self.blocks(text).values()]

    def test_blocks_start_at_targets_and_after_branches(self):
        blocks = self.blocks("s_nop 0; top: s_cbranch_scc1 out; s_cbranch_vccz top; s_branch last; out: s_cbranch_execz last; s_endpgm; last: s_endpgm")
        self.assertEqual({start: edges for start, (edges, _) in blocks.items()}, {
            0: ["0x4 (fall)"], 4: ["0x10 (taken scc1)", "0x8 (fall)"], 8: ["0x4 (taken vccz)", "0xc (fall)"], 12: ["0x18 (jump)"],
            16: ["0x18 (taken execz)", "0x14 (fall)"], 20: ["return"], 24: ["return"]})

    def test_every_write_to_exec_ends_a_block_and_no_other_does(self):
        writes = ["s_and_saveexec_b64 s[0:1], vcc", "s_or_saveexec_b64 s[0:1], vcc", "s_andn2_saveexec_b64 s[0:1], vcc", "s_or_b64 exec, exec, vcc",
                  "s_xor_b64 exec, exec, vcc", "s_andn2_b64 exec, exec, vcc", "s_mov_b32 exec_hi, 0", "v_cmpx_ne_u32 vcc, 0, v0", "s_wqm_b64 exec, exec"]
        self.assertEqual(list(self.blocks(";".join(writes) + "; s_endpgm")), list(range(0, 4 * len(writes) + 4, 4)))
        self.assertEqual(list(self.blocks("s_andn2_b64 s[0:1], exec, vcc; v_cmp_ne_u32 vcc, 0, v0; s_endpgm")), [0])

    def test_scopes_nest_and_cross_blocks(self):
        self.assertEqual(self.depths("s_and_saveexec_b64 s[0:1], vcc; s_cbranch_scc0 a; s_and_saveexec_b64 s[2:3], vcc; v_nop; s_or_b64 exec, exec, s[2:3];"
                                     "v_nop; a: s_or_b64 exec, exec, s[0:1]; s_endpgm"), [0, 1, 1, 2, 1, 1, 0])
        self.assertEqual(self.depths("s_mov_b64 s[4:5], exec; v_cmpx_ne_u32 vcc, 0, v0; v_cmpx_ne_u32 vcc, 0, v1; v_nop; s_mov_b64 exec, s[4:5]; s_endpgm"), [0, 1, 2, 0])

    def test_else_and_loop_scopes(self):
        start = "s_and_saveexec_b64 s[0:1], vcc; s_xor_b64 s[2:3], exec, s[0:1];"
        self.assertEqual(self.depths(start + "s_andn2_saveexec_b64 s[4:5], s[2:3]; s_or_b64 exec, exec, s[4:5]; s_endpgm"), [0, 1, 1, 0])
        self.assertEqual(self.depths(start + "s_or_saveexec_b64 s[2:3], s[2:3]; s_xor_b64 exec, exec, s[2:3]; s_or_b64 exec, exec, s[2:3]; s_endpgm"), [0, 1, 1, 1, 0])
        self.assertEqual(self.depths("s_nop 0; a: s_andn2_b64 exec, exec, s[0:1]; s_cbranch_execnz a; s_or_b64 exec, exec, s[0:1]; s_endpgm"), [0, 1, 1, 1, 0])

    def test_discard_against_normal_end(self):
        for text, expected in [("s_mov_b64 exec, 0; exp null off, off, off, off done vm", "discard"), ("exp mrt0 off, off, off, off done vm", "discard"),
                               ("s_mov_b64 exec, s[0:1]; exp null off, off, off, off done vm", "return"),
                               ("s_mov_b64 exec, 0; exp mrt0 v0, off, off, off done vm", "return"), ("s_mov_b64 exec, 0", "return")]:
            self.assertEqual(list(self.blocks(text + "; s_endpgm").values())[-1][0], [expected], text)

    def test_tree_has_loops_and_unknown_targets(self):
        tree = gcn.show(self.raw("a: s_cbranch_scc1 b; s_cbranch_vccz a; s_endpgm; b: s_setpc_b64 s[0:1]"), "--tree")
        self.assertRegex(tree, r"(?s)loop \{.*if \(taken scc1\).*break.*unknown target")

    def test_dot_has_every_edge(self):
        self.assertEqual(gcn.show(SAXPY, "--dot").count(" -> "), len(re.findall(r"-> 0x", gcn.show(SAXPY, "--cfg"))))
        self.assertRegex(gcn.show(SAXPY, "--dot"), r'^digraph "saxpy" \{(?s:.*)label="taken execz"(?s:.*)\}\n$')

    def test_one_function_by_name(self):
        calls = gcn.gpu_host.PROGRAMS / "calls.gcn.elf"
        self.assertEqual(re.findall("function (.*)", gcn.show(calls, "-d", "-f", "score")), ["score"])
        self.assertIn(b"the file has calls, score, common_divisor", run("tta", "guest", "-f", "nothing", calls, status=1).stderr)
        self.assertIn(b"exclude each other", run("tta", "guest", "--cfg", "--dot", calls, status=2).stderr)


class Refusals(Case):
    def refusal(self, path):
        """Lifting fails, and the summary says the same."""
        lifted = gcn.gpu_host.lift(path, self.folder / "lifted.bc", "gcn")
        self.assertEqual(lifted.returncode, 1)
        shown = run("tta", "guest", "--guest", "gcn", path, status=None).stderr.decode()
        self.assertEqual(shown.replace(": warning: ", ": error: "), lifted.stderr)
        return lifted.stderr

    def changed(self, data):
        (self.folder / "changed").write_bytes(data)
        return self.refusal(self.folder / "changed")

    def test_instructions_are_named_with_address_and_bytes(self):
        for line, reason in [("image_sample v[0:3], v0, s[0:7], s[8:11] dmask:15", "texture sampling"), ("s_memtime s[0:1]", "clock"),
                             ("ds_add_u32 v0, v1 gds", "global data share"), ("exp pos0 v0, v0, v0, v0", "vertex shader"),
                             ("exp mrt1 v0, v0, v0, v0", "colour target"), ("s_setreg_imm32_b32 0x801, 0x1", "rounding"),
                             ("s_getreg_b32 s0, 0xf804", "other than MODE"), ("s_cbranch_join s0", "fork stack")]:
            message = self.refusal(self.raw(f"s_nop 0; {line}; s_endpgm"))
            self.assertIn(f"{line} at 0x4 (bytes {gcn.encode([line])[0].hex(' ')}) is not supported", message)
            self.assertIn(reason, message)

    def test_words_that_are_no_instruction(self):
        self.assertIn("at 0x0 (bytes 00 00 00 ff): GCN 1.1 has no such encoding", self.refusal(self.raw(".long 0xff000000; s_endpgm")))
        self.assertIn("no such opcode", self.refusal(self.raw(".long 0xbf830000; s_endpgm")))
        self.assertIn("misaligned", self.refusal(self.raw(".long 0xbe810400; s_endpgm")))
        self.assertIn("the code ends here", self.refusal(self.raw("s_nop 0")))
        self.assertIn("the code ends here", self.refusal(self.raw("s_branch -9")))
        self.assertIn("the code ends here", self.changed(b""))
        self.assertIn("into the middle of", self.refusal(self.raw("s_cbranch_scc0 1; s_mov_b32 s0, 0xbf810000; s_endpgm")))

    def test_a_pixel_cannot_see_its_neighbours(self):
        self.assertRegex(self.refusal(self.raw("ds_swizzle_b32 v0, v0 offset:0x8055; exp mrt0 v0, v0, v0, v0 done; s_endpgm")), "ds_swizzle_b32.*neighbouring pixels")

    def test_containers(self):
        data = SAXPY.read_bytes()
        self.assertIn("cut", self.changed(data[:len(data) // 2]))
        self.assertIn("-mcpu=bonaire", self.changed(data[:48] + struct.pack("<I", 0x2C) + data[52:]))
        self.assertIn("no kernel descriptor", self.changed(data.replace(b"saxpy.kd", b"saxpy_kd")))
        self.assertIn("arguments is damaged", self.changed(data.replace(b"\xaeamdhsa.kernels", b"\xc1amdhsa.kernels")))
        self.assertIn("OrbShdr record is not at byte 80", self.refusal(self.raw("s_mov_b32 vcc_hi, lit(9); s_endpgm")))
        self.assertIn("ld.lld -shared", self.refusal(gcn.assemble(gcn.kernel_text("k", ""), self.folder / "k.o")))
        self.assertIn("descriptor k.kd is damaged", self.refusal(gcn.code_object(gcn.kernel_text("k", "", shared=1 << 20), self.folder / "k.elf")))
        source = gcn.assemble(gcn.kernel_text("k", "s_add_u32 s0, s0, elsewhere@gotpcrel32@lo"), self.folder / "k.o")
        subprocess.run(["ld.lld-22", "-shared", source, "-o", self.folder / "k.elf"], check=True)
        self.assertIn("'elsewhere' is not defined", self.refusal(self.folder / "k.elf"))


if __name__ == "__main__":
    unittest.main()
