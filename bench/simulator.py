#!/usr/bin/env python3
"""Measures the simulator's engines against the same C, run natively. Times are of the whole process."""
import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
NATIVE = ["clang-22", "-O2", "-fno-vectorize", "-fno-slp-vectorize", "-ffp-contract=off", "-w"]
ENGINES = "interpret", "auto"
LIMITS = {"interpret": 150.0, "auto": 20.0, "short": 1.1}
TRIAL_REPEATS = 20


@dataclass
class Run:
    seconds: float
    output: bytes


@dataclass
class Bench:
    tools: Path
    machine: Path
    folder: Path
    counts_cpu: bool

    def run(self, *command: object) -> Run:
        def now() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime if self.counts_cpu else time.perf_counter()

        start = now()
        done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True)
        return Run(now() - start, done.stdout)

    def compile(self, compiler: list[object], source: Path, repeats: int, name: str) -> Path:
        code = self.run(*NATIVE, "-O0", "-S", "-emit-llvm", "-o", "-", source).output.decode()
        variables = " ".join(f"EACH({name})" for name in re.findall(r"^@(\w+) = internal global", code, re.MULTILINE))
        self.run(*compiler, f'-DPROGRAM="{source}"', f"-DREPEATS={repeats}", f"-DPROGRAM_VARIABLES={variables}",
                 "-o", self.folder / name, ROOT / "bench/repeat.c")
        return self.folder / name

    def compile_for_machine(self, source: Path, repeats: int) -> Path:
        return self.compile([self.tools / "ttacc", "-a", self.machine], source, repeats, "program.tpef")

    def simulate(self, program: Path, engine: str) -> Run:
        return self.run(self.tools / "ttasim", "-a", self.machine, "-p", program, "--engine", engine,
                        "--stats-json", self.folder / f"{engine}.json")

    def short_ratio(self, source: Path) -> float:
        """Auto over the interpreter, for one repeat: the best of several runs, in turns."""
        program = self.compile_for_machine(source, 1)
        turns = [[self.simulate(program, engine).seconds for engine in ENGINES] for _ in range(15)]
        return min(turn[1] for turn in turns) / min(turn[0] for turn in turns)

    def measure(self, source: Path, seconds: float) -> dict[str, float]:
        trial = self.simulate(self.compile_for_machine(source, TRIAL_REPEATS), "interpret")
        repeats = max(1, round(TRIAL_REPEATS * seconds / trial.seconds))
        host_program = self.compile([*NATIVE], source, repeats, "native")
        native = min((self.run(host_program) for _ in range(3)), key=lambda run: run.seconds)
        program = self.compile_for_machine(source, repeats)
        runs = {engine: self.simulate(program, engine) for engine in ENGINES}
        statistics = [json.loads((self.folder / f"{engine}.json").read_text()) for engine in ENGINES]
        expected = source.with_suffix(".expected").read_bytes() * repeats
        if any(run.output != expected for run in [native, *runs.values()]) or statistics[0] != statistics[1]:
            sys.exit(f"{source.stem}: an output is wrong, or the statistics of the engines differ")
        return {"native ms": 1000 * native.seconds,
                **{engine: run.seconds / native.seconds for engine, run in runs.items()},
                **{f"{engine} MHz": statistics[0]["cycles"] / run.seconds / 1e6 for engine, run in runs.items()},
                "short": self.short_ratio(source)}


def print_row(name: str, row: dict[str, float]) -> None:
    print(f"{name:10}" + "".join(f"{value:15.{2 if key == 'short' else 1}f}" for key, value in row.items()), flush=True)


def main() -> int:
    sources = {path.stem: path for path in sorted((ROOT / "bench/programs").glob("*.c"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="default: all")
    parser.add_argument("--machine", type=Path, default=ROOT / "machine-defs/dsp6.adf")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="the folder of ttacc and ttasim")
    parser.add_argument("--seconds", type=float, default=4, help="repeat a program until interpreting it takes so long")
    parser.add_argument("--cpu-time", action="store_true",
                        help="count the time of all threads, not elapsed time: for a busy host")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(sources):
        parser.error(f"no program {', '.join(sorted(unknown))}; there are {', '.join(sources)}")

    print("interpret, auto: times native. short: auto over interpret, for one repeat.")
    rows: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.bin, options.machine, Path(folder), options.cpu_time)
        for name in options.programs or sources:
            rows.append(bench.measure(sources[name], options.seconds))
            if len(rows) == 1:
                print(f"{'program':10}" + "".join(f"{key:>15}" for key in rows[0]))
            print_row(name, rows[-1])
    means = {key: geometric_mean(row[key] for row in rows) for key in rows[0]}
    print_row("mean", means)
    missed = [f"{key} is above {limit}" for key, limit in LIMITS.items() if means[key] > limit]
    print("; ".join(missed) or "All means are within their limits.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
