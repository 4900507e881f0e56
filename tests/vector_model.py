"""The built-in vector operations as plain loops over lanes, and a program that runs each that a machine has.

The loops share nothing with src/machine/vector_operations.def. They follow docs/vectors.md.
"""
import math
import operator
import random
import re
import struct
import xml.etree.ElementTree as xml

FORMATS = {16: "e", 32: "f", 64: "d"}
EDGE_BYTES = [0, 0, 1, 2, 0x7f, 0x80, 0xfe, 0xff, 0xff]
EDGE_FLOATS = [0.0, -0.0, 1.0, -1.5, 2.0**31, -2.0**31, 3e9, 1e-40, math.inf, -math.inf, math.nan]
MEMORY = ("ld", "st", "uld", "ust")
SCALAR_INPUTS = {"shlsame": [1], "shrsame": [1], "shrusame": [1], "bcast": [0], "insert": [1, 2], "extract": [1],
                 "extractu": [1], "slide": [2]}


def signed(value, bits):
    return value - (value >> (bits - 1) << bits)


def clamp(value, least, most):
    return max(least, min(value, most))


def real(value, bits):
    return struct.unpack(FORMATS[bits], value.to_bytes(bits // 8, "little"))[0]


def pattern(number, bits):
    """None for a NaN, whose bits only have to be the same everywhere."""
    if math.isnan(number):
        return None
    try:
        return int.from_bytes(struct.pack(FORMATS[bits], number), "little")
    except OverflowError:
        return pattern(math.copysign(math.inf, number), bits)


def quotient(x, y):
    return x / y if y else x * math.copysign(math.inf, y)


def float_lanes(stem, bits, a, b, c):
    """Returns the width of the output's lanes and their values, or None if the stem is not that of floats."""
    x, y, z = ([real(value, bits) for value in lanes] for lanes in (a, b, c))
    sign, half = 1 << (bits - 1), len(a) // 2

    def rounded(number):
        return number if math.isnan(number) else real(pattern(number, bits), bits)

    arithmetic = {"addf": lambda p, q, r: p + q, "subf": lambda p, q, r: p - q, "mulf": lambda p, q, r: p * q,
                  "divf": lambda p, q, r: quotient(p, q), "macf": lambda p, q, r: p + rounded(q * r),
                  "sqrtf": lambda p, q, r: math.sqrt(p) if p >= 0 else math.nan}
    tests = {"eqf": operator.eq, "neuf": operator.ne, "gtf": operator.gt, "gef": operator.ge}
    if stem in arithmetic:
        return bits, [pattern(number, bits) for number in map(arithmetic[stem], x, y, z)]
    if stem in tests:
        return bits, [-holds for holds in map(tests[stem], x, y)]
    loops = {
        "negf": lambda: (bits, [p ^ sign for p in a]),
        "absf": lambda: (bits, [p & ~sign for p in a]),
        "minf": lambda: (bits, [a[i] if x[i] < y[i] else b[i] for i in range(len(a))]),
        "maxf": lambda: (bits, [a[i] if x[i] > y[i] else b[i] for i in range(len(a))]),
        "cif": lambda: (bits, [pattern(float(signed(p, bits)), bits) for p in a]),
        "cifu": lambda: (bits, [pattern(float(p), bits) for p in a]),
        "cfi": lambda: (bits, [int(p) if abs(p) < sign else sign for p in x]),
        "cfiu": lambda: (bits, [int(p) if abs(p) < 2**63 else 0 for p in x]),
        "widenlof": lambda: (2 * bits, [pattern(p, 2 * bits) for p in x[:half]]),
        "widenhif": lambda: (2 * bits, [pattern(p, 2 * bits) for p in x[half:]]),
        "packf": lambda: (bits // 2, [pattern(p, bits // 2) for p in x + y])}
    return loops[stem]() if stem in loops else None


def lane_by_lane(bits):
    """Each takes a lane of the three inputs and the scalar. Those of the second table take them as signed."""
    most = (1 << bits) - 1
    return {
        "add": lambda a, b, c, s: a + b, "sub": lambda a, b, c, s: a - b, "neg": lambda a, b, c, s: -a,
        "addsatu": lambda a, b, c, s: min(a + b, most), "subsatu": lambda a, b, c, s: max(a - b, 0),
        "minu": lambda a, b, c, s: min(a, b), "maxu": lambda a, b, c, s: max(a, b),
        "avgu": lambda a, b, c, s: (a + b + 1) // 2, "absdiffu": lambda a, b, c, s: abs(a - b),
        "eq": lambda a, b, c, s: -(a == b), "ne": lambda a, b, c, s: -(a != b),
        "gtu": lambda a, b, c, s: -(a > b), "geu": lambda a, b, c, s: -(a >= b),
        "shl": lambda a, b, c, s: a << b % bits, "shru": lambda a, b, c, s: a >> b % bits,
        "rotl": lambda a, b, c, s: (a << bits | a) >> (bits - b % bits),
        "shlsame": lambda a, b, c, s: a << s % bits, "shrusame": lambda a, b, c, s: a >> s % bits,
        "and": lambda a, b, c, s: a & b, "ior": lambda a, b, c, s: a | b, "xor": lambda a, b, c, s: a ^ b,
        "andn": lambda a, b, c, s: a & ~b, "not": lambda a, b, c, s: ~a,
        "bitselect": lambda a, b, c, s: b ^ (a ^ b) & c, "bcast": lambda a, b, c, s: s,
        "mul": lambda a, b, c, s: a * b, "mac": lambda a, b, c, s: a + b * c,
        "mulhiu": lambda a, b, c, s: a * b >> bits,
    }, {
        "abs": lambda a, b, c, s: abs(a), "absdiff": lambda a, b, c, s: abs(a - b),
        "addsat": lambda a, b, c, s: clamp(a + b, ~(most // 2), most // 2),
        "subsat": lambda a, b, c, s: clamp(a - b, ~(most // 2), most // 2),
        "min": lambda a, b, c, s: min(a, b), "max": lambda a, b, c, s: max(a, b),
        "gt": lambda a, b, c, s: -(a > b), "ge": lambda a, b, c, s: -(a >= b),
        "shr": lambda a, b, c, s: a >> b % bits, "shrsame": lambda a, b, c, s: a >> s % bits,
        "mulhi": lambda a, b, c, s: a * b >> bits}


def fold(combine, lanes):
    return lanes[0] if len(lanes) == 1 else combine(lanes[0], fold(combine, lanes[1:]))


def compute(stem, bits, split, scalar):
    """Returns the width of the output's lanes (0 for a scalar) and their values. `split(input, bits)` gives lanes."""
    a, b, c = (split(i, bits) for i in range(3))
    sa, sb, sc = ([signed(value, bits) for value in lanes] for lanes in (a, b, c))
    count, half, narrow = len(a), len(a) // 2, (1 << bits // 2) - 1
    for table, inputs in zip(lane_by_lane(bits), [(a, b, c), (sa, sb, sc)]):
        if stem in table:
            return bits, [table[stem](*lanes, scalar) for lanes in zip(*inputs)]
    if match := re.fullmatch(r"(sx|zx|wmul|wmac)(lo|hi)(u?)", stem):
        kind, part, is_unsigned = match.groups()
        p, q, r = (lanes[:half] if part == "lo" else lanes[half:]
                   for lanes in ((a, b, c) if is_unsigned or kind == "zx" else (sa, sb, sc)))
        if kind == "wmac":
            return 2 * bits, [total + q[i] * r[i] for i, total in enumerate(split(0, 2 * bits))]
        return 2 * bits, list(map(operator.mul, p, q)) if kind == "wmul" else p
    sums = {"sad": (sb, sc), "sadu": (b, c), "dot": (sb, sc), "dotu": (b, c), "dotsu": (sb, c)}
    if stem in sums:
        totals = split(0, 32)
        for i, (p, q) in enumerate(zip(*sums[stem])):
            totals[i * bits // 32] += abs(p - q) if stem.startswith("sad") else p * q
        return 32, totals
    scalars = {"extract": sa[scalar % count], "extractu": a[scalar % count], "redadd": signed(sum(a) % (1 << bits), bits),
               "redmin": min(sa), "redmax": max(sa), "redminu": min(a), "redmaxu": max(a),
               "redand": fold(operator.and_, a), "redior": fold(operator.or_, a), "redxor": fold(operator.xor, a)}
    if stem in scalars:
        return 0, [scalars[stem]]
    packs = {"pack": a + b, "packsat": [clamp(p, ~(narrow // 2), narrow // 2) for p in sa + sb],
             "packsatsu": [clamp(p, 0, narrow) for p in sa + sb], "packsatu": [min(p, narrow) for p in a + b]}
    if stem in packs:
        return bits // 2, packs[stem]
    zipped = [value for pair in zip(a, b) for value in pair]
    moves = {"insert": [scalar if i == scalar % count else a[i] for i in range(count)],
             "shuffle": [(a + b)[index % (2 * count)] for index in c],
             "slide": [(a + b)[(i + scalar) % (2 * count)] for i in range(count)],
             "ziplo": zipped[:count], "ziphi": zipped[count:], "even": (a + b)[::2], "odd": (a + b)[1::2]}
    return (bits, moves[stem]) if stem in moves else float_lanes(stem, bits, a, b, c)


class Exercise:
    """A program for a machine of `tta new --vector`, with immediates as wide as the word. In each round it loads three
    vectors from odd addresses, runs every operation on them, and prints the results from memory."""

    def __init__(self, path, vector_bits, rounds):
        root = xml.parse(path).getroot()
        self.order = "big" if root.find("little-endian") is None else "little"
        self.word_bytes = 4 if root.find("bitness64") is None else 8
        self.size, self.rounds = vector_bits // 8, rounds
        self.operations = []
        for unit in root.iter("function-unit"):
            for operation in unit.iter("operation"):
                match = re.fullmatch(r"([a-z]+)(\d+)(x\d+)?", operation.findtext("name"))
                if unit.get("name").startswith("V") and match[1] not in MEMORY:
                    inputs = len(operation.findall("pipeline/reads"))
                    self.operations.append((unit.get("name"), match[0], match[1], int(match[2]) if match[3] else 8, inputs))
        self.stride = 3 * self.size + self.word_bytes
        generator = random.Random(vector_bits)
        self.data = [self.draw(generator, turn) for turn in range(rounds)]

    def draw(self, generator, turn):
        """A scalar and three vectors."""
        size, bits = 3 * self.size, 64 if turn % 8 == 6 and self.size > 4 else 32
        if turn % 4 == 2:
            numbers = [generator.choice([generator.uniform(-99, 99), *generator.sample(EDGE_FLOATS, 1)])
                       for _ in range(8 * size // bits)]
            vectors = struct.pack(f"{'<>'[self.order == 'big']}{len(numbers)}{FORMATS[bits]}", *numbers)
        else:
            vectors = generator.randbytes(size) if turn % 4 == 0 else bytes(generator.choices(EDGE_BYTES, k=size))
        if turn % 4 == 3:
            vectors = vectors[:self.size // 2] * 3 + vectors[3 * self.size // 2:]
        return generator.randbytes(self.word_bytes) + vectors

    def assembly(self):
        is_wide, wide = self.size > self.word_bytes, "64" * (self.word_bytes == 8)
        slot, file = ("..., " * 3, "VRF") if is_wide else ("", "RF")
        ld, st, uld, ust = (f"VLSU.{stem}{8 * self.size if self.size > 8 else f'8x{self.size}'}" for stem in MEMORY)
        load, store, byte = ("ldw", "stw", "ldqu") if self.order == "big" else \
            (f"ld{8 * self.word_bytes}", f"st{8 * self.word_bytes}", "ldu8")
        wait, results = ["..."] * 3, 8192
        end = results + self.size * len(self.operations)

        def add(register, amount):
            return [f"{amount} -> ALU.add{wide}.2, {register} -> ALU.add{wide}.1", f"ALU.add{wide}.3 -> {register}"]

        def repeat(register, limit, label):
            return [f"{limit} -> ALU.eq{wide}.2, {register} -> ALU.eq{wide}.1", f"ALU.eq{wide}.3 -> BOOL.0",
                    f"!BOOL.0 {label} -> gcu.jump.1", "...", "..."]

        code = ["256 -> RF.8", f"turn: RF.8 -> LSU.{load}.1", *wait, f"LSU.{load}.2 -> RF.9", *add("RF.8", self.word_bytes)]
        for index in range(3):
            # Each goes through a place that is not aligned to anything.
            code += [f"RF.8 -> {uld}.1", *wait, f"{slot}{uld}.2 -> {ust}.2", f"{1 + 2 * index} -> {ust}.1",
                     f"{1 + 2 * index} -> {uld}.1", *wait, f"{slot}{uld}.2 -> {st}.2", f"{results} -> {st}.1",
                     f"{results} -> {ld}.1", *wait, f"{slot}{ld}.2 -> {file}.{index}", *add("RF.8", self.size)]
        for position, (unit, name, stem, _, inputs) in enumerate(self.operations):
            for index in reversed(range(inputs)):
                source = "RF.9" if index in SCALAR_INPUTS.get(stem, []) else f"{slot}{file}.{index}"
                code.append(f"{source} -> {unit}.{name}.{index + 1}")
            result, address = f"{unit}.{name}.{inputs + 1}", results + position * self.size
            code += wait if unit != "VALU" else []
            is_scalar = stem.startswith(("red", "extract"))
            code += [f"{slot}{0 if is_scalar else result} -> {st}.2", f"{address} -> {st}.1"]
            code += [f"{result} -> LSU.{store}.2, {address} -> LSU.{store}.1"] * is_scalar
        code += [f"{results} -> RF.10", f"print: RF.10 -> LSU.{byte}.1", *add("RF.10", 1), f"LSU.{byte}.2 -> IO.stdout.1",
                 *repeat("RF.10", end, "print"), *repeat("RF.8", 256 + self.rounds * self.stride, "turn")]
        data = b"".join(self.data)
        return "CODE ;\n" + " ;\n".join(code) + f" ;\nDATA data 256 ;\nDA {len(data)} {' '.join(f'1:{x}' for x in data)} ;\n"

    def lanes(self, data, bits):
        return [int.from_bytes(data[i:i + bits // 8], self.order) for i in range(0, len(data), bits // 8)]

    def mistakes(self, output):
        """The names of the operations whose results are not those of the loops."""
        assert len(output) == self.rounds * len(self.operations) * self.size, len(output)
        wrong, results = set(), (output[i:i + self.size] for i in range(0, len(output), self.size))
        for data in self.data:
            scalar = int.from_bytes(data[:self.word_bytes], self.order)
            vectors = [data[self.word_bytes + i * self.size:][:self.size] for i in range(3)]
            for (_, name, stem, bits, _), result in zip(self.operations, results):
                width, values = compute(stem, bits, lambda index, width: self.lanes(vectors[index], width), scalar)
                width = width or 8 * self.word_bytes
                for value, found in zip(values, self.lanes(result, width)):
                    if not math.isnan(real(found, width)) if value is None else found != value % (1 << width):
                        wrong.add(name)
        return sorted(wrong)
