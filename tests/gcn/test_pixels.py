"""Pixel shaders through ttacc and ttasim, against pictures computed here."""
import math
import subprocess
import unittest

import gcn
from harness import MACHINES, ROOT, TestCase, compile_and_run

# Red is x and green is y, both over 255; blue is input 1; alpha is not written; every third column is discarded.
SHADER = """v_cvt_u32_f32 v6, v2
v_mul_u32_u24 v7, 0x5556, v6
v_lshrrev_b32 v7, 16, v7
v_mul_u32_u24 v7, 3, v7
v_cmpx_ne_u32 vcc, v6, v7
v_add_f32 v2, -0.5, v2
v_add_f32 v3, -0.5, v3
v_mul_f32 v2, 0x3b808081, v2
v_mul_f32 v3, 0x3b808081, v3
v_interp_p1_f32 v4, v0, attr1.z
v_interp_p2_f32 v4, v1, attr1.z
v_cvt_pkrtz_f16_f32 v2, v2, v3
exp mrt0 v2, v2, off, off compr
exp mrt0 off, off, v4, off done vm
s_endpgm"""


def level(value):
    return int(min(1, max(0, value)) * 255 + 0.5)


class Pixels(TestCase):
    def assert_alike(self, got, expected):
        self.assertEqual(len(got), len(expected))
        self.assertEqual([i for i, pair in enumerate(zip(got, expected)) if abs(pair[0] - pair[1]) > 1], [])

    def test_example(self):
        example, shader = ROOT / "examples/shader", self.folder / "ball.gcn.o"
        subprocess.run(["llc-22", "-mtriple=amdgcn--", "-mcpu=bonaire", "-filetype=obj", example / "ball.ll", "-o", shader], check=True)
        self.assertIn("discard", gcn.show(shader, "--tree"))
        picture = [[0xE0] * 3 for _ in range(96 * 64)]
        for left, top, size, colour in [(4, 4, 52, (1, 0.25, 0.25)), (54, 6, 36, (0.25, 0.5, 1)), (40, 32, 28, (0.5, 1, 0.25))]:
            for row in range(size):
                for column in range(size):
                    x, y = (2 * column + 1) / size - 1, (2 * row + 1) / size - 1
                    if x * x + y * y < 1:
                        light = max(0.125, 0.75 * math.sqrt(1 - x * x - y * y) - (x + y) / 2)
                        picture[(top + row) * 96 + left + column] = [level(part * light) for part in colour]
        expected = b"P6\n96 64\n255\n" + b"".join(map(bytes, picture))
        self.assert_alike(compile_and_run(MACHINES / "dsp6.adf", example / "draw.c", shader).output, expected)

    def test_position_inputs_channels_and_discard(self):
        expected = b"".join(
            bytes([x, y, level(0.25 + 0.5 * (x - 2.5) / 70 + 0.25 * (y - 0.5) / 4), 7] if 3 <= x < 73 and 1 <= y < 5 and x % 3 else [7] * 4)
            for y in range(6) for x in range(80))
        shader = gcn.raw(SHADER, self.folder / "shader.bin")
        got = compile_and_run(MACHINES / "big_endian.adf", gcn.PROGRAMS / "pixels.c", "--guest", "gcn", shader).output
        self.assert_alike(got, expected)
        self.assertEqual((got[0::4], got[1::4]), (expected[0::4], expected[1::4]))


if __name__ == "__main__":
    unittest.main()
