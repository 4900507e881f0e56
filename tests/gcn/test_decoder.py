"""The decoder against LLVM's assembler, which cannot disassemble this generation: what we print must assemble to
the bits that we read, for every opcode of every encoding."""
import collections
import random
import re
import unittest

import gcn
from harness import TestCase

SKIP_THREE_WORDS, NOTHING, END = 0xBF840003, 0xBF800000, 0xBF810000
# Prefix, the opcode's low bit and count, the bits of each word that may be set, and how many opcodes there are.
ENCODINGS = {
    "SOP2": (0x80000000, 23, 96, [0x007FFFFF], 43),
    "SOPK": (0xB0000000, 23, 29, [0x007FFFFF], 20),
    "SOP1": (0xBE800000, 8, 256, [0x007F00FF], 48),
    "SOPC": (0xBF000000, 16, 128, [0x0000FFFF], 17),
    "SOPP": (0xBF800000, 16, 128, [0x00000001], 26),
    "SMRD": (0xC0000000, 22, 32, [0x003FFFFF], 13),
    "VOP2": (0x00000000, 25, 62, [0x01FFFFFF], 50),
    "VOP1": (0x7E000000, 9, 256, [0x01FE01FF], 65),
    "VOPC": (0x7C000000, 17, 256, [0x0001FFFF], 196),
    "VOP3": (0xD0000000, 17, 512, [0x00007FFF, 0xFFFFFFFF], 365),
    "VINTRP": (0xC8000000, 16, 4, [0x03FCFFFF], 3),
    "DS": (0xD8000000, 18, 256, [0x0002FFFF, 0xFFFFFFFF], 139),
    "MUBUF": (0xE0000000, 18, 128, [0x0001FFFF, 0xFF5FFFFF], 56),
    "MTBUF": (0xE8000000, 16, 8, [0x03F8FFFF, 0xFF5FFFFF], 8),
    "FLAT": (0xDC000000, 18, 128, [0x00030000, 0xFF00FFFF], 46),
    "MIMG": (0xF0000000, 18, 128, [0x02002F00, 0x03FFFFFF], 93),
    "EXP": (0xF8000000, 0, 1, [0x00001FFF, 0xFFFFFFFF], 1),
}
# In AMD's manual, but not in LLVM's assembler.
NOT_IN_LLVM = {"v_readlane_b32_e64", "v_writelane_b32_e64", "v_readfirstlane_b32_e64"}
REFUSED = """s_cbranch_g_fork s_cbranch_i_fork s_cbranch_join s_rfe_b64 s_setvskip s_memtime ds_ordered_count
ds_condxchg32_rtn_b64""".split()
SWIZZLE = [0xD8D40000, 0]
MODIFIERS = """s_load_dwordx2 s[2:3], s[4:5], 0x12345
s_buffer_load_dword s1, s[8:11], m0
s_add_u32 vcc_hi, ttmp3, 0x12345678
s_mov_b64 flat_scratch, -16
s_setreg_imm32_b32 0x901, 0x12345
v_add_f32_e32 v1, -4.0, v2
v_mov_b32_e32 v1, src_scc
v_madmk_f32 v1, v2, 0x41200000, v3
v_madak_f32 v1, v2, v3, 0x41200000
v_fma_f32 v1, -v2, |s3|, -|v4| clamp div:2
v_mul_f64 v[1:2], neg(2.0), v[3:4] mul:4
v_cmpx_lt_f32_e64 s[2:3], |v1|, -v2
v_div_scale_f32 v1, s[2:3], -v2, v3, v4
v_addc_u32_e64 v1, s[2:3], v2, 64, s[4:5]
v_interp_mov_f32 v1, p20, attr3.z
ds_write2st64_b64 v1, v[2:3], v[4:5] offset0:7 offset1:9 gds
buffer_load_dword off, s[4:7], s1 offset:4 glc slc lds
buffer_load_dword v1, v[2:3], s[4:7], 3 idxen offen offset:4095
buffer_atomic_cmpswap_x2 v[1:4], v[5:6], s[4:7], s1 addr64 glc
tbuffer_store_format_xy v[1:2], v3, s[4:7], s1 format:117 idxen slc
flat_atomic_add v1, v[2:3], v4 glc slc
exp mrt3 v1, v1, v2, v2 done compr vm
exp param7 v1, off, v3, off""".splitlines()


