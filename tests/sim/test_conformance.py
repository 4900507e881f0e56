"""Every conformance case gives the cycles and output that OpenASIP gave."""
import csv
import json
import unittest

from harness import ROOT, TestCase, run


def cases():
    for table in sorted((ROOT / "tests/conformance").glob("*/expected.tsv")):
        with table.open() as rows:
            for row in csv.DictReader(rows, delimiter="\t"):
                yield table.parent / row["case"], table.parent / row["adf"], int(row["cycles"]), row["stdout_hex"]


class Conformance(TestCase):
    def check_all(self, program_of, *flags):
        statistics = self.folder / "statistics.json"
        count = 0
        for case, machine, cycles, output in cases():
            with self.subTest(case.name):
                done = run("ttasim", "-a", machine, "-p", program_of(case, machine), "--stats-json", statistics, *flags)
                self.assertEqual(done.stdout.hex(), output)
                self.assertEqual(json.loads(statistics.read_text())["cycles"], cycles)
            count += 1
        self.assertEqual(count, 39)

    @staticmethod
    def stored(case, _machine):
        return case.with_suffix(".tpef")

    def assembled(self, case, machine):
        run("tta", "as", "-a", machine, "-o", self.folder / "a.tpef", case.with_suffix(".tceasm"))
        return self.folder / "a.tpef"

    def test_stored_programs(self):
        self.check_all(self.stored)

    def test_translated_programs(self):
        self.check_all(self.stored, "--engine=translate", "--translate-threshold=1")

    def test_stepped_programs(self):
        self.check_all(self.stored, "--vcd", self.folder / "a.vcd")

    def test_assembled_programs(self):
        self.check_all(self.assembled)


if __name__ == "__main__":
    unittest.main()
