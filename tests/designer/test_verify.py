"""The check of a user's program against its unoptimised build."""
import json
import re
import unittest

import harness
from designer import MIX, TestCase, machine, tta

# Each gives another answer once it is optimised, as a miscompiled program would.
TWO_FACED = '#include <stdio.h>\nint main(void) {\n#ifdef __OPTIMIZE__\nOPTIMISED;\n#else\nputs("right");\n#endif\n}\n'
WRONG = TWO_FACED.replace("OPTIMISED", 'puts("wrong")')
# Two calls have two return addresses until they are inlined.
SHOWS_INLINING = """#include <stdio.h>
static void *caller(void) { return __builtin_return_address(0); }
int main(void) { void *volatile first = caller(), *volatile second = caller(); puts(first == second ? "one" : "two"); }
"""


class Verify(TestCase):
    def verify(self, source, *flags, status=0):
        output = self.folder / "a.tpef"
        said = harness.run("ttacc", "--verify", "-a", machine("small3"), "-o", output, *flags, source, status=status).stderr.decode()
        self.assertEqual(output.exists(), status == 0)
        return said

    def test_a_right_program_is_written_as_without_it(self):
        self.assertEqual(self.verify(MIX), "")
        self.assertEqual((self.folder / "a.tpef").read_bytes(), harness.run("ttacc", "-a", machine("small3"), "-o", "-", MIX).stdout)

    def test_each_kind_of_difference_fails(self):
        for code, message in [('puts("wrong")', 'at byte 0: expected "right'), ('puts("right"); return 3', "the exit status is 3, not 0"),
                              ("for (;;)", "had not ended"), ("__builtin_trap()", "trap")]:
            self.assertIn(message, self.verify(self.write("faces.c", TWO_FACED.replace("OPTIMISED", code)), status=1))

    def test_the_optimisation_is_named_and_switching_it_off_helps(self):
        source = self.write("inlined.c", SHOWS_INLINING)
        cures = re.findall(r"--disable ([\w,-]*\w)", self.verify(source, status=1))
        self.assertEqual(cures, ["inline"])
        self.verify(source, "--disable", cures[0])

    def test_a_program_that_only_fits_optimised_is_verified(self):
        size = harness.compile_and_run(machine("small3"), MIX).statistics["code_instructions"]
        tight = self.folder / "tight.adf"
        tight.write_text(re.sub(r'(name="instructions">.*?<max-address>)\d+', rf"\g<1>{size + 8}", machine("small3").read_text(), count=1, flags=re.DOTALL))
        harness.run("ttacc", "-O0", "-a", tight, "-o", "-", MIX, status=1)
        harness.run("ttacc", "--verify", "-a", tight, "-o", "-", MIX)

    def test_a_suite_takes_the_unoptimised_output(self):
        self.copy(machine("small3"))
        self.write("faces.c", WRONG)
        self.assertRegex(tta("test", "--update", self.folder, status=1), "(?s)WRONG +small3/faces.*--no-verify")
        expected = self.folder / "faces.expected"
        self.assertEqual(expected.read_text(), "right\n")
        self.assertNotIn("faces", (self.folder / "baseline.tsv").read_text())
        for options, members in [(["--no-verify"], {}), ([], {"verify": False}), ([], {"programs": [{"files": ["faces.c"], "verify": False}]})]:
            expected.unlink()
            self.write("suite.json", json.dumps({"format": "tta-suite", "version": 1, **members}))
            tta("test", "--update", *options, self.folder)
            self.assertEqual(expected.read_text(), "wrong\n")

    def test_nothing_is_reported_or_ranked_unless_the_user_opts_out(self):
        source = self.write("faces.c", WRONG)
        for command in (["report", "--suggestions", 0, source], ["explore", "-o", self.folder / "search", "--budget", 1, source], ["edit", "--prune", source]):
            self.assertIn("does not do what the unoptimised one does", tta(*command, "-a", machine("small3"), status=1))
            tta(*command, "-a", machine("small3"), "--no-verify")

    def test_the_reference_travels(self):
        self.need("parallel")
        self.assertIn("does not do what", tta("explore", "-a", machine("small3"), "-o", self.folder / "search", "--via", "parallel", self.write("faces.c", WRONG), status=1))


if __name__ == "__main__":
    unittest.main()
