#!/usr/bin/env python3
"""Measures what the vector units gain over dsp6, in cycles: on the loops of bench/kernels, or on bench/programs."""
import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from harness import MACHINES, compile_and_run


def cycles(machine: Path, source: Path) -> int:
    outcome = compile_and_run(machine, "-O3", source)
    if outcome.output != source.with_suffix(".expected").read_bytes():
        sys.exit(f"vectors.py: {source.name} gave the wrong output on {machine.name}")
    return outcome.statistics["cycles"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", choices=("kernels", "programs"), default="kernels")
    parser.add_argument("--machines", nargs="+", type=Path, default=[MACHINES / "simd128.adf", MACHINES / "simd512.adf"])
    options = parser.parse_args()
    print(f"{'':12}{'dsp6':>10}" + "".join(f"{machine.stem:>10}" for machine in options.machines))
    rows = []
    for source in sorted((ROOT / "bench" / options.folder).glob("*.c")):
        scalar = cycles(MACHINES / "dsp6.adf", source)
        rows.append([scalar / cycles(machine, source) for machine in options.machines])
        print(f"{source.stem:12}{scalar:10}" + "".join(f"{gain:10.2f}" for gain in rows[-1]), flush=True)
    print(f"{'geometric mean':22}" + "".join(f"{geometric_mean(column):10.2f}" for column in zip(*rows)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
