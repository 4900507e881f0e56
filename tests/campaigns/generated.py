"""Runs the programs of tests/generators on random machines, and compares each checksum with the host's.

The programs are numbered from --seed, and shared among the machines in runs. A machine's seed is the number of its first
program. The host runs them under UBSan, and ttasim with --strict and --junk. The files of a failure stay in
build/campaigns/generated/N, with a script that repeats it.
"""
import hashlib
import itertools
import json
import re
import shlex
import shutil
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from campaign import FAILED, LEFT_OUT, OUT_OF_TIME, PASSED, WORK, Result, conduct, execute, machine_path, parser
from generators.machines import draw_machine
from generators.program import KINDS, PROFILE_FLAG, Program, draw_program
from generators.writer import Target
from harness import BIN, run_command

KEPT = WORK / "generated"
MAXIMUM_CYCLES = 200_000_000
PROGRAMS_PER_MACHINE = 10
# GCC, so that the oracle shares no code with ttacc.
HOST = ["gcc", "-w", "-msse2", "-mfpmath=sse", "-ffp-contract=off", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]


def host_outputs(folder: Path, programs: list[Program], target: Target) -> list[str | None]:
    """What each prints, or None if UBSan stops it. One build holds them all, and the answers are kept for the next run."""
    text = "".join(f"#define main main{index}\n{program.text}#undef main\n" for index, program in enumerate(programs))
    mains = ", ".join(f"main{index}" for index in range(len(programs)))
    text += f"#include <stdlib.h>\nint main(int count, char **words) {{ return (int (*[])(void)){{{mains}}}[atoi(words[1])](); }}\n"
    command = [*HOST, f"-m{target.word_bits}", *["-DSWAP_BYTES"] * (not target.little_endian)]
    answers = KEPT / "host" / hashlib.sha256(f"{command}{text}".encode()).hexdigest()
    if answers.exists():
        return json.loads(answers.read_text())
    (folder / "host.c").write_text(text)
    run_command(*command, folder / "host.c", "-lm", "-o", folder / "host")
    runs = [run_command(folder / "host", index, status=None, timeout=60) for index in range(len(programs))]
    outputs = [None if done.returncode else done.stdout.decode() for done in runs]
    answers.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=answers.parent, delete=False) as file:
        json.dump(outputs, file)
    Path(file.name).replace(answers)
    return outputs


def check(options: Namespace, folder: Path, program: Program, expected: str, machine_seed: int) -> str:
    """Says what went wrong, or nothing."""
    (folder / "program.c").write_text(program.text)
    flags = [*program.flags, *options.flags]
    build = [options.ttacc, "-a", "machine.adf", "-Wno-everything", "--threads", 1, "--ignore-memory-size", "program.c", "-o", "program.tpef"]
    simulate = [options.tools / "ttasim", "-a", "machine.adf", "-p", "program.tpef", "--strict", "--junk", program.seed,
                "--engine", "interpret", "--max-cycles", MAXIMUM_CYCLES]
    steps = [[*build, *flags], simulate]
    if PROFILE_FLAG in flags:
        steps[:0] = [[*build, *(flag for flag in flags if flag != PROFILE_FLAG)], [*simulate, "--profile-out", "profile"]]
    reason, output = execute(steps, folder)
    lines = itertools.zip_longest(program.kinds, output.decode(errors="replace").splitlines(), expected.splitlines())
    wrong = [kind or "the end" for kind, got, wanted in lines if got != wanted]
    if wrong and not reason.startswith("ttacc"):
        reason = f"in {wrong[0]}: {reason or 'the checksum is not that of the host'}"
    if reason:
        kept = KEPT / str(program.seed)
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(folder, kept, ignore=shutil.ignore_patterns("host*", "*.tpef"))
        (kept / "expected").write_text(expected)
        again = ["./dev", "generated", "--seed", program.seed, "--count", 1, "--machine-seed", machine_seed,
                 *["-a", options.machine] * bool(options.machine), *["--vectors"] * options.vectors,
                 *["--kinds", ",".join(options.kinds)] * (options.kinds != KINDS)]
        commands = [shlex.join(map(str, step)) + (" >output" if step[0] == simulate[0] else ' "$@"') for step in steps]
        (kept / "repeat.sh").write_text(f"#!/bin/sh\n# Drawn by: {shlex.join(map(str, again))}\nexport TTA_VERIFY_PASSES=1\n"
                                        + " &&\n".join(['cd "$(dirname "$0")"', *commands, "diff expected output\n"]))
        (kept / "repeat.sh").chmod(0o755)
        reason += f" ({kept}/repeat.sh)"
    return reason


def trial(options: Namespace, seeds: range) -> list[Result]:
    if time.time() > options.deadline:
        return [Result(str(seed), LEFT_OUT, OUT_OF_TIME) for seed in seeds]
    machine_seed, results = seeds[0] if options.machine_seed is None else options.machine_seed, []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        target = draw_machine(options.tools / "tta", machine_seed, folder / "machine.adf", options.machine, options.vectors)
        programs = [program for seed in seeds if (program := draw_program(seed, target, options.kinds, options.optimisations))]
        for program, expected in zip(programs, host_outputs(folder, programs, target) if programs else []):
            case = " ".join([str(program.seed), *program.flags, ",".join(program.kinds)])
            if expected is None or time.time() > options.deadline:
                results.append(Result(case, LEFT_OUT, "undefined on the host" if expected is None else OUT_OF_TIME))
            else:
                reason = check(options, folder, program, expected, machine_seed)
                results.append(Result(case, FAILED if reason else PASSED, reason))
    return results


def main() -> int:
    def absolute(text: str) -> Path:
        return Path(text).absolute()

    reader = parser(__doc__)
    reader.add_argument("--count", type=int, default=5000, help="of programs (5000)")
    reader.add_argument("--machines", type=int, help=f"how many (one for {PROGRAMS_PER_MACHINE} programs)")
    reader.add_argument("--seed", type=int, default=1, help="the number of the first program (1)")
    reader.add_argument("--machine-seed", type=int, help="run all on the machine of this seed")
    reader.add_argument("-a", "--machine", type=machine_path, help="start from this ADF, not from random ones")
    reader.add_argument("--vectors", action="store_true", help="give each machine random vector units")
    reader.add_argument("--kinds", type=lambda text: text.split(","), default=KINDS, help=f"of kernels: {', '.join(KINDS)}")
    reader.add_argument("--seconds", type=float, default=float("inf"), help="start no program after so long")
    reader.add_argument("--tools", type=absolute, default=BIN, metavar="FOLDER", help="where ttacc, ttasim and tta are (build/bin)")
    reader.add_argument("--ttacc", type=absolute, metavar="FILE", help="another compiler than the one there")
    options = reader.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        reader.error(f"no such kind: {', '.join(sorted(unknown))}")
    if options.count < 1 or options.seed < 0 or (options.machines is not None and options.machines < 1):
        reader.error("--count and --machines start at 1, and --seed at 0")
    options.ttacc = options.ttacc or options.tools / "ttacc"
    options.optimisations = re.findall(r"^Optimisations: (.*)", run_command(options.ttacc, "--help").stdout.decode(), re.MULTILINE)[0].split(", ")
    options.deadline = time.time() + options.seconds
    machines = min(options.count, options.machines or -(-options.count // PROGRAMS_PER_MACHINE))
    bounds = [options.seed + options.count * index // machines for index in range(machines + 1)]
    return conduct(options, trial, itertools.starmap(range, itertools.pairwise(bounds)))


if __name__ == "__main__":
    sys.exit(main())
