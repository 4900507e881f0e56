"""Work-items that run side by side give what they give one by one, and what the host gives."""
import os
import re
import unittest
from unittest import mock

import gpu_host
import random_rows
from harness import MACHINES, ROOT, TestCase, compile_and_run, run, run_command

LANES, PROGRAMS, SIMD = gpu_host.PROGRAMS / "lanes", gpu_host.PROGRAMS, MACHINES / "simd128.adf"
EXACT = "-O2", "-w", "-ffp-contract=off", "-fno-strict-aliasing", f"-I{PROGRAMS}"
GCN = ("-x", "cl", "-cl-no-stdinc", "--target=amdgcn-amd-amdhsa", "-mcpu=bonaire", "-nogpulib", "-cl-fp32-correctly-rounded-divide-sqrt",
       "-Xclang", "-fdenormal-fp-math-f32=ieee", "-Xclang", "-target-feature", "-Xclang", "-flat-for-global", "-mllvm", "-amdgpu-internalize-symbols")


def forced(lanes):
    return mock.patch.dict(os.environ, TTA_LOCKSTEP_LANES=str(lanes))


class Lanes(TestCase):
    def edited(self, machine, edits):
        run("tta", "edit", "-a", MACHINES / f"{machine}.adf", "-o", self.folder / "edited.adf", *edits.split())
        return self.folder / "edited.adf"

    def widened(self, machine, wanted, *arguments):
        """Checks the output, and returns the kernels that got lanes."""
        program = self.folder / "a.tpef"
        said = run("ttacc", "-a", machine, "-o", program, "--remarks", *arguments).stderr.decode()
        output = run("ttasim", "-a", machine, "-p", program, "--strict", "--junk", 1, "--max-cycles", 10**8).stdout
        self.assertEqual(output.splitlines(), wanted.splitlines())
        return set(re.findall(r"work-items of '(\w+)\.part0' run \d+ at a time", said))

    def left_scalar(self, machine, source, names=None):
        """Runs kernels of a file in programs/lanes/, built for GCN."""
        source, binary, reference = LANES / source, self.folder / "kernels.elf", self.folder / "reference"
        names = names.split() if names else re.findall(r"^KERNEL\((\w+)\)", source.read_text(), re.M)
        driver = "-DKERNELS=" + "".join(f"RUN({name})" for name in names), f"-I{PROGRAMS}", LANES / "run.c"
        run_command(gpu_host.CLANG, *GCN, *EXACT, "-c", source, "-o", self.folder / "kernels.o")
        run_command("ld.lld-22", "-shared", self.folder / "kernels.o", "-o", binary)
        run_command(gpu_host.CLANG, *EXACT, "-DDIRECT", f'-DSOURCE="{source}"', *driver, "-lm", "-o", reference)
        return set(names) - self.widened(machine, run_command(reference).stdout, *driver, binary)

    def is_widened(self, machine, name, *flags):
        """Runs a stored Maxwell kernel."""
        wanted = (PROGRAMS / f"{name}.expected.bin").read_bytes()
        return name in self.widened(machine, wanted, f"-DNAME={name}", *flags, PROGRAMS / "launch.c", PROGRAMS / f"{name}.maxwell.cubin")

    def test_everyday_kernels(self):
        self.assertLessEqual(self.left_scalar(SIMD, "everyday.c"), {"search", "shrink"})

    def test_hazards(self):
        with forced(4):
            self.assertEqual(self.left_scalar(SIMD, "hazards.c"), set())

    def test_big_endian(self):
        machine = self.edited("big_endian", "add-vectors 256")
        with forced(8):
            self.assertEqual(self.left_scalar(machine, "hazards.c", "idle_lanes own_stores pairs"), set())
            self.assertTrue(self.is_widened(machine, "bytes"))

    def test_wide_words(self):
        with forced(4):
            self.assertEqual(self.left_scalar(self.edited("word64", "add-vectors 128"), "hazards.c", "idle_lanes own_stores"), set())

    def test_divergent_flow(self):
        with forced(4):
            for name in "branches", "collatz", "dispatch", "reduce":
                with self.subTest(name):
                    self.assertTrue(self.is_widened(SIMD, name))

    def test_random_flow(self):
        """Graphs that no GPU compiler leaves. ROW_SEEDS=FIRST,COUNT tries others."""
        first, count = map(int, os.environ.get("ROW_SEEDS", "0,12").split(","))
        seeds = range(first, first + count)
        rows, host, reference = self.folder / "rows.ll", self.write("host.c", random_rows.host(seeds)), self.folder / "reference"
        run_command("opt-22", "-S", "-passes=sroa", self.write("raw.ll", random_rows.module(seeds)), "-o", rows)
        run_command(gpu_host.CLANG, "-w", host, rows, "-o", reference)
        with forced(4):
            self.assertEqual(len(self.widened(SIMD, run_command(reference).stdout, "-O2", host, rows)), count)

    def test_atomics_stay_scalar(self):
        with forced(4):
            self.assertFalse(self.is_widened(SIMD, "atomics"))

    def test_the_choice(self):
        self.assertTrue(self.is_widened(SIMD, "hash"))
        self.assertFalse(self.is_widened(SIMD, "branches"))
        self.assertFalse(self.is_widened(SIMD, "hash", "--disable=vectorise"))
        self.assertFalse(self.is_widened(self.edited("simd128", "remove-unit VALU remove-unit VMUL"), "hash"))

    def test_pixels(self):
        """Rows of any length, and discards."""
        example, shader = ROOT / "examples/shader", self.folder / "ball.gcn.o"
        run_command("llc-22", "-mtriple=amdgcn--", "-mcpu=bonaire", "-filetype=obj", example / "ball.ll", "-o", shader)
        wanted = compile_and_run(MACHINES / "dsp6.adf", example / "draw.c", shader).output
        with forced(8):
            self.assertEqual(self.widened(SIMD, wanted, example / "draw.c", shader), {"ball"})


unittest.main()
