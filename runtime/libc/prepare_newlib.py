"""Unpacks newlib: prepare_newlib.py ARCHIVE WORK_FOLDER INCLUDE_FOLDER.

Installs its headers, and joins its sources into a few files in WORK_FOLDER/joined. Starting clang costs more than
compiling one of these small files does, so joining them makes the build many times as fast. Each file's private
names get a suffix, and its macros are undefined after it.
"""
import fnmatch
import re
import shutil
import subprocess
import sys
from pathlib import Path

# For each folder, the files that are left out: those that runtime/ replaces, those that need an operating system or
# Unicode tables, and those that are compiled only as a part of another.
LIBC = {
    "ctype": "categories jp2uc",
    "errno": "",
    "locale": "duplocale freelocale lctype lmessages lmonetary newlocale nl_langinfo uselocale",
    "misc": "__dprintf fini init lock unctrl",
    "reent": "execr fcntlr *64r getreent mkdirr",
    "search": "bsd_qsort_r hash* hcreate* ndbm qsort_r",
    "signal": "psignal",
    "stdio": "nano-* *w*_u *printf *scanf putchar puts mktemp funopen stdio_ext",
    "stdlib": "_Exit __atexit __call_atexit abort arc4random* assert atexit cxa_* dtoastub eprintf exit *mallocr "
    "on_exit* quick_exit rpmatch strtodg strtorx ldtoa sb_charsets mstats mtrim valloc wcsto[dfilu]* "
    "aligned_alloc calloc malign malloc mlock msize realloc gdtoa-* strtod strtold",
    "string": "bcmp memcmp memcpy memmove memset memmem strchr strcmp strcpy strlen strnstr strcasestr wcwidth wcswidth wcs*casecmp_l",
    "syscalls": "sysexecve sysfcntl sysfork syswait",
    "time": "strptime wcsftime",
}
LIBM = {
    "common": "*_data cosf sinf sincosf exp exp2 log log2 pow isgreater s_fma sf_fma "
    "sf_exp sf_exp2 sf_log sf_log2 sf_pow s_log2 *_fdim",
    "math": "*_sqrt k_standard w*_pow w*_tgamma wf_log2",
    "complex": "*[!a]l",
}
# Clang has better ones of the first two; we have no threads.
UNWANTED_HEADERS = ["stdatomic.h", "tgmath.h", "threads.h"]

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
INNERMOST = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]")


def private_names(code: str) -> set[str]:
    """The names that a file declares as static, outside functions."""
    code = DIRECTIVE.sub("", code)
    code = re.sub(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])+\'', "0", code)
    code = re.sub(r"\)\s*\{", "); {", code)
    while (shorter := INNERMOST.sub(" ", code)) != code:
        code = shorter
    names = set()
    for declaration in re.findall(r"\b(?:static|typedef)\b[^;]*", code):
        for declarator in declaration.split(","):
            names.update(re.findall(r"(\w+)\s*$", declarator.split("=")[0]))
    return names


def fenced(path: Path) -> str:
    """The lines that include one file and keep its names to itself."""
    code = COMMENT.sub(" ", path.read_text(encoding="latin-1"))
    own_macros = set(DEFINITION.findall(code))
    private = sorted(private_names(code) - own_macros)
    touched = [*private, *sorted(own_macros)]
    lines = [f'#pragma push_macro("{name}")' for name in touched]
    lines += [f"#define {name} {name}_in_{path.stem.replace('-', '_')}" for name in private]
    lines += [f'#include "{path.parent.parent.name}/{path.parent.name}/{path.name}"']
    lines += [f'#pragma pop_macro("{name}")' for name in touched]
    return "\n".join(lines) + "\n"


def chosen(folder: Path, left_out: str) -> list[Path]:
    return [p for p in sorted(folder.glob("*.c")) if not any(fnmatch.fnmatch(p.stem, x) for x in left_out.split())]


def replace(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="latin-1")
    if old not in text:
        sys.exit(f"{path}: expected to find {old!r}; the build needs newlib 3.3")
    path.write_text(text.replace(old, new), encoding="latin-1")


