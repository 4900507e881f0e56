#!/usr/bin/env python3
"""Measures the compiler on bench/programs: cycles against OpenASIP's, register traffic, size and compile time.

openasip.tsv holds the geometric mean of the cycles that OpenASIP 2.2 gave at -O3 on each machine. Machines that are not
found are left out.
"""
import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from harness import MACHINES, compile_and_run, run

PROGRAMS = sorted((ROOT / "bench/programs").glob("*.c"))
BOUNDS = re.compile(r"interval (\d+), resource bound (\d+) .*recurrence bound (\d+)")


@dataclass
class Peer:
    machine: Path
    mean_cycles: int
    without: str  # a program that OpenASIP got no figure for


def find_peers(folders: list[Path]) -> list[Peer]:
    files = {path.stem: path for folder in folders for path in folder.rglob("*.adf")}
    with (ROOT / "bench/openasip.tsv").open() as table:
        return [Peer(files[row["machine"]], int(row["mean_cycles"]), row["without"])
                for row in csv.DictReader(table, delimiter="\t", restval="") if row["machine"] in files]


def measure(machine: Path, *flags: str) -> dict[str, dict[str, int]]:
    """The statistics of each program."""
    results = {}
    for source in PROGRAMS:
        outcome = compile_and_run(machine, *flags, source)
        if outcome.output != source.with_suffix(".expected").read_bytes():
            sys.exit(f"compiler.py: {source.name} gave the wrong output on {machine.name} with {' '.join(flags)}")
        results[source.stem] = outcome.statistics
    return results


def time_against_clang(machine: Path, source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run("ttacc", "-a", machine, "-o", Path(folder, "a.tpef"), source)
        middle = time.perf_counter()
        subprocess.run(["clang-22", "-O3", "-c", "-o", str(Path(folder, "a.o")), str(source)], check=True)
        return (middle - start) / (time.perf_counter() - middle)


def show_scores(peers: list[Peer]) -> None:
    print(f"{'machine':38} speed-up  accesses/operation  size/-Os  least gain/-Os  compile/clang")
    rows = []
    for peer in peers:
        fast, small = measure(peer.machine, "-O3"), measure(peer.machine, "-Os")
        rows.append((peer.machine.stem,
                     peer.mean_cycles / geometric_mean(each["cycles"] for name, each in fast.items() if name != peer.without),
                     geometric_mean((each["register_reads"] + each["register_writes"]) / each["operations"] for each in fast.values()),
                     geometric_mean(fast[name]["code_instructions"] / small[name]["code_instructions"] for name in fast),
                     min(small[name]["cycles"] / fast[name]["cycles"] for name in fast),
                     geometric_mean(time_against_clang(peer.machine, source) for source in PROGRAMS)))
        print("{:38} {:8.2f} {:19.2f} {:9.2f} {:15.2f} {:14.2f}".format(*rows[-1]), flush=True)
    means = [geometric_mean(column) for column in list(zip(*rows))[1:]]
    print("{:38} {:8.2f} {:19.2f} {:9.2f} {:15.2f} {:14.2f}".format("geometric mean", *means))


def show_loops(peers: list[Peer]) -> None:
    """A loop with a branch inside has no interval, and counts as a miss."""
    for peer in peers:
        remarks = [line for source in PROGRAMS
                   for line in run("ttacc", "-a", peer.machine, "--remarks", "-o", "-", source).stderr.decode().splitlines()
                   if "remark: loop" in line and not re.search("another loop|a call", line)]
        figures = [[int(number) for number in found.groups()] for line in remarks if (found := BOUNDS.search(line))]
        near = sum(interval <= max(bounds) + 1 for interval, *bounds in figures)
        excess = geometric_mean(interval / max(bounds) for interval, *bounds in figures)
        print(f"{peer.machine.stem}: {near} of {len(remarks)} call-free innermost loops are within a cycle of their bound; "
              f"{len(figures)} have one block, and take {excess:.2f} times their bound")


def mean_cycles(machine: Path, folder: Path | None, *flags: str) -> float:
    """Of the benchmarks; or of the folder's folders, each with C sources that check themselves and a file of `flags`."""
    def cycles(program: Path) -> int:
        return int(compile_and_run(machine, "-w", *flags, *(program / "flags").read_text().split(),
                                   *sorted(program.glob("*.c"))).statistics["cycles"])

    if not folder:
        return geometric_mean(each["cycles"] for each in measure(machine, *flags).values())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return geometric_mean(pool.map(cycles, sorted(folder.iterdir())))


def show_worth(peers: list[Peer], folder: Path | None) -> None:
    base = [mean_cycles(peer.machine, folder) for peer in peers]
    print(f"{'cycles without':22}" + "".join(f"{peer.machine.stem[:14]:>16}" for peer in peers))
    for name in re.findall(r"Optimisations: (.*)", run("ttacc", "--help").stdout.decode())[0].split(", "):
        print(f"{name:22}" + "".join(f"{mean_cycles(peer.machine, folder, f'--disable={name}') / cycles - 1:+16.1%}"
                                     for peer, cycles in zip(peers, base)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["scores", "loops", "worth"], default="scores")
    parser.add_argument("--machines", type=Path, action="append", default=[MACHINES], help="another folder of ADFs")
    parser.add_argument("--only", default="", help="keep the machines whose name contains this")
    parser.add_argument("--programs", type=Path, help="for worth: a folder for each program, with its sources and a file 'flags'")
    options = parser.parse_args()
    peers = [peer for peer in find_peers(options.machines) if options.only in peer.machine.stem]
    if options.table == "worth":
        show_worth(peers, options.programs)
    else:
        (show_scores if options.table == "scores" else show_loops)(peers)


if __name__ == "__main__":
    main()
