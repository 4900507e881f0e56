"""Test cases for every row of instructions.def, and a program that runs each case on each of a set of states.

A case is a few lines of assembly. It may use r0 and r4 to r8, f1 to f4, v1 to v4, CR, XER, CTR, the FPSCR and the VSCR,
and the memory at MEMORY(r3). r9 is its scratch. The program prints the state that each run leaves."""
import random
import re
import struct
from dataclasses import dataclass

from harness import ROOT

GPRS = [0, 4, 5, 6, 7, 8]
LAYOUT = {**{f"r{number}": (8 * i, 8) for i, number in enumerate(GPRS)}, "ctr": (48, 8), "cr": (56, 4), "xer": (60, 4),
          "fpscr": (72, 8), **{f"f{i + 1}": (80 + 8 * i, 8) for i in range(4)}, "vscr": (124, 4),
          **{f"v{i + 1}": (128 + 16 * i, 16) for i in range(4)}, "memory": (192, 64)}
STATE_BYTES, MEMORY = 256, LAYOUT["memory"][0]
SPECIAL = {"SPR_XER": 1, "SPR_LR": 8, "SPR_CTR": 9, "SPR_VRSAVE": 256, "SPR_TIME": 268, "SPR_TIME_UPPER": 269, "SPR_PVR": 287}
FIELDS = {letter: 21 - 5 * i for letters in ("tab", "TABC", "xyzw", "12345") for i, letter in enumerate(letters)}


@dataclass
class Row:
    name: str
    bits: int
    form: str
    operands: str
    family: str
    variant: str


@dataclass
class Case:
    row: Row
    lines: list[str]


def read_table() -> list[Row]:
    names = {**SPECIAL, "SPR": lambda extended, number: extended | (number & 31) << 15 | number >> 5 << 10}
    text = (ROOT / "src/guest/ppu/instructions.def").read_text()
    rows = []
    for name, primary, extended, form, operands, family, variant in re.findall(r'^I\((\w+), (\d+), (.*), (\w+), "(\w*)", (\w+), (.*)\)$', text, re.M):
        shift = 0 if form in ("DS", "VX", "VA", "VC") else 2 if form in ("XS", "MD") else 1
        rows.append(Row(name, int(primary) << 26 | eval(extended, names) << shift, form, operands, family, variant))
    return rows


def operand_bits(letter: str, row: Row, rng: random.Random) -> int:
    letter = {"F": "c", "N": "3", "0": "a" if row.family == "add" else "0"}.get(letter, letter)
    if letter in "tab":
        return rng.choice(GPRS[:5]) << FIELDS[letter]
    if letter in "TABCxyzw":
        return rng.randint(1, 4) << FIELDS[letter]
    if letter in "12345":
        limit = {"vspltb": 16, "vsplth": 8, "vspltw": 4, "vsldoi": 16}.get(row.name, 32)
        return rng.choice([0, limit - 1, rng.randrange(limit), rng.randrange(limit)]) << FIELDS[letter]
    six = rng.choice([0, 31, 32, 63, rng.randrange(64), rng.randrange(64)])
    immediate = rng.choice([0, 1, 0xffff, 0x7fff, 0x8000, rng.getrandbits(16), rng.getrandbits(6)])
    fields = 1 << rng.randrange(8) if row.name in ("mfocrf", "mtocrf") else rng.getrandbits(8)
    return {"s": immediate, "u": immediate, "c": rng.randrange(8) << 23, "f": rng.randrange(8) << 18, "l": rng.randrange(2) << 21,
            "h": (six & 31) << 11 | six >> 5 << 1, "k": (six & 31) << 6 | six & 32, "m": fields << 12, "M": fields << 17,
            "i": rng.randrange(16) << 12, "n": rng.randrange(32) << 16, "0": 0, "d": 0, "e": 0}[letter]


def encode(row: Row, rng: random.Random, records: bool = True) -> int:
    word = row.bits
    for letter in row.operands:
        word |= operand_bits(letter, row, rng)
    if row.form == "XDOT" or (records and row.form in ("XR", "XO", "XS", "A", "M", "MD", "MDS") and rng.randrange(2)):
        word |= 1
    return word | (rng.randrange(2) << 10 if row.form in ("XO", "VC") else 0)


def with_field(word: int, letter: str, value: int) -> int:
    return word & ~(31 << FIELDS[letter]) | value << FIELDS[letter]


