"""Every instruction agrees with QEMU on seeded random and edge operands, lifted and interpreted.

usage: test_instructions.py [--seed N] [--states N] [--cases N] [--machine ADF] [--edit EDIT] [--only PATTERN] [--lifted]

Without --machine the lifted code runs on the host."""
import argparse
import collections
import math
import random
import re
import struct
import sys
import tempfile
from pathlib import Path

import ppu_tools
from harness import run
from instruction_cases import LAYOUT, MEMORY, STATE_BYTES, Case, Row, case_for, encode, program, read_table, state

# These have tests of their own: they end the program, read a clock, or are refused by QEMU.
ELSEWHERE = re.compile(r"sc|t[dw]i?|mftb.*|mfpvr|dst|dstst|(l|st)v[lr]xl?")
INTEGER_FAMILIES = ("add", "multiply", "multiply_high", "divide", "compare", "logic", "extend", "count_zeros", "shift", "shift_signed",
                    "rotate_word", "rotate_double")
ANY_EXCEPTION, INEXACT, ROUNDED_UP, ROUNDED, CLASS, UNUSUAL_CLASS = 1 << 31, 1 << 25, 1 << 18, 1 << 17, 31 << 12, 1 << 16


def ignored_bits(row: Row, field: str, wanted: int) -> int:
    """What the architecture leaves undefined, or QEMU 7.2 has otherwise than the architecture and the Cell."""
    is_estimate = row.name in ("fres", "frsqrte")
    if field == "cr":
        return ANY_EXCEPTION >> 4 if is_estimate or row.name == "mtfsb1" else 0
    if field != "fpscr":
        return 0xffffffff << 32 if row.name.startswith("fctiw") and wanted == 1 << 31 else 0
    # QEMU never sets FR. It classes a float as if it were a double, and gives fcmpo a class.
    return (ROUNDED_UP | CLASS * row.name.startswith("fcti") | UNUSUAL_CLASS * ("PPU_SINGLE" in row.variant or row.name == "fcmpo")
            | (ANY_EXCEPTION | INEXACT | ROUNDED) * is_estimate | ANY_EXCEPTION * (row.name == "mtfsb1"))


def is_close(name: str, wanted: bytes, got: bytes) -> bool:
    """The architecture promises the estimates to 1 part in 16 and to 1/32. This asks for more."""
    pairs = zip(struct.unpack(">4f", wanted), struct.unpack(">4f", got), strict=True)
    return all(repr(want) == repr(have) or abs(want - have) <= (abs(want) / 4096 + 3e-45 if name == "vexptefp" else 1 / 4096) for want, have in pairs)


def differences(row: Row, wanted: bytes, got: bytes) -> list[str]:
    found = []
    reals = zip(*(struct.unpack_from(">4d", record, LAYOUT["f1"][0]) for record in (wanted, got)), strict=True)
    if row.name == "fres" and {(0.5, math.inf), (-0.5, -math.inf)} & set(reals):
        return []  # QEMU gives one half for a division by zero. cell.c has this case.
    for field, (offset, size) in LAYOUT.items():
        want, have = wanted[offset:offset + size], got[offset:offset + size]
        if want == have or (row.name in ("vexptefp", "vlogefp") and size == 16 and is_close(row.name, want, have)):
            continue
        if (int.from_bytes(want) ^ int.from_bytes(have)) & ~ignored_bits(row, field, int.from_bytes(want)):
            found.append(f"{field} is {have.hex()}, not {want.hex()}")
    return found


def chain(rows: list[Row], starts: list[str], rng: random.Random) -> Case:
    """Instructions in a row, after loads and constants of which the lifter knows something."""
    chosen = rng.choices(rows, k=6)
    lines = [rng.choice(starts).format(register=i + 4, real=i + 1, at=f"{MEMORY + 4 * rng.randrange(14)}(3)", number=rng.randint(-9, 70)) for i in range(4)]
    words = [encode(row, rng, records=row.family in INTEGER_FAMILIES) for row in chosen]
    return Case(Row("chain", 0, "", "", "", ""), lines + [f".long {word} # {row.name}" for row, word in zip(chosen, words, strict=True)])


def loop(starts: list[str], rng: random.Random) -> Case:
    """A loop from whose comparison the lifter takes bounds. CTR ends it if that does not."""
    lines = [rng.choice(starts).format(register=i + 4, at=f"{MEMORY + 4 * i}(3)", number=rng.randint(-9, 9)) for i in range(2)]
    width, step = rng.choice("wd"), rng.choice([1, 1, -1, 2, -4, 3])
    compare = rng.choice([f"cmp{width}i 4,{rng.randint(-9, 9)}", f"cmpl{width}i 4,{rng.randint(0, 9)}", f"cmp{width} 4,5", f"cmpl{width} 5,4"])
    return Case(Row("loop", 0, "", "", "", ""), [*lines, "li 9,12", "mtctr 9", "1: add 6,6,4", f"addi 4,4,{step}", "bdz 2f", compare,
                                                 f"b{rng.choice(['lt', 'le', 'gt', 'ge', 'eq', 'ne', 'ne'])} 1b", "add 7,7,4", "add 8,8,5", "2:"])


