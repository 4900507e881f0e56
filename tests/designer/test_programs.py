"""What suites, reports and explorations can give a program."""
import json
import os
import re
import subprocess
import unittest
from unittest import mock

import harness
from designer import TestCase, machine, read_results, tta

MAIN = """#include <stdio.h>
#include <step.h>
int main(void)
{
    int sum = 0;
    for (int i = 0; i < 200; i++)
        if (step(i) % 16 != 3)
            sum += step(sum) ^ FORCED;
    printf("%d %d\\n", sum, (int)sizeof(double));
}
"""
STEP = "__attribute__((noinline)) int step(int value) { return value & 255; }"
# Copies its first argument's file and then its standard input to the second's, in capitals.
SHOUT = """#include <stdio.h>
int main(int count, char **arguments)
{
    FILE *from = count == 3 ? fopen(arguments[1], "r") : NULL, *to = from ? fopen(arguments[2], "w") : NULL;
    if (!to)
        return 1;
    for (int letter; (letter = getc(from)) != EOF || (letter = getchar()) != EOF;)
        putc(letter & ~32, to);
    while (FOREVER)
        fwrite(arguments, 1, 4096, to);
}
"""


class Programs(TestCase):
    def setUp(self):
        super().setUp()
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        os.makedirs("suite/headers")
        self.sources = [self.write("suite/main.c", MAIN), self.write("suite/step.c", STEP)]
        self.write("suite/headers/step.h", "int step(int);")
        self.write("suite/forced.h", "#define FORCED 5")
        self.machine = self.copy(machine("small3"), "suite/small3.adf")
        self.flags = ["-isystem", "suite/headers", "-include", "suite/forced.h", "--short-double", "--disable", "bypassing", "--data-start=4096"]
        harness.run("ttacc", "-a", self.machine, *self.flags, *self.sources)
        harness.run("ttasim", "-a", self.machine, "-p", "a.out", "--profile-out", "suite/main.profile")
        self.wanted = harness.compile_and_run(self.machine, *self.flags, "--profile-use=suite/main.profile", *self.sources)
        self.write("suite/suite.json", json.dumps({"format": "tta-suite", "version": 1, "flags": ["--profile-use=main.profile"], "programs": [
            {"files": ["main.c", "step.c"], "flags": [flag.removeprefix("suite/") for flag in self.flags]}]}))

    def test_a_suite_builds_what_ttacc_builds_here_and_elsewhere(self):
        self.need("parallel")
        for options in (["--via", "parallel"], []):
            self.assertRegex(tta("test", "--update", *options, "suite"), f"small3/main +{self.wanted.statistics['cycles']} cycles")
        self.assertEqual((self.folder / "suite/main.expected").read_bytes(), self.wanted.output)
        self.assertTrue(self.wanted.output.endswith(b" 4\n"))
        self.write("suite/main.profile", "{}")
        self.assertIn("tta-profile", tta("test", "suite", status=1))

    def test_options_and_suites_give_an_exploration_the_same_program(self):
        options = [*(f"--flag={flag}" for flag in self.flags), "--profile-use", "suite/main.profile", "--link", self.sources[1], self.sources[0]]
        for folder, program in (("first", options), ("second", ["suite"])):
            command = ["explore", "-a", self.machine, "--budget", 1, "-o", folder, *program]
            tta(*command)
            self.assertEqual(int(read_results(self.folder / folder)[0]["cycles"]), self.wanted.statistics["cycles"])
            self.assertIn("only --budget may change", tta(*command, "--flag=--disable=pipelining", status=1))

    def test_a_report_holds_a_suite_s_program_to_its_expected_output(self):
        self.write("suite/main.expected", "other\n")
        self.assertIn("main fails its suite: the output differs", tta("report", "-a", self.machine, "suite", status=1))
        self.assertIn("cannot use the flag '-S'", tta("report", "-a", self.machine, "--flag=-S", "suite", status=1))


class Files(TestCase):
    def setUp(self):
        super().setUp()
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        os.makedirs("suite/data")
        os.mkdir("temporary")
        self.enterContext(mock.patch.dict(os.environ, TMPDIR=str(self.folder / "temporary"), PATH=f"{harness.BIN}:{os.environ['PATH']}"))
        self.machine = self.copy(machine("small3"), "suite/small3.adf")
        self.source = self.write("suite/shout.c", SHOUT.replace("FOREVER", "0"))
        self.write("suite/data/a b.txt", "one")
        self.write("suite/typed", "two")
        self.manifest(["data/a b.txt", "loud.txt"])

    def tearDown(self):
        self.assertEqual(list(self.folder.glob("temporary/.tta-*")), [])

    def manifest(self, arguments):
        program = {"files": ["shout.c"], "arguments": arguments, "inputs": ["data/*.txt"], "stdin": "typed", "outputs": "wanted"}
        self.write("suite/suite.json", json.dumps({"format": "tta-suite", "version": 1, "programs": [program]}))

    def test_files_travel_and_are_compared(self):
        self.need("parallel")
        tta("test", "--update", "--via", "parallel", "suite")
        self.assertEqual({path.name: path.read_text() for path in self.folder.glob("suite/wanted/*")}, {"loud.txt": "ONETWO"})
        self.write("suite/typed", "ten")
        output = tta("test", "suite", status=1)
        self.assertIn("differs from suite/wanted/loud.txt at byte 4", output)
        subprocess.run(re.search("by hand: +(.*)", output)[1], shell=True, check=True)
        self.assertEqual((self.folder / "run/loud.txt").read_text(), "ONETEN")

    def test_a_program_changes_only_its_copy_of_an_input(self):
        self.manifest(["data/a b.txt"] * 2)
        tta("test", "--update", "suite")
        self.assertEqual([(self.folder / f"suite/{folder}data/a b.txt").read_text() for folder in ("", "wanted/")], ["one", "TWO"])

    def test_a_file_is_reached_only_as_an_input(self):
        path = self.folder / "suite/typed"
        command = ["explore", "-a", self.machine, "--budget", 1, "--no-verify", "--argument", path, "--argument", "out", self.source]
        self.assertIn(f"asked for {path}, which is outside", tta(*command, "-o", "first", status=1))
        self.assertNotRegex(tta(*command, "-o", "second", "--input", path), "warning|note")
        self.assertIn("only --budget may change", tta(*command, "-o", "second", "--input", path, "--stdin", path, status=1))
        self.assertIn("would know this and", tta(*command, "-o", "third", "--input", path, "--input", self.write("typed", ""), status=1))

    def test_ttacc_verifies_the_files(self):
        self.source.write_text("#ifdef __OPTIMIZE__\n#define BIT 32\n#else\n#define BIT 0\n#endif\n" + self.source.read_text().replace("32", "BIT"))
        said = harness.run("ttacc", "-a", self.machine, "--verify-input=suite/typed", "--verify-argument=suite/typed", "--verify-argument=out", self.source, status=1)
        self.assertIn(b'differs from out at byte 0: expected "two", got "TWO"', said.stderr)

    def test_a_program_that_writes_without_end_is_stopped(self):
        self.source.write_text(SHOUT.replace("FOREVER", "1").replace("fwrite(arguments, 1, 4096, to)", "fseek(to, 1 << 20, SEEK_CUR), putc(0, to)"))
        self.assertIn("wrote more than 16 MiB", tta("test", "suite", status=1))


if __name__ == "__main__":
    unittest.main()
