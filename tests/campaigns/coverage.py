"""Says how many branches of the optimiser and the scheduler the generated programs take.

The compiler is build/bin/ttacc_coverage, which has gcov's counters there. Assertions do not count. Other options go to
generated.py; the default is 1,000 programs.
"""
import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from harness import BIN, ROOT, run_command

FOLDERS = ["src/compile/ir", "src/compile/select", "scheduler"]
OBJECTS = BIN.parent / "tests/campaigns/CMakeFiles/ttacc_coverage.dir"


def read_branches() -> dict[Path, dict[tuple[int, str, int], int]]:
    """For each source, the times that each branch was taken, by line, function and position. Copies of a header are summed."""
    counts: dict[Path, dict[tuple[int, str, int], int]] = defaultdict(lambda: defaultdict(int))
    # Only objects of the last build have counters; those of sources that have moved may still lie there.
    for report in run_command("gcov", "--branch-probabilities", "--json-format", "--stdout", *OBJECTS.rglob("*.gcda")).stdout.splitlines():
        for file in json.loads(report)["files"]:
            path = (BIN.parent / file["file"]).resolve()
            if not any(path.is_relative_to(ROOT / folder) for folder in FOLDERS):
                continue
            text = path.read_text().splitlines()
            for line in file["lines"]:
                if line["branches"] and not text[line["line_number"] - 1].lstrip().startswith("assert("):
                    for position, branch in enumerate(line["branches"]):
                        counts[path.relative_to(ROOT)][line["line_number"], line.get("function_name", ""), position] += branch["count"]
    return counts


def print_share(name: object, counts: list[int]) -> None:
    taken = sum(count > 0 for count in counts)
    print(f"{100 * taken / len(counts):5.1f}% {taken:6} of {len(counts):5}  {name}")


def main() -> int:
    reader = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    reader.add_argument("--add", action="store_true", help="add to the counts of the last run")
    reader.add_argument("--missed", type=Path, metavar="FILE", help="write there each line with a branch that was never taken")
    options, rest = reader.parse_known_args()
    if not options.add:
        for counters in OBJECTS.rglob("*.gcda"):
            counters.unlink()
    campaign = [sys.executable, "-B", str(Path(__file__).with_name("generated.py")), "--ttacc", str(BIN / "ttacc_coverage"), "--count", "1000"]
    status = subprocess.run([*campaign, *rest]).returncode
    if not any(OBJECTS.rglob("*.gcda")):
        return status or 1
    files = dict(sorted(read_branches().items()))
    for path, branches in files.items():
        print_share(path, list(branches.values()))
    for folder in [*FOLDERS, ""]:
        print_share(folder or "in all", [count for path, branches in files.items() if path.is_relative_to(folder) for count in branches.values()])
    if options.missed:
        with options.missed.open("w") as missed:
            for path, branches in files.items():
                text = (ROOT / path).read_text().splitlines()
                for line in sorted({line for (line, _, _), count in branches.items() if not count}):
                    print(f"{path}:{line}: {text[line - 1].strip()}", file=missed)
    return status


if __name__ == "__main__":
    sys.exit(main())
