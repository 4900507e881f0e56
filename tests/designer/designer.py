"""What the tests of the designer's tools share."""
import csv
import os
import re
import shutil
import subprocess
from pathlib import Path

import harness

MIX = Path(__file__).resolve().parent / "programs/mix.c"
MIX_OUTPUT = MIX.with_suffix(".expected").read_bytes()
# A name that means something in HTML, in XML, in CSV and in the shell.
ODD_NAME = "<b>&\"it's\", $(x) é"
# On one_bus.adf it prints "hi\n" in 3 cycles.
GREETING = "CODE ;\n" + "".join(f"{byte} -> IO.in1t.stdout ;\n" for byte in b"hi\n")
SWIRL = """<osal version="0.1"><operation><name>SWIRL</name><inputs>2</inputs><outputs>1</outputs>
<in id="1" type="UIntWord"/><in id="2" type="UIntWord"/><out id="3" type="UIntWord"/>
<trigger-semantics>SimValue t; EXEC_OPERATION(shl, IO(1), 13, t); EXEC_OPERATION(xor, t, IO(2), IO(3));
</trigger-semantics></operation></osal>
"""


def tta(*arguments, status=0):
    """The standard output and standard error of tta, as one text."""
    done = harness.run("tta", *arguments, status=status)
    return (done.stdout + done.stderr).decode()


def manual_commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", (harness.ROOT / f"docs/{page}.md").read_text(), re.DOTALL | re.MULTILINE))


def run_script(script, folder):
    """With our commands on the path."""
    return subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, capture_output=True, text=True,
                          env=dict(os.environ, PATH=f"{harness.BIN}:{os.environ['PATH']}"))


def machine(name):
    return harness.MACHINES / f"{name}.adf"


def read_results(folder):
    with open(folder / "results.csv", newline="") as file:
        return list(csv.DictReader(file))


class TestCase(harness.TestCase):
    def need(self, program):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def copy(self, source, name=None):
        return Path(shutil.copy(source, self.folder / (name or source.name)))

    def edited(self, base, *edits, name="edited.adf"):
        tta("edit", "-a", base, "-o", self.folder / name, *edits)
        return self.folder / name