class Decoder(TestCase):
    def decode(self, cases):
        """The text and the size of each list of words. A branch passes over each, so that all are reached."""
        path = self.folder / "code.bin"
        path.write_bytes(gcn.packed([word for case in cases for word in [SKIP_THREE_WORDS, *(case + [NOTHING])[:2], END]] + [END]))
        lines = re.findall(r"^ *(\w+):  \w{8} (\w{8})? +([^;\n]*)", gcn.show(path, "-d"), re.M)
        found = {int(address, 16): (text.strip(), 8 if second else 4) for address, second, text in lines}
        return [found[16 * i + 4] for i in range(len(cases))]

    def random_cases(self, encoding, numbers, rng, count):
        prefix, low_bit, _, fields, _ = ENCODINGS[encoding]
        for number in numbers:
            for attempt in range(count):
                case = [rng.getrandbits(32) & mask for mask in fields]
                if attempt % 2:  # fewer modifiers and special registers, which the assembler often refuses
                    case = [word & rng.getrandbits(32) for word in case]
                if encoding == "VOP3" and attempt % 4:
                    case = [case[0] & 0x3E, case[1] & 0x07FFFFFF | rng.choice([0x04020100, 0x00020100, 0x04020100])]
                if encoding == "VOP3" and attempt == 1:
                    case = [2, 106 << 18 | 0x104 << 9 | 0x108]
                if encoding == "EXP" and case[0] & 0x400:  # compressed channels come in pairs
                    case[0] |= (case[0] & 5) << 1 | (case[0] & 10) >> 1
                if attempt == 0:
                    case = [0x20000 * (encoding == "DS"), 0][: len(fields)]
                yield number, [prefix | number << low_bit | case[0], *case[1:]] + [0x12345678] * (len(fields) == 1 and encoding != "SOPP")

    def test_every_opcode(self):
        rng = random.Random(11)
        for encoding, (_, low_bit, limit, _, expected_count) in ENCODINGS.items():
            with self.subTest(encoding):
                cases = list(self.random_cases(encoding, range(limit), rng, 24 if limit > 8 else 200))
                known = [(number, case, *text) for (number, case), text in zip(cases, self.decode([case for _, case in cases]))
                         if not text[0].startswith("unknown")]
                if encoding == "MIMG":  # the number of address registers is not encoded
                    known = [(number, case, re.sub(r", v(\d+),", lambda m: f", v[{m[1]}:{int(m[1]) + more}],", text), size)
                             for number, case, text, size in known for more in range(4)]
                names, accepted, wrong = {}, collections.Counter(), []
                encoded = gcn.encode([text for _, _, text, _ in known])
                again = self.decode([gcn.words(code or bytes(4)) for code in encoded])
                for (number, case, text, size), code, (text_again, _) in zip(known, encoded, again):
                    names[number] = text.split()[0]
                    if code is None:
                        continue
                    accepted[number] += 1
                    bits = gcn.words(code)
                    # The assembler writes zeros in the fields that the opcode does not use.
                    if (len(code) != size or any(theirs & ~ours for theirs, ours in zip(bits, case))
                            or (bits[0] ^ case[0]) >> low_bit & ((1 << (limit - 1).bit_length()) - 1)
                            or (text_again != text and encoding != "MIMG")):
                        wrong.append(f"{text}: read {gcn.packed(case).hex()}, assembles to {code.hex()}")
                self.assertEqual(wrong[:8], [])
                self.assertEqual({name for number, name in names.items() if not accepted[number]} - NOT_IN_LLVM, set())
                self.assertEqual(len(names), expected_count)

    def test_every_opcode_lifts_or_is_refused_by_name(self):
        """With random operands, in both forms. The lifter's IR must pass the verifier."""
        rng, path, refused = random.Random(12), self.folder / "k.bin", set()
        for encoding in [name for name in ENCODINGS if name not in ("SOPP", "MIMG", "EXP", "VINTRP")]:
            cases = list(self.random_cases(encoding, range(ENCODINGS[encoding][2]), rng, 4))
            code = [case[:size // 4] for (_, case), (text, size) in zip(cases, self.decode([case for _, case in cases]))
                    if not re.search("unknown|setpc|[gs]etreg|gds|lds", text)]
            while True:
                path.write_bytes(gcn.packed(sum(code, []) + SWIZZLE + [END]))
                lifted = gcn.gpu_host.lift(path, self.folder / "k.bc", "gcn")
                found = re.findall(r"in k: (\w+).*\(bytes ([\w ]+)\) is not supported", lifted.stderr)
                if not found:
                    break
                refused |= {name for name, _ in found}
                code = [case for case in code if gcn.packed(case).hex(" ") not in [data for _, data in found]]
            self.assertEqual((lifted.returncode, lifted.stderr), (0, ""), encoding)
        self.assertEqual({name for name in refused if "gws" not in name}, set(REFUSED))

    def test_modifiers_and_literals(self):
        texts = self.decode([gcn.words(code) for code in gcn.encode(MODIFIERS)])
        self.assertEqual([text for text, _ in texts], MODIFIERS)

    def test_corpus_assembles_to_its_own_bytes(self):
        for path in sorted(gcn.gpu_host.PROGRAMS.glob("*.gcn.elf")):
            lines = re.findall(r"^ *\w+:  (\w{8}) (\w{8})? +([^;\n]*)", gcn.show(path, "-d"), re.M)
            expected = [gcn.packed([int(word, 16) for word in line[:2] if word]) for line in lines]
            self.assertGreater(len(lines), 20)
            for line, ours, theirs in zip(lines, expected, gcn.encode([line[2] for line in lines])):
                self.assertEqual(ours, theirs, f"{path.name}: {line}")


if __name__ == "__main__":
    unittest.main()
