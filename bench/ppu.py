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
from ppu_tools import DSP6, build, build_benchmark, run_qemu

PROGRAMS = ROOT / "bench/programs"
LIMIT = 3.0
VECTOR_LOOPS = "blend", "scale", "correlate", "transform", "bounds"
VECTOR_REPEATS = 100


def measure(machine: Path, program: Path, expected: bytes) -> int:
    outcome = compile_and_run(machine, program)
    if outcome.output != expected:
        sys.exit(f"ppu.py: {program.name} gave the wrong output")
    return outcome.statistics["cycles"]


def compare_machines(scalar: Path, vector: Path, names: list[str]) -> None:
    print(f"{'loop':10}{scalar.stem:>10}{vector.stem:>10}{'gain':>7}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            program = build(Path(folder, f"{name}.elf"), "-O2", f"-DONLY={name}", f"-DREPEATS={VECTOR_REPEATS}", ROOT / "tests/ppu/programs/vectors.c")
            before, after = (measure(machine, program, run_qemu(program)) for machine in (scalar, vector))
        print(f"{name:10}{before:10}{after:10}{before / after:7.2f}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="default: all")
    parser.add_argument("--machine", type=Path, default=DSP6)
    parser.add_argument("--gain", type=Path, metavar="MACHINE", help="instead, compare loops of VMX code on this machine with those on --machine")
    options = parser.parse_args()
    if options.gain:
        compare_machines(options.machine, options.gain, options.programs or list(VECTOR_LOOPS))
        return 0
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
