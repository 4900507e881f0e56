#!/usr/bin/env python3
"""Measures GPU binaries against their own C, compiled directly inside a loop over work-items. Figures are cycles."""
import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/gpu/programs"
SUFFIXES = {"gcn": ".gcn.elf", "maxwell": ".maxwell.cubin"}
LIMITS = {"gcn": 2.0, "maxwell": 2.5}
# The limits are for the first group. The second needs doubles, 64-bit division, calls or private memory.
BASIC = "saxpy", "hash", "bytes", "mandel", "branches", "collatz", "matmul", "divide", "dispatch"


def has_direct_form(source: Path) -> bool:
    text = source.read_text()
    return f"\nKERNEL({source.stem})" in text and not re.search(r"\b(BARRIER|SHUFFLE_XOR|BROADCAST|BALLOT|ATOMIC)\(", text)


def measure(tools: Path, machine: Path, name: str, *arguments: str | Path) -> int:
    """Checks the output in one run, and counts the cycles of another that does not write it."""
    with tempfile.TemporaryDirectory() as folder:
        program, statistics = Path(folder, "a.tpef"), Path(folder, "statistics.json")
        for flags, wanted in (((), (PROGRAMS / f"{name}.expected.bin").read_bytes()), (("-DSILENT",), b"")):
            command: list[str | Path] = [tools / "ttacc", "-a", machine, "-o", program, f"-DNAME={name}"]
            subprocess.run([*command, *flags, *arguments], check=True)
            done = subprocess.run([tools / "ttasim", "-a", machine, "-p", program, "--stats-json", statistics], stdout=subprocess.PIPE, check=True)
            if done.stdout != wanted:
                sys.exit(f"gpu.py: {arguments[-1]} gave the wrong output for {name}")
        return int(json.loads(statistics.read_text())["cycles"])


def launch(tools: Path, machine: Path, name: str, guest: str) -> int:
    return measure(tools, machine, name, PROGRAMS / "launch.c", PROGRAMS / (name + SUFFIXES[guest]))


def compare_machines(tools: Path, scalar: Path, vector: Path, guests: list[str], groups: list[list[str]]) -> None:
    print(f"{'kernel':10}" + "".join(f"{guest:>10}{vector.stem:>10}{'gain':>7}" for guest in guests))
    for names in groups:
        gains: dict[str, list[float]] = {guest: [] for guest in guests}
        for name in names:
            row = f"{name:10}"
            for guest in guests:
                before, after = (launch(tools, machine, name, guest) for machine in (scalar, vector))
                gains[guest].append(before / after)
                row += f"{before:10}{after:10}{before / after:7.2f}"
            print(row, flush=True)
        print(f"{'mean':10}" + "".join(f"{geometric_mean(gains[guest]):27.2f}" for guest in guests))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="default: every kernel without barriers or lane exchange")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where ttacc and ttasim are")
    parser.add_argument("--machine", type=Path, default=ROOT / "machine-defs/dsp6.adf")
    parser.add_argument("--guests", nargs="+", choices=SUFFIXES, default=list(SUFFIXES))
    parser.add_argument("--gain", type=Path, metavar="MACHINE", help="instead, compare the binaries on this machine with those on --machine")
    options = parser.parse_args()
    further = [source.stem for source in sorted(PROGRAMS.glob("*.c")) if has_direct_form(source) and source.stem not in BASIC]
    if options.gain:
        compare_machines(options.bin, options.machine, options.gain, options.guests, [options.kernels] if options.kernels else [list(BASIC), further])
        return 0
    ratios: dict[tuple[str, str], float] = {}
    print(f"{'kernel':10}{'direct':>10}" + "".join(f"{guest:>10}{'ratio':>7}" for guest in options.guests))
    for name in options.kernels or [*BASIC, *further]:
        direct = measure(options.bin, options.machine, name, f'-DSOURCE="{name}.c"', PROGRAMS / "direct.c")
        row = f"{name:10}{direct:10}"
        for guest in options.guests:
            cycles = launch(options.bin, options.machine, name, guest)
            ratios[guest, name] = cycles / direct
            row += f"{cycles:10}{cycles / direct:7.2f}"
        print(row, flush=True)
    is_missed = False
    for guest in options.guests if not options.kernels else []:
        basic, others = (geometric_mean(ratios[guest, name] for name in group) for group in (BASIC, further))
        is_missed |= basic > LIMITS[guest]
        print(f"{guest}: geometric mean {basic:.2f} over the first {len(BASIC)} (limit {LIMITS[guest]}), {others:.2f} over the other {len(further)}")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
