"""Jobs through GNU Parallel, here and on another computer, and through Slurm. Stand-ins play ssh and sbatch."""
import os
import re
import signal
import subprocess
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
[ "$last" -lt "${ARRAY_SIZE:-1001}" ] && [ -z "$REFUSAL" ] || { echo "sbatch: error: ${REFUSAL:-Invalid job array specification}" >&2; exit 1; }
echo "${ID-4711}"
[ -z "$IS_QUEUED" ] || { echo queued > "$IS_QUEUED"; exec sleep 600; }
run() { for task in $(seq "$last" -1 "${FIRST_TASK:-0}"); do SLURM_ARRAY_TASK_ID=$task sh -c "$command"; done; }
if [ -n "$DELAY" ]; then { sleep "$DELAY"; run; } & else run; fi
echo "the node went down" > 0.log
"""
SCANCEL = '#!/bin/sh\necho "$@" >> "$(dirname "$0")/scancel.log"\n'
SCONTROL = '#!/bin/sh\necho "MailProg                = /bin/mail"\necho "MaxArraySize            = ${ARRAY_SIZE:-1001}"\n'


class Cluster(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}", PARALLEL_HOME=str(self.folder)))
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        for name, script in (("sbatch", SBATCH), ("scancel", SCANCEL), ("scontrol", SCONTROL), ("ssh", SSH)):
            self.write(name, script).chmod(0o755)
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

    def test_arrays_follow_the_site_s_limit(self):
        with mock.patch.dict(os.environ, ARRAY_SIZE="1"):
            self.assertEqual(tta("test", "--via", "slurm", self.suite), self.local)
        self.assertEqual(re.findall("--array=(.*?) ", (self.folder / "sbatch.log").read_text()), ["0-0", "0-0"])
        with mock.patch.dict(os.environ, ARRAY_SIZE="0"):
            self.assertIn("allows no job arrays", tta("test", "--via", "slurm", self.suite, status=1))

    def test_a_slow_result_is_waited_for_but_not_a_refused_job(self):
        with mock.patch.dict(os.environ, DELAY="1"):
            self.assertEqual(tta("test", "--via", "slurm", self.suite), self.local)
        with mock.patch.dict(os.environ, REFUSAL="invalid partition"):
            self.assertIn("no result came back: sbatch: error: invalid partition", tta("test", "--via", "slurm", "--via-wait", 10**6, self.suite, status=1))

    def test_a_signal_cancels_the_array_and_removes_its_folder(self):
        os.mkfifo("queued")
        for number, send, said, cancelled in [(signal.SIGINT, os.killpg, "4711", "^4711$"), (signal.SIGTERM, os.kill, "4711;far", "^--clusters=far 4711$"),
                                              (signal.SIGINT, os.killpg, "", r"^--name=tta-\w{6}$")]:
            with subprocess.Popen([harness.BIN / "tta", "test", "--via", "slurm", self.suite], start_new_session=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
                                  env=dict(os.environ, IS_QUEUED=str(self.folder / "queued"), ID=said)) as process:
                (self.folder / "queued").read_text()
                send(process.pid, number)
            self.assertEqual(process.returncode, -number)
            self.assertRegex((self.folder / "scancel.log").read_text().splitlines()[-1], cancelled)
            self.assertEqual(list(self.folder.glob(".tta-*")), [])

    def test_a_plug_in_travels_with_its_header(self):
        (self.suite / "letter.opp").write_text('<osal version="0.1"><operation><name>LETTER</name><inputs>1</inputs><outputs>1</outputs>'
                                               '<in id="1" type="UIntWord"/><out id="2" type="UIntWord"/></operation></osal>')
        (self.suite / "letter.cc").write_text('#include "OSAL.hh"\n#include "own/a.h"\nOPERATION(LETTER)\nTRIGGER\nIO(2) = BASE + UINT(1);\nEND_TRIGGER;\nEND_OPERATION(LETTER)\n')
        (self.suite / "own").mkdir()
        (self.suite / "own/a.h").write_text('#include "b.h"\n')
        (self.suite / "own/b.h").write_text("#define BASE 64\n")
        self.write("suite.json", '{"format": "tta-suite", "version": 1, "programs": ["letter.tceasm"]}')
        self.write("letter.tceasm", "CODE ;\n2 -> ALU.in1t.letter ;\nALU.out1 -> IO.in1t.stdout ;\n")
        self.write("letter.expected", "B")
        tta("edit", "-a", self.suite / "custom.adf", "-i", "add-operation", "ALU", "letter")
        with mock.patch.dict(os.environ, TTA_CACHE_DIR=str(self.folder / "cache")):
            tta("test", "--via", "slurm", "-a", self.suite / "custom.adf", self.folder)

    def test_a_lost_job_fails_alone(self):
        with mock.patch.dict(os.environ, FIRST_TASK="1"):
            output = tta("test", "--via", "slurm", "--via-wait", 0, self.suite, status=1)
        self.assertRegex(output, r"(?s)BROKEN custom/greet\n +no result came back: the node went down.*1 passed, 1 failed")

    def test_a_missing_runner_is_named(self):
        with mock.patch.dict(os.environ, PATH=str(self.folder / "remote")):
            self.assertIn("cannot run 'sbatch'", tta("test", "--via", "slurm", self.suite, status=1))

    def test_exploration_is_the_same_and_keeps_what_came_back(self):
        arguments = ["explore", "-a", machine("small3"), "--budget", 3, "-q", MIX]
        tta(*arguments, "-o", "here")
        tta(*arguments, "-o", "there", "--via", "slurm", "--budget", 1)
        with mock.patch.dict(os.environ, FIRST_TASK="1"):
            self.assertIn("a job was lost", tta(*arguments, "-o", "there", "--via", "slurm", "--via-wait", 0, status=1))
        tta(*arguments, "-o", "there", "--via", "slurm")
        self.assertIn("--array=0-0 ", (self.folder / "sbatch.log").read_text().splitlines()[-1])
        self.assertEqual(read_results(self.folder / "there"), read_results(self.folder / "here"))


if __name__ == "__main__":
    unittest.main()
