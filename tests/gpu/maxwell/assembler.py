"""Encodes the few instructions that the tests need and that ptxas cannot be made to emit.

An instruction is its text, as nvdisasm prints it. A target is a label; a line that ends in a colon defines one.
"""
import re
import struct

CONTROL_WORD = 0x001FBC00FDE007EF
PUSHES = {"SSY": 0xE29, "PBK": 0xE2A, "PCNT": 0xE2B, "CAL": 0xE26}
POPS = {"SYNC": 0xF0F8, "BRK": 0xE340, "CONT": 0xE350, "EXIT": 0xE300, "KIL": 0xE330, "RET": 0xE320}
# For each pattern: the fixed bits, then the position of each number in it.
FORMS = {
    "S2R R#, SR_TID.X": (0xF0C8000002100000, 0),
    "MOV32I R#, #": (0x010000000000F000, 0, 20),
    "IADD32I R#, R#, #": (0x1C00000000000000, 0, 8, 20),
    "SHL R#, R#, #": (0x3848000000000000, 0, 8, 20),
    "IMNMX.U32 R#, R#, #, PT": (0x3820038000000000, 0, 8, 20),
    "ISETP.GT.U32.AND P#, PT, R#, #, PT": (0x3668038000000007, 3, 8, 20),
    "ISCADD R#.CC, R#, c[0x0][0x140], 0x2": (0x4C18810005000000, 0, 8),
    "IADD.X R#, RZ, c[0x0][0x144]": (0x4C1008000510FF00, 0),
    "STG.E [R#], R#": (0xEEDC200000000000, 8, 0),
    "LDC R#, c[#][R#]": (0xEF94000000000000, 0, 36, 8),
    "MOV R#, c[#][0x0]": (0x4C98078000000000, 0, 34),
    "IPA.PASS R#, a[#]": (0xE003FF800FF0FF00, 0, 28),
    "IPA.CONSTANT R#, a[#]": (0xE083FF800FF0FF00, 0, 28),
    "IPA R#, a[#], R#": (0xE043FF800000FF00, 0, 28, 20),
    "MUFU.RCP R#, R#": (0x5080000000400000, 0, 8),
    "F2I.U32.F32.TRUNC R#, R#": (0x5CB0018000000A00, 0, 20),
}


def encode(line, address, labels):
    guard = re.match(r"@(!?)P(\d) ", line)
    bits, line = ((int(guard[2]) + 8 * bool(guard[1])) << 16, line[guard.end() :]) if guard else (7 << 16, line)
    name, *rest = line.split()
    if name == ".word":
        return int(rest[0], 16)
    if name in POPS:
        return POPS[name] << 48 | bits | 15
    if name == "BRX":  # its table counts from the start of the code
        return 0xE25 << 52 | (-address - 8) % 2**24 << 20 | bits | int(rest[0][1:]) << 8 | 15
    if name in PUSHES or name == "BRA":
        distance = (labels[rest[0]] - address - 8) % 2**24 << 20
        return 0xE24 << 52 | distance | bits | 15 if name == "BRA" else PUSHES[name] << 52 | distance | (name == "CAL") << 6
    for pattern, (word, *positions) in FORMS.items():
        if match := re.fullmatch(re.escape(pattern).replace("\\#", r"(\w+)"), line):
            return word | bits | sum(int(number, 0) << position for number, position in zip(match.groups(), positions))
    raise ValueError(line)


def assemble(text):
    """Returns the code and its labels. A label at the start of a bundle names the control word, as ptxas has it."""
    lines, labels = [], {}
    for line in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        address = len(lines) // 3 * 32 + len(lines) % 3 * 8 + 8
        if line.endswith(":"):
            labels[line[:-1]] = address - 8 * (address % 32 == 8)
        else:
            lines.append((line, address))
    words = [encode(line, address, labels) for line, address in lines]
    return b"".join(struct.pack("<Q", word) for i in range(0, len(words), 3) for word in (CONTROL_WORD, *words[i : i + 3])), labels


def shader_header(stage=5, colour_mask=15):
    return struct.pack("<I68xI4x", (2 if stage == 5 else 1) | 3 << 5 | stage << 10, colour_mask)