def memory_lines(row: Row, word: int, rng: random.Random) -> list[str]:
    """Addresses go by r8 and r9, and have any alignment unless the instruction forbids that."""
    is_atomic = "RESERVES" in row.variant or row.family == "store_conditional"
    step = 8 if is_atomic else rng.choice([1, 1, 2, 4])
    lines = [f"andi. 8,4,{16 - step}", "add 8,8,3", f"addi 8,8,{MEMORY + 8}", f"andi. 9,5,{16 - step}"]
    word = with_field(word, "a", 8)
    if row.form in ("D", "DS"):
        word |= rng.randrange(-8, 16, 4 if row.form == "DS" else 1) & 0xffff
    elif row.family == "string" and "IMMEDIATE" in row.variant:
        word = with_field(with_field(word, "t", 4), "b", rng.randint(1, 16))
    elif "0" in row.operands and rng.randrange(3) == 0:
        word = with_field(with_field(word, "a", 0), "b", 8)
    else:
        word = with_field(word, "b", 9)
    if row.name in ("lmw", "stmw"):
        return [*lines, "mr 30,4", "mr 31,5", f".long {with_field(word, 't', 30)}", "mr 6,30", "mr 7,31"]
    if row.name in ("lswx", "stswx"):
        return [*lines, "andi. 0,6,15", "mtxer 0", f".long {with_field(with_field(with_field(word, 't', 4), 'a', 8), 'b', 9)}"]
    if row.family == "store_conditional":
        reserve = f"{'lwarx' if row.name == 'stwcx' else 'ldarx'} 7,{word >> 16 & 31},{word >> 11 & 31}"
        return [*lines, reserve, f".long {word}", *["mfcr 6", f".long {word}"] * rng.randrange(2)]
    if row.family == "vector_element" and "STORES" not in row.variant:
        # Only one element is defined, so store that one elsewhere and clear the register.
        vector = word >> 21 & 31
        return [*lines, f".long {word}", "addi 8,8,16", f".long {word + (128 << 1)}", f"vxor {vector},{vector},{vector}"]
    return [*lines, f".long {word}"]


def branch_lines(row: Row, rng: random.Random) -> list[str]:
    options = rng.choice([4, 12, 20] if row.name == "bcctr" else [0, 2, 4, 8, 10, 12, 16, 18, 20])
    word = row.bits | options << 21 | rng.randrange(32) << 16
    if row.name == "b":
        return ["b 1f", "li 4,77", "1: bcl 20,31,2f", "2: mflr 5"]
    if row.name == "bc":
        return [f".long {word | 8}", "li 4,77"]
    if row.name == "bclr":
        return ["bl 1f", "b 2f", f"1: .long {word}", "li 4,77", "blr", "2:"]
    return ["lis 9,1f@h", "ori 9,9,1f@l", "mtctr 9", f".long {word}", "li 4,77", "1:"]


def case_for(row: Row, rng: random.Random) -> Case:
    if row.family == "branch":
        return Case(row, branch_lines(row, rng))
    word = encode(row, rng)
    if row.family in ("load", "store", "store_conditional", "string", "clear_line", "vector_memory", "vector_element") or ("0" in row.operands and row.family != "add"):
        return Case(row, memory_lines(row, word, rng))
    # QEMU raises a signal once an exception is enabled, so the enable bits, 24 to 28, stay clear.
    if row.name == "mtfsf":
        word &= ~(3 << 17)
    elif row.name == "mtfsfi" and word >> 23 & 7 >= 6:
        word = word & ~(12 << 12) | 1 << 23
    elif row.name == "mtfsb1" and 24 <= word >> 21 & 31 <= 29:
        word = with_field(word, "t", 30)
    elif row.name.startswith("fnm"):
        # QEMU negates before it rounds, which is wrong when rounding up or down.
        return Case(row, ["mtfsb0 30", f".long {word}"])
    elif row.name == "vexptefp":
        # QEMU's series is of no use far from zero.
        source = word >> 11 & 31
        return Case(row, ["vspltisw 0,3", "vcfsx 0,0,0", f"vminfp {source},{source},0", "vspltisw 0,-3", "vcfsx 0,0,0",
                          f"vmaxfp {source},{source},0", f".long {word}"])
    elif row.name in ("vsl", "vsr"):
        return Case(row, [f"vspltb {word >> 11 & 31},{word >> 11 & 31},15", f".long {word}"])
    elif row.variant in ("SPR_LR", "SPR_VRSAVE"):
        return Case(row, ["clrldi 5,5,32", f"mtspr {SPECIAL[row.variant]},5", f".long {with_field(word, 't', 5)}", f"mfspr 8,{SPECIAL[row.variant]}"])
    elif row.name == "mtxer":
        return Case(row, ["rlwinm 9,4,0,25,2", f".long {with_field(word, 't', 9)}"])
    return Case(row, [f".long {word}"])


