"""The assembler, the disassembler, the TPEF files and the checker, against what OpenASIP made of the same cases."""
import csv
import unittest

from harness import ROOT, TestCase, run


def cases():
    for folder in (ROOT / "tests/conformance/timing", ROOT / "tests/conformance/formats"):
        for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
            yield folder / row["adf"], folder / row["case"]


class Conformance(TestCase):
    def test_all_cases_are_there(self):
        self.assertEqual(len(list(cases())), 39)

    def test_assembly_means_what_openasip_made_of_it(self):
        for adf, case in cases():
            with self.subTest(case.name):
                run("tta", "as", "-a", adf, "-o", self.folder / "ours.tpef", case.with_suffix(".tceasm"))
                self.assertEqual(run("tta", "dis", "-a", adf, self.folder / "ours.tpef").stdout,
                                 run("tta", "dis", "-a", adf, case.with_suffix(".tpef")).stdout)

    def test_round_trip_is_exact(self):
        first, text, second = (self.folder / name for name in ("first.tpef", "text.tceasm", "second.tpef"))
        for adf, case in cases():
            with self.subTest(case.name):
                run("tta", "as", "-a", adf, "-o", first, case.with_suffix(".tceasm"))
                run("tta", "dis", "-a", adf, "-n", "-o", text, first)
                run("tta", "as", "-a", adf, "-o", second, text)
                self.assertEqual(first.read_bytes(), second.read_bytes())

    def test_checker_accepts_every_case(self):
        for adf, case in cases():
            with self.subTest(case.name):
                self.assertEqual(run("tta", "check", "-a", adf, case.with_suffix(".tpef")).stderr, b"")


if __name__ == "__main__":
    unittest.main()
