"""Runs Csmith's random programs on random machines, and compares each checksum with the host's.

Program N runs on the machine of `tta new --random M`, where M is N / 10 rounded up. A program that does not end
soon on the host is drawn again. The files of a failure stay in build/campaigns/csmith/N.
"""
import itertools
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

from campaign import FAILED, PASSED, WORK, Result, conduct, fault, host_output, parser
from harness import run, skip_without

HEADERS = Path("/usr/include/csmith")
PROGRAMS_PER_MACHINE = 10
LEVELS = ["-O3", "-O3", "-O0", "-O3", "-Os", "-O3", "-O2", "-O3", "-O1", "-O3"]
SIZES = {"small": ["--max-funcs", "3", "--max-block-depth", "3"],
         "medium": ["--max-funcs", "4", "--max-block-depth", "4", "--max-array-len-per-dim", "5"],
         "large": []}
DRAWN = WORK / "csmith/drawn"
HOST_SECONDS = 0.05
REDRAW_STEP = 1_000_000


def draw_program(source: Path, number: int, machine: Path, shape: list[str]) -> bytes:
    """Writes a program that ends, and returns its output. Both are kept for the next run."""
    description = ElementTree.parse(machine)
    width = "-m32" if description.find("bitness64") is None else "-m64"
    # The host is little-endian, and a union shows that.
    limits = ["--no-unions"] if description.find("little-endian") is None else []
    kept = DRAWN / "_".join([str(number), width, *limits, *shape])
    if (kept / "output").exists():
        shutil.copy(kept / source.name, source)
        return (kept / "output").read_bytes()
    for seed in itertools.islice(itertools.count(number, REDRAW_STEP), 50):
        subprocess.run(["csmith", "--seed", str(seed), "--no-argc", *limits, *shape, "-o", source], cwd=source.parent, check=True)
        output = host_output(source.parent, [width, f"-I{HEADERS}", source], HOST_SECONDS)
        if output is not None:
            kept.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, kept)
            (kept / "output").write_bytes(output)
            return output
    sys.exit(f"clang-22 {width} runs none of Csmith's programs; `./dev csmith` installs what it needs")


def trial(options: Namespace, number: int) -> list[Result]:
    folder = WORK / f"csmith/{number}"
    folder.mkdir(parents=True, exist_ok=True)
    machine, source, level = folder / "machine.adf", folder / "program.c", LEVELS[number % len(LEVELS)]
    machine.unlink(missing_ok=True)
    run("tta", "new", "--random", -(-number // PROGRAMS_PER_MACHINE), "-o", machine)
    # Csmith takes pointers to packed members, which is right only if no pointer is trusted to be aligned.
    shape, flags = ([], ["-fmax-type-align=1"]) if number % 7 == 0 else (["--no-packed-struct"], [])
    expected = draw_program(source, number, machine, shape + SIZES[options.size])
    reason = fault(folder, machine, [level, "--ignore-memory-size", *flags, *options.flags, f"-I{HEADERS}", source], expected)
    if not reason:
        shutil.rmtree(folder)
    return [Result(f"{number} {level}", FAILED if reason else PASSED, reason)]


def main() -> int:
    reader = parser(__doc__)
    reader.add_argument("--first", type=int, default=1)
    reader.add_argument("--last", type=int, default=2000)
    reader.add_argument("--step", type=int, default=1)
    reader.add_argument("--size", choices=SIZES, default="medium", help="of the programs; large is Csmith's own default")
    options = reader.parse_args()
    skip_without(HEADERS)
    return conduct(options, trial, range(options.first, options.last + 1, options.step))


if __name__ == "__main__":
    sys.exit(main())
