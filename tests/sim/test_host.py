"""Files, arguments, the standard streams and the clock, through the simulator's host."""
import contextlib
import json
import os
import random
import re
import tempfile
import unittest
from pathlib import Path

from harness import MACHINES, ROOT, TestCase, run

SMALL = MACHINES / "small3.adf"
BRIEF = r"""#include <stdio.h>
#include <time.h>
int main(int count, char **words) {
    fprintf(stderr, "%d %s %d %d", count, count ? words[count - 1] : "-", getchar(), clock() == (clock_t)-1);
    return !fopen("absent", "r");
}"""


class Files(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "files.tpef")
        run("ttacc", "-a", SMALL, "-O1", "-o", cls.program, ROOT / "tests/sim/programs/files.c")

    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))
        for name in "open/deep/er", "open-not", "fixed":
            Path(name).mkdir(parents=True)
        for name in "open/a", "open-not/a", "fixed/a", "outside":
            Path(name).write_text("text ")

    def simulate(self, words, *options, status=0):
        return run("ttasim", "-a", SMALL, "-p", self.program, "--folder", "open", "--read-only-folder", "fixed", *options,
                   "--", *words.split(), status=status)

    def says(self, words, *options):
        return " ".join(self.simulate(words, *options).stdout.decode().split())

    def test_engines_copy_a_file_in_the_same_cycles(self):
        Path("open/a").write_bytes(data := random.Random(1).randbytes(40000))
        cycles = set()
        for options in ["--engine=interpret", "--junk=1"], ["--engine=translate", "--translate-threshold=20"], ["--strict"]:
            self.assertEqual(self.says("copen/a,open/deep/b", "--stats-json=s.json", *options), "ok")
            self.assertEqual(Path("open/deep/b").read_bytes(), data)
            Path("open/deep/b").unlink()
            cycles.add(json.loads(Path("s.json").read_text())["cycles"])
        self.assertEqual(len(cycles), 1)

    def test_modes_and_errors(self):
        self.assertEqual(self.says("popen/a mopen/a,open/b ropen/b wopen/b,a"), "ok ok tex3 ok ok")
        self.assertEqual(Path("open/b").read_text(), "tex3 new")
        self.assertEqual(self.says("wopen/b,wx dopen/b ropen/b ropen/no/b ropen ropen/deep/ dopen/deep b nfixed/a"),
                         "EEXIST ok ENOENT ENOENT EISDIR EISDIR EISDIR EFAULT 61 EMFILE")

    def test_read_only_folder(self):
        self.assertEqual(self.says("afixed/a afixed/a,w aopen/a,w aopen/b aoutside"), "ok EROFS ok ENOENT EACCES")
        Path("open/link").symlink_to("../fixed/a")
        self.assertEqual(self.says("rfixed/a ropen/link wfixed/a,r+ wfixed/b,w wopen/link,w dfixed/a mfixed/a,open/b mopen/a,fixed/a"),
                         "text ok text ok" + 6 * " EROFS")
        self.assertEqual(self.says("wopen/deep/er/b,w mopen/deep,open/moved", "--read-only-folder", "open/deep/er"), "EROFS EISDIR")

    def test_no_way_out_of_the_folders(self):
        for name, target in [("file", "../outside"), ("up", ".."), ("dangling", "../made"), ("whole", self.folder / "outside")]:
            Path("open", name).symlink_to(target)
        os.mkfifo("open/pipe")
        before = sorted(self.folder.iterdir())
        for path in ["outside", self.folder / "outside", "open/../outside", "open/deep/../../outside", "open-not/a", "open/file",
                     "open/whole", "open/up/outside", "open/up/made", "open/dangling", "made", "absent/made", "open/pipe"]:
            self.assertEqual(self.says(f"r{path} w{path},w m{path},open/b"), "EACCES EACCES EACCES", path)
        self.assertEqual(self.says("dopen/up/outside mopen/a,open/../made dopen/file ropen/up/open/a"), "EACCES EACCES ok text ok")
        self.assertEqual(sorted(self.folder.iterdir()), before)
        self.assertEqual(Path("outside").read_text(), "text ")
        self.assertRegex(self.simulate("routside").stderr, rb"warning: .*refused 'outside'.*--folder")

    def test_standard_streams(self):
        done = self.simulate("i e--strict", "--stdin", "outside")
        self.assertEqual((done.stdout, done.stderr), (b"%d ok\nok\n" % sum(b"text "), b"--strict"))
        self.assertEqual(self.says("i"), "0 ok")

    def test_bad_options_are_named(self):
        for option, name in ("--stdin", "absent"), ("--stdin", "open"), ("--folder", "absent"), ("--folder", "outside"):
            self.assertIn(f"{name}: error: cannot", self.simulate("", option, name, status=1).stderr.decode())
        self.simulate("", "--stdin", "outside", "--listing", "outside", status=1)
        self.assertEqual(Path("outside").read_text(), "text ")

    def test_clock_counts_cycles(self):
        cycle = int(self.says("t").split()[0])
        stop = self.simulate("t", "--max-cycles", cycle - 1, status=124).stderr
        self.assertRegex(stop, rb"in __tta_host: stopped")


