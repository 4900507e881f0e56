#!/usr/bin/env python3
"""Measures how compile time grows: each shape of program at one size and at ten times that, in processor seconds."""
import argparse
import random
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from harness import MACHINES, run

LIMIT = 15.0
NAMES = "abcdefgh"


def statement(generator: random.Random) -> str:
    target, first, second = generator.sample(NAMES, 3)
    return generator.choice([f"{target} += {first} ^ ({second} >> {generator.randrange(1, 31)});",
                             f"{target} ^= {first} * {second} + {generator.randrange(1000)};",
                             f"{target} -= memory[{first} & 255];",
                             f"memory[{generator.randrange(256)}] = {target} + {first};"])


def branch(generator: random.Random) -> str:
    return (f"if ({generator.choice(NAMES)} & {1 << generator.randrange(31)}) {{ {statement(generator)} port = a; }}\n"
            f"else {{ {statement(generator)} }}")


def function(name: str, lines: list[str]) -> str:
    return (f"__attribute__((noinline)) void {name}(void) {{\nunsigned " + ", ".join(f"{each} = port" for each in NAMES) + ";\n"
            + "\n".join(lines) + f"\nport = {' ^ '.join(NAMES)};\n}}\n")


def many_functions(generator: random.Random, count: int) -> str:
    return ("".join(function(f"f{index}", [statement(generator) for _ in range(4)] + [branch(generator)]) for index in range(count))
            + function("work", [f"f{index}();" for index in range(count)]))


# Each gives the function `work`, and has its smaller size.
SHAPES: dict[str, tuple[Callable[[random.Random, int], str], int]] = {
    "straight": (lambda generator, count: function("work", [statement(generator) for _ in range(count)]), 1000),
    "branched": (lambda generator, count: function("work", [branch(generator) for _ in range(count)]), 300),
    "functions": (many_functions, 1000),
}


def measure(machine: Path, text: str) -> tuple[float, int]:
    """The seconds, and the most mebibytes that any compile so far has held."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "a.c")
        source.write_text(f"volatile unsigned port;\nunsigned memory[256];\n{text}int main(void) {{ work(); }}\n")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run("ttacc", "-a", machine, "-o", Path(folder, "a.tpef"), source)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, after.ru_maxrss // 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--machine", type=Path, default=MACHINES / "dsp6.adf")
    options = parser.parse_args()
    worst = 0.0
    for name in options.shapes:
        make, size = SHAPES[name]
        small, _ = measure(options.machine, make(random.Random(1), size))
        text = make(random.Random(1), 10 * size)
        large, mebibytes = measure(options.machine, text)
        worst = max(worst, large / small)
        print(f"{name:10} {size}: {small:.2f} s; {10 * size} ({text.count(chr(10))} lines): {large:.2f} s, at most {mebibytes} MiB; "
              f"ratio {large / small:.1f}", flush=True)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