def groups(rows: list[Row], count: int, rng: random.Random) -> list[tuple[list[Case], bool]]:
    """Lists of cases, and whether their program reads the FPSCR."""
    floats = [row for row in rows if row.family.startswith("float_")]
    integers = [row for row in rows if row.family in INTEGER_FAMILIES]
    narrow = ["lwz {register},{at}", "lha {register},{at}", "lwa {register},{at}", "lbz {register},{at}", "li {register},{number}", "nop"]
    chains = [chain(integers, narrow, rng) for _ in range(25 * count if integers else 0)]
    chains += [loop(narrow + ["li {register},{number}"] * 4, rng) for _ in range(40 * count if integers else 0)]
    chains += [chain([row for row in floats if row.name not in ("fctiw", "fctiwz", "fres")], ["lfs {real},{at}"] * 5 + ["nop"], rng) for _ in range(15 * count if floats else 0)]
    chains += [Case(row, [*(f"lfs {i + 1},{MEMORY + 4 * i}(3)" for i in range(4 * singles)), f".long {encode(row, rng, records=False)}"])
               for row in floats for singles in (0, 1)]
    cases = [case_for(row, rng) for row in rows for _ in range(count if row.family.startswith("vector") else 2 * count)]
    return [(cases[start:start + 400], True) for start in range(0, len(cases), 400)] + [(chains, False)] * bool(chains)


def check(cases: list[Case], states: list[bytes], has_fpscr: bool, is_hidden: bool, folder: Path, machine: Path | None) -> int:
    executable = ppu_tools.assemble(folder / "cases.elf", program(cases, states, has_fpscr, is_hidden))
    flags = [ppu_tools.INTERPRETER] * is_hidden
    wanted = ppu_tools.run_qemu(executable)
    got = ppu_tools.run_tta(executable, *flags, machine=machine) if machine else ppu_tools.run_host(executable, *flags)
    assert len(wanted) == len(got) == STATE_BYTES * len(cases) * len(states), (len(wanted), len(got))
    failures: collections.Counter[str] = collections.Counter()
    for start in range(0, len(wanted), STATE_BYTES):
        case, number = cases[start // STATE_BYTES // len(states)], start // STATE_BYTES % len(states)
        pair = wanted[start:start + STATE_BYTES], got[start:start + STATE_BYTES]
        found = pair[0] != pair[1] and differences(case.row, *pair)
        failures[case.row.name] += bool(found)
        if found and failures[case.row.name] <= 2:
            inputs = [f"{field}={states[number][offset:offset + size].hex()}" for field, (offset, size) in LAYOUT.items()
                      if field[0] == (case.row.name[0] if case.row.name[0] in "fv" else "r")]
            print(f"{case.row.name}, {'interpreted' if is_hidden else 'lifted'}: {case.lines}\n  {' '.join(inputs)}\n  {'; '.join(found)}")
    return failures.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--states", type=int, default=100)
    parser.add_argument("--cases", type=int, default=2, help="for each instruction")
    parser.add_argument("--machine", type=Path)
    parser.add_argument("--only", default=".*", help="a pattern for the instructions' names")
    parser.add_argument("--edit", help="of the machine, as for tta edit")
    parser.add_argument("--lifted", action="store_true", help="leave out the interpreter")
    options = parser.parse_args()
    ppu_tools.require_tools()
    rng = random.Random(options.seed)
    rows = [row for row in read_table() if not ELSEWHERE.fullmatch(row.name) and re.fullmatch(options.only, row.name)]
    states = [state(rng) for _ in range(options.states)]
    failures = runs = 0
    with tempfile.TemporaryDirectory() as folder:
        if options.edit:
            run("tta", "edit", "-a", options.machine, "-o", Path(folder, "edited.adf"), *options.edit.split())
            options.machine = Path(folder, "edited.adf")
        for cases, has_fpscr in groups(rows, options.cases, rng):
            for is_hidden in (False,) if options.lifted else (False, True):
                failures += check(cases, states, has_fpscr, is_hidden, Path(folder), options.machine)
                runs += len(cases) * len(states)
    print(f"{len(rows)} instructions, {runs} runs, {failures} differ")
    return failures > 0 or runs == 0


if __name__ == "__main__":
    sys.exit(main())
