"""Runs libraries from Debian's packages, which were not written for us, and compares their output with the host's.

tests/real/programs has a driver for each. By default, each runs on three machines.
"""
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from campaign import FAILED, PASSED, Result, conduct, execute, host_output, machine_path, parser
from harness import BIN, MACHINES, ROOT, skip_without

PROGRAMS = ROOT / "tests/real/programs"
# Only these go on the include path: the rest of /usr/include is the host's C library.
LIBRARIES = [Path("/usr/include/stb"), Path("/usr/include/xxhash.h"), *(Path("/usr/share/duktape", name) for name in
             ("duktape.c", "duktape.h", "duk_config.h"))]
DEFAULT_MACHINES = ["dsp6", "big_endian", "word64"]
MAXIMUM_CYCLES = 1_000_000_000
PROCESSOR_SECONDS = 1200


def trial(options: Namespace, case: tuple[str, Path, str]) -> list[Result]:
    name, machine, level = case
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for library in LIBRARIES:
            (folder / library.name).symlink_to(library)
        sources, program = [f"-I{folder}", PROGRAMS / f"{name}.c"], folder / "a.tpef"
        expected = host_output(folder, sources, 10) or sys.exit(f"{name} fails on the host")
        reason, output = execute([
            [BIN / "ttacc", "-a", machine, f"-O{level}", "-Wno-everything", "--threads", 1, "--ignore-memory-size", *options.flags, *sources,
             "-o", program],
            [BIN / "ttasim", "-a", machine, "-p", program, "--strict", "--junk", 1, "--max-cycles", MAXIMUM_CYCLES]], seconds=PROCESSOR_SECONDS)
    reason = reason or ("" if output == expected else "the output is not the host's")
    return [Result(f"{name} {machine.stem} -O{level}", FAILED if reason else PASSED, reason)]


def main() -> int:
    names = sorted(path.stem for path in PROGRAMS.glob("*.c"))
    reader = parser(__doc__)
    reader.add_argument("programs", nargs="*", default=names, help=f"of: {', '.join(names)}")
    reader.add_argument("-a", "--machine", type=machine_path, action="append", help=f"default: {', '.join(DEFAULT_MACHINES)}")
    reader.add_argument("-O", dest="levels", action="append", help="default: 3")
    options = reader.parse_args()
    if unknown := set(options.programs) - set(names):
        reader.error(f"no such program: {', '.join(sorted(unknown))}")
    for library in LIBRARIES:
        skip_without(library)
    machines = options.machine or [MACHINES / f"{name}.adf" for name in DEFAULT_MACHINES]
    return conduct(options, trial, [(name, machine, level) for name in options.programs for machine in machines for level in options.levels or "3"])


if __name__ == "__main__":
    sys.exit(main())
