"""The kernels of programs/, as GCN and as Maxwell code, give their expected output through ttacc and ttasim.

By default every kernel runs on dsp6 and on one other machine in turn. The stored builds at other levels run on that one only.
"""
import argparse
import itertools
import sys
from pathlib import Path

import gpu_host
import harness

OTHER_MACHINES = "one_bus", "wide12", "big_endian", "word64"
LAUNCHES = Path(__file__).resolve().parent / "maxwell/programs"


def fault(machine, wanted, *arguments):
    try:
        outcome = harness.compile_and_run(harness.MACHINES / f"{machine}.adf", *arguments)
    except AssertionError as error:
        return str(error)
    return None if outcome.output == wanted else "wrong output"


def binaries(folders, guest, names):
    found = [path for folder in folders for path in sorted(folder.glob("*" + gpu_host.SUFFIXES[guest]))]
    return [path for path in found if not names or path.name.split(".")[0] in names]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guest", choices=gpu_host.SUFFIXES)
    parser.add_argument("--machines", nargs="+", help="run every kernel on each of these")
    parser.add_argument("--folders", nargs="+", type=Path, default=[gpu_host.PROGRAMS, gpu_host.PROGRAMS / "builds"], help="where build.sh wrote")
    parser.add_argument("--kernels", nargs="+")
    options = parser.parse_args()
    runs = []
    for path, other in zip(binaries(options.folders, options.guest, options.kernels), itertools.cycle(OTHER_MACHINES)):
        name = path.name.split(".")[0]
        wanted = (gpu_host.PROGRAMS / f"{name}.expected.bin").read_bytes()
        machines = options.machines or ["dsp6"] * (path.parent == gpu_host.PROGRAMS) + [other]
        runs += [(machine, wanted, f"-DNAME={name}", gpu_host.PROGRAMS / "launch.c", path) for machine in machines]
    if options.guest == "maxwell" and not options.kernels:
        runs += [(machine, b"0 faults\n", LAUNCHES / "launches.c", LAUNCHES / "launches.cubin") for machine in options.machines or ["big_endian"]]
    faults = [f"{run[-1]} on {run[0]}: {problem}" for run in runs if (problem := fault(*run))]
    print(*faults, f"{len(faults)} of {len(runs)} runs failed", sep="\n")
    return bool(faults) or not runs


if __name__ == "__main__":
    sys.exit(main())
