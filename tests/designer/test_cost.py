"""The cost model: its file, and its agreement with synthesis. `./dev hardware model` compares many more machines."""
import json
import re
import unittest

import harness
from designer import MIX, SWIRL, TestCase, machine, tta

DOT = ('<osal version="0.1"><operation><name>DOT</name><inputs>2</inputs><outputs>1</outputs><in id="1" type="UIntWord"/>'
       '<in id="2" type="UIntWord"/><out id="3" type="UIntWord"/><trigger-semantics>Var a, b, sum; sum = 0;'
       + "".join(f"OP(shru, IO(1), {n}, a); OP(sxqw, a, a); OP(shru, IO(2), {n}, b); OP(sxqw, b, b); OP(mac, sum, a, b, sum);"
                 for n in (0, 8, 16, 24)) + "IO(3) = sum;</trigger-semantics></operation></osal>")


def periods(path, *options):
    return [float(figure) for figure in re.findall(r"([\d.]+) ns", tta("cost", "-a", path, *options))]


def areas(path, *options):
    rows = re.findall(r"^(\w+) +(\S*) +(\d+) +[\d.]+%$", tta("cost", "-a", path, *options), re.MULTILINE)
    return {(kind, name): int(area) for kind, name, area in rows}


class Cost(TestCase):
    def test_agrees_with_synthesis(self):
        self.write("ours.opp", DOT)
        path = self.edited(self.copy(machine("tiny")), "add-unit", "X", "dot", "latency=2")
        measured = json.loads(tta("synth", "-a", path, "--quick", "--json"))
        self.assertAlmostEqual(areas(path)["core", ""] / (measured["area"] / 24), 1, delta=0.15)
        self.assertAlmostEqual(periods(path)[0] / measured["period_ns"], 1, delta=0.2)

    def test_latency_buys_clock_rate_with_area(self):
        short, long = (self.edited(machine("big_endian"), "set-operation", "DIV", "all", f"latency={cycles}", "interval=1", name=f"{cycles}.adf")
                       for cycles in (4, 16))
        self.assertGreater(periods(short)[0], 2.5 * periods(long)[0])
        self.assertLess(areas(short)["unit", "DIV"], areas(long)["unit", "DIV"])
        self.assertIn("The unit DIV adds most", tta("cost", "-a", short))

    def test_a_load_of_latency_1_waits_for_its_memory(self):
        core, whole = periods(self.edited(machine("small3"), "set-operation", "LSU", "all", "latency=1"),
                              "--cost-model", self.write("slow.json", '{"format": "tta-cost-model", "version": 1, "time": {"memory_ns": 6}}'))
        self.assertGreater(whole, 7)
        self.assertLess(core, 6)

    def test_memories_and_the_dictionary(self):
        path, program = self.edited(machine("small3"), "set-space", "data", "bytes=65536"), self.folder / "a.tpef"
        harness.run("ttacc", "-a", path, "-O1", "-o", program, MIX)
        self.assertIn("Data memory: 131072 gates", tta("cost", "-a", path))
        plain, packed = (int(re.search(r"Instruction memory: (\d+)", tta("cost", "-a", path, *flags, program))[1]) for flags in ([], ["--compress"]))
        self.assertLess(packed, 0.6 * plain)
        self.assertGreater(areas(path, "--compress", program)["decoder", ""], areas(path)["decoder", ""])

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
        self.assertLess(areas(path)["unit", "X"], areas(path)["unit", "Y"])
        model = self.write("model.json", '{"format": "tta-cost-model", "version": 1, "operations": {"SWIRL": 5120}}')
        self.assertAlmostEqual(areas(path, "--cost-model", model)["unit", "X"] - areas(path)["unit", "X"], 5120 - 19 * 2.3, delta=20)

    def test_bad_models(self):
        for members, message in [('"area": {"flipflop": 1}', 'no "flipflop" in "area"'), ('"area": {"flip_flop": -1}', "must be a number"),
                                 ('"area": 3', "object of numbers"), ('"area": {', "not JSON")]:
            model = self.write("model.json", f'{{"format": "tta-cost-model", "version": 1, {members}}}')
            self.assertIn(message, tta("cost", "-a", machine("one_bus"), "--cost-model", model, status=1))


if __name__ == "__main__":
    unittest.main()
