"""Compiles unpacked newlib to one module: compile_newlib.py LLVM_BIN_FOLDER CLANG_CONFIG NEWLIB_FOLDER OUTPUT.

If TTA_CACHE_DIR names a folder, build folders share their results through it.
"""
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = (
    "-O2 -Xclang -disable-llvm-passes -c -emit-llvm -w -std=gnu11 -fno-builtin -fno-strict-aliasing "
    "-D_COMPILING_NEWLIB -D_IEEE_LIBM -DHAVE_RENAME -I. -Ilibm/common"
)


def compile_all(tools: Path, config: Path, newlib: Path, output: Path) -> None:
    units = [f"joined/{path.name} -D_GNU_SOURCE" for path in sorted(newlib.glob("joined/*.c"))]
    with tempfile.TemporaryDirectory() as folder:
        parts: list[str] = []
        for unit in units:
            parts.append(f"{folder}/{len(parts)}.bc")
            command = [str(tools / "clang"), f"--config={config}", *FLAGS.split(), *unit.split(), "-o", parts[-1]]
            subprocess.run(command, cwd=newlib, check=True)
        subprocess.run([str(tools / "llvm-link"), "--disable-verify", *parts, "-o", str(output)], check=True)


def fingerprint(tools: Path, config: Path, newlib: Path) -> str:
    """A hash of all that the result depends on."""
    digest = hashlib.sha256(subprocess.check_output([tools / "clang", "--version"]))
    headers = Path(__file__).parent / "include"
    for path in [Path(__file__), config, *sorted(headers.rglob("*.h")), *sorted(newlib.rglob("*.[ch]"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def main() -> None:
    tools, config, newlib, output = map(Path, sys.argv[1:])
    cache = os.environ.get("TTA_CACHE_DIR")
    if not cache:
        compile_all(tools, config, newlib, output)
        return
    kept = Path(cache, f"newlib-{fingerprint(tools, config, newlib)}.bc")
    if kept.exists():
        shutil.copyfile(kept, output)
        return
    compile_all(tools, config, newlib, output)
    # Another build may be reading the cache, so the entry appears whole.
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(output, partial := kept.with_suffix(f".{os.getpid()}"))
    partial.replace(kept)


if __name__ == "__main__":
    main()
