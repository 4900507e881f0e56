"""Every operation in operations.py gives what PTX defines, on edge values and random ones.

Usage: test_operations.py [GROUPS [PTXAS FLAG...]]. With PTXAS, it tests a fresh build rather than the stored one.
"""
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))
import gpu_host
import operations
from floats import F16, F32, F64

GROUP_ITEMS = 64


def random_float(source, format):
    fraction_bits, top = format.digits - 1, 2 ** (format.bits - format.digits) - 1
    exponent = source.choice([0, 1, top - 1, top, source.randrange(top), min(top // 2 + source.randrange(-2, 66), top)] + [top // 2 + source.randrange(-3, 4)] * 4)
    fraction = source.choice([0, 1, 2**fraction_bits - 1, 1 << source.randrange(fraction_bits)] + [source.getrandbits(fraction_bits)] * 4)
    return source.getrandbits(1) << format.bits - 1 | exponent << fraction_bits | fraction


def random_word(source):
    edges = [0, 1, 0x7FFF, 0x8000, 0xFFFF]
    return source.choice([source.getrandbits(32), source.getrandbits(32), source.randrange(70), -source.randrange(70) % 2**32,
                          source.choice(edges) << 16 | source.choice(edges), source.getrandbits(16) << 16, source.getrandbits(source.randrange(32))])


def random_inputs(source, family):
    makers = {"f16": lambda: random_float(source, F16) << 16 | random_float(source, F16), "f32": lambda: random_float(source, F32),
              "f64": lambda: random_float(source, F64), "word": lambda: random_word(source) << 32 | random_word(source)}
    kinds = {"halves": ["f16"], "to_integers": ["f16", "f32", "f64"], "between_floats": ["f16", "f32", "f64"], "approximations": ["f32", "f32", "f64"]}
    make = makers[source.choice(kinds.get(family, [family[:3] if family[:3] in makers else "word"]))]
    a = make()
    return a, source.choice([a, a ^ 1, a ^ 1 << 31, a ^ 1 << 63] + [make()] * 12), make()


def is_right(operation, got, wanted):
    if wanted is ... or got == wanted:
        return True
    if not operation.format:
        return False
    value = operation.format.value(got)
    if wanted is None:
        return value != value
    exact = operation.format.value(wanted)
    return operation.tolerance and abs(value - exact) <= operation.tolerance * max(abs(exact), 1)


def check_family(program, family, groups):
    members, source = operations.FAMILIES[family], random.Random(family)
    cases = [random_inputs(source, family) for _ in range(groups * GROUP_ITEMS)]
    done = subprocess.run([program, family, str(len(members)), str(groups)], input=b"".join(struct.pack("<3Q", *case) for case in cases),
                          stdout=subprocess.PIPE, check=True, timeout=300)
    rows = list(struct.iter_unpack(f"<{len(members)}Q", done.stdout))
    for index, operation in enumerate(members):
        results = [(case, row[index] % 2 ** operation.result[1], operation.expected(case)) for case, row in zip(cases, rows, strict=True)]
        wrong = [result for result in results if not is_right(operation, *result[1:])]
        if all(wanted is ... for _, _, wanted in results):
            yield f"{operation.ptx}: no case has a defined result"
        if wrong:
            case, got, wanted = wrong[0]
            yield f"{operation.ptx}: {len(wrong)} wrong; {' '.join(map(hex, case))} gives {got:#x}, not {'NaN' if wanted is None else hex(wanted)}"


def main():
    groups = int(sys.argv[1]) if sys.argv[1:] else 2
    with tempfile.TemporaryDirectory() as name:
        folder, cubin = Path(name), operations.HERE / "operations.cubin"
        if sys.argv[2:]:
            cubin = folder / "fresh.cubin"
            operations.build(sys.argv[2], cubin, *sys.argv[3:])
        program = gpu_host.link(folder, cubin, operations.HERE / "programs/run_operations.c", "-O0", *gpu_host.compile_runtime(folder),
                                "-DFAMILIES=" + " ".join(f"F({family})" for family in operations.FAMILIES))
        faults = [fault for family in operations.FAMILIES for fault in check_family(program, family, groups)]
    print(*faults, f"{len(faults)} of {sum(map(len, operations.FAMILIES.values()))} operations are wrong", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
