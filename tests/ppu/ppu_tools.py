"""Builds PPU executables, and runs them in QEMU, on a simulated TTA, or lifted for the host."""
import functools
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BIN, MACHINES, ROOT, SKIPPED, compile_and_run, run_command

PROGRAMS = Path(__file__).resolve().parent / "programs"
GCC = ["powerpc64-linux-gnu-gcc", "-mcpu=cell"]
CLANG = ["clang-22", "--target=powerpc64-linux-gnu", "-mcpu=970", "-mllvm", "-ppc-min-jump-table-entries=4"]
# POWER7 has the Cell's ldbrx and its size of cache line.
QEMU = ["qemu-ppc64", "-cpu", "power7"]
FREESTANDING = ["-ffreestanding", "-nostdlib", "-static", "-fno-stack-protector", "-ffp-contract=off"]
DSP6 = MACHINES / "dsp6.adf"
INTERPRETER = "--guest-interpreter"
SCRATCH = tempfile.TemporaryDirectory()


def require_tools() -> None:
    for tool in (GCC[0], QEMU[0]):
        if not shutil.which(tool):
            print(f"skipped: {tool} is absent")
            sys.exit(SKIPPED)


def call(*command: object, timeout: float = 900) -> bytes:
    return run_command(*command, timeout=timeout).stdout


def build(output: Path, *arguments: object, compiler: list[str] = GCC) -> Path:
    """A C program on start.c, which gives it putchar and the mem functions."""
    call(*compiler, *FREESTANDING, "-I", PROGRAMS / "include", *arguments, PROGRAMS / "start.c", "-lgcc", "-o", output)
    return output


def assemble(output: Path, text: str) -> Path:
    """`text` starts at the label `start`."""
    source = output.with_suffix(".s")
    source.write_text('.section .opd,"aw"\n.balign 8\n.globl _start\n_start: .quad start, .TOC.@tocbase, 0\n.text\n' + text + "\n")
    call(*GCC, *FREESTANDING, source, "-o", output)
    return output


def run_qemu(program: Path) -> bytes:
    return call(*QEMU, program)


def run_tta(program: Path, *flags: object, machine: Path = DSP6) -> bytes:
    return compile_and_run(machine, program, *flags).output


@functools.cache
def host_runtime() -> list[Path]:
    sources = [*sorted((ROOT / "runtime/guest/ppu").glob("*.c")), PROGRAMS / "host.c"]
    subprocess.run(["clang-22", "-m32", "-msse2", "-O1", "-fno-pic", "-I", ROOT / "runtime/include", "-c", *sources],
                   cwd=SCRATCH.name, check=True)
    return [Path(SCRATCH.name, source.stem + ".o") for source in sources]


def run_host(program: Path, *flags: object) -> bytes:
    lifted, native = program.with_suffix(".bc"), program.with_suffix(".host")
    call(BIN.parent / "tests/bin/ppu_host_tool", program, lifted, *flags)
    call("clang-22", "-m32", "-msse2", "-O0", "-fno-pic", "-no-pie", "-w", lifted, *host_runtime(), "-o", native)
    return call(native, timeout=120)


def build_benchmark(output: Path, source: Path, level: str, compiler: list[str] = GCC) -> Path:
    """GCC 12.2 at -O2 drops a call in dct.c, as QEMU shows. A build that is wrong there is made again without the faulty passes."""
    build(output, level, source, compiler=compiler)
    if compiler is GCC and run_qemu(output) != source.with_suffix(".expected").read_bytes():
        build(output, level, "-fno-ipa-modref", "-fno-ipa-pure-const", source)
    return output


def build_ps3(output: Path, *flags: str) -> Path:
    name_hash = int.from_bytes(hashlib.sha1(b"greet" + bytes.fromhex("6759659904250490566427499489741a")).digest()[:4], "little")
    call(*GCC, *FREESTANDING, f"-Wa,--defsym,GREET_HASH={name_hash}", *flags, "-Wl,--no-opd-optimize,--build-id=none,-N",
         "-T", PROGRAMS / "ps3.ld", PROGRAMS / "ps3.s", "-o", output)
    image = bytearray(output.read_bytes())
    image[7], image[48:52] = 0x66, bytes(4)
    output.write_bytes(image)
    return output
