"""Runs the commands of docs/jpeg.md, with fewer suggestions and designs, and checks what its text promises."""
import re
import shutil
import unittest
from pathlib import Path

import harness
from designer import TestCase, manual_commands, run_script, tta


class Jpeg(TestCase):
    def test_from_the_first_run_to_a_tuned_suite(self):
        shutil.copytree(harness.ROOT / "examples/jpeg", self.folder, dirs_exist_ok=True)
        script = re.sub(r"--suggestions \d+", "--suggestions 1", re.sub(r"--budget \d+", "--budget 2", manual_commands("jpeg")))
        done = run_script(script, self.folder)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(len((self.folder / "picture.ppm").read_bytes()), len("P6\n96 64\n255\n") + 96 * 64 * 3)
        cycles = {name: int(count) for name, count in re.findall(r"^ok +(\w+)/decode +(\d+)", done.stdout, re.MULTILINE)}
        self.assertTrue(cycles["base"] > cycles["multiplier"] >= cycles["tuned"], cycles)
        page = (self.folder / "report.html").read_text()
        self.assertEqual(re.findall('class="emulated"><td>(.*?)<', page)[0], "mul")
        self.assertIn("<summary>a multiplier<", page)
        with open(self.folder / "decode.outputs/picture.ppm", "r+b") as file:
            file.write(b"Q")
        self.assertIn("picture.ppm at byte 0", tta("test", "--only", "tuned/*", self.folder, status=1))


if __name__ == "__main__":
    harness.skip_without(Path("/usr/include/stb/stb_image.h"))
    unittest.main()
