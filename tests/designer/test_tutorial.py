"""Runs the commands of docs/tutorial.md, and checks what its text promises."""
import os
import re
import subprocess
import unittest

import harness


class Tutorial(harness.TestCase):
    def test_tutorial(self):
        blocks = re.findall(r"^```sh\n(.*?)^```", (harness.ROOT / "docs/tutorial.md").read_text(), re.DOTALL | re.MULTILINE)
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", "".join(blocks)], cwd=self.folder, capture_output=True, text=True,
                              env=dict(os.environ, PATH=f"{harness.BIN}:{os.environ['PATH']}"))
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        subprocess.run(["cc", "-o", "host", "noise.c"], cwd=self.folder, check=True)
        checksum = subprocess.check_output(self.folder / "host", text=True)
        runs = re.findall(r'^(\w+\n) *"cycles": (\d+)', done.stdout, re.MULTILINE)
        self.assertEqual([output for output, _ in runs], [checksum] * 5)
        cycles = [int(count) for _, count in runs]
        # Each edit pays. The search keeps its base, so it can do no worse.
        self.assertTrue(cycles[0] > cycles[1] > cycles[2] > cycles[3] >= cycles[4], cycles)
        self.assertEqual((self.folder / "suite/noise.expected").read_text(), checksum)
        self.assertRegex(done.stdout, r"(?s)WORSE +mine/noise.*the suite noticed")
        self.assertRegex((self.folder / "report.html").read_text(), "For fewer cycles</h3>[^\n]*\n[^\n]*<summary>a multiplier")


if __name__ == "__main__":
    unittest.main()