class Builds(TestCase):
    def build(self, machine, source, *flags):
        run("ttacc", "-a", machine, *flags, "-o", self.folder / "a.tpef", self.write("a.c", source))
        return "-a", machine, "-p", self.folder / "a.tpef"

    def test_other_machines(self):
        mute = self.folder / "mute.adf"
        run("tta", "edit", "-a", SMALL, "-o", mute, "remove-unit", "IO")
        for machine, level in (MACHINES / "big_endian.adf", "-O0"), (MACHINES / "word64.adf", "-O0"), (mute, "-Os"):
            done = run("ttasim", *self.build(machine, BRIEF, level), "--stdin", self.write("in", "A"), "--", "x", "y z", status=1)
            self.assertEqual(done.stderr.split(b"ttasim: warning")[0], b"3 y z 65 0", machine)

    def test_without_a_host(self):
        self.assertEqual(run("ttasim", *self.build(SMALL, BRIEF, "-O0"), "--no-host", status=1).stdout, b"0 - -1 1")
        done = run("ttasim", *self.build(SMALL, BRIEF, "-O0", "--no-host"), "--", "x", status=1)
        self.assertEqual(done.stdout, b"0 - -1 1")
        self.assertIn(b"without --no-host", done.stderr)
        self.assertNotIn(b"__tta_host", (self.folder / "a.tpef").read_bytes())

    def test_a_program_that_only_prints_carries_nothing(self):
        for body in 'printf("%d", 1);', "":
            self.build(SMALL, f"#include <stdio.h>\nint main(int count, char **words) {{ {body} }}")
            self.assertNotIn(b"__tta_host", (self.folder / "a.tpef").read_bytes())

    def test_assert_goes_to_standard_error(self):
        done = run("ttasim", *self.build(SMALL, "#include <assert.h>\nvolatile int x; int main(void) { assert(x); }"), status=134)
        self.assertRegex(done.stderr, rb'^\S*a\.c:2: .*assertion "x" failed\n')

    def test_the_manuals_stream_example(self):
        page = (ROOT / "docs/input-output.md").read_text()
        machine = self.folder / "streams.adf"
        run("tta", "edit", "-a", SMALL, "-o", machine, *re.search(r"add-unit .*", page)[0].split())
        (self.folder / "STREAM.in").write_bytes(bytes([10, 0, 250]))
        with contextlib.chdir(self.folder):
            run("ttasim", *self.build(machine, re.search(r"```c\n(.*?)```", page, re.DOTALL)[1]))
        self.assertEqual((self.folder / "STREAM.out").read_bytes(), bytes([5, 0, 253]))


if __name__ == "__main__":
    unittest.main()
