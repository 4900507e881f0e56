"""The cost model: its file, and its agreement with what Yosys makes of parts.v. With -v it prints the table."""
import itertools
import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

from designer import SWIRL, TestCase, machine, tta

ADD, LOGIC, COMPARE, SHIFT = "add,sub", "and,ior,xor", "eq,gt,gtu", "shl,shr,shru"
# The edit that makes the part X, and the same part in Verilog. The model's numbers were not fitted to those marked.
UNITS = [
    (f"add-unit X {COMPARE}", "COMPARE=1"),
    (f"add-unit X {LOGIC}", "LOGIC=1"),
    (f"add-unit X {ADD}", "ADD=1"),
    (f"add-unit X {SHIFT}", "SHIFT=1"),
    (f"add-unit X {ADD},{LOGIC} latency=4", "ADD=1 LOGIC=1 STAGES=4"),  # not fitted
    (f"add-unit X {ADD},{LOGIC},{COMPARE},{SHIFT}", "ADD=1 LOGIC=1 COMPARE=1 SHIFT=1"),
    ("add-unit X add64,sub64,shl64,shr64,shru64", "W=64 ADD=1 SHIFT=1"),  # not fitted
    ("add-unit X mul latency=1", "MUL=1"),
]
FILES = [
    ("add-file X size=4 reads=2", "SIZE=4 READS=2"),  # not fitted
    ("add-file X size=8", "SIZE=8"),
    ("add-file X size=8 reads=4 writes=2 width=16", "W=16 SIZE=8 READS=4 WRITES=2"),  # not fitted
    ("add-file X size=16", "SIZE=16"),
    ("add-file X size=16 reads=2 writes=2", "SIZE=16 READS=2 WRITES=2"),
    ("add-file X size=32 reads=3", "SIZE=32 READS=3"),  # not fitted
]
# Buses and ALUs of `tta new`; none was fitted.
INTERCONNECTS = [(2, 1), (2, 4), (3, 2), (6, 1)]


def synthesise(module, parameters):
    """In two-input NAND gates, of four transistors each."""
    settings = " ".join(f"-set {parameter.replace('=', ' ')}" for parameter in parameters.split())
    script = (f"read_verilog -defer parts.v; chparam {settings} $abstract\\{module}; hierarchy -top {module}; "
              "synth -flatten -noabc; dfflegalize -cell $_DFF_P_ x; abc -fast -g cmos2; opt_clean; stat -tech cmos")
    log = subprocess.check_output(["yosys", "-p", script], cwd=Path(__file__).parent, text=True)
    return int(re.search(r"transistors: +(\d+)\n", log)[1]) / 4


def areas(path, *options):
    rows = re.findall(r"^(\w+) +(\S*) +(\d+) +[\d.]+%$", tta("cost", "-a", path, *options), re.MULTILINE)
    return {(kind, name): int(area) for kind, name, area in rows}


class Cost(TestCase):
    def test_agrees_with_synthesis(self):
        self.need("yosys")
        rows = []
        for kind, parts in (("unit", UNITS), ("file", FILES)):
            for edit, parameters in parts:
                rows.append((edit, areas(self.edited(machine("one_bus"), *edit.split()))[kind, "X"], synthesise(kind, parameters)))
        for buses, alus in INTERCONNECTS:
            path = self.folder / "wires.adf"
            tta("new", "--buses", buses, "--alus", alus, "--predicates", 0, "--immediate", 32, "-o", path)
            sources, destinations = re.search(r"(\d+) sources, (\d+) destinations", tta("info", "-a", path)).groups()
            rows.append((f"{buses} buses, {alus} ALUs", sum(area for (kind, _), area in areas(path).items() if kind == "bus"),
                         synthesise("interconnect", f"BUSES={buses} SOURCES={int(sources) + 1} DESTINATIONS={destinations}")))
        pairs = list(itertools.combinations(rows, 2))
        misranked = [(first, second) for first, second in pairs if (first[1] - second[1]) * (first[2] - second[2]) < 0]
        if "-v" in sys.argv:
            print("", *(f"{name:60} {model:6} {gates:6.0f} {model / gates:.2f}" for name, model, gates in rows), sep="\n")
            print(f"{len(pairs) - len(misranked)} of {len(pairs)} pairs are ranked alike")
        for name, model, gates in rows:
            self.assertAlmostEqual(model / gates, 1, delta=0.25, msg=name)
        self.assertEqual([pair for pair in misranked if not 1 / 1.2 < pair[0][2] / pair[1][2] < 1.2], [])

    def test_the_printed_model_is_the_default_and_can_be_changed(self):
        default = areas(machine("small3"))
        model = json.loads(tta("cost", "--print-model"))
        self.assertEqual(areas(machine("small3"), "--cost-model", self.write("same.json", json.dumps(model))), default)
        model["circuits"]["multiplier"] += 1000
        changed = areas(machine("small3"), "--cost-model", self.write("other.json", json.dumps(model)))
        self.assertEqual({key: changed[key] - default[key] for key in default if changed[key] != default[key]}, {("unit", "MUL"): 1000, ("core", ""): 1000})

    def test_a_custom_operation_costs_its_steps_or_what_the_model_says(self):
        self.write("ours.opp", SWIRL)
        base = self.copy(machine("one_bus"))
        path = self.edited(base, "add-unit", "X", "swirl", "add-unit", "Y", "xor")
        self.assertEqual(areas(path)["unit", "X"], areas(path)["unit", "Y"])
        model = self.write("model.json", '{"format": "tta-cost-model", "version": 1, "operations": {"SWIRL": 5120}}')
        self.assertEqual(areas(path, "--cost-model", model)["unit", "X"], areas(path)["unit", "X"] + 5000)

    def test_bad_models(self):
        for members, message in [('"area": {"flipflop": 1}', 'no "flipflop" in "area"'), ('"area": {"flip_flop": -1}', "must be a number"),
                                 ('"area": 3', "object of numbers"), ('"area": {', "not JSON")]:
            model = self.write("model.json", f'{{"format": "tta-cost-model", "version": 1, {members}}}')
            self.assertIn(message, tta("cost", "-a", machine("one_bus"), "--cost-model", model, status=1))


if __name__ == "__main__":
    unittest.main()
