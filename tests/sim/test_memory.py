"""Memory as hardware has it: junk beyond the image, and a stack that meets the heap."""
import struct
import unittest

from harness import MACHINES, ROOT, TestCase, run

SMALL = MACHINES / "small3.adf"
ZEROED = """#include <stdio.h>
volatile char one = 1;
volatile int counts[20000];
int main(void) { counts[19999] += one; putchar('0' + counts[19999] + counts[0]); }
"""
HEAP = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
__attribute__((noinline)) int deep(int n)
{
    volatile int pad[64];
    pad[n & 63] = n;
    return n ? deep(n - 1) + pad[n & 63] : 0;
}
int main(void)
{
    int *volatile zeros = calloc(100, sizeof(int));
    putchar('0' + zeros[0] + zeros[99] + deep(3));
    for (int size = 1 << 24; size >= 512; size /= 2)
        while ((zeros = malloc(size))) {}
    putchar('.');
    return deep(40);
}
"""


def section_types(program):
    data = program.read_bytes()
    first, _, step, count = struct.unpack_from(">IHHH", data, 12)
    return [data[first + step * i + 4] for i in range(count)]


class Memory(TestCase):
    def compile(self, source, machine=SMALL):
        run("ttacc", "-a", machine, "-o", self.folder / "p.tpef", self.write("p.c", source))
        return self.folder / "p.tpef"

    def test_zeroed_variables_are_in_the_one_section(self):
        program = self.compile(ZEROED)
        self.assertIn([kind for kind in section_types(program) if kind > 0x81], ([0x82], [0x84]))
        size = len(run("tta", "image", "-a", SMALL, "--data", "data", "-f", "binary", program).stdout)
        self.assertTrue(size > 80000 and size % 16 == 0, size)
        self.assertEqual(run("ttasim", "-a", SMALL, "-p", program, "--junk", 1).stdout, b"1")
        self.assertLess(len(run("tta", "dis", "-a", SMALL, program).stdout), 8000)

    def test_zeroed_variables_of_each_space(self):
        machine = self.folder / "m.adf"
        run("tta", "edit", "-a", SMALL, "-o", machine, "add-space", "far", "id=1", "add-unit", "FAR", "lsu", "space=far")
        program = self.compile(ZEROED.replace("volatile int", "__attribute__((address_space(1))) volatile int"), machine)
        self.assertGreaterEqual(len(run("tta", "image", "-a", machine, "--data", "far", "-f", "binary", program).stdout), 80000)
        self.assertEqual(run("ttasim", "-a", machine, "-p", program, "--junk", 1).stdout, b"1")

    def test_guests_need_no_zeros_beyond_the_image(self):
        machine, kernels, program = MACHINES / "dsp6.adf", ROOT / "tests/gpu/programs", self.folder / "p.tpef"
        for kernel in "reduce.gcn.elf", "reduce.maxwell.cubin":
            run("ttacc", "-a", machine, "-O1", "-o", program, "-DNAME=reduce", kernels / "launch.c", kernels / kernel)
            self.assertEqual(run("ttasim", "-a", machine, "-p", program, "--junk", 2).stdout, (kernels / "reduce.expected.bin").read_bytes())

    def test_junk_follows_its_seed_and_spares_the_image(self):
        program = self.write("p.tceasm", "CODE; ... ; DATA data 16; DA 4 4:7; DATA data 24; DA 4;")

        def words(*options):
            script = "run; puts [x /u w /n 5 12]; puts [info registers [lindex [info regfiles] 0]]"
            return run("ttasim", "-a", SMALL, "-p", program, "-e", script, *options).stdout.split()

        clean, junk = words(), words("--junk", 0)
        self.assertEqual(junk, words("--junk", 0))
        self.assertNotEqual(junk, words("--junk", 1))
        self.assertEqual([a == b for a, b in zip(clean[:5], junk[:5])], [False, True, True, True, False])
        self.assertNotEqual(clean[5:], junk[5:])

    def test_stack_that_reaches_the_heap_is_a_fault(self):
        for machine in (SMALL, MACHINES / "dsp6.adf"):
            program = self.compile(HEAP, machine)
            for engine in ("interpret", "translate"):
                done = run("ttasim", "-a", machine, "-p", program, "--junk", 5, "--engine", engine,
                           "--translate-threshold", 2 if machine == SMALL else 1000, status=125)
                self.assertEqual(done.stdout, b"6.")
                self.assertIn(b"runs into the heap", done.stderr)


unittest.main()
