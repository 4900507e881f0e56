#!/usr/bin/env python3
"""Measures the benchmarks as PPU binaries from GCC -O2 against the same C compiled directly. Figures are cycles."""
import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "tests/ppu")]
from harness import compile_and_run
from ppu_tools import DSP6, build_benchmark

PROGRAMS = ROOT / "bench/programs"
LIMIT = 3.0


def measure(machine: Path, program: Path, expected: bytes) -> int:
    outcome = compile_and_run(machine, program)
    if outcome.output != expected:
        sys.exit(f"ppu.py: {program.name} gave the wrong output")
    return outcome.statistics["cycles"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="default: all")
    parser.add_argument("--machine", type=Path, default=DSP6)
    options = parser.parse_args()
    ratios = []
    print(f"{'program':10}{'direct':>10}{'ppu':>10}{'ratio':>7}")
    for name in options.programs or [source.stem for source in sorted(PROGRAMS.glob("*.c"))]:
        source, expected = PROGRAMS / f"{name}.c", (PROGRAMS / f"{name}.expected").read_bytes()
        direct = measure(options.machine, source, expected)
        with tempfile.TemporaryDirectory() as folder:
            lifted = measure(options.machine, build_benchmark(Path(folder, f"{name}.elf"), source, "-O2"), expected)
        ratios.append(lifted / direct)
        print(f"{name:10}{direct:10}{lifted:10}{ratios[-1]:7.2f}", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.2f} (limit {LIMIT})")
    return int(not options.programs and geometric_mean(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
