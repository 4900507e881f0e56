"""Profiles and scripts as Windows tools save them. The other readers have such tests beside their own."""
import subprocess
import unittest

from harness import BIN, MACHINES, TestCase, run

MACHINE = MACHINES / "small3.adf"
SOURCE = "volatile int n = 9; int main(void) { int sum = 0; while (n--) if (n % 4) sum += n; return sum != 24; }"


class Encodings(TestCase):
    def test_profile(self):
        source, program, profile = self.write("a.c", SOURCE), self.folder / "a.out", self.folder / "pröfile.json"
        run("ttacc", "-a", MACHINE, "-o", program, source)
        run("ttasim", "-a", MACHINE, "-p", program, "--profile-out", profile)
        command = ("ttacc", "-a", MACHINE, "-S", "--profile-use", profile, source)
        expected, text = run(*command).stdout, profile.read_text()
        profile.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        self.assertEqual(run(*command).stdout, expected)
        profile.write_bytes(text.encode("utf-16"))
        self.assertIn(b"not JSON in UTF-8", run(*command, status=1).stderr)
        profile.write_text(text.replace('"version": 1', '"version": 2'))
        self.assertIn(b"has version 2", run(*command, status=1).stderr)

    def test_script(self):
        for locale in ("C", "C.UTF-8"):
            def script(encoding):
                return subprocess.run([BIN / "ttasim"], input="puts 7\r\n".encode(encoding), capture_output=True, env={"LC_ALL": locale})
            with self.subTest(locale):
                self.assertEqual(script("utf-8-sig").stdout, b"7\n")
                refused = script("utf-16")
                self.assertEqual(refused.returncode, 1)
                self.assertRegex(refused.stderr, rb"^ttasim: error: .*UTF-16; save it as UTF-8\n$")


unittest.main()
