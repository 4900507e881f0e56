"""What the campaigns share: the host as an oracle, one trial on a machine, and the tally."""
import argparse
import json
import os
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from harness import BIN, MACHINES

WORK = BIN.parent / "campaigns"
PASSED, FAILED, LEFT_OUT = "passed", "FAILED", "left out"
OUT_OF_TIME = "the time was up"
PROCESSOR_SECONDS = 120
MAXIMUM_CYCLES = 1_000_000_000
Case = TypeVar("Case")


@dataclass
class Result:
    case: str
    verdict: str
    reason: str = ""


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    options.add_argument("-v", "--verbose", action="store_true", help="a line for every case")
    options.add_argument("--flags", type=str.split, default=[], help="more for ttacc; write --flags=--disable=search")
    options.add_argument("--record", type=Path, metavar="FILE",
                         help="note each case that has no failure there, and skip those noted; give the same options each time")
    return options


def machine_path(word: str) -> Path:
    """For -a: a file, or else the name of a shipped machine."""
    for path in (Path(word), MACHINES / f"{word}.adf"):
        if path.is_file():
            return path.resolve()
    raise argparse.ArgumentTypeError(f"'{word}' is neither a file nor a machine of machine-defs/")


def host_output(folder: Path, arguments: Sequence[object], seconds: float) -> bytes | None:
    """What the program prints when clang builds it for the host; None unless it succeeds in that much processor time."""
    program = folder / "host"
    # Without gcc-multilib, -m32 does not find the kernel's headers.
    command = ["clang-22", "-w", "-ffp-contract=off", "-idirafter", "/usr/include/x86_64-linux-gnu", *map(str, arguments), "-lm", "-o", str(program)]
    if subprocess.run(command, capture_output=True).returncode:
        return None
    done = subprocess.run(program, capture_output=True, stdin=subprocess.DEVNULL, cwd=folder,
                          preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, seconds))
    return None if done.returncode else done.stdout


def execute(steps: Sequence[Sequence[object]], folder: Path | None = None, seconds: int = PROCESSOR_SECONDS) -> tuple[str, bytes]:
    """Runs our commands in turn, up to the first that fails. Returns what went wrong, or nothing, and the last output."""
    for step in steps:
        tool = Path(str(step[0])).name
        done = subprocess.run(["prlimit", f"--cpu={seconds}:", *map(str, step)], capture_output=True, stdin=subprocess.DEVNULL, cwd=folder)
        said = done.stderr.decode(errors="replace")
        if done.returncode == -signal.SIGXCPU:
            return f"{tool} took more than {seconds} s", done.stdout
        if done.returncode:
            # Remarks and printed passes may come first.
            start = said.rfind("\n", 0, max(said.find("error: "), 0)) + 1
            return f"{tool} status {done.returncode}: {' '.join(said[start:].split())[:300]}", done.stdout
        # The compiler may get round a fault of its own, and only warn of it.
        for line in said.splitlines():
            if "internal error" in line:
                return f"{tool} said: {line[:300]}", done.stdout
    return "", done.stdout


def fault(folder: Path, machine: Path, arguments: Sequence[object], expected: bytes | None) -> str:
    """Compiles and simulates. Says what went wrong, or nothing. With `expected` None, any output is right."""
    program = folder / "a.tpef"
    reason, output = execute([[BIN / "ttacc", "-a", machine, "-w", "--threads", 1, *arguments, "-o", program],
                              [BIN / "ttasim", "-a", machine, "-p", program, "--max-cycles", MAXIMUM_CYCLES]])
    return reason or ("" if expected in (None, output) else "the output is not the host's")


def outcomes(options: argparse.Namespace, trial: Callable[[argparse.Namespace, Case], list[Result]],
             cases: Iterable[Case]) -> Iterator[Result]:
    """The results in the record, and then those of the other cases."""
    lines = options.record.read_text().splitlines() if options.record and options.record.exists() else []
    noted = dict(map(json.loads, lines))
    pending = []
    for case in cases:
        if str(case) in noted:
            yield from (Result(*fields) for fields in noted[str(case)])
        else:
            pending.append(case)
    with ProcessPoolExecutor(options.jobs) as pool, open(options.record or os.devnull, "a") as record:
        for case, results in zip(pending, pool.map(partial(trial, options), pending)):
            if all(result.verdict != FAILED and result.reason != OUT_OF_TIME for result in results):
                print(json.dumps([str(case), list(map(astuple, results))]), file=record, flush=True)
            yield from results


def conduct(options: argparse.Namespace, trial: Callable[[argparse.Namespace, Case], list[Result]],
            cases: Iterable[Case]) -> int:
    """Runs every case, prints the failures and the tally, and returns the exit status."""
    tally: Counter[tuple[str, str]] = Counter()
    for result in outcomes(options, trial, cases):
        tally[result.verdict, result.reason if result.verdict == LEFT_OUT else ""] += 1
        if options.verbose or result.verdict == FAILED:
            print(f"{result.verdict}: {result.case} {result.reason}".rstrip(), flush=True)
    for (verdict, reason), count in sorted(tally.items()):
        print(f"{count:6} {verdict}{reason and ': '}{reason}")
    return int(tally[FAILED, ""] > 0 or tally[PASSED, ""] == 0)
