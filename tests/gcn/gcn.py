"""What the GCN tests share: LLVM's assembler, and kernels made of a few lines of assembly."""
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "gpu"))
import gpu_host  # noqa: E402, F401
from harness import MACHINES, SKIPPED, TestCase, run  # noqa: E402

PROGRAMS = Path(__file__).resolve().parent / "programs"
MACHINE = os.environ.get("GCN_TEST_MACHINE")
MC = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=bonaire"]
if not shutil.which(MC[0]) or not shutil.which("ld.lld-22"):
    print("skipped: llvm-mc-22 or ld.lld-22 is absent")
    sys.exit(SKIPPED)


def encode(lines):
    """The bytes of each line, or None where the assembler refuses it."""
    done = subprocess.run([*MC, "-show-encoding"], input="\n".join(lines), capture_output=True, text=True)
    refused = {int(number) - 1 for number in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.M)}
    found = iter(re.findall(r"encoding: \[(.*)\]", done.stdout))
    return [None if i in refused else bytes(int(byte, 16) for byte in next(found).split(",")) for i in range(len(lines))]


def assemble(text, path):
    subprocess.run([*MC, "-filetype=obj", "-o", path], input=text, text=True, check=True)
    return path


def raw(text, path):
    """Code with no container."""
    subprocess.run(["llvm-objcopy-22", "-O", "binary", "-j", ".text", assemble(text, path)], check=True)
    return path


def kernel_text(name, body, shared=0, private=0, directives=""):
    """s[0:3] is the scratch descriptor, s[4:5] points at the arguments, and s6 is the group's id."""
    return f""".text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_user_sgpr_private_segment_buffer 1
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_kernarg_size 16
.amdhsa_group_segment_fixed_size {shared}
.amdhsa_private_segment_fixed_size {private}
.amdhsa_next_free_vgpr 32
.amdhsa_next_free_sgpr 48
{directives}
.end_amdhsa_kernel
"""


def link(source, path):
    subprocess.run(["ld.lld-22", "-shared", source, "-o", path], check=True)
    return path


def code_object(text, path):
    return link(assemble(text, path.with_suffix(".o")), path)


def show(path, *flags):
    return run("tta", "guest", "--guest", "gcn", *flags, path).stdout.decode()


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def packed(values):
    return struct.pack(f"<{len(values)}I", *values)


class RunningCase(TestCase):
    """Runs lifted kernels on the host, or through ttacc and ttasim if GCN_TEST_MACHINE names a machine."""
    machine = MACHINE

    @classmethod
    def setUpClass(cls):
        cls.runtime = gpu_host.compile_runtime(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))

    def attempt(self, path, names, data, groups, size, output_words, *flags):
        (self.folder / "kernels.def").write_text("".join(f"KERNEL({name})\n" for name in names))
        (self.folder / "input.def").write_text(",".join(map(str, packed(data))))
        flags = [PROGRAMS / "runner.c", "-I", self.folder, f"-DGROUPS={groups}", f"-DSIZE={size}", f"-DOUTPUT_WORDS={output_words}", *flags]
        if not self.machine:
            return subprocess.run([gpu_host.link(self.folder, path, *flags, *self.runtime, guest=["gcn"])], capture_output=True, timeout=120)
        machine = MACHINES / f"{self.machine}.adf"
        run("ttacc", "-a", machine, "-o", self.folder / "a.tpef", "--disable=search", "--guest", "gcn", *flags, path)
        return run("ttasim", "-a", machine, "-p", self.folder / "a.tpef", status=None)

    def launch(self, path, names, data, groups, size, output_words, *flags):
        """The words that each kernel wrote."""
        done = self.attempt(path, names, data, groups, size, output_words, *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        output = words(done.stdout)
        return [output[start:start + output_words] for start in range(0, len(output), output_words)]
