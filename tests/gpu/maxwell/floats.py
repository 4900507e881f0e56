"""IEEE 754 arithmetic on bit patterns, by exact fractions. A NaN result is None: any NaN is right."""
import math
import struct
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Format:
    code: str
    bits: int
    digits: int

    def value(self, pattern, flush=False):
        pattern &= (1 << self.bits) - 1
        return struct.unpack("<" + self.code, (self.flush(pattern) if flush else pattern).to_bytes(self.bits // 8, "little"))[0]

    def flush(self, pattern):
        sign = 1 << self.bits - 1
        return pattern & sign if pattern is not None and pattern & sign - 1 < 1 << self.digits - 1 else pattern

    def round(self, number, mode="rn"):
        """`number` is an int, a Fraction or a float."""
        if number != number:
            return None
        negative = number < 0 or number == 0 and math.copysign(1, number) < 0
        exponent_bits = self.bits - self.digits
        infinity, sign = (1 << exponent_bits) - 1 << self.digits - 1, negative << self.bits - 1
        if number == 0 or abs(number) == math.inf:
            return sign | (infinity if number else 0)
        size, least = abs(Fraction(number)), 2 - (1 << exponent_bits - 1)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), least)
        units = size / Fraction(2) ** (exponent - self.digits + 1)
        away = mode == ("rm" if negative else "rp")
        pattern = (exponent - least << self.digits - 1) + (round if mode == "rn" else math.ceil if away else math.floor)(units)
        return sign | min(pattern, infinity if mode == "rn" or away else infinity - 1)

    def fused(self, a, b, c, mode="rn"):
        """a * b + c for floats; c is None for a plain product."""
        if not all(map(math.isfinite, (a, b, c or 0))):
            product = 0.0 if math.isfinite(a) and math.isfinite(b) else a * b
            return self.round(product + (c or 0))
        exact = Fraction(a) * Fraction(b) + Fraction(c or 0)
        if exact:
            return self.round(exact, mode)
        signs = [math.copysign(1, a) * math.copysign(1, b) < 0] + ([] if c is None else [math.copysign(1, c) < 0])
        return (any if mode == "rm" else all)(signs) << self.bits - 1

    def divide(self, a, b, mode):
        if a and b and math.isfinite(a) and math.isfinite(b):
            return self.round(Fraction(a) / Fraction(b), mode)
        return self.round(a / b if b else a * math.copysign(math.inf, b))

    def root(self, a, mode):
        if not 0 < a < math.inf:
            return None if a < 0 else self.round(a)
        scaled = int(Fraction(a) * 4**700)
        below = math.isqrt(scaled)
        return self.round(Fraction(2 * below + (below * below != scaled), 2**701), mode)

    def saturate(self, pattern):
        return 0 if pattern is None else self.round(min(self.value(pattern), 1) if self.value(pattern) > 0 else 0)


F16, F32, F64 = Format("e", 16, 11), Format("f", 32, 24), Format("d", 64, 53)
