#!/usr/bin/env python3
"""A campaign: random kernels, built for the GPUs at random levels, must give what the host compiler gives.

Needs ptxas and nvdisasm from CUDA 12 on the PATH. A kernel that fails is kept in --keep. Suspect the GPU compiler too: clang 22
miscompiles about one in thirty for GCN, most of them at -O1 through a private array that it keeps in registers.
"""
import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))
import gpu_host
import test_kernels

WORDS, WIDES = ["a", "b", "c", "d"], ["p", "q"]


class Writer:
    """All arithmetic is defined C. Floats are made from integers and stay far from zero, infinity and NaN."""

    def __init__(self, seed):
        self.random, self.loops = random.Random(seed), 0

    def fill(self, templates, depth):
        parts = {"W": self.word, "L": self.wide, "C": self.condition, "F": lambda depth: self.real("float", depth),
                 "D": lambda depth: self.real("double", depth), "K": lambda depth: str(self.random.randrange(1, 32)),
                 "S": self.statements}
        first, *rest = self.random.choice(templates).split("$")
        return first + "".join(parts[piece[0]](depth - 1) + piece[1:] for piece in rest)

    def word(self, depth):
        if depth <= 0:
            return self.random.choice(WORDS * 3 + ["i", "n", f"{self.random.getrandbits(self.random.choice((4, 16, 20, 32)))}u"])
        return "(u32)(" + self.fill([
            "$W + $W", "$W - $W", "$W * $W", "$W ^ $W", "$W & $W", "$W | ~$W", "$W + $W + $W", "-$W", "$W << $K", "$W >> $K", "(s32)$W >> $K",
            "$W << ($W & 31)", "$W >> ($W & 31)", "(s32)$W >> ($W & 31)", "$W / ($W | 1)", "$W % ($W >> $K | 1)", "$W / $K", "(s32)$W % $K",
            "(s32)$W / (s32)($W >> $K | 1)", "(u8)$W", "(s8)$W", "(u16)$W", "(s16)$W", "(s16)$W * (s16)$W", "(u8)$W * (s8)$W",
            "(u16)$W / (u16)($W | 1)", "($W & 0xffffff) * ($W >> 8)", "$C ? $W : $W", "$C", "in[$W % IN_WORDS]", "own[$W % 6]",
            "((GLOBAL const s8 *)in)[$W % 4096]", "((GLOBAL const u16 *)in)[$W % 2048]", "table[$W % 5]", "$L", "$L >> 32", "helper($W, $L)",
            "__builtin_popcount($W)", "__builtin_clz($W | 1)", "__builtin_ctz($W | 1u << 31)", "__builtin_bswap32($W)",
            "__builtin_bitreverse32($W)", "__builtin_rotateleft32($W, $W)", "__builtin_elementwise_min((s32)$W, (s32)$W)",
            "__builtin_elementwise_max($W, $W)", "__builtin_elementwise_add_sat($W, $W)", "__builtin_elementwise_sub_sat((s32)$W, (s32)$W)",
            "__builtin_elementwise_abs((s32)$W >> 1)", "__builtin_popcountg($L)", "__builtin_clzg($L | 1)", "float_bits($F + 0.0f)",
            "double_bits($D + 0.0)", "(s32)__builtin_fmaxf(__builtin_fminf($F, 1e9f), -1e9f)", "__builtin_fmin(__builtin_fabs($D), 4e9)"], depth) + ")"

    def wide(self, depth):
        if depth <= 0:
            return self.random.choice(WIDES * 3 + [f"{self.random.getrandbits(self.random.choice((10, 40, 64)))}ul"])
        return "(u64)(" + self.fill([
            "$L + $L", "$L - $L", "$L + $L - $L", "$L * $L", "$L ^ $L", "-$L", "$W", "(s32)$W", "(u64)$W * $W + $L", "(s64)(s32)$W * (s32)$W",
            "$L << ($W & 63)", "$L >> ($W & 63)", "(s64)$L >> ($W & 63)", "($L << $K) + $L", "(s64)$L >> $K", "$L / ($L >> $K | 1)", "$L % $K",
            "(s64)$L / $K", "$C ? $L : $L", "__builtin_elementwise_max((s64)$L, (s64)$L)", "__builtin_rotateleft64($L, $W)",
            "((GLOBAL const u64 *)in)[$W % 512]"], depth) + ")"

    def real(self, kind, depth):
        letter, suffix = ("F", "f") if kind == "float" else ("D", "")
        leaves = [f"({kind})(s32)$W", f"({kind})($W >> 12) * 0.37{suffix}", f"({kind})(s16)$W", f"({kind})(s64)($L >> 30)"]
        nodes = ["$R + $R", "$R - $R", "$R * $Q", "-$R", f"__builtin_fma{suffix}($R, $Q, $R)", f"$R / (__builtin_fabs{suffix}($Q) + 1)",
                 f"__builtin_sqrt{suffix}(__builtin_fabs{suffix}($R))", f"__builtin_floor{suffix}($R)", f"__builtin_rint{suffix}($R)", "$C ? $R : $R", f"({kind})$D"]
        nodes = [node.replace("$R", "$" + letter).replace("$Q", f"(({kind})(s8)$W + 0.3{suffix})") for node in nodes]
        return "(" + self.fill(leaves + nodes * (depth > 0), depth) + ")"

    def condition(self, depth):
        test = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        simple = [f"$W {test} $W", f"(s32)$W {test} (s32)$W", f"$L {test} $L", f"(s64)$L {test} (s64)$L", f"$W % 4 {test} 1", "($W >> $K & 1) != 0"]
        return "(" + self.fill(simple + ["$C && $C", "$C || $C", f"$F {test} $F", f"$D {test} $D"] * (depth > 0), depth) + ")"

    def statement(self, depth):
        pick = self.random.choice
        if depth <= 0 or self.random.random() < 0.5:
            exits = ["if ($C) break;", "if ($C) continue;"] if self.loops else []
            return self.fill([f"{pick(WORDS)} {pick('+^-')}= $W;"] * 4 + [f"{pick(WIDES)} += $L;", "own[$W % 6] = $W;"] + exits, pick((2, 3, 3, 4)))
        shape = pick(["if ($C) {$S}", "if ($C) {$S} else {$S}", "switch ($W % 8) {case 0: $S case 1: case 5: $S break; case 2: $S break; case 3: $S case 4: $S}",
                      f"for (u32 k = $W % 5; k--;) {{{pick(WORDS)} += k; $S}}", "for (u32 k = 0; k < n / 150; k++) {$S}"])
        self.loops += shape.startswith("for")
        text = self.fill([shape], depth)
        self.loops -= shape.startswith("for")
        return text

    def statements(self, depth):
        return "\n" + "\n".join(self.statement(depth) for _ in range(self.random.randrange(1, 3))) + "\n"

    def exchange(self):
        return self.fill(["", "", "a += SHUFFLE_XOR($W, $K);", "b ^= BALLOT($C);", "c -= BROADCAST($W, $K);",
                          "pool[LOCAL_ID] = $W; BARRIER(); d += pool[$W % GROUP_SIZE]; BARRIER();"], 2)

    def kernel(self):
        body = "".join(self.statements(self.random.choice((1, 2, 2, 3))) + self.exchange() for _ in range(2))
        return f"""#include "kernel.h"
TABLE u32 table[5] = {{3, 0x80000001, 77777, 0xfffffff0, 12}};
CALLED u32 helper(u32 x, u64 y) {{ return x & 1 ? x * 5 + (u32)(y >> 20) : fold(y) - x; }}
KERNEL(subject)
{{
SHARED u32 pool[GROUP_SIZE];
u32 i = GLOBAL_ID, a = in[i], b = in[i + 512], c = a >> i % 32, d = i / 3, own[6] = {{a, 1, b, 3, c, 5}};
u64 p = (u64)a * b, q = (s32)c;
{body}
if (i < n) out[i] = a + b * 3 + c * 5 + d * 7 + fold(p - q) + own[i % 6];
}}
"""


