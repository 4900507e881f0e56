"""The decoder agrees with nvdisasm: on the stored listings of the kernels, and on forms.lst, a sample of every form.

Usage: test_decoder.py [LISTING...]
       test_decoder.py --sample NVDISASM WORDS_PER_FORM > forms.lst
"""
import collections
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))
import gpu_host

FORMS = Path(__file__).resolve().parent / "forms.lst"
INSTRUCTION = re.compile(r"/\*([0-9a-f]{4,})\*/(.*?)/\* 0x([0-9a-f]{16}) \*/", re.DOTALL)
LABEL = re.compile(r"^(\S+):$(?=(?:[^*]|/\* 0x\w+ \*/)*/\*([0-9a-f]{4,})\*/)", re.MULTILINE)
# These change no result or are refused, so the decoder gives only their names.
NAMED_ONLY = re.compile(r"(@!?P\w )?[A-Z0-9]+$")


def decode(words):
    lines = "".join(f"{address:x} {word:x}\n" for address, word in words)
    return subprocess.run([gpu_host.TOOL, "decode"], input=lines, capture_output=True, text=True, check=True).stdout.splitlines()


def read_listing(text):
    labels = {name: int(address, 16) for name, address in LABEL.findall(text)}
    for address, line, word in INSTRUCTION.findall(text):
        line = re.sub(r"`\((.*?)\)", lambda match: hex(labels[match[1]]), re.sub(r'\(\*".*"\*\)', "", line))
        yield int(address, 16), int(word, 16), " ".join(line.split("}")[0].strip("{; \n").split())


def canonical(text):
    """Drops spaces and reuse flags, gives numbers one spelling, and steps a target over a control word."""
    text = re.sub(r"(?<![\w.])\d[\d.]*(e[+-]\d+)?(?![\w])", lambda match: repr(float(match[0])), text.replace(".reuse", ""))
    text = re.sub(r"^(.*\b(?:BRA|CAL|SSY|PBK|PCNT|PRET)\b.*)(0x\w*[02468ace]0|0x0)$", lambda match: match[1] + hex(int(match[2], 16) + 8), text)
    text = re.sub(r"(c\[\w+\]) ?\[(-0x\w+)\]", lambda match: f"{match[1]}[{int(match[2], 16) % 65536:#x}]", text)
    return text.replace(" ", "").replace("SNAN", "QNAN")


def agrees(ours, theirs):
    is_named_only = NAMED_ONLY.match(ours) and ours.split()[-1] in ("DEPBAR", "CCTL", "CCTLL")
    return theirs.startswith(ours) if is_named_only else canonical(ours) == canonical(theirs)


def disassemble(nvdisasm, words):
    """Leaves out the words that nvdisasm calls illegal."""
    with tempfile.NamedTemporaryFile() as file:
        words = list(words)
        while words:
            padded = words + [0x50B0000000070F00] * (-len(words) % 3)
            Path(file.name).write_bytes(b"".join(struct.pack("<4Q", 0x001FBC00FDE007EF, *padded[i : i + 3]) for i in range(0, len(padded), 3)))
            done = subprocess.run([nvdisasm, "-b", "SM53", "-hex", file.name], capture_output=True, text=True)
            if not done.returncode:
                return list(read_listing(done.stdout))[: len(words)]
            illegal = {int(address, 16) // 32 * 3 + int(address, 16) % 32 // 8 - 1 for address in re.findall(r"address (0x\w+)", done.stderr)}
            assert illegal, done.stderr
            words = [word for index, word in enumerate(words) if index not in illegal]
    return []


def sample(nvdisasm, count):
    source, by_form = random.Random(1), collections.defaultdict(list)
    words = [source.getrandbits(64) if i % 2 else source.getrandbits(16) << 48 | source.getrandbits(48) & source.getrandbits(48) for i in range(2000000)]
    words += [0xE00000000000FF00 | word >> 8 for word in words[:1000]]
    for word, text in zip(words, decode((8, word) for word in words), strict=True):
        name = re.sub(r"^@\S+ ", "", text).split()[0].split(".")[0]
        if not re.search(r"\?|SR\d", text) and (not NAMED_ONLY.match(text) or name in ("SYNC", "BRK", "CONT", "RET", "KIL", "EXIT", "LONGJMP")):
            by_form[name, "c[" in text, bool(re.search(r", [-+~]?(\d|INF|.NAN)", text))].append(word)
    for address, word, text in disassemble(nvdisasm, (word for form in sorted(by_form) for word in by_form[form][:count])):
        if "INVALID" not in text and "?" not in text:
            print(f"/*{address:04x}*/ {text} /* 0x{word:016x} */")


def main():
    if sys.argv[1:2] == ["--sample"]:
        return sample(sys.argv[2], int(sys.argv[3]))
    listings = [Path(name) for name in sys.argv[1:]] or [FORMS, *(gpu_host.PROGRAMS / f"{kernel}.maxwell.lst" for kernel in gpu_host.KERNELS)]
    expected = [entry for listing in listings for entry in read_listing(listing.read_text())]
    decoded = decode(entry[:2] for entry in expected)
    faults = [f"{word:016x}: '{ours}', not '{theirs}'" for (_, word, theirs), ours in zip(expected, decoded, strict=True) if not agrees(ours, theirs)]
    print(*faults, f"{len(faults)} of {len(expected)} instructions differ", sep="\n")
    return bool(faults) or not expected


if __name__ == "__main__":
    sys.exit(main())
