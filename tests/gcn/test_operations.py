"""Every ALU opcode against model.py, on edge values and random ones, by single lanes and by whole waves."""
import math
import random
import struct
import unittest
from types import SimpleNamespace

import gcn
import model

CASES, INPUT_WORDS, RESULT_WORDS = 320, 16, 5
SIZES = {"i": 1, "f": 1, "r": 1, "l": 2, "d": 2, "m": 2, "q": 4, "-": 0}
EDGES = [0, 1, 2, 7, 31, 32, 33, 63, 64, 255, 0x7FFF, 0x8000, 0xFFFF, 0x7C00, 0x80003, 0x200010, 0x400000, 0x800000, 0x7FFFFFFF,
         0x80000000, 0x80000001, 0xFFFFFFFF, 0xFFFFFF80, 0x3F800000, 0xBF800000, 0x3F000000, 0x40200000, 0xC0600000, 0x7F800000,
         0xFF800000, 0x7FC00000, 0x7F7FFFFF, 0x4F000000, 0x4F800000, 0xCF000000, 0x477FF000, 0x33000000, 0x387FC000, 0xB0000000,
         0x7FF80000, 0xFFF80000, 0x3FF00000, 0x41E00000, 0x41F00000, 0xC0040000, 0x00100000, 0x7FEFFFFF]


def make_inputs():
    rng = random.Random(5)

    def word():
        kind = rng.randrange(8)
        if kind < 4:
            return rng.choice(EDGES)
        value = rng.getrandbits(32) if kind < 6 else rng.getrandbits(1) << 31 | rng.randrange(0x3A000000, 0x46000000)
        return value | 0x00480000 if value >> 23 & 255 == 255 else value  # Python cannot keep a signalling NaN

    rows = [[word() for _ in range(INPUT_WORDS)] for _ in range(CASES)]
    for row in rows[::5]:
        row[2:4] = row[0:2]
    for row in rows[::7]:
        row[0] = row[2] = 0
    rows[0][0:2], rows[1][0:2], rows[2][2:4] = [0, 0x7FF00000], [0, 0xFFF00000], [0, 0x7FF00000]
    return rows


def registers(file, first, kind):
    return f"{file}{first}" if SIZES[kind] == 1 else f"{file}[{first}:{first + SIZES[kind] - 1}]"


def read(row, first, kind):
    data = gcn.packed(row[first:first + SIZES[kind]])
    if kind in "frd":
        value = struct.unpack("<d" if kind == "d" else "<f", data)[0]
        return model.flush(value) if kind == "f" else value
    return row[12] & 1 if kind == "m" else int.from_bytes(data, "little")


# A case's words: the sources from 0, 2 and 4, the destination's old value from 8, and the carry in bit 0 of 12.
def vector_steps(name, types, slot):
    result = "s[20:21]" if types[0] == "m" else registers("v", 24, types[0].lower())
    sources = ["s[22:23]" if kind == "m" else registers("v", 4 + 2 * i, kind) for i, kind in enumerate(types[1:])]
    flag = "s[20:21]" if types[0] == "m" or types[0].isupper() else "s[22:23]"
    return f"""v_mov_b32 v24, v12
{name} {", ".join([result] + ["s[20:21]"] * types[0].isupper() + sources)}
v_cndmask_b32 v28, 0, 1, {flag}
buffer_store_dwordx4 v[24:27], v[2:3], s[8:11], 0 addr64 offset:{slot}
buffer_store_dword v28, v[2:3], s[8:11], 0 addr64 offset:{slot + 16}
"""


def scalar_steps(name, types, slot):
    operands = [registers("s", 40, types[0].lower())] * (types[0] != "-") + [registers("s", 16 + 2 * i, kind) for i, kind in enumerate(types[1:])]
    return f"""s_mov_b64 s[40:41], s[24:25]
s_bitcmp1_b32 s28, 0
{name} {", ".join(operands)}
v_mov_b32 v24, s40
v_mov_b32 v25, s41
v_mov_b32 v28, src_scc
buffer_store_dwordx2 v[24:25], v[2:3], s[8:11], 0 addr64 offset:{slot}
buffer_store_dword v28, v[2:3], s[8:11], 0 addr64 offset:{slot + 16}
"""


