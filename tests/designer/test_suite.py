"""tta test."""
import json
import os
import re
import subprocess
import unittest
import xml.etree.ElementTree as xml

import harness
from designer import GREETING, MIX, MIX_OUTPUT, ODD_NAME, TestCase, machine, tta

HEADER = "# tta-baseline 1\nmachine\tprogram\tcycles\tcode_instructions\n"
NEW_HEADER, END = HEADER.replace("baseline 1", "baseline 2"), "# end\n"


class Suite(TestCase):
    def setUp(self):
        super().setUp()
        self.copy(machine("one_bus"))
        self.write("greet.tceasm", GREETING)
        self.write("greet.expected", "hi\n")

    def manifest(self, **members):
        self.write("suite.json", json.dumps({"format": "tta-suite", "version": 1, **members}))

    def suite(self, *options, status=0):
        return tta("test", *options, self.folder, status=status)

    def test_c_on_two_machines_gives_the_figures_of_ttacc(self):
        self.copy(MIX)
        self.copy(machine("big_endian"))
        self.assertIn("mix.expected is missing", self.suite(status=1))
        self.assertIn("4 passed, 0 failed", self.suite("--update"))
        self.assertEqual((self.folder / "mix.expected").read_bytes(), MIX_OUTPUT)
        rows = ""
        for name in ("big_endian", "one_bus"):
            figures = harness.compile_and_run(machine(name), MIX).statistics
            rows += f"{name}\tgreet\t3\t3\n{name}\tmix\t{figures['cycles']}\t{figures['code_instructions']}\n"
        self.assertEqual((self.folder / "baseline.tsv").read_text(), NEW_HEADER + rows + END)

    def test_baseline_and_tolerance(self):
        self.assertRegex(self.suite(), "new +one_bus/greet")
        for figures, options, status, pattern in [
            ("3\t3", [], 0, "ok +one_bus/greet"),
            ("2\t3", [], 1, r"WORSE.*\n +cycles went from 2 to 3 \(\+50.0%\)"),
            ("3\t2", [], 1, r"WORSE.*\n +instructions went from 2 to 3"),
            ("9\t2", [], 1, "WORSE"),
            ("2\t3", ["--tolerance", 50], 0, "ok "),
            ("2\t3", ["--tolerance", 49.9], 1, "WORSE"),
            ("4\t3", [], 0, "better"),
        ]:
            self.write("baseline.tsv", f"{HEADER}one_bus\tgreet\t{figures}\n")
            self.assertRegex(self.suite(*options, status=status), pattern)

    def test_update_keeps_other_rows_and_never_accepts_a_wrong_output(self):
        baseline = self.write("baseline.tsv", f"{HEADER}one_bus\tgreet\t1\t1\nanother\tthing\t7\t8\n")
        self.suite("--update")
        self.assertEqual(baseline.read_text(), f"{NEW_HEADER}another\tthing\t7\t8\none_bus\tgreet\t3\t3\n{END}")
        expected = self.write("greet.expected", "ho\n")
        self.assertIn('line 1: expected "ho\\n", got "hi\\n"', self.suite("--update", status=1))
        self.assertEqual(expected.read_text(), "ho\n")

    def test_a_baseline_that_is_cut_anywhere_is_refused(self):
        self.suite("--update")
        whole = (self.folder / "baseline.tsv").read_text()
        for length in range(len(whole) - 1):
            self.write("baseline.tsv", whole[:length])
            self.assertIn("baseline.tsv", self.suite(status=1))
        self.assertIn("is cut short", self.suite("--update", status=1))
        self.write("baseline.tsv", whole[:-1])
        self.assertRegex(self.suite(), "^ok ")

    def test_updates_at_once_keep_each_other_s_rows(self):
        machines = [self.copy(machine("one_bus"), f"copy{number}.adf") for number in range(8)]
        runs = [subprocess.Popen([harness.BIN / "tta", "test", "--update", "-a", path, self.folder], stdout=subprocess.DEVNULL) for path in machines]
        self.assertEqual({run.wait() for run in runs}, {0})
        self.assertEqual((self.folder / "baseline.tsv").read_text(), NEW_HEADER + "".join(f"{path.stem}\tgreet\t3\t3\n" for path in machines) + END)

    def test_binary_output_is_kept_byte_for_byte(self):
        self.copy(machine("small3"))
        source = self.write("samples.tceasm", "CODE ;\n1 -> IO.in1t.stdout ;\n10 -> IO.in1t.stdout ;\n")
        self.suite("--update")
        self.assertEqual([path.name for path in self.folder.glob("samples.exp*")], ["samples.expected.bin"])
        source.write_text(source.read_text().replace("10", "13"))
        self.assertIn("at byte 1", self.suite(status=1))

    def test_failures_of_every_kind_are_results(self):
        self.write("trap.c", "#include <stdlib.h>\nint main(void) { abort(); }")
        self.write("status.c", "int main(void) { return STATUS; }")
        self.write("syntax.c", "int main(void) { return }")
        self.write("forever.c", "int main(void) { for (;;); }")
        self.write("silence", "")
        self.manifest(flags=["-DSTATUS=3"], max_cycles=5000, programs=[
            "trap.c", "syntax.c", "forever.c", "status.c", "greet.*",
            {"name": "three", "files": ["status.c"], "exit_status": 3, "expected": "silence"},
            {"name": "aborts", "files": ["trap.c"], "exit_status": 134, "expected": "silence"}])
        output = self.suite("--junit", self.folder / "junit.xml", status=1)
        self.assertEqual(re.findall(r"^(\w+) +one_bus/(\w+)", output, re.MULTILINE), [
            ("BROKEN", "trap"), ("BROKEN", "syntax"), ("BROKEN", "forever"), ("WRONG", "status"), ("new", "greet"), ("new", "three"), ("new", "aborts")])
        for message in ("expected expression", "had not ended after 5000 cycles", "the exit status is 3, not 0"):
            self.assertIn(message, output)
        junit = xml.parse(self.folder / "junit.xml").getroot()
        self.assertEqual([junit.get(key) for key in ("tests", "failures", "errors")], ["7", "1", "3"])
        self.assertEqual([case.get("name") for case in junit.findall("testsuite/testcase[error]")], ["trap", "syntax", "forever"])
        self.assertEqual({child.tag for case in junit.iter("testcase") for child in case}, {"error", "failure"})
        self.assertEqual(junit.find("testsuite/properties/property[@name='greet.cycles']").get("value"), "3")

    def test_a_crash_is_a_result(self):
        self.write("bad.opp", '<osal version="0.1"><operation><name>BAD</name><inputs>1</inputs><outputs>0</outputs><side-effects/>'
                              '<in id="1" type="UIntWord"/></operation></osal>')
        self.write("bad.cc", '#include "OSAL.hh"\nOPERATION(BAD)\nTRIGGER\n__builtin_trap();\nEND_TRIGGER;\nEND_OPERATION(BAD)\n')
        tta("edit", "-a", self.folder / "one_bus.adf", "-i", "add-unit", "BAD", "bad")
        self.write("crash.tceasm", "CODE ;\n1 -> BAD.in1t.bad ;\n")
        os.environ["TTA_CACHE_DIR"] = str(self.folder / "cache")
        self.assertRegex(self.suite(status=1), r"(?s)BROKEN one_bus/crash\n +internal error.*new +one_bus/greet")

    def test_odd_names_stay_text_and_the_printed_commands_repeat_the_failure(self):
        self.write(f"{ODD_NAME}[1].tceasm", GREETING)
        self.write(f"{ODD_NAME}[1].expected", "<&\x01\n")
        output = self.suite("--junit", self.folder / "junit.xml", status=1)
        self.assertEqual(xml.parse(self.folder / "junit.xml").find("testsuite/testcase[failure]").get("name"), f"{ODD_NAME}[1]")
        environment = dict(os.environ, PATH=f"{harness.BIN}:{os.environ['PATH']}")
        repeat, by_hand = (subprocess.run(re.search(f"{label}: +(.*)", output)[1], shell=True, cwd=self.folder, env=environment, capture_output=True, text=True)
                           for label in ("repeat", "by hand"))
        self.assertIn("0 passed, 1 failed", repeat.stdout)
        self.assertEqual(by_hand.stdout, "hi\n")

    def test_a_program_named_by_an_absolute_path(self):
        self.manifest(programs=[str(self.folder / "greet.tceasm")])
        self.assertIn("1 passed, 0 failed", self.suite())

    def test_selection(self):
        self.copy(machine("small3"))
        self.assertIn("2 passed", self.suite())
        self.assertRegex(self.suite("--only", "small*/*"), r"^new +small3/greet.*\n1 passed")
        self.assertRegex(self.suite("-a", machine("dsp6")), r"^new +dsp6/greet.*\n1 passed")
        self.assertIn("no case is selected", self.suite("--only", "nothing", status=1))
        self.manifest(programs=[{"files": ["greet.tceasm"], "machines": ["small3"]}])
        self.assertRegex(self.suite(), r"^new +small3/greet.*\n1 passed")

    def test_a_broken_machine_fails_only_its_own_cases(self):
        self.write("broken.adf", "<adf version='1.8'>\n<bus/></adf>")
        self.assertRegex(self.suite(status=1), r"(?s)BROKEN broken/greet\n.*broken.adf:2.*1 passed, 1 failed")

    def test_files_as_people_save_them(self):
        self.manifest(tolerance_percent=0)
        self.write("baseline.tsv", f"{HEADER}\n# a remark\none_bus \t greet\t 3 \t3\t\n")
        for name in ("suite.json", "baseline.tsv", "greet.expected"):
            path = self.folder / name
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        self.assertRegex(self.suite(), "^ok ")
        for path in (self.folder / "baseline.tsv", self.folder / "greet.expected"):
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\r"))
        self.assertRegex(self.suite(), "^ok ")
        (self.folder / "greet.expected").write_bytes("hi\n".encode("utf-16"))
        self.assertIn("is in UTF-16", self.suite(status=1))
        (self.folder / "greet.expected.bin").write_bytes(b"hi\r\n")
        self.assertIn("at byte 2", self.suite(status=1))

    def test_bad_files_are_refused_with_their_cause(self):
        for members, message in [
            ({"version": 2}, "has version 2"), ({"machine": []}, "unknown key: machine"), ({"flags": "-O2"}, "list of strings"),
            ({"flags": ["-o"]}, "cannot use the flag '-o'"), ({"programs": ["absent.c"]}, "no file matches 'absent.c'"),
            ({"programs": ["greet.tceasm"] * 2}, "are named 'greet'"), ({"machines": []}, "has no machine"),
            ({"programs": [{"files": ["greet.tceasm"], "machines": ["onebus"]}]}, "no machine of this suite"),
            ({"max_cycles": "100"}, '"max_cycles" must be a number'),
            ({"programs": [{"files": ["greet.tceasm"], "exit_status": 1.5}]}, '"exit_status" must be a whole number'),
        ]:
            self.manifest(**members)
            self.assertIn(message, self.suite(status=1))
        self.manifest()
        for text, message in [("# tta-baseline 3\n", "has version 3"), (HEADER + "one_bus\tgreet\t3,0\t3\n", "baseline.tsv:3"),
                              (HEADER.replace("\t", ","), "separated by tabs"), (HEADER + "a\tb\t1\t1\n" * 2, "stands twice")]:
            self.write("baseline.tsv", text)
            self.assertIn(message, self.suite(status=1))


if __name__ == "__main__":
    unittest.main()
