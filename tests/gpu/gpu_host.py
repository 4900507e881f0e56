"""Runs lifted GPU code on the host, with the real launcher. That is quick enough for thousands of cases."""
import os
import subprocess
from pathlib import Path

from harness import BIN, ROOT

TOOL = BIN.parent / "tests/bin/gpu_host_tool"
CLANG = os.environ.get("CLANG", "clang-22")
PROGRAMS = ROOT / "tests/gpu/programs"
KERNELS = sorted(path.name.split(".")[0] for path in PROGRAMS.glob("*.expected.bin"))
SUFFIXES = {"gcn": ".gcn.elf", "maxwell": ".maxwell.cubin"}
TRAP_STATUS = 70
TRAP = f"""#include <stdio.h>
#include <stdlib.h>
void __tta_trap(int kind, size_t address) {{ fprintf(stderr, "trap %d at 0x%zx", kind, address); exit({TRAP_STATUS}); }}
"""


def lift(path, output, *guest):
    return subprocess.run([TOOL, "lift", path, output, *guest], capture_output=True, text=True, errors="replace", timeout=600)


def compile_runtime(folder):
    """Returns the objects that every lifted file needs."""
    (folder / "trap.c").write_text(TRAP)
    sources = [folder / "trap.c"] + [path for part in ("gpu", "gcn", "maxwell") for path in (ROOT / "runtime/guest" / part).glob("*.c")]
    subprocess.run([CLANG, "-c", "-O1", "-ffp-contract=off", "-idirafter", ROOT / "runtime/include", *sources], cwd=folder, check=True)
    return [folder / (path.stem + ".o") for path in sources]


def link(folder, path, *arguments, guest=()):
    """Returns a program made of the guest file and clang's `arguments`."""
    lifted = lift(path, folder / "lifted.bc", *guest)
    assert lifted.returncode == 0, lifted.stderr
    subprocess.run([CLANG, "-O1", "-w", "-idirafter", ROOT / "runtime/include", folder / "lifted.bc", *arguments, "-lm", "-o", folder / "program"], check=True)
    return folder / "program"
