"""Writes the clang configuration file of one ABI: write_config.py CLANG ABI OUTPUT.

Clang has no target with our types, so each ABI borrows one that lays C out as we want, and loses its macros.
"""
import re
import subprocess
import sys
from pathlib import Path

LITTLE = ["__TCELE__", "__TCELE_V1__"]
LITTLE32 = [*LITTLE, "__tcele", "__tcele__"]
BIG32 = ["__tce", "__tce__"]
LITTLE64 = [*LITTLE, "__TCELE64__", "__TCELE64_V1__", "__TCE64__"]
# Only ARM's old ABI, in both byte orders, aligns `double` to 4, as a 32-bit one must be.
SHORT_DOUBLE = "-mabi=apcs-gnu -mfloat-abi=soft -fsigned-char -Xclang -mdouble=32"
ABIS = {
    "le32": ("--target=mipsel-unknown-elf -mnan=2008", LITTLE32),
    "be32": ("--target=mips-unknown-elf -mnan=2008", BIG32),
    "le64": ("--target=mips64el-unknown-elf -mnan=2008 -Xclang -mlong-double-64", LITTLE64),
    "le32-short-double": (f"--target=armv7-unknown-unknown {SHORT_DOUBLE}", LITTLE32),
    "be32-short-double": (f"--target=armebv7-unknown-unknown {SHORT_DOUBLE}", BIG32),
}
COMMON = [
    "-nostdlibinc -idirafter <CFGDIR>/../include",
    "-ffp-contract=off -fno-math-errno -fomit-frame-pointer",
    # Programs reach one member through different structures of a union, which DR 236 leaves open.
    "-fno-struct-path-tbaa",
    "-fno-exceptions -fno-rtti -fno-threadsafe-statics",
    # Clang makes an argument of each word of a structure, and LLVM reads those in quadratic time and memory.
    "-Wlarge-by-value-copy=16384",
]
BORROWED_MACRO = re.compile(r"mips|^_ABI|^__arm|APCS|THUMB|VFP|SOFTFP", re.IGNORECASE)


def main() -> None:
    clang, abi, output = sys.argv[1:]
    target, macros = ABIS[abi]
    listing = subprocess.check_output([clang, *target.split(), "-dM", "-E", "-x", "c", "/dev/null"], text=True)
    borrowed = [name for line in listing.splitlines() if BORROWED_MACRO.search(name := line.split()[1])]
    lines = [
        f"# clang --config=THIS-FILE -O2 -c -emit-llvm makes bitcode for {abi} machines.",
        target,
        *COMMON,
        " ".join(f"-U{name}" for name in borrowed),
        " ".join(f"-D{name}" for name in ["__TCE__", "__TCE_V1__", *macros]),
    ]
    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
