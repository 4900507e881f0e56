#!/usr/bin/env python3
"""Prints the cycles that the library's common routines take on each machine, as a Markdown table."""
import argparse
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MACHINES = [ROOT / f"machine-defs/{name}.adf" for name in ("dsp6", "small3", "one_bus")]


def measure(tools: Path, machine: Path) -> dict[str, int]:
    with tempfile.NamedTemporaryFile() as program:
        subprocess.run([tools / "ttacc", "-a", machine, "-o", program.name, ROOT / "bench/library.c"], check=True)
        lines = subprocess.check_output([tools / "ttasim", "-a", machine, "-p", program.name], text=True).splitlines()
    return {name: int(cycles) for name, cycles in map(str.split, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", type=Path, default=MACHINES, metavar="ADF")
    parser.add_argument("--tools", type=Path, default=ROOT / "build/bin", help="the folder of ttacc and ttasim")
    options = parser.parse_args()
    columns = [measure(options.tools, machine) for machine in options.machines]
    print("| Routine |", *(f"`{machine.stem}` |" for machine in options.machines))
    print("|---|" + "---:|" * len(columns))
    for name in columns[0]:
        print(f"| {name.replace('_', ' ')} |", *(f"{column[name]:,} |" for column in columns))


if __name__ == "__main__":
    main()
