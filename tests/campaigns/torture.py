"""Runs GCC's gcc.c-torture/execute, from Debian's gcc-12-source. Each test aborts if it finds a fault.

A failure counts if clang's own code for 32-bit x86 passes the test, at -O0 and at -O3.
"""
import fnmatch
import itertools
import random
import re
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from campaign import FAILED, LEFT_OUT, PASSED, WORK, Result, conduct, fault, host_output, machine_path, parser
from harness import MACHINES, skip_without

ARCHIVE = Path("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz")
SUITE = WORK / "torture"
TESTS = SUITE / "gcc.c-torture/execute"
# Many of the tests are older than C99.
LENIENCE = [f"-Wno-{name}" for name in
            "implicit-int implicit-function-declaration int-conversion incompatible-pointer-types return-mismatch".split()]
# The flags that change what a program means. The rest steer GCC's passes.
MEANINGFUL_FLAG = re.compile(r"-fwrapv|-fno-strict-(?:aliasing|overflow)|-fgnu89-inline|-std=\w+|-fno-builtin[-\w]*")
EXCLUSIONS = Path(__file__).with_name("torture_exclusions.txt")


def unpack() -> None:
    if SUITE.exists():
        return
    skip_without(ARCHIVE)
    WORK.mkdir(parents=True, exist_ok=True)
    partial_suite = tempfile.mkdtemp(dir=WORK)
    # A few tests include files from the neighbouring suite.
    members = ["*/testsuite/gcc.c-torture/execute", "*/testsuite/gcc.dg/*.h"]
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", partial_suite, "--strip-components=3", "--wildcards", *members], check=True)
    shutil.move(partial_suite, SUITE)


def exclusion(name: str) -> str:
    """Why the test cannot apply to a TTA, or nothing."""
    for line in EXCLUSIONS.read_text().splitlines():
        reason, _, patterns = line.rpartition(": ")
        if any(fnmatch.fnmatch(name, pattern) for pattern in patterns.split()):
            return reason
    return ""


def own_flags(source: Path) -> list[str]:
    text = source.read_text(encoding="latin-1")
    return MEANINGFUL_FLAG.findall(" ".join(re.findall(r'dg-(?:additional-)?options\s+\{?\s*"([^"]*)"', text)))


def passes_on_host(source: Path, flags: list[str], folder: Path) -> bool:
    """The answer is kept beside the test."""
    verdict = source.with_suffix(".host")
    if not verdict.exists():
        passes = all(host_output(folder, ["-m32", level, *flags, source], 10) is not None for level in ("-O0", "-O3"))
        verdict.write_text(PASSED if passes else FAILED)
    return verdict.read_text() == PASSED


def trial(options: Namespace, name: str) -> list[Result]:
    source = TESTS / f"{name}.c"
    flags = [*LENIENCE, *own_flags(source)]
    machines = options.machine or [MACHINES / f"{stem}.adf" for stem in ("wide12", "sparse", "big_endian")]
    if reason := exclusion(name):
        return [Result(name, LEFT_OUT, reason)]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        # Clang ignores this attribute, which keeps a whole-program compiler from knowing a variable's every use.
        ours = ["--disable-internalize"] if b"externally_visible" in source.read_bytes() else []
        for machine, level in itertools.product(machines, options.levels or ["0", "3"]):
            reason = fault(Path(folder), machine, [f"-O{level}", *flags, *ours, *options.flags, source], None)
            if reason and not passes_on_host(source, flags, Path(folder)):
                return [Result(name, LEFT_OUT, "clang does not pass it for 32-bit x86")]
            results.append(Result(f"{name} {machine.stem} -O{level}", FAILED if reason else PASSED, reason))
    return results


def main() -> int:
    reader = parser(__doc__)
    reader.add_argument("patterns", nargs="*", default=["*"], help="which tests, such as 'pr4*' or 'ieee/*'")
    reader.add_argument("-a", "--machine", type=machine_path, action="append", help="default: wide12, sparse and big_endian")
    reader.add_argument("-O", dest="levels", action="append", help="default: 0 and 3")
    reader.add_argument("--sample", type=int, metavar="N", help="only N tests, drawn by the seed")
    reader.add_argument("--seed", type=int, default=1)
    options = reader.parse_args()
    unpack()
    every = sorted(str(path.relative_to(TESTS).with_suffix("")) for path in [*TESTS.glob("*.c"), *TESTS.glob("ieee/*.c")])
    names = [name for name in every if any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns)]
    if options.sample:
        names = random.Random(options.seed).sample(names, min(options.sample, len(names)))
    return conduct(options, trial, names)


if __name__ == "__main__":
    sys.exit(main())