def adapt(source: Path) -> None:
    replace(source / "libc/stdio/flags.c", "register char *mode", "const char *mode")
    # The console is unbuffered, so that streams and putchar keep their order.
    replace(source / "libc/stdio/findfp.c", "__SWR | __SLBF", "__SWR | __SNBF")
    replace(source / "libc/stdio/setvbuf.c", "\nsetvbuf (", "\nnewlib_setvbuf (")
    replace(source / "libc/stdio/findfp.c", "\nfound:\n", "\nfound:\n  __tta_stream_opens ();\n")
    replace(source / "libc/stdio/freopen.c", "  int e = 0;\n", "  int e = 0;\n  __tta_stream_reopens (fp);\n")
    with (source / "libc/stdio/local.h").open("a") as declarations:
        declarations.write("void __tta_stream_opens (void);\nvoid __tta_stream_reopens (FILE *);\n")
    replace(source / "libc/reent/renamer.c", "\nint\n_rename_r", "\nint _rename (const char *, const char *);\nint\n_rename_r")
    replace(source / "libc/include/math.h", "#define log2(x) (log (x) / _M_LN2)", "")
    for name in "s", "sf":
        replace(source / f"libm/common/{name}_nextafter.c", "if(x==y) return x;", "if(x==y) return y;")
    # These would read words that reach outside their strings, in the optimiser's sight.
    for name in "rawmemchr", "stpcpy", "stpncpy", "strcat", "strncat", "strncmp", "strncpy":
        replace(source / f"libc/string/{name}.c", "#include <string.h>", "#include <string.h>\n#define PREFER_SIZE_OVER_SPEED")
    # "0x" with no digit after it is the number 0.
    prefix = "(*s == 'x' || *s == 'X')"
    digit = "((s[1] >= '0' && s[1] <= '9') || ((s[1] | 32) >= 'a' && (s[1] | 32) <= 'f'))"
    for name in "l", "ul", "ll", "ull", "imax", "umax":
        replace(source / f"libc/stdlib/strto{name}.c", prefix, f"{prefix} && {digit}")
    replace(source / "libc/ctype/towctrans_l.c", "_jp2uc_l (c, locale)", "c")
    replace(source / "libc/ctype/towctrans_l.c", "_uc2jp_l (res, locale)", "res")
    replace(source / "libc/include/stdio.h", "#define\tputchar(x)\tputc(x, stdout)", "")
    unguarded = "libc/*/local.h libm/common/fdlibm.h libc/stdlib/mprec.h libc/stdio/fvwrite.h libc/ctype/categories.h"
    for header in (path for pattern in unguarded.split() for path in source.glob(pattern)):
        header.write_bytes(b"#pragma once\n" + header.read_bytes())


def main() -> None:
    archive, work, include = map(Path, sys.argv[1:])
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    folders = [f"*/newlib/libc/{name}" for name in [*LIBC, "include"]] + [f"*/newlib/libm/{name}" for name in LIBM]
    subprocess.run(["tar", "-xf", archive, "-C", work, "--touch", "--strip-components=2", "--wildcards", *folders], check=True)
    adapt(work)
    shutil.copytree(work / "libc/include", include, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*UNWANTED_HEADERS))
    shutil.copytree(Path(__file__).parent / "include", include, dirs_exist_ok=True)
    # These declare what runtime/libc adds.
    replace(include / "complex.h", "#if defined(__CYGWIN__)", "#if 1")
    replace(include / "sys/fenv.h", "//#define FE_TONEAREST", "#define FE_TONEAREST")
    units: dict[str, list[Path]] = {}
    for library, parts in ("libc", LIBC), ("libm", LIBM):
        for name, left_out in parts.items():
            for path in chosen(work / library / name, left_out):
                # These two headers define macros with everyday names.
                apart = re.search(r'#\s*include\s*["<](mprec|complex)\.h', path.read_text(encoding="latin-1"))
                units.setdefault(apart[1] if apart else library, []).append(path)
    (work / "joined").mkdir()
    for name, files in units.items():
        (work / f"joined/{name}.c").write_text("".join(map(fenced, files)))


if __name__ == "__main__":
    main()
