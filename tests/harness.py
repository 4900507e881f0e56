"""What the script tests share: where things are, and how to run the commands."""
import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("TTA_BIN", ROOT / "build/bin"))
MACHINES = ROOT / "machine-defs"
# OpenASIP's own machines are not ours to ship. Tests that read them are skipped where they are absent.
OPENASIP_MACHINES = ROOT.parent / "shared/machines/openasip"
SKIPPED = 77
# The compiler has found a mistake of its own, and has worked around it.
RECOVERED = b"warning: internal error"
os.environ.setdefault("TTA_VERIFY_PASSES", "1")


def run_command(*command: object, status: int | None = 0, timeout: float = 900) -> subprocess.CompletedProcess[bytes]:
    """Runs any command, and fails unless it ends with `status` (None: any) and without an internal error."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL, timeout=timeout)
    if (status is not None and done.returncode != status) or RECOVERED in done.stderr:
        said = (done.stdout[-4000:] + done.stderr).decode(errors="replace")
        raise AssertionError(f"{' '.join(words)}: status {done.returncode}\n{said}")
    return done


def run(tool: str, *arguments: object, status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
    """Runs one of our commands, as `run_command` does."""
    return run_command(BIN / tool, *arguments, status=status)


@dataclass
class Outcome:
    output: bytes
    status: int
    statistics: dict[str, int]


def compile_and_run(machine: Path, *arguments: object, status: int | None = 0, max_cycles: int = 10**9) -> Outcome:
    """Compiles with ttacc's `arguments` (sources and flags) and simulates the result."""
    with tempfile.TemporaryDirectory() as folder:
        program, statistics = Path(folder, "a.tpef"), Path(folder, "statistics.json")
        run("ttacc", "-a", machine, "-o", program, *arguments)
        done = run("ttasim", "-a", machine, "-p", program, "--stats-json", statistics, "--max-cycles", max_cycles,
                   status=status)
        return Outcome(done.stdout, done.returncode, json.loads(statistics.read_text()) if statistics.exists() else {})


def skip_without(path: Path) -> None:
    """Ends the script as skipped unless `path` exists."""
    if not path.exists():
        print(f"skipped: {path} is absent")
        sys.exit(SKIPPED)


class TestCase(unittest.TestCase):
    """Gives each test an empty `self.folder`."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path
