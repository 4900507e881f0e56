"""Small kernels for what is not plain arithmetic: memory, lanes, modes and calls. Each expectation is computed here."""
import math
import random
import struct
import subprocess
import unittest

import gcn
import model

ITEMS, UNTOUCHED = 100, 0xCDCDCDCD  # one wave and part of another
DATA = [random.Random(i).getrandbits(32) for i in range(1024)]
# Afterwards v0 is the work-item's id, v1 its word of input, v[2:3] four times its id, s[8:11] and s[12:15] are
# addr64 descriptors of the input and the output, and the kernel ends by storing v1.
START = """s_load_dwordx2 s[8:9], s[4:5], 0
s_load_dwordx2 s[12:13], s[4:5], 2
s_mov_b64 s[10:11], 0
s_mov_b64 s[14:15], 0
s_mov_b32 m0, -1
v_lshlrev_b32 v2, 2, v0
v_mov_b32 v3, 0
buffer_load_dword v1, v[2:3], s[8:11], 0 addr64
"""
END = "\nbuffer_store_dword v1, v[2:3], s[12:15], 0 addr64"
QUEUE = ".amdhsa_user_sgpr_queue_ptr 1"


def real(word):
    return struct.unpack("<f", struct.pack("<I", word))[0]


def bits(value):
    return struct.unpack("<I", struct.pack("<f", model.single(value)))[0]


def wave_of(item):
    return range(item & ~63, min(ITEMS, (item | 63) + 1))


def at(offset, size, data=DATA):
    return int.from_bytes(gcn.packed(data)[offset:offset + size], "little")


class Case(gcn.RunningCase):
    def check(self, cases, data=DATA, start=START, **descriptor):
        """A case is its assembly, with ';' between lines; the result for each work-item; and whether it needs the wave."""
        text = "".join(gcn.kernel_text(f"k{i}", (start + body + END).replace(";", "\n").replace("@", f".L{i}_"), **descriptor)
                       for i, (body, _, _) in enumerate(cases))
        path = gcn.code_object(text, self.folder / "k.elf")
        outputs = self.launch(path, [f"k{i}" for i in range(len(cases))], data, 1, ITEMS, ITEMS + 1)
        summary = {part.split()[0]: part for part in gcn.show(path).split("\nkernel ")[1:]}
        for i, ((body, expect, by_waves), output) in enumerate(zip(cases, outputs, strict=True)):
            with self.subTest(body):
                self.assertEqual(output, [expect(item) % 2**32 for item in range(ITEMS)] + [UNTOUCHED])
                self.assertEqual("whole waves" in summary[f"k{i}"], by_waves)