def faults_of(folder, options, runtime):
    wanted = (folder / "subject.expected.bin").read_bytes()
    for guest in options.guests:
        arguments = folder / ("subject" + gpu_host.SUFFIXES[guest]), gpu_host.PROGRAMS / "launch.c", "-DNAME=subject"
        try:
            if subprocess.run([gpu_host.link(folder, *arguments, *runtime)], capture_output=True, timeout=60).stdout != wanted:
                yield f"{guest} on the host: wrong output"
        except (AssertionError, subprocess.SubprocessError) as error:
            yield f"{guest} on the host: {error}"
        yield from (f"{guest} on {machine}: {fault}" for machine in options.machines if (fault := test_kernels.fault(machine, wanted, *arguments)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--guests", nargs="+", default=list(gpu_host.SUFFIXES))
    parser.add_argument("--machines", nargs="+", default=[], help="run on these as well as on the host")
    parser.add_argument("--keep", type=Path, default=Path("build/random_kernels"))
    options, failed, unbuilt = parser.parse_args(), 0, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runtime = gpu_host.compile_runtime(folder)
        for shared in ("build.sh", "kernel.h", "reference.c", "input.bin"):
            shutil.copy(gpu_host.PROGRAMS / shared, folder)
        for seed in range(options.first_seed, options.first_seed + options.count):
            writer = Writer(seed)
            (folder / "subject.c").write_text(writer.kernel())
            levels = {"OPT": "-O" + writer.random.choice("01223"), "PTXAS_OPT": "-O" + writer.random.choice("01333")}
            built = subprocess.run([folder / "build.sh", "subject"], env=os.environ | levels, capture_output=True, text=True)
            if built.returncode:
                unbuilt += 1
                print(f"seed {seed} does not build: {built.stderr[-300:]}")
            elif faults := list(faults_of(folder, options, runtime)):
                failed += 1
                print(f"seed {seed} {levels}:", *faults, sep="\n  ", flush=True)
                shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
    print(f"{failed} of {options.count - unbuilt} kernels failed")
    return bool(failed) or unbuilt == options.count


if __name__ == "__main__":
    sys.exit(main())
