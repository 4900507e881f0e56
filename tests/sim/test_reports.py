"""Statistics, profiles and traces, against counts made by hand."""
import json
import re
import shutil
import subprocess
import unittest

from sample import CYCLES, ENGINES, SimulatorCase


class Reports(SimulatorCase):
    def report(self, flag, *flags):
        self.assertEqual(self.simulate(f"{flag}=report", *flags).stdout, "***")
        return (self.folder / "report").read_text()

    def test_statistics(self):
        for engine in ENGINES:
            found = json.loads(self.report("--stats-json", *engine))
            totals = {key: value for key, value in found.items() if isinstance(value, int)}
            self.assertEqual(totals, {"version": 1, "cycles": CYCLES, "code_instructions": 29, "operations": 33,
                                      "register_reads": 6, "register_writes": 7, "moves": 52, "squashed_moves": 1,
                                      "long_immediates": 1})
            self.assertEqual(found["buses"]["b2"]["moves"], 9)
            self.assertEqual(found["sockets"]["ALU_t"], {"moves": 9, "connections": {"b0": 0, "b1": 3, "b2": 6}})
            self.assertEqual(found["units"]["gcu"]["operations"], {"jump": 9, "call": 6})
            self.assertEqual(sum(port["writes"] for port in found["register_files"]["R"]["ports"].values()), 7)

    def test_profile(self):
        rows = {row[6]: (int(row[0]), int(row[2])) for line in self.report("--profile").splitlines()
                if "%" in line and (row := line.split(maxsplit=6))}
        self.assertEqual(rows["inner"], (15, 3))
        self.assertEqual(rows["loop in main"], (30, 3))
        self.assertEqual(rows["src/count.c:3"], (9, 3))

    def test_profile_goes_to_standard_error(self):
        done = self.simulate("--profile")
        self.assertEqual((done.stdout, done.stderr.splitlines()[0]), ("***", "75 cycles"))

    def test_listing(self):
        self.assertRegex(self.report("--listing"), r"\n +3 +7 +!ALU.r 1 -> gcu.t.jump.*# taken 2\n")

    def test_branch_counts(self):
        found = json.loads(self.report("--profile-out"))
        self.assertEqual(found["sites"], {"main:1": [2, 1]})
        self.assertEqual(found["functions"]["outer"], {"entries": 3, "cycles": 24})

    def test_callgrind(self):
        text = self.report("--callgrind")
        self.assertIn("outer\ncalls=3 15 5\n1 10 39\n", text)
        self.assertIn("inner\ncalls=3 23 2\n15 5 15\n", text)
        own_costs = re.findall(r"^\d+ \d+ (\d+)$", re.sub(r"calls=.*\n.*\n", "", text), re.MULTILINE)
        self.assertEqual(sum(map(int, own_costs)), CYCLES)

    @unittest.skipUnless(shutil.which("callgrind_annotate"), "valgrind is not installed")
    def test_valgrind_reads_callgrind(self):
        self.report("--callgrind")
        done = subprocess.run(["callgrind_annotate", "--inclusive=yes", "--auto=no", self.folder / "report"],
                              capture_output=True, text=True, check=True)
        self.assertRegex(done.stdout, r"\n39 .*count.c:outer\n")

    def test_bus_trace(self):
        lines = self.report("--bus-trace").splitlines()
        self.assertEqual(len(lines), CYCLES)
        self.assertEqual(lines[11], "11,00000010,00000001,0000002a")
        self.assertEqual(lines[66], "66,00000000,00000000,00000000")  # the jump that is squashed

    def test_vcd(self):
        names, scopes, changes, time = {}, [], {}, None
        for words in map(str.split, self.report("--vcd").splitlines()):
            if words[0] == "$scope":
                scopes.append(words[2])
            elif words[0] == "$upscope":
                scopes.pop()
            elif words[0] == "$var":
                names[words[3]] = ".".join([*scopes[1:], words[4]])
            elif words[0][0] == "#":
                time = int(words[0][1:])
            elif words[0][0] == "b":
                changes.setdefault(names[words[1]], []).append((time, words[0][1:]))
        self.assertEqual(time, CYCLES)
        self.assertEqual(changes["R.r1"], [(0, "0"), (1, "11"), (20, "10"), (43, "1"), (66, "0")])
        self.assertEqual(changes["buses.b0"][:3], [(0, "11"), (1, "1111"), (2, "z")])
        self.assertEqual(changes["LSU2.r"], [(0, "0"), (33, "1"), (56, "10")])

    def test_unwritable_outputs(self):
        for flag in "--stats-json", "--vcd":
            self.assertIn("absent/file", self.simulate(flag, "absent/file", status=1).stderr)
        self.assertIn("/dev/full", self.simulate("--bus-trace", "/dev/full", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
