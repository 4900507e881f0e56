"""No command loses a user's file, or what it is: its mode, its links, another writer's change."""
import os
import shutil
import stat
import subprocess
import unittest
from pathlib import Path

import harness

MODULE = '<osal version="0.1"><operation><name>IDLE</name><inputs>1</inputs><outputs>0</outputs><in id="1" type="UIntWord"/></operation></osal>'
MACHINE = (harness.MACHINES / "small3.adf").read_text()


def shell(command, status=0):
    return harness.run_command("env", f"PATH={harness.BIN}:{os.environ['PATH']}", "bash", "-o", "pipefail", "-ec", command, status=status)


class UsersFiles(harness.TestCase):
    def setUp(self):
        super().setUp()
        os.chdir(self.folder)
        self.addCleanup(os.chdir, harness.ROOT)
        self.write("m.adf", MACHINE)
        self.write("p.h", "#define STATUS 0\n")
        self.write("p.c", '#include "p.h"\nint main(void) { return STATUS; }\n')

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def test_no_output_overwrites_an_input(self):
        self.write("ours.opp", MODULE)
        shell("""ttacc -a m.adf -o p.tpef p.c; tta dis -a m.adf -o p.tceasm p.tpef; ttacc -a m.adf -c p.c; cp p.o libp.o
                 ttasim -a m.adf -p p.tpef --profile-out p.json; tta cost --print-model > cost.json; tta image -a m.adf --write-bem m.bem
                 cp p.tpef p.img; ln -s p.c soft; ln m.adf hard; mkdir suite; cp m.adf p.tceasm suite; tta test --update suite""")
        before = self.contents()
        for command in [
            *(f"ttacc -a m.adf p.c -o {path}" for path in ("p.c", "./m.adf", "p.h", "soft", "hard", "ours.opp", "suite/../p.c", "- >>p.c")),
            "ttacc -a m.adf --map=p.c p.c", "ttacc -a m.adf --dump-cfg=m.adf p.c", "ttacc -a m.adf -c p.o", "ttacc -a m.adf -L. -lp -o libp.o -x c /dev/null",
            "ttacc -a m.adf --profile-use p.json -o p.json p.c", "ttacc --emit-llvm -o p.h p.c", "ttacc -a m.adf -x c -o p.c - <p.c",
            *(f"ttasim -a m.adf -p p.tpef {option}" for option in ("--stats-json p.tpef", "--profile-out m.adf", "--vcd hard", "-e 'x /n 4 /f p.tpef 0'")),
            "tta as -a m.adf -o p.tceasm p.tceasm", "tta dis -a m.adf -o m.adf p.tpef", "tta image -a m.adf --write-bem m.adf",
            "tta image -a m.adf -b m.bem -o m.bem p.tpef", "tta image -a m.adf -d . p.img", "tta edit -a m.adf -o p.h --prune p.c",
            "tta report -a m.adf --suggestions 0 -o p.h p.c", "tta report -a m.adf --cost-model cost.json -o cost.json p.c",
            *(f"tta test --junit suite/{name} suite" for name in ("m.adf", "p.tceasm", "p.expected", "baseline.tsv")),
        ]:
            with self.subTest(command):
                self.assertIn(b"would overwrite the input", shell(command, status=1).stderr)
                self.assertEqual(self.contents(), before)

    def test_two_outputs_are_not_one_file(self):
        shell("ttacc -a m.adf -o p.tpef p.c; mkdir other; cp p.[ch] other")
        before = self.contents()
        for command in ("ttacc -a m.adf -o new --map=./new p.c", "ttacc -c p.c other/p.c", "ttasim -a m.adf -p p.tpef --stats-json new --vcd new",
                        "tta image -a m.adf --write-bem new -o new p.tpef"):
            self.assertIn(b"two outputs would go to this file", shell(command, status=1).stderr)
            self.assertEqual(self.contents(), before)

    def test_descriptors_are_written_to_and_not_replaced(self):
        shell("ttacc -a m.adf -o p.tpef p.c; ln -s /dev/stdout link")
        for command in ("tta dis -a m.adf p.tpef -o", "ttasim -a m.adf -p p.tpef --vcd"):
            wanted = b"before\n" + shell(f"{command} -").stdout + b"after\n"
            for target in ("/dev/stdout", "/dev/fd/3 3>&1", "/dev/stderr 2>&1", "/proc/self/fd/1", "link"):
                shell(f"{{ echo before; {command} {target}; echo after; }} >log")
                self.assertEqual(Path("log").read_bytes(), wanted)
        shell("ttacc -a m.adf -S -o /dev/stdout --map=/dev/stdout p.c >log")

    def test_pipes(self):
        wanted = shell("tta edit -a m.adf add-bus").stdout
        self.assertEqual(shell("cat m.adf | tta edit -a /dev/stdin -o /dev/stdout add-bus | cat").stdout, wanted)
        self.assertEqual(shell("mkfifo pipe; cat pipe & tta edit -a m.adf -o pipe add-bus; wait").stdout, wanted)
        self.assertTrue(Path("pipe").is_fifo())
        shell("ttacc --verify -a m.adf -x c <(echo 'int main(void) { return 7; }'); ttasim -a m.adf -p a.out", status=7)

    def test_modes_and_links_stay(self):
        path = Path("m.adf")
        for mode in (0o600, 0o664, 0o755):
            path.chmod(mode)
            shell("umask 027; tta edit -a m.adf -i add-bus")
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), mode)
        shell("ln m.adf hard; ln -s m.adf soft; ln -s later dangling; tta edit -a soft -i remove-bus B1; umask 027; tta new -o dangling")
        self.assertTrue(Path("soft").is_symlink() and Path("dangling").is_symlink() and path.samefile("hard"))
        self.assertEqual(stat.S_IMODE(Path("later").stat().st_mode), 0o640)
        self.assertNotIn('"B1"', path.read_text())
        shell(f"tta check -a hard; tta new -o {'n' * 255}")

    def test_the_owner_stays_and_a_file_that_is_read_only_is_refused(self):
        if os.geteuid() == 0:
            shutil.chown("m.adf", 1234, 5678)
            shell("tta edit -a m.adf -i add-bus")
            self.assertEqual((os.stat("m.adf").st_uid, os.stat("m.adf").st_gid), (1234, 5678))
        else:
            self.assertIn(b"Permission denied", shell("chmod 444 p.c; tta new -o p.c", status=1).stderr)

    def test_a_write_that_fails_leaves_the_earlier_file(self):
        before = self.contents()
        self.assertIn(b"cannot write this file", shell("trap '' XFSZ; ulimit -f 1; tta edit -a m.adf -i add-bus", status=1).stderr)
        self.assertEqual(self.contents(), before)

    def test_edits_at_once_are_all_applied(self):
        edits = [subprocess.Popen([harness.BIN / "tta", "edit", "-a", "m.adf", *(["-i"] if number % 2 else ["-o", "m.adf"]), "add-bus", f"X{number}"]) for number in range(10)]
        self.assertEqual({edit.wait() for edit in edits}, {0})
        self.assertEqual([number for number in range(10) if f'"X{number}"' not in Path("m.adf").read_text()], [])


if __name__ == "__main__":
    unittest.main()
