"""Runs programs on the Verilog of a machine, and compares it with the simulator."""
import json
from pathlib import Path

from harness import BIN, run, run_command

STRESS = ("+junk=5", "+random_waits=7")
MIXED = Path(__file__).parent / "programs/mixed.c"


def simulate(machine: Path, program: Path, folder: Path, *flags: object) -> tuple[bytes, int]:
    """The output and the cycles that ttasim gives, when it runs in that folder."""
    statistics = folder.resolve() / "statistics.json"
    done = run_command("env", "-C", folder, BIN.resolve() / "ttasim", "-a", machine.resolve(), "-p", program.resolve(),
                       "--stats-json", statistics, *flags, status=None)
    assert done.returncode not in (124, 125) and statistics.exists(), done.stderr.decode()
    return done.stdout, json.loads(statistics.read_text())["cycles"]


class Hardware:
    """A machine's core in its bench. It is built for the first program, and serves for any other."""

    def __init__(self, machine: Path, folder: Path, *flags: object, uses_verilator: bool = False) -> None:
        self.machine, self.folder, self.flags, self.uses_verilator = machine, folder, flags, uses_verilator
        self.command: list[object] = []

    def sources(self, *parts: str) -> list[Path]:
        return [path for part in parts for path in sorted((self.folder / part).glob("*.v"))]

    def lint(self) -> None:
        done = run_command("verilator", "--lint-only", "-Wall", "--timing", "--top-module", "tta_bench",
                           *self.sources("core", "bench"))
        assert not done.stderr, done.stderr.decode()

    def load(self, program: Path) -> None:
        run("tta", "rtl", "-a", self.machine, "-o", self.folder, *self.flags, program)
        if not self.command:
            self.build()

    def build(self) -> None:
        self.lint()
        if self.uses_verilator:
            run_command("verilator", "--binary", "--top-module", "tta_bench", "--Mdir", self.folder / "made",
                        "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0", *self.sources("core", "bench"))
            self.command = [self.folder / "made/Vtta_bench"]
        else:
            done = run_command("iverilog", "-g2005", "-Wall", "-o", self.folder / "run", *self.sources("core", "bench"))
            assert not done.stderr, done.stderr.decode()
            self.command = ["vvp", "-n", self.folder / "run"]

    def run(self, *options: str, max_cycles: int = 10**7) -> tuple[bytes, int]:
        """The output and the cycles of the program that was loaded last."""
        done = run_command("env", "-C", self.folder, *self.command, f"+max_cycles={max_cycles}", *options)
        assert b"error" not in done.stdout, done.stdout.decode()
        return (self.folder / "output.bin").read_bytes(), int((self.folder / "cycles.txt").read_text())

    def check(self, program: Path) -> int:
        """With junk, all is as in the simulator; with wait states too, the output is. Returns the cycles."""
        self.load(program)
        output, cycles = simulate(self.machine, program, self.folder)
        found = self.run("+junk=3", max_cycles=cycles + 1)
        assert found == (output, cycles), f"{program} on {self.machine}: {found}, not {output, cycles}"
        found = self.run(*STRESS, max_cycles=4 * cycles + 4)
        assert found[0] == output, f"{program} on {self.machine} with wait states: {found[0]!r}, not {output!r}"
        return cycles

    def check_generated(self, seed: int = 1) -> int:
        """The tests of `tta test --generate`."""
        tests = self.folder / "generated"
        run("tta", "test", "--generate", "--seed", seed, "-a", self.machine, tests)
        return sum(self.check(program) for program in sorted(tests.glob("*.tceasm")))

    def check_compiled(self, source: Path = MIXED, *flags: object) -> int:
        self.folder.mkdir(exist_ok=True)
        run("ttacc", "-a", self.machine, "-o", self.folder / "a.tpef", *flags, source)
        return self.check(self.folder / "a.tpef")
