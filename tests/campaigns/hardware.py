"""The Verilog against the simulator, and the cost model against synthesis.

  machines    generated tests and compiled C on the shipped machines and on random ones, under Icarus
  benchmarks  the benchmarks on dsp6, under Verilator
  model       the estimated area and period of random machines, against `tta synth`

A run on the Verilog has junk in registers and memory, and is done again with random wait states.
"""
import argparse
import json
import re
import shutil
import sys

from campaign import FAILED, PASSED, WORK, Result, conduct, parser
from harness import MACHINES, ROOT, run
from rtl.hardware import MIXED, Hardware

GATE_AREA, AREA_TOLERANCE, PERIOD_TOLERANCE = 24, 0.15, 0.2


def compare_model(hardware: Hardware) -> tuple[bool, str]:
    measured = json.loads(run("tta", "synth", "-a", hardware.machine, "--quick", "--json").stdout)
    estimates = re.findall(r"(?m)^(?:core +|Clock period: )([\d.]+)", run("tta", "cost", "-a", hardware.machine).stdout.decode())
    area, period = float(estimates[0]) * GATE_AREA / measured["area"], float(estimates[1]) / measured["period_ns"]
    return abs(area - 1) <= AREA_TOLERANCE and abs(period - 1) <= PERIOD_TOLERANCE, f"area {area:.2f}, period {period:.2f}"


def trial(options: argparse.Namespace, case: str) -> list[Result]:
    """A case is the name of a shipped machine, or a seed."""
    folder = WORK / "hardware" / case
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    machine = folder / "machine.adf" if case.isdigit() else MACHINES / f"{case}.adf"
    if case.isdigit():
        run("tta", "new", "--random", case, "-o", machine)
    hardware = Hardware(machine, folder, uses_verilator=options.kind == "benchmarks")
    try:
        if options.kind == "model":
            agrees, figures = compare_model(hardware)
            return [Result(case, PASSED if agrees else FAILED, figures)]
        sources = sorted((ROOT / "bench/programs").glob("*.c")) if options.kind == "benchmarks" else [MIXED]
        results = [Result(f"{case}/{source.stem}", PASSED, f"{hardware.check_compiled(source, *options.flags)} cycles") for source in sources]
        if options.kind == "machines":
            results.append(Result(f"{case}/generated", PASSED, f"{hardware.check_generated()} cycles"))
    except AssertionError as error:
        return [Result(case, FAILED, str(error)[-600:])]
    shutil.rmtree(folder)
    return results


def main() -> int:
    arguments = parser(__doc__)
    arguments.add_argument("kind", choices=["machines", "benchmarks", "model"])
    arguments.add_argument("cases", nargs="*", help="names of shipped machines, and seeds, in place of the usual ones")
    options = arguments.parse_intermixed_args()
    usual = {"machines": [path.stem for path in sorted(MACHINES.glob("*.adf"))] + list(map(str, range(1, 101))),
             "benchmarks": ["dsp6"], "model": list(map(str, range(101, 121)))}
    return conduct(options, trial, options.cases or usual[options.kind])


if __name__ == "__main__":
    sys.exit(main())
