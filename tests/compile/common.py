"""What the tests of ttacc share."""
import subprocess
from pathlib import Path

from harness import MACHINES, TestCase, compile_and_run, run

SMALL = MACHINES / "small3.adf"


class CompilerTest(TestCase):
    def output(self, source: str, *flags: object, machine: Path = SMALL, name: str = "a.c") -> str:
        return compile_and_run(machine, *flags, self.write(name, source)).output.decode()

    def selected(self, source: str, *flags: object, machine: Path = SMALL) -> str:
        """The machine functions, as text."""
        return run("ttacc", "-a", machine, "--print-after=select", "-o", self.folder / "a.tpef", *flags,
                   self.write("a.c", source)).stderr.decode()

    def refusal(self, *arguments: object, status: int = 1) -> str:
        """The message of a compile that must fail, and leave an earlier output as it was."""
        target = self.write("kept.tpef", "earlier")
        message = run("ttacc", "-o", target, *arguments, status=status).stderr.decode()
        self.assertEqual(target.read_text(), "earlier")
        return message

    def edited(self, machine: Path, *edits: str) -> Path:
        path = self.folder / f"edited{len(list(self.folder.glob('*.adf')))}.adf"
        run("tta", "edit", "-a", machine, "-o", path, *" ".join(edits).split())
        return path

    def bitcode(self, source: str, *flags: str, name: str = "module") -> Path:
        """Made by plain clang."""
        path = self.folder / f"{name}.bc"
        subprocess.run(["clang-22", "-w", "-c", "-emit-llvm", *flags, "-o", path, self.write(f"{name}.c", source)], check=True)
        return path

    def host_output(self, source: str) -> str:
        program = self.folder / "host"
        subprocess.run(["clang-22", "-w", "-o", program, self.write("host.c", source), "-lm"], check=True)
        return subprocess.run([program], capture_output=True, text=True, check=True).stdout
