"""Jobs through GNU Parallel, here and on another computer, and through Slurm. Stand-ins play ssh and sbatch."""
import os
import unittest
from unittest import mock

import harness
from designer import GREETING, MIX, ODD_NAME, SWIRL, TestCase, machine, read_results, tta

# Like sshd, it gives the command an environment of its own. GNU Parallel starts the job through that SHELL.
SSH = """#!/bin/sh
while [ "$1" != elsewhere ]; do shift; done
shift
[ "$1" = -- ] && shift
cd "$(dirname "$0")/remote" && echo call >> ../ssh.log && exec env -i HOME="$PWD" PATH="$PATH" SHELL=/bin/sh sh -c "$*"
"""
SBATCH = """#!/bin/sh
for word; do case $word in --array=*) last=${word#*-*-*-}; last=${last%\\%*};; --wrap=*) command=${word#*=};; esac; done
echo "$@" >> "$(dirname "$0")/sbatch.log"
for task in $(seq "$last" -1 "${FIRST_TASK:-0}"); do SLURM_ARRAY_TASK_ID=$task sh -c "$command"; done
echo "the node went down" > 0.log
"""


class Cluster(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}", PARALLEL_HOME=str(self.folder)))
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        self.write("sbatch", SBATCH).chmod(0o755)
        self.write("ssh", SSH).chmod(0o755)
        (self.folder / "remote").mkdir()
        self.suite = self.folder / ODD_NAME
        self.suite.mkdir()
        (self.suite / "ours.opp").write_text(SWIRL)
        tta("new", "-o", self.suite / "custom.adf")
        tta("edit", "-a", self.suite / "custom.adf", "-i", "add-operation", "ALU", "swirl")
        (self.suite / "greet.tceasm").write_text(GREETING)
        (self.suite / "swirl.tceasm").write_text("CODE ;\n65 -> ALU.in2, 0 -> ALU.in1t.swirl ;\nALU.out1 -> IO.in1t.stdout ;\n")
        (self.suite / "swirl.expected").write_text("A")
        tta("test", "--update", self.suite)
        self.local = tta("test", self.suite)

    def test_parallel_here(self):
        self.need("parallel")
        self.assertEqual(tta("test", "--via", "parallel", "-j", 2, self.suite), self.local)
        self.assertEqual(list(self.folder.glob(".tta-*")), [])

    def test_parallel_over_ssh(self):
        self.need("parallel")
        self.need("rsync")
        self.assertEqual(tta("test", "--via", "parallel", "--via-option=--sshlogin=2/elsewhere", self.suite), self.local)
        self.assertTrue((self.folder / "ssh.log").exists())

    def test_slurm(self):
        self.assertEqual(tta("test", "--via", "slurm", "--via-option=--partition=short", "-j", 5, self.suite), self.local)
        self.assertRegex((self.folder / "sbatch.log").read_text(), "--array=0-1%5 .* --partition=short")

    def test_a_lost_job_fails_alone(self):
        with mock.patch.dict(os.environ, FIRST_TASK="1"):
            output = tta("test", "--via", "slurm", self.suite, status=1)
        self.assertRegex(output, r"(?s)BROKEN custom/greet\n +no result came back: the node went down.*1 passed, 1 failed")

    def test_a_missing_runner_is_named(self):
        with mock.patch.dict(os.environ, PATH=str(self.folder / "remote")):
            self.assertIn("cannot run 'sbatch'", tta("test", "--via", "slurm", self.suite, status=1))

    def test_exploration_is_the_same_and_keeps_what_came_back(self):
        arguments = ["explore", "-a", machine("small3"), "--budget", 3, "-q", MIX]
        tta(*arguments, "-o", "here")
        tta(*arguments, "-o", "there", "--via", "slurm", "--budget", 1)
        with mock.patch.dict(os.environ, FIRST_TASK="1"):
            self.assertIn("a job was lost", tta(*arguments, "-o", "there", "--via", "slurm", status=1))
        tta(*arguments, "-o", "there", "--via", "slurm")
        self.assertIn("--array=0-0 ", (self.folder / "sbatch.log").read_text().splitlines()[-1])
        self.assertEqual(read_results(self.folder / "there"), read_results(self.folder / "here"))


if __name__ == "__main__":
    unittest.main()
