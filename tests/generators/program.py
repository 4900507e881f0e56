"""Whole programs: a few kernels, each of which prints its checksum on a line."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import assembly, calls, extensions, loops, operations, ordinary, pointers, stack, vectors
from .writer import Dice, Target, Writer

PRELUDE = Path(__file__).with_name("prelude.h")
PROFILE_FLAG = "--profile-use=profile"
WEIGHTS: dict[Callable[[Writer], str], int] = {
    ordinary.control: 12, ordinary.arithmetic: 6, ordinary.recursion: 2, ordinary.nests: 4, ordinary.retries: 2, ordinary.bytewise: 2, ordinary.pressure: 3,
    ordinary.filters: 3, ordinary.hashes: 3, ordinary.lookups: 3, ordinary.bit_tests: 2,
    loops.lags: 9, loops.races: 6, loops.sizes: 5, loops.wraps: 5, loops.searches: 5, loops.scans: 4, loops.guarded: 4, loops.grids: 3,
    pointers.aliases: 6, pointers.retyped: 2, pointers.lists: 3, pointers.tables: 4, pointers.blocks: 2,
    calls.callbacks: 4, calls.labels: 3, calls.variadics: 2, calls.arguments: 2,
    stack.frames: 4, stack.long_jumps: 2, stack.tasks: 1, assembly.assembly: 4, operations.custom: 20,
    extensions.named: 3, extensions.builtins: 3, extensions.library: 1, extensions.reals: 2}
# Only for machines with vector units.
VECTOR_WEIGHTS: dict[Callable[[Writer], str], int] = {vectors.lanes: 150, vectors.planes: 120, vectors.extremes: 40, vectors.vector_types: 50}
KINDS = [kernel.__name__ for kernel in WEIGHTS | VECTOR_WEIGHTS]


@dataclass
class Program:
    seed: int
    kinds: list[str]  # of its kernels, in the order of their lines
    text: str
    flags: list[str]


def draw_flags(dice: Dice, function: str, optimisations: Sequence[str]) -> list[str]:
    """None of them may change what the program prints."""
    flags = [dice.weighted([("-O3", 13), ("-O2", 2), ("-O1", 2), ("-Os", 2), ("-O0", 1)])]
    if dice.chance(12):
        flags.append(f"--disable={','.join(dice.sample(optimisations, dice.randint(1, 4)))}")
    if dice.chance(20):
        flags += dice.sample([PROFILE_FLAG, "-g", "--remarks", "--map=map", "--dump-cfg=graph", "--print-after=regions", "--print-after=schedule",
                              "--init-sp=0xfff00", "--data-start=0x1234", "--keep-symbols=main", "--disable-internalize",
                              f"--primary-functions={function}", "-fmax-type-align=1", "-fno-strict-aliasing"], 2)
    return flags


def draw_program(seed: int, target: Target, kinds: Sequence[str], optimisations: Sequence[str]) -> Program | None:
    """None if the target suits none of the kinds."""
    writer = Writer(seed, target)
    allowed = [(kernel, weight) for kernel, weight in (WEIGHTS | VECTOR_WEIGHTS if target.has_vectors else WEIGHTS).items()
               if kernel.__name__ in kinds and (target.operations or kernel is not operations.custom)]
    if not allowed:
        return None
    kernels = [writer.weighted(allowed) for _ in range(writer.pick(1, 2, 2, 3))]
    names = [writer.function(kernel.__name__, "u32", "void", f"u32 sum = 0;\n{kernel(writer)}\nreturn sum;", 50) for kernel in kernels]
    main = "int main(void)\n{\n" + "".join(f"show({name}());\n" for name in names) + "return 0;\n}\n"
    return Program(seed, [kernel.__name__ for kernel in kernels], "\n\n".join([PRELUDE.read_text(), *writer.definitions, main]),
                   draw_flags(writer, names[0], optimisations))