def kernel(label, names, is_scalar, by_waves):
    """A scalar case is a group, and a vector case a work-item."""
    steps = "".join((scalar_steps if is_scalar else vector_steps)(name, model.MODELS[name][0], 4 * RESULT_WORDS * i) for i, name in enumerate(names))
    load = "s_lshl_b32 s7, s6, 6\ns_load_dwordx16 s[16:31], s[12:13], s7" if is_scalar else "\n".join(
        ["v_lshlrev_b32 v2, 6, v0", "s_mov_b64 s[8:9], s[12:13]"]
        + [f"buffer_load_dwordx4 v[{4 + i}:{7 + i}], v[2:3], s[8:11], 0 addr64 offset:{4 * i}" for i in range(0, 16, 4)]
        + ["v_and_b32 v16, 1, v16", "v_cmp_eq_u32 s[22:23], 1, v16"])
    return gcn.kernel_text(label, f"""s_load_dwordx4 s[12:15], s[4:5], 0
{"ds_swizzle_b32 v1, v0" * by_waves}
v_mov_b32 v3, 0
{load}
s_mov_b64 s[8:9], s[14:15]
v_mov_b32 v2, {4 * RESULT_WORDS * len(names)}
v_mul_lo_u32 v2, v2, {"s6" if is_scalar else "v0"}
{steps}""")


def agrees(name, kind, expected, got):
    if kind not in "fd":
        return expected % (1 << 32 * SIZES[kind]) == read(got, 0, kind)
    expected, got = model.flush(model.single(expected)) if kind == "f" else expected, read(got, 0, kind.replace("f", "r"))
    if name in model.APPROXIMATE and math.isclose(expected, got, rel_tol=1e-6, abs_tol=4e-7):
        return True
    return expected != expected and got != got or struct.pack("<d", expected) == struct.pack("<d", got)


class Operations(gcn.RunningCase):
    def check(self, is_scalar, by_waves):
        names = [name for name in model.MODELS if name.startswith("s_") == is_scalar]
        if by_waves and not is_scalar:  # the forms differ only in registers and masks
            names = [name for name in names if "m" in model.MODELS[name][0][1:] or model.MODELS[name][0][0].isupper()
                     or "mbcnt" in name] + names[::8]
        rows = make_inputs()
        batches = [names[i:i + 40] for i in range(0, len(names), 40)]
        batches[-1] = names[-40:]
        path = gcn.code_object("".join(kernel(f"k{i}", batch, is_scalar, by_waves) for i, batch in enumerate(batches)), self.folder / "k.elf")
        self.assertEqual(gcn.show(path).count("runs by whole waves"), len(batches) * by_waves)
        outputs = self.launch(path, [f"k{i}" for i in range(len(batches))], sum(rows, []), *((CASES, 1) if is_scalar else (1, CASES)),
                              CASES * 40 * RESULT_WORDS, *["-O0"] * (not gcn.MACHINE))
        wrong = {}
        for batch, output in zip(batches, outputs, strict=True):
            for case, row in enumerate(rows):
                for i, name in enumerate(batch):
                    types, function = model.MODELS[name]
                    kind, got = types[0].lower(), output[(start := (case * 40 + i) * RESULT_WORDS):start + RESULT_WORDS]
                    sources = [read(row, 2 * place, source) for place, source in enumerate(types[1:])]
                    result = function(SimpleNamespace(scc=row[12] & 1, old=read(row, 8, kind), lane=case % 64), *sources)
                    value, flag = (0, result) if kind == "m" else result if isinstance(result, tuple) else (result, row[12] & 1)
                    if flag != got[4] or (kind not in "m-" and not agrees(name, kind, value, got)):
                        wrong.setdefault(name, f"{name}{sources}: expected {result}, got {[hex(word) for word in got]}")
        self.assertFalse(wrong, "\n" + "\n".join(wrong.values()))

    def test_scalar(self):
        self.check(is_scalar=True, by_waves=False)

    def test_scalar_by_waves(self):
        self.check(is_scalar=True, by_waves=True)

    def test_vector(self):
        self.check(is_scalar=False, by_waves=False)

    def test_vector_by_waves(self):
        self.check(is_scalar=False, by_waves=True)


if __name__ == "__main__":
    unittest.main()
