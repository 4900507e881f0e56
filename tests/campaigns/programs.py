"""Runs the benchmarks, the examples and the programs in tests/campaigns/programs on every machine.

Each must print what it prints on the host. The machines are those of machine-defs/, and OpenASIP's if they are there.
"""
import fnmatch
import sys
import tempfile
from argparse import Namespace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from campaign import FAILED, PASSED, WORK, Result, conduct, fault, host_output, machine_path, parser
from harness import MACHINES, OPENASIP_MACHINES, ROOT, run, skip_without

SOURCES = ["bench/programs/*.c", "tests/campaigns/programs/*.c*", "examples/primes.c", "examples/mandelbrot.c"]
OPERATION_TRIGGERED = "rv32im"


@cache
def expected_output(source: Path) -> bytes:
    if source.with_suffix(".expected").exists():
        return source.with_suffix(".expected").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        output = host_output(Path(folder), [source, "-fno-exceptions", "-lstdc++"], 10)
    return output or sys.exit(f"{source} fails on the host")


def able_to_print(machine: Path, folder: Path) -> Path:
    if any((name.text or "").lower() == "stdout" for name in ElementTree.parse(machine).iterfind(".//operation/name")):
        return machine
    run("tta", "edit", "-a", machine, "-o", folder / machine.name, "add-unit", "CONSOLE", "stdout")
    return folder / machine.name


def random_machine(seed: int) -> Path:
    path = WORK / f"machines/random{seed}.adf"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    run("tta", "new", "--random", seed, "-o", path)
    return path


def trial(options: Namespace, case: tuple[Path, Path, str]) -> list[Result]:
    source, machine, level = case
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = [f"-O{level}", "--ignore-memory-size", *options.flags, source]
        reason = fault(folder, able_to_print(machine, folder), arguments, expected_output(source))
    return [Result(f"{source.stem} {machine.stem} -O{level}", FAILED if reason else PASSED, reason)]


def main() -> int:
    reader = parser(__doc__)
    reader.add_argument("patterns", nargs="*", default=["*"], help="which programs, such as 'bench/*' or '*/frames.c'")
    reader.add_argument("-a", "--machine", type=machine_path, action="append")
    reader.add_argument("--random", type=int, nargs=2, metavar=("FIRST", "LAST"), help="on those machines of `tta new --random`")
    reader.add_argument("--only", choices=["ours", "openasip"], help="only one of the two sets of machines")
    reader.add_argument("-O", dest="levels", action="append", help="default: 3")
    reader.add_argument("--diagonal", type=int, metavar="SHIFT",
                        help="not every combination: each program, machine and level in turn, from machine SHIFT on")
    options = reader.parse_args()
    if options.only == "openasip":
        skip_without(OPENASIP_MACHINES)
    folders = {"ours": [MACHINES], "openasip": [OPENASIP_MACHINES], None: [MACHINES, OPENASIP_MACHINES]}[options.only]
    machines = options.machine or [path for folder in folders for path in sorted(folder.glob("*.adf"))
                                   if path.stem != OPERATION_TRIGGERED]
    if options.random:
        machines = [random_machine(seed) for seed in range(options.random[0], options.random[1] + 1)]
    sources = [path for pattern in SOURCES for path in sorted(ROOT.glob(pattern))
               if any(fnmatch.fnmatch(str(path.relative_to(ROOT)), wanted) for wanted in options.patterns)]
    levels = options.levels or ["3"]
    if options.diagonal is None or not sources:
        cases = [(source, machine, level) for source in sources for machine in machines for level in levels]
    else:
        cases = [(sources[i % len(sources)], machines[(i + options.diagonal) % len(machines)], levels[i % len(levels)])
                 for i in range(max(len(sources), len(machines)))]
    return conduct(options, trial, cases)


if __name__ == "__main__":
    sys.exit(main())
