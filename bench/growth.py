#!/usr/bin/env python3
"""Measures whether more hardware gives slower code: adds one part to a random machine, and runs one benchmark on both."""
import argparse
import random
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from harness import compile_and_run, run

PROGRAMS = sorted((ROOT / "bench/programs").glob("*.c"))
OPERATIONS = "mac", "mulhi", "min", "max", "ne", "geu", "shl2add", "rotl", "select", "abs"
TOLERANCE = 1.02


def draw_edit(chance: random.Random, machine: Path) -> list[str]:
    root = ElementTree.parse(machine).getroot()
    operations = {unit.attrib["name"]: {each.text for each in unit.iterfind("operation/name")} for unit in root.iterfind("function-unit")}
    adder = next(name for name, own in operations.items() if own & {"add", "add64"})
    file = max(root.iterfind("register-file"), key=lambda each: int(each.findtext("width", "0")))
    lacking = [name for name in OPERATIONS if not any(name in own for own in operations.values())]
    return chance.choice([["add-bus"],
                          ["set-file", file.attrib["name"], f"reads={int(file.findtext('max-reads', '1')) + 1}"],
                          ["add-unit", "ADDED", f"like={adder}"],
                          ["add-operation", adder, chance.choice(lacking)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.adf"), Path(folder, "after.adf")
        for seed in range(1, parser.parse_args().trials + 1):
            chance = random.Random(seed)
            run("tta", "new", "--random", seed, "-o", before)
            edit, source = draw_edit(chance, before), chance.choice(PROGRAMS)
            run("tta", "edit", "-a", before, "-o", after, *edit)
            old, new = (compile_and_run(machine, source).statistics["cycles"] for machine in (before, after))
            ratios.append(new / old)
            if ratios[-1] > TOLERANCE:
                print(f"machine {seed}, {source.stem}, {' '.join(edit)}: {ratios[-1] - 1:+.1%}", flush=True)
    print(f"{sum(ratio > TOLERANCE for ratio in ratios)} of {len(ratios)} additions cost more than {TOLERANCE - 1:.0%}; "
          f"the mean change is {geometric_mean(ratios) - 1:+.1%}")


if __name__ == "__main__":
    main()