class Kernels(Case):
    def test_exec(self):
        odd = "v_and_b32 v4, 1, v1; v_cmp_eq_u32 vcc, 1, v4;"
        self.check([
            # Scalar instructions run whatever EXEC holds, and vector ones do not.
            ("s_mov_b64 s[20:21], exec; s_mov_b64 exec, 0; s_movk_i32 s22, 7; v_mov_b32 v1, 0; s_mov_b64 exec, s[20:21]; v_add_i32 v1, vcc, s22, v1",
             lambda i: DATA[i] + 7, False),
            (odd + "s_and_saveexec_b64 s[20:21], vcc; v_cmpx_gt_u32 vcc, 50, v0; v_mov_b32 v1, 1; s_andn2_b64 exec, s[20:21], exec; v_mov_b32 v1, 2; s_mov_b64 exec, s[20:21]",
             lambda i: 1 if DATA[i] & 1 and i < 50 else 2, False),
            # A compare clears the bits of idle lanes.
            (odd + "s_and_saveexec_b64 s[20:21], vcc; v_cmp_eq_u32 s[22:23], v0, v0; s_mov_b64 exec, s[20:21]; v_cndmask_b32 v1, 3, 4, s[22:23]",
             lambda i: 3 + DATA[i] % 2, False),
            ("s_mov_b32 vcc_lo, 0x0ff0; s_mov_b32 vcc_hi, 5; v_cndmask_b32 v1, 0, v1, vcc", lambda i: DATA[i] * (0x500000FF0 >> i % 64 & 1), False),
            (odd + "s_nand_saveexec_b64 s[20:21], vcc; v_mov_b32 v1, 9; s_mov_b64 exec, s[20:21]", lambda i: DATA[i] if DATA[i] & 1 else 9, False),
            (odd + "s_xnor_saveexec_b64 s[20:21], vcc; v_mov_b32 v1, 9; s_mov_b64 exec, s[20:21]", lambda i: 9 if DATA[i] & 1 else DATA[i], False),
            ("s_movk_i32 s20, -3; s_addk_i32 s20, 10; s_mulk_i32 s20, -2; s_cmpk_lt_i32 s20, -13; s_cmovk_i32 s20, 5; s_cmpk_gt_u32 s20, 0xfff0; s_cmovk_i32 s20, 6; v_mov_b32 v1, s20",
             lambda i: 5, False),
        ])

    def test_what_an_idle_lane_skips(self):
        """Of the first wave, only work-item 17 passes the test; of the second, none."""
        narrow = "v_cmp_eq_u32 vcc, 17, v0; s_and_saveexec_b64 s[20:21], vcc;"
        skip, join = narrow + "s_cbranch_execz @a;", "@a: s_mov_b64 exec, s[20:21];"
        keeps, flushes = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3;", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0;"
        mode = "s_getreg_b32 s22, hwreg(HW_REG_MODE, 4, 2); v_mov_b32 v1, s22"
        merge = "s_andn2_b64 s[24:25], s[22:23], exec; s_and_b64 vcc, vcc, exec; s_or_b64 s[22:23], s[24:25], vcc;"
        count = "s_mov_b32 s22, 0; s_mov_b64 s[20:21], exec; @b: s_add_u32 s22, s22, 1; v_mov_b32 v1, s22; v_cmpx_lt_u32 vcc, s22, v0; s_cbranch_execnz @b;"
        self.check([
            ("s_mov_b32 s22, 1;" + skip + "s_mov_b32 s22, 2;" + join + "v_mov_b32 v1, s22", lambda i: 1 + (i < 64), True),
            ("s_mov_b32 s22, 1;" + skip + "s_mov_b32 s22, 2; v_mov_b32 v1, s22;" + join, lambda i: 2 if i == 17 else DATA[i], False),
            (skip + "s_mov_b64 exec, s[20:21]; v_mov_b32 v1, 7;" + join, lambda i: 7 if i < 64 else DATA[i], True),
            (narrow + "s_cmp_eq_u32 0, 1; s_cbranch_execz @a; s_cmp_eq_u32 0, 0;" + join + "s_cselect_b32 s22, 1, 0; v_mov_b32 v1, s22", lambda i: i < 64, True),
            (skip + "v_writelane_b32 v1, 9, 3;" + join, lambda i: 9 if i == 3 else DATA[i], True),
            (skip + "s_endpgm;" + join, lambda i: UNTOUCHED if i < 64 else DATA[i], True),
            (flushes + skip + keeps + join + mode, lambda i: 3 * (i < 64), True),
            (flushes + skip + keeps + flushes + join + mode, lambda i: 0, False),
            ("s_mov_b64 s[22:23], -1;" + skip + "v_cmp_eq_u32 s[22:23], 1, v0;" + join + "v_cndmask_b32 v1, 0, 1, s[22:23]", lambda i: i >= 64, True),
            ("v_cmp_gt_u32 s[22:23], 5, v0;" + skip + merge + join + "v_cndmask_b32 v1, 0, 1, s[22:23]", lambda i: i < 5 or i == 17, False),
            (count + join + "v_mov_b32 v1, s22", lambda i: wave_of(i)[-1], True),
            (count + join, lambda i: max(i, 1), False),
            # The code after the join is there twice.
            (narrow + "s_cbranch_execnz @b;" + join + "v_not_b32 v1, v1; s_branch @c; @b: v_mov_b32 v1, 0; s_mov_b64 exec, s[20:21]; v_not_b32 v1, v1; @c:",
             lambda i: -1 if i == 17 else ~DATA[i], False),
            (narrow + "s_cbranch_execnz @b;" + join + "v_not_b32 v1, v1; s_branch @c; @b: s_mov_b64 exec, s[20:21]; v_mov_b32 v1, 0; @c:",
             lambda i: 0 if i < 64 else ~DATA[i], True),
            # An idle lane does not know what the live ones agree on, nor a live lane the bits of idle ones.
            ("v_mov_b32 v4, 1; v_cmp_ne_u32 vcc, 1, v0; s_and_saveexec_b64 s[20:21], vcc; v_mov_b32 v4, 2; v_readfirstlane_b32 s22, v4;" + join + "v_mov_b32 v1, s22",
             lambda i: 2, True),
            (narrow + "s_cselect_b32 s22, 1, 0;" + join + "v_mov_b32 v1, s22", lambda i: i < 64, True),
            (skip + "s_not_b64 vcc, exec; s_cbranch_vccz @a; v_mov_b32 v1, 0;" + join, lambda i: DATA[i] * (i != 17), True),
        ])

    def test_double_denormals_follow_the_mode(self):
        self.check([(f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 6, 2), {mode}; v_mov_b32 v4, 6; v_mov_b32 v5, 0; v_add_f64 v[4:5], v[4:5], v[4:5]; v_mov_b32 v1, v4",
                     lambda i, mode=mode: 12 * (mode == 3), False) for mode in range(4)])

    def test_lanes_keep_in_step_in_global_memory(self):
        own, other = "v[2:3], s[12:15], 0 addr64;", "v[4:5], s[12:15], 0 addr64;"
        neighbour = "v_xor_b32 v4, 4, v2; v_mov_b32 v5, 0;"
        self.check([(neighbour + f"buffer_store_dword v1, {own} buffer_load_dword v1, {other}", lambda i: DATA[i ^ 1], False),
                    (neighbour + f"buffer_load_dword v1, {other} v_add_i32 v1, vcc, v0, v1", lambda i: UNTOUCHED + i, False),
                    (neighbour + f"buffer_store_dword v0, {other}", lambda i: DATA[i], False)])

    def test_lanes(self):
        odd = "v_and_b32 v4, 1, v1; v_cmp_eq_u32 vcc, 1, v4;"
        self.check([
            (odd + "s_bcnt1_i32_b64 s20, vcc; v_mov_b32 v1, s20", lambda i: sum(DATA[j] & 1 for j in wave_of(i)), True),
            (odd + "v_mbcnt_lo_u32_b32 v1, vcc_lo, 0; v_mbcnt_hi_u32_b32 v1, vcc_hi, v1", lambda i: sum(DATA[j] & 1 for j in wave_of(i) if j < i), True),
            ("v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1", lambda i: i % 64, False),
            ("v_readlane_b32 s20, v1, 5; v_mov_b32 v1, s20", lambda i: DATA[(i & ~63) + 5], True),
            ("v_writelane_b32 v1, 33, 2", lambda i: 33 if i % 64 == 2 else DATA[i], True),
            ("v_writelane_b32 v9, 33, 2; v_writelane_b32 v9, 44, 3; v_readlane_b32 s20, v9, 2; v_mov_b32 v1, s20", lambda i: 33, False),
            (odd + "s_and_saveexec_b64 s[20:21], vcc; v_readfirstlane_b32 s22, v1; s_mov_b64 exec, s[20:21]; v_mov_b32 v1, s22",
             lambda i: next(DATA[j] for j in wave_of(i) if DATA[j] & 1), True),
            ("s_load_dword s20, s[8:9], 3; v_not_b32 v4, s20; v_readfirstlane_b32 s22, v4; v_mov_b32 v1, s22", lambda i: ~DATA[3], False),
            # Constants that differ only by the way that each lane took, or by the turn in which it left a loop.
            (odd + "v_mov_b32 v4, 1; s_and_saveexec_b64 s[20:21], vcc; s_cbranch_execz @a; v_mov_b32 v4, 2; buffer_store_dword v4, v[2:3], s[12:15], 0 addr64;"
             "@a: s_mov_b64 exec, s[20:21]; v_readfirstlane_b32 s22, v4; v_mov_b32 v1, s22", lambda i: 1 + DATA[i & ~63] % 2, True),
            ("v_mov_b32 v4, 0; s_mov_b64 s[20:21], exec; @a: v_add_i32 v4, vcc, 1, v4; v_lshrrev_b32 v1, 1, v1; v_and_b32 v5, 3, v1; v_cmpx_ne_u32 vcc, 0, v5; s_cbranch_execnz @a;"
             "s_mov_b64 exec, s[20:21]; v_readfirstlane_b32 s22, v4; v_mov_b32 v1, s22", lambda i: next(n for n in range(1, 33) if not DATA[i & ~63] >> n & 3), True),
            ("v_cmp_eq_u32 vcc, 3, v0; v_mov_b32 v1, 1; s_cbranch_vccnz @a; v_mov_b32 v1, 0; @a:", lambda i: i < 64, True),
            ("v_cmp_eq_u32 vcc, 3, v0; s_and_b64 s[20:21], vcc, exec; s_cselect_b32 s22, 1, 0; v_mov_b32 v1, s22", lambda i: i < 64, True),
            ("v_cmp_eq_u32 vcc, 3, v0; s_wqm_b64 vcc, vcc; v_cndmask_b32 v1, 0, 1, vcc", lambda i: i < 4, True),
            ("ds_swizzle_b32 v1, v1 offset:0x801b", lambda i: DATA[i ^ 3], True),
            ("ds_swizzle_b32 v1, v1 offset:0x401f", lambda i: DATA[i ^ 16] * (i ^ 16 < ITEMS), True),
            ("v_mov_b32 v5, 0; v_not_b32 v6, v1; s_mov_b32 m0, 2; v_movrels_b32 v7, v4; v_movreld_b32 v8, v7; v_mov_b32 v1, v10", lambda i: ~DATA[i], True),
            ("s_load_dwordx4 s[20:23], s[8:9], 0; s_and_b32 m0, s20, 3; s_movrels_b32 s24, s20; s_movreld_b32 s28, s24; v_mov_b32 v1, s%d" % (28 + DATA[0] % 4),
             lambda i: DATA[DATA[0] % 4], False),
        ])

    def test_shared_memory(self):
        own = "v_lshlrev_b32 v4, 4, v0; v_not_b32 v5, v1; v_mov_b32 v6, 5; v_mov_b32 v7, 6; ds_write_b32 v4, v1;"
        atomics = {"add_rtn_u32": lambda a: a + 5, "rsub_rtn_u32": lambda a: 5 - a, "inc_rtn_u32": lambda a: 0, "dec_rtn_u32": lambda a: 5,
                   "min_rtn_i32": lambda a: min(model.signed(a), 5), "max_rtn_u32": lambda a: a, "wrxchg_rtn_b32": lambda a: 5}
        self.check([
            ("ds_write_b32 v2, v1; s_barrier; v_sub_i32 v4, vcc, %d, v2; ds_read_b32 v1, v4" % (4 * ITEMS - 4), lambda i: DATA[ITEMS - 1 - i], False),
            # The lanes of a wave keep in step with no barrier.
            ("ds_write_b32 v2, v1; v_xor_b32 v4, 4, v2; ds_read_b32 v1, v4; ds_write_b32 v2, v1; v_xor_b32 v4, 8, v2; ds_read_b32 v1, v4", lambda i: DATA[i ^ 3], False),
            ("ds_swizzle_b32 v9, v1; ds_write_b32 v2, v1; v_xor_b32 v4, 4, v2; ds_read_b32 v1, v4", lambda i: DATA[i ^ 1], True),
            (own + "ds_write2_b32 v4, v5, v6 offset0:2 offset1:1; ds_read_b96 v[8:10], v4; v_sad_u32 v1, v8, v10, v9", lambda i: abs(2 * DATA[i] - 2**32 + 1) + 5, False),
            (own + "ds_write2st64_b64 v4, v[5:6], v[6:7] offset0:4 offset1:8; ds_read2st64_b32 v[4:5], v4 offset0:8 offset1:16; v_add_i32 v1, vcc, v4, v5", lambda i: ~DATA[i] + 5, False),
            (own + "ds_write_b8 v4, v6 offset:1; ds_read_i16 v8, v4 offset:2; ds_read_u16 v9, v4; v_add_i32 v1, vcc, v8, v9",
             lambda i: model.signed(DATA[i] >> 16, 16) + DATA[i] % 256 + 0x500, False),
            (own + "ds_cmpst_b32 v4, v1, v6; ds_cmpst_rtn_b32 v8, v4, v7, v5; ds_read_b32 v9, v4; v_add_i32 v1, vcc, v8, v9", lambda i: 10, False),
            (own + "ds_mskor_b32 v4, v6, v7; ds_read_b32 v1, v4", lambda i: DATA[i] & ~5 | 6, False),
            (own + "ds_write_b32 v4, v6 offset:8; ds_sub_src2_u32 v4 offset:2; ds_read_b32 v1, v4", lambda i: DATA[i] - 5, False),
            (own + "ds_write_b64 v4, v[5:6]; ds_add_u64 v4, v[5:6]; ds_read_b32 v1, v4 offset:4", lambda i: 10 + (DATA[i] < 2**31), False),
            ("v_mov_b32 v4, 0; ds_write_b32 v4, v4; s_barrier; s_mov_b32 m0, 0; ds_append v1; s_barrier; ds_read_b32 v1, v4", lambda i: ITEMS, True),
            ("v_readfirstlane_b32 s20, v2; s_mov_b32 m0, s20; s_mov_b32 s10, 4096; buffer_load_dword v2, s[8:11], 8 offen lds; ds_read_b32 v1, v2", lambda i: DATA[i + 2], True),
        ] + [(own + f"ds_{name} v8, v4, v6; ds_read_b32 v9, v4; v_add_i32 v1, vcc, v8, v9", lambda i, f=f: DATA[i] + f(DATA[i]), False) for name, f in atomics.items()],
            shared=8192)

    def test_buffers(self):
        records = "s_or_b32 s9, s9, 12 << 16; s_mov_b32 s10, 50;"
        flat = "v_add_i32 v4, vcc, s12, v2; v_mov_b32 v5, s13; v_addc_u32 v5, vcc, 0, v5, vcc; v_mov_b32 v6, 5; v_mov_b32 v7, v1; flat_store_dword v[4:5], v1;"
        self.check([
            ("buffer_load_dword v1, v[2:3], s[8:11], 1 addr64 offset:2", lambda i: at(4 * i + 3, 4), False),
            ("buffer_load_sshort v4, v[2:3], s[8:11], 0 addr64 offset:2; buffer_load_ubyte v5, v[2:3], s[8:11], 1 addr64; v_xor_b32 v1, v4, v5",
             lambda i: model.signed(DATA[i] >> 16, 16) ^ at(4 * i + 1, 1), False),
            ("s_mov_b32 s10, 200; buffer_load_dword v1, v2, s[8:11], 0 offen", lambda i: DATA[i] * (i < 50), False),
            (records + "buffer_load_dwordx3 v[4:6], v0, s[8:11], 0 idxen; v_mov_b32 v1, v6", lambda i: DATA[3 * i + 2] * (i < 50), False),
            (records + "v_mov_b32 v1, 4; buffer_load_dword v1, v[0:1], s[8:11], 4 idxen offen", lambda i: DATA[3 * i + 2] * (i < 50), False),
            ("s_mov_b32 s14, 40; buffer_store_dword v0, v2, s[12:15], 0 offen; buffer_load_dword v1, v[2:3], s[12:15], 0 addr64", lambda i: i if i < 10 else UNTOUCHED, False),
            ("s_mov_b32 s10, 12; s_buffer_load_dwordx2 s[20:21], s[8:11], 2; v_mov_b32 v1, s20; v_add_i32 v1, vcc, s21, v1", lambda i: DATA[2], False),
            ("s_movk_i32 s20, 18; s_load_dword s20, s[8:9], s20; s_load_dword s21, s[8:9], 300; s_xor_b32 s20, s20, s21; v_mov_b32 v1, s20", lambda i: DATA[4] ^ DATA[300], False),
            (flat + "flat_atomic_cmpswap v8, v[4:5], v[6:7] glc; flat_load_dword v9, v[4:5]; v_add_i32 v1, vcc, v8, v9", lambda i: DATA[i] + 5, False),
            (flat + "flat_atomic_smin v[4:5], v6; flat_load_dword v1, v[4:5]", lambda i: min(5, model.signed(DATA[i])), False),
            ("s_mov_b32 m0, 0; buffer_store_dword v1, off, s[0:3], 0 offset:4; buffer_store_dword v0, off, s[0:3], 0 offset:8; v_and_b32 v4, 4, v2; s_movk_i32 s20, 256;"
             "s_barrier; buffer_load_dword v1, v4, s[0:3], s20 offen", lambda i: i if i & 1 else DATA[i], False),
        ], private=16)

    def test_flat_apertures(self):
        start = "s_load_dwordx2 s[20:21], s[4:5], 16; s_mov_b64 s[4:5], s[6:7];" + START
        self.check([("v_mov_b32 v4, v2; v_mov_b32 v5, s20; flat_store_dword v[4:5], v1; ds_read_b32 v1, v2", DATA.__getitem__, False),
                    ("v_mov_b32 v4, 8; v_mov_b32 v5, s21; flat_store_dword v[4:5], v1; buffer_load_dword v1, off, s[0:3], 0 offset:8", DATA.__getitem__, False)],
                   start=start, shared=512, private=16, directives=QUEUE)

    def test_formats(self):
        def load(data_format, number_format, component):
            return f"tbuffer_load_format_xyzw v[4:7], v[2:3], s[8:11], 0 format:{16 * number_format + data_format} addr64; v_mov_b32 v1, v{4 + component}"

        def round_trip(data_format, number_format):
            return (load(data_format, number_format, 0) + f"; tbuffer_store_format_xyzw v[4:7], v[2:3], s[12:15], 0 format:{16 * number_format + data_format} addr64;"
                    "buffer_load_dword v1, v[2:3], s[12:15], 0 addr64")

        data = [word & 0xBBFFBBFF for word in DATA]  # no NaN among the halves
        self.check([
            (load(10, 0, 2), lambda i: bits(at(4 * i + 2, 1, data) / 255), False),
            (load(5, 1, 1), lambda i: bits(max(-1, model.signed(data[i] >> 16, 16) / 32767)), False),
            (load(5, 7, 0), lambda i: bits(struct.unpack("<2e", gcn.packed([data[i]]))[0]), False),
            (load(9, 5, 1), lambda i: model.signed(data[i] >> 10, 10), False),
            (load(3, 3, 1), lambda i: bits(model.signed(data[i] >> 8, 8)), False),
            (load(4, 7, 3), lambda i: bits(1), False),
            (load(4, 4, 2), lambda i: 0, False),
            ("s_mov_b32 s11, 10 << 15 | 4 << 12 | 1 << 3 | 6; buffer_load_format_xy v[4:5], v[2:3], s[8:11], 0 addr64; v_add_i32 v1, vcc, v4, v5",
             lambda i: at(4 * i + 2, 1, data) + 1, False),
        ] + [(round_trip(*pair), data.__getitem__, False) for pair in [(10, 0), (9, 0), (5, 7), (10, 5), (5, 3), (8, 4), (10, 6)]], data)

    def test_float_modes_and_modifiers(self):
        small = "v_cvt_f32_ubyte0 v4, v1; v_mov_b32 v5, 0x3b000000; v_mul_f32 v4, v4, v5;"
        value = lambda i: DATA[i] % 256 / 512
        self.check([
            (small + "v_add_f32 v1, -v4, 0.5 mul:4", lambda i: bits(4 * (0.5 - value(i))), False),
            (small + "v_fma_f32 v1, -|v4|, 4.0, 1.0 clamp", lambda i: bits(max(0, 1 - 4 * value(i))), False),
            (small + "v_madmk_f32 v6, v4, 0x41200000, v4; v_madak_f32 v1, v6, v5, 0x41200000", lambda i: bits(11 * value(i) / 512 + 10), False),
            ("v_cvt_f64_u32 v[4:5], v0; v_add_f64 v[4:5], v[4:5], -2.0 div:2; v_cvt_f32_f64 v1, v[4:5]", lambda i: bits(i / 2 - 1), False),
            ("v_add_f32 v1, v0, v0", lambda i: 0, False),
            ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_add_f32 v1, v0, v0", lambda i: 2 * i, False),
            ("s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 4); v_mov_b32 v1, s20", lambda i: 12, False),
            ("v_trig_preop_f64 v[4:5], 1.0, 0; v_mov_b32 v1, v4", lambda i: struct.unpack("<Q", struct.pack("<d", math.nextafter(2 / math.pi, 0)))[0], False),
        ])

    def test_division_step_by_step(self):
        """The move before the last step hides the idiom, so every step is carried out."""
        rng = random.Random(3)
        data = [rng.choice([0, 0x7F800000, 0x3F800000]) if i % 9 == 0 else word if word >> 23 & 255 not in (0, 255) else 1 << 23 for i, word in enumerate(DATA)]
        steps = ("buffer_load_dword v4, v[2:3], s[8:11], 0 addr64 offset:404; v_div_scale_f32 v5, s[20:21], v4, v4, v1; v_div_scale_f32 v6, vcc, v1, v4, v1; v_rcp_f32 v7, v5;"
                 "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_fma_f32 v8, -v5, v7, 1.0; v_fma_f32 v7, v8, v7, v7; v_mul_f32 v8, v6, v7; v_fma_f32 v9, -v5, v8, v6;"
                 "v_fma_f32 v8, v9, v7, v8; v_fma_f32 v5, -v5, v8, v6; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_div_fmas_f32 v5, v5, v7, v8;")
        finish = "v_div_fixup_f32 v1, v5, v4, v1; v_cmp_o_f32 vcc, v1, v1; v_cndmask_b32 v1, -1, v1, vcc"

        def quotient(i):
            result = model.flush(model.single(model.divide(real(data[i]), real(data[i + 101]))))
            return -1 if result != result else bits(result)
        self.check([(steps + finish, quotient, False), (steps + "v_mov_b32 v5, v5;" + finish, quotient, False)], data)

    def test_flushes_that_are_left_out_make_no_difference(self):
        rng = random.Random(5)
        data = [rng.getrandbits(1) << 31 | rng.choice([0, 1, 2, 26, 27, 28, 63, 64, 127]) << 23 | rng.choice([0, 1, 0x7FFFFF, rng.getrandbits(23)]) for _ in DATA]
        constants = {"v5": 2.0**-100, "v6": 2.0**-104, "v7": 2.0**-126, "v8": 0.75, "v9": -1.5, "v10": 0.0}
        operations = {"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b}
        start = START + "buffer_load_dword v4, v[2:3], s[8:11], 0 addr64 offset:404;" + "".join(f"v_mov_b32 {name}, {bits(value)};" for name, value in constants.items())

        def case(steps):
            def expect(i):
                values = constants | {"v1": model.flush(real(data[i])), "v4": model.flush(real(data[i + 101]))}
                for name, result, left, right in steps:
                    values[result] = model.flush(model.single(operations[name](values[left], values[right])))
                return bits(values["v1"])
            return ";".join("v_{}_f32 {}, {}, {}".format(*step) for step in steps), expect, False
        cases = [case([(name, "v1", "v1", other)]) for name in operations for other in ["v1", "v4", *constants]]
        cases += [case([("mul", "v1", "v1", "v1"), ("mul", "v4", "v4", other), (name, "v1", "v1", "v4")]) for name in ("add", "sub") for other in ("v4", "v9")]
        cases += [case([("add", "v1", "v1", "v5"), ("mul", "v1", "v1", "v8"), ("mul", "v1", "v1", "v6")])]
        cases += [(f"v_cmp_gt_f32 vcc, v1, {name}; v_cndmask_b32 v1, 0, 1, vcc", lambda i, bound=bound: model.flush(real(data[i])) > bound, False)
                  for name, bound in constants.items()]
        self.check(cases, data, start)

    def test_a_refined_root_is_the_root(self):
        data = [0, 1 << 31, 1, 1 << 23, 0x7F7FFFFF, 0x7F800000] + [word >> 1 & ~(1 << 23) for word in DATA]
        self.check([("v_mul_f32 v5, 0x4f800000, v1; v_cmp_gt_f32 vcc, 0xf800000, v1; v_cndmask_b32 v1, v1, v5, vcc; v_rsq_f32 v5, v1; v_mul_f32 v6, v1, v5;"
                     "v_mul_f32 v5, 0.5, v5; v_fma_f32 v7, -v5, v6, 0.5; v_fma_f32 v6, v6, v7, v6; v_fma_f32 v5, v5, v7, v5; v_fma_f32 v7, -v6, v6, v1;"
                     "v_fma_f32 v5, v7, v5, v6; v_mul_f32 v6, 0x37800000, v5; v_cndmask_b32 v5, v5, v6, vcc; v_mov_b32 v4, 0x260;"
                     "v_cmp_class_f32 vcc, v1, v4; v_cndmask_b32 v1, v5, v1, vcc", lambda i: bits(math.sqrt(model.flush(real(data[i])))), False)], data)

    def test_entry_tests_that_change_within_a_row(self):
        """The group's id is 0, which hides the numbers from the optimiser."""
        def signed(word):
            return (word + 2**31) % 2**32 - 2**31
        tests = {"lt_u32": lambda a, b: a % 2**32 < b, "le_u32": lambda a, b: a % 2**32 <= b, "gt_i32": lambda a, b: signed(a) > signed(b),
                 "le_i32": lambda a, b: signed(a) <= signed(b), "ne_u32": lambda a, b: a % 2**32 != b, "eq_u32": lambda a, b: a % 2**32 == b}
        cases = []
        for first, bound in [(0, 0), (0, 99), (2**32 - 40, 20), (2**32 - 40, 2**32 - 10), (2**31 - 50, 2**31 - 9), (2**31 - 50, 2**31 + 9)]:
            numbers = f"s_lshl_b32 s20, s6, 7; s_add_u32 s20, s20, {first}; s_add_u32 s21, s6, {bound}; v_add_i32 v4, vcc, s20, v0;"
            cases += [(numbers + f"v_cmpx_{name} vcc, v4, s21", lambda i, f=first, b=bound, t=test: DATA[i] if t(f + i, b) else UNTOUCHED, False)
                      for name, test in tests.items()]
        for others, passes in [("v_cmp_gt_u32 vcc, 70, v0", lambda i: i < 70), ("v_cmp_lt_i32 vcc, -1, v1", lambda i: DATA[i] < 2**31),
                               ("v_cmp_eq_u32 vcc, s6, 1", lambda i: False)]:
            cases.append((f"s_add_u32 s21, s6, 7; v_cmp_gt_u32 s[22:23], v0, s21; {others}; s_and_b64 exec, vcc, s[22:23]",
                          lambda i, p=passes: DATA[i] if i > 7 and p(i) else UNTOUCHED, False))
            cases.append((f"s_add_u32 s21, s6, 90; v_cmp_gt_u32 s[22:23], v0, s21; {others}; s_or_b64 exec, vcc, s[22:23]",
                          lambda i, p=passes: DATA[i] if i > 90 or p(i) else UNTOUCHED, False))
        self.check(cases)

    def compile(self, source, *flags):
        command = ["clang-22", "-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "--target=amdgcn-amd-amdhsa", "-mcpu=bonaire", "-nogpulib", "-w", "-c", *flags]
        subprocess.run([*command, gcn.PROGRAMS / source, "-o", self.folder / "k.o"], check=True)
        return gcn.link(self.folder / "k.o", self.folder / "k.elf")

    def test_compiled_calls_and_launch_values(self):
        def fibonacci(n):
            return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
        expected = {"recursive": lambda i: fibonacci(DATA[i] % 9), "pointers": lambda i: (DATA[i] * 3 if DATA[i] & 1 else DATA[i] >> 2) + ord("yn"[i % 2]),
                    "any_space": lambda i: DATA[i] + 1, "sizes": lambda i: 50 + 2 * 1000 + 100 * 100000, "one_wave": lambda i: DATA[i // 50 * 50 + 49 - i % 50]}
        # At -O0, LLVM 22 makes a called function of a version 5 object read its apertures through a null pointer.
        # Version 4 reserves 16 KiB of stack for each lane, which is more than our machines have.
        for flags in [("-O2",)] + [("-O0", "-mcode-object-version=4")] * (not gcn.MACHINE):
            names = [name for name in expected if name != "sizes" or "-O2" in flags]
            outputs = self.launch(self.compile("calls.cl", *flags), names, DATA, 2, 50, ITEMS)
            for name, output in zip(names, outputs, strict=True):
                with self.subTest(name=name, flags=flags):
                    self.assertEqual(output, [expected[name](item) % 2**32 for item in range(ITEMS)])

    def test_traps_name_their_address(self):
        for body, message in [("s_nop 0\ns_trap 2", "trap 5 at 0x4"), ("s_setpc_b64 s[0:1]", "trap 6 at 0x0"),
                              ("s_swappc_b64 s[30:31], s[0:1]\ns_endpgm", "trap 6 at 0x0"),
                              ("s_mov_b32 s0, 1\ns_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0\ns_endpgm", "trap 5 at 0x4")]:
            done = self.attempt(gcn.raw(body, self.folder / "k.bin"), ["k"], [0], 1, 1, 1)
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr.decode(), rf"0x0*{message[-1]}\b" if gcn.MACHINE else message)

    def test_raw_and_ps4_shaders(self):
        """The four words of arguments are in s0 to s3, so the group's id is in s4."""
        body = """s_mul_i32 s4, s4, 50
v_add_i32 v0, vcc, s4, v0
v_lshlrev_b32 v0, 2, v0
s_mov_b64 s[8:9], s[2:3]
s_mov_b64 s[10:11], 0x1000
s_mov_b64 s[2:3], 0x1000
buffer_load_dword v1, v0, s[0:3], 0 offen
s_getpc_b64 s[12:13]
here: s_add_u32 s12, s12, table - here
s_addc_u32 s13, s13, 0
s_load_dword s12, s[12:13], 0
v_xor_b32 v1, s12, v1
buffer_store_dword v1, v0, s[8:11], 0 offen
s_endpgm
table: .long 0xfeedface
"""
        record = "s_mov_b32 vcc_hi, lit(31)\n" + body + '.org 256\n.ascii "OrbShdr"\n.fill 21, 1, 0xff'
        for text, description in [(body, "raw GCN 1.1 code"), (record, "PS4 shader")]:
            path = gcn.raw(text, self.folder / "my-shader.bin")
            self.assertIn(description, gcn.show(path))
            self.assertEqual(self.launch(path, ["my_shader"], DATA, 2, 50, ITEMS), [[word ^ 0xFEEDFACE for word in DATA[:ITEMS]]])


class Overlapping(Case):
    """Work-items overlap only once they are scheduled."""
    machine = gcn.MACHINE or "wide12"

    def test_a_work_item_keeps_the_order_of_its_own_accesses(self):
        slow = "v_mul_lo_u32 v4, v1, v1; v_mul_lo_u32 v4, v4, v1;"
        load_own = "buffer_load_dword v5, v[2:3], s[12:15], s6 addr64;"  # s6 is 0
        self.check([
            (slow + "buffer_store_dword v4, v[2:3], s[12:15], 0 addr64;" + load_own + "buffer_store_byte v0, v[2:3], s[12:15], s6 addr64; v_add_i32 v1, vcc, 1, v5",
             lambda i: DATA[i] ** 3 + 1, False),
            (slow + "v_mul_lo_u32 v6, v4, s6; v_add_i32 v6, vcc, v6, v2; v_mov_b32 v7, 0; buffer_load_dword v5, v[6:7], s[12:15], 0 addr64;"
             "buffer_store_byte v0, v[2:3], s[12:15], s6 addr64; v_xor_b32 v1, v1, v5", lambda i: DATA[i] ^ UNTOUCHED, False),
            ("s_add_u32 s20, s6, 9; @turn:;" + load_own + "v_mul_lo_u32 v5, v5, v1; buffer_store_dword v5, v[2:3], s[12:15], 0 addr64;"
             "s_sub_u32 s20, s20, 1; s_cmp_lg_u32 s20, 0; s_cbranch_scc1 @turn; v_mov_b32 v1, v5", lambda i: UNTOUCHED * DATA[i] ** 9, False)])

    def test_no_work_item_waits_for_the_store_of_the_last(self):
        programs = gcn.gpu_host.PROGRAMS
        for suffix in gcn.gpu_host.SUFFIXES.values():
            remarks = gcn.run("ttacc", "-a", gcn.MACHINES / "dsp6.adf", "-o", self.folder / "a.tpef", "--remarks", "-DNAME=saxpy",
                              programs / "launch.c", programs / f"saxpy{suffix}").stderr.decode()
            self.assertRegex(remarks, r"in 'saxpy_part0'.*recurrence bound \d; pipelined")


if __name__ == "__main__":
    unittest.main()
