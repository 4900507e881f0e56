"""Runs the commands of docs/tutorial.md, and checks what its text promises.

Its last section takes minutes, so that runs only with TTA_CAMPAIGN set.
"""
import os
import re
import subprocess
import unittest

import harness
from designer import manual_commands, run_script


class Tutorial(harness.TestCase):
    def test_tutorial(self):
        commands, builds_hardware = manual_commands("tutorial"), "TTA_CAMPAIGN" in os.environ
        done = run_script(commands if builds_hardware else commands[:commands.index("tta rtl")], self.folder)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        subprocess.run(["cc", "-o", "host", "noise.c"], cwd=self.folder, check=True)
        checksum = subprocess.check_output(self.folder / "host", text=True)
        runs = re.findall(r'^(\w+\n) *"cycles": (\d+)', done.stdout, re.MULTILINE)
        self.assertEqual([output for output, _ in runs], [checksum] * 5)
        cycles = [int(count) for _, count in runs]
        # Each edit pays. The search keeps its base, so it can do no worse.
        self.assertTrue(cycles[0] > cycles[1] > cycles[2] > cycles[3] >= cycles[4], cycles)
        if builds_hardware:
            self.assertIn(f"\n{checksum}{cycles[4]}\n", done.stdout)
            self.assertTrue((self.folder / "chip/tta_chip.bin").exists())
        self.assertEqual((self.folder / "suite/noise.expected").read_text(), checksum)
        self.assertRegex(done.stdout, r"(?s)WORSE +mine/noise.*the suite noticed")
        self.assertRegex((self.folder / "report.html").read_text(), "For fewer cycles</h3>[^\n]*\n[^\n]*<summary>a multiplier")


if __name__ == "__main__":
    unittest.main()