def integer(rng: random.Random, width: int) -> int:
    top = 1 << width - 1
    near = rng.choice([0, 0, top, top >> 1, 1 << width // 2, 1 << width // 2 - 1, -(1 << width // 2 - 1), width, 1 << rng.randrange(width)])
    return rng.choice([near, near + rng.randint(-2, 2), rng.getrandbits(width), rng.getrandbits(width // 2)]) % (2 * top)


def real(rng: random.Random, exponent_bits: int, fraction_bits: int) -> int:
    bias = (1 << exponent_bits - 1) - 1
    exponent = rng.choice([0, 1, 2 * bias, 2 * bias + 1, bias, bias - 1, bias + 30, bias + 31, bias + 63, bias + 127, bias - 126,
                           bias - min(bias, 140), rng.randrange(2 * bias), *(bias + rng.randint(-4, 26) for _ in range(8))])
    ones = (1 << fraction_bits) - 1
    fraction = rng.choice([0, 0, 1, ones, ones ^ ones >> 1, ones ^ ones >> 23, rng.getrandbits(4) << fraction_bits - 4,
                           rng.getrandbits(fraction_bits), rng.getrandbits(fraction_bits)])
    return (rng.randrange(2) << exponent_bits | exponent) << fraction_bits | fraction


def vector(rng: random.Random, length: int) -> bytes:
    size = rng.choice([1, 2, 4, 0, 0])
    return b"".join(integer(rng, 8 * size).to_bytes(size) if size else real(rng, 8, 23).to_bytes(4) for _ in range(length // (size or 4)))


def state(rng: random.Random) -> bytes:
    record = bytearray(STATE_BYTES)
    for name, (offset, size) in LAYOUT.items():
        value = (rng.getrandbits(32) if name == "cr" else rng.getrandbits(3) << 29 if name == "xer"
                 else rng.choice([0, rng.randrange(4)]) if name == "fpscr" else rng.randrange(2) << 16 if name == "vscr"
                 else real(rng, 11, 52) if name[0] == "f" else int.from_bytes(vector(rng, size)) if size > 8 else integer(rng, 64))
        record[offset:offset + size] = value.to_bytes(size)
    return bytes(record)


def transfer(loads: bool, has_fpscr: bool) -> list[str]:
    def at(name: str) -> str:
        return f"{LAYOUT[name][0]}(3)"

    vectors = [line for i in range(1, 5) for line in (f"li 9,{LAYOUT[f'v{i}'][0]}", f"{'lvx' if loads else 'stvx'} {i},3,9")]
    plain = [*(f"{'ld' if loads else 'std'} {number},{at(f'r{number}')}" for number in GPRS),
             *(f"{'lfd' if loads else 'stfd'} {i},{at(f'f{i}')}" for i in range(1, 5)), *vectors, "li 9,112"]
    if loads:
        return [*plain, "lvx 0,3,9", "mtvscr 0", f"ld 9,{at('ctr')}", "mtctr 9", f"lwz 9,{at('cr')}", "mtcr 9",
                f"lwz 9,{at('xer')}", "mtxer 9", *[f"lfd 0,{at('fpscr')}", "mtfsf 255,0"] * has_fpscr]
    return [*plain, "mfvscr 0", "stvx 0,3,9", "mfctr 9", f"std 9,{at('ctr')}", "mfcr 9", f"stw 9,{at('cr')}",
            "mfxer 9", f"stw 9,{at('xer')}", *["mffs 0", f"stfd 0,{at('fpscr')}"] * has_fpscr]


def program(cases: list[Case], states: list[bytes], has_fpscr: bool, is_hidden: bool) -> str:
    """If `is_hidden`, only the interpreter can find the code."""
    def address(register: int, label: str) -> list[str]:
        return [f"lis {register},{label}@h", f"ori {register},{register},{label}@l"]

    hidden = [*address(9, "pointer"), "ld 9,0(9)", "addi 9,9,-1", "mtctr 9", "bctrl", "trap"]
    lines = ["start:", *hidden * is_hidden, "main: li 20,0", "next_case:", *address(21, "states"), "next_state:", *address(3, "work"),
             f"li 9,{STATE_BYTES}", "0: addic. 9,9,-8", "ldx 0,21,9", "stdx 0,3,9", "bne 0b",
             *address(10, "table"), "rldic 9,20,2,44", "lwax 9,10,9", "add 22,9,10", *transfer(True, has_fpscr),
             "mfctr 9", "mtctr 22", "bctr", "table:", *(f".long case{i} - table" for i in range(len(cases)))]
    for i, case in enumerate(cases):
        lines += [f"case{i}: mtctr 9", *case.lines, "b done"]
    lines += ["done:", *transfer(False, has_fpscr), "mr 4,3", "li 3,1", f"li 5,{STATE_BYTES}", "li 0,4", "sc",
              f"addi 21,21,{STATE_BYTES}", *address(9, "states_end"), "cmpw 21,9", "beq 0f", "b next_state",
              "0: addi 20,20,1", f"cmpwi 20,{len(cases)}", "beq 0f", "b next_case", "0: li 3,0", "li 0,1", "sc", "trap",
              ".data", "pointer: .quad main + 1", ".balign 128", f"work: .space {STATE_BYTES}", "states:",
              *(".quad " + ",".join(map(str, struct.unpack(">32Q", record))) for record in states), "states_end:"]
    return "\n".join(lines)
