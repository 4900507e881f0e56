"""Runs PPU binaries on a TTA, and compares their output with QEMU's.

benchmarks   the benchmarks from GCC and clang at -O0, -O2 and -O3; GCC's -O2 also on big_endian and one_bus
csmith       Csmith's programs, by both compilers at each level in turn; every fifth also interpreted
glibc        a static glibc program
"""
import argparse
import itertools
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from campaign import FAILED, PASSED, WORK, Result, conduct, fault, parser
from harness import MACHINES, ROOT, run, skip_without

sys.path.append(str(ROOT / "tests/ppu"))
import ppu_tools
from ppu_tools import CLANG, DSP6, GCC, INTERPRETER, PROGRAMS

HEADERS = Path("/usr/include/csmith")
LIBRARY_HEADERS = Path("/usr/powerpc64-linux-gnu/include")
BUILDS = [(compiler, level) for level in ("-O2", "-O0", "-O3") for compiler in (GCC, CLANG)]
QEMU_SECONDS, REDRAW_STEP, MOST_DRAWS = 0.4, 1_000_000, 10
# Csmith's programs print one line.
PRINT = r"""
int putchar(int);
int printf(const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    for (unsigned checksum = __builtin_va_arg(arguments, unsigned), i = 0; i < 8; i++, checksum <<= 4)
        putchar("0123456789abcdef"[checksum >> 28]);
    return 0;
}
"""


def try_program(options: argparse.Namespace, name: str, program: Path, machine: Path, expected: bytes, *flags: str) -> Result:
    reason = fault(program.parent, machine, [program, *flags, *options.flags], expected)
    return Result(name, FAILED if reason else PASSED, reason)


def new_folder(name: object) -> Path:
    folder = WORK / f"ppu/{name}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def finish(folder: Path, results: list[Result]) -> list[Result]:
    """The files of a failure stay."""
    if all(result.verdict == PASSED for result in results):
        shutil.rmtree(folder)
    return results


def benchmark(options: argparse.Namespace, case: tuple[Path, int]) -> list[Result]:
    source, (compiler, level) = case[0], BUILDS[case[1]]
    name = f"{source.stem}-{'gcc' if compiler is GCC else 'clang'}{level}"
    program = ppu_tools.build_benchmark(new_folder(name) / "a.elf", source, level, compiler)
    others = [MACHINES / "big_endian.adf", MACHINES / "one_bus.adf"] if case[1] == 0 else []
    expected = source.with_suffix(".expected").read_bytes()
    return finish(program.parent, [try_program(options, f"{name} on {each.stem}", program, each, expected) for each in (DSP6, *others)])


def csmith(options: argparse.Namespace, number: int) -> list[Result]:
    shape = ["--max-funcs", "3", "--max-block-depth", "3"] if options.small else []
    folder, (compiler, level) = new_folder(number), BUILDS[number % len(BUILDS)]
    source, printer = folder / "program.c", folder / "print.c"
    printer.write_text(PRINT)
    # At -O0, the unused functions of Csmith's header call the maths library.
    flags = [level, "-w", "-ffunction-sections", "-Wl,--gc-sections", f"-I{HEADERS}", f"-I{LIBRARY_HEADERS}",
             "-D__NO_INLINE__", "-include", LIBRARY_HEADERS / "stdio.h", source, printer]
    for seed in itertools.count(number, REDRAW_STEP):
        subprocess.run(["csmith", "--seed", str(seed), "--no-argc", *shape, "-o", source], cwd=folder, check=True)
        program = ppu_tools.build(folder / "a.elf", *flags, compiler=compiler)
        # Some programs never end, and some are miscompiled for the guest. The limit is on processor time, so that a
        # busy host draws the same ones.
        done = subprocess.run([*ppu_tools.QEMU, program], capture_output=True,
                              preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, QEMU_SECONDS))
        if not done.returncode or seed > MOST_DRAWS * REDRAW_STEP:
            break
    done.check_returncode()
    expected = done.stdout
    results = [try_program(options, f"{number} {compiler[0]} {level}", program, DSP6, expected)]
    if number % 5 == 0:
        hidden = ppu_tools.build(folder / "hidden.elf", "-DHIDDEN", *flags, compiler=compiler)
        results.append(try_program(options, f"{number} interpreted", hidden, DSP6, expected, INTERPRETER))
    return finish(folder, results)


def glibc(options: argparse.Namespace, name: str) -> list[Result]:
    folder = new_folder(name)
    ppu_tools.call(*GCC, "-O2", "-static", PROGRAMS / f"{name}.c", "-o", folder / "a.elf")
    run("tta", "edit", "-a", DSP6, "-o", folder / "large.adf", "set-space", "data", f"bytes={16 << 20}")
    return finish(folder, [try_program(options, name, folder / "a.elf", folder / "large.adf", ppu_tools.run_qemu(folder / "a.elf"))])


def main() -> int:
    reader = parser(__doc__)
    reader.add_argument("kind", choices=("benchmarks", "csmith", "glibc"))
    reader.add_argument("--first", type=int, default=1)
    reader.add_argument("--last", type=int, default=200)
    reader.add_argument("--step", type=int, default=1)
    reader.add_argument("--small", action="store_true", help="Csmith programs of few functions")
    options = reader.parse_args()
    ppu_tools.require_tools()
    if options.kind == "glibc":
        return conduct(options, glibc, ["library"])
    if options.kind == "benchmarks":
        cases = list(itertools.product(sorted((ROOT / "bench/programs").glob("*.c")), range(len(BUILDS))))
        return conduct(options, benchmark, cases[options.first - 1:options.last:options.step])
    skip_without(HEADERS)
    return conduct(options, csmith, range(options.first, options.last + 1, options.step))


if __name__ == "__main__":
    sys.exit(main())
