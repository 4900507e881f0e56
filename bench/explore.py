#!/usr/bin/env python3
"""Measures a design point of `tta explore` (retarget, compile, simulate) against `clang-22 -O3 -c` of the program.

Both are processor time, so the ratio is per core. A design point is the mean over a short exploration, less the
same command with a budget of 1, which holds the work that is done once.
"""
import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
LIMIT = 3.0
CLANG_REPEATS = 3


def seconds(*command: object) -> float:
    def now() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = now()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    return now() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=sorted((ROOT / "bench/programs").glob("*.c")))
    parser.add_argument("--machine", type=Path, default=ROOT / "machine-defs/dsp6.adf")
    parser.add_argument("--designs", type=int, default=6)
    parser.add_argument("--tools", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()
    ratios = []
    print(f"{'program':12} {'clang':>8} {'design':>8} ratio")
    for program in options.programs:
        with tempfile.TemporaryDirectory() as folder:
            clang = sum(seconds("clang-22", "-O3", "-c", "-o", f"{folder}/host.o", program) for _ in range(CLANG_REPEATS))
            once, all_designs = (
                seconds(options.tools / "tta", "explore", "-q", "-a", options.machine, "-o", f"{folder}/{budget}", "--budget", budget, program)
                for budget in (1, 1 + options.designs)
            )
        point = (all_designs - once) / options.designs
        ratios.append(point / (clang / CLANG_REPEATS))
        print(f"{program.stem:12} {clang / CLANG_REPEATS:7.3f}s {point:7.3f}s {ratios[-1]:5.2f}", flush=True)
    mean = geometric_mean(ratios)
    print(f"a design point costs {mean:.2f} times clang -O3 -c (geometric mean; the limit is {LIMIT})")
    return int(mean > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
