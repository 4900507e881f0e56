"""What must hold of the scheduler's output whatever the schedule is."""
import re
import subprocess
import unittest

from harness import MACHINES, ROOT, TestCase, compile_and_run, run

DSP6 = MACHINES / "dsp6.adf"
PROGRAMS = ROOT / "bench/programs"

# Loops of each shape that the pipeliner treats apart, run for every short trip count.
TRIP_COUNTS = r"""#include <stdio.h>
    int data[40], sums[40];
    #define LOOP(name, body) __attribute__((noinline)) unsigned name(int count, unsigned x) { \
        int i = 0; for (; i < count; i++) { body; } return x * 31 + i; }
    LOOP(sum, x += data[i] * 7)
    LOOP(map, sums[i] = data[i] * data[i + 1] + 3)
    LOOP(carried, sums[i + 2] = sums[i] * 3 + data[i])
    LOOP(guarded, if (data[i] & 4) sums[i] = x++)
    LOOP(search, if (data[i] % 8 == 3) break; x ^= data[i]; sums[i] = x)
    LOOP(exits, if (data[i] < 3) break; sums[i]++; if (data[i + 1] > 96) { x += 5; break; } x += sums[i])
    int main(void) {
        unsigned (*const loops[])(int, unsigned) = {sum, map, carried, guarded, search, exits};
        for (int loop = 0; loop < 6; loop++)
            for (volatile int count = 0; count < 14; count++) {
                for (int i = 0; i < 40; i++)
                    sums[i] = i, data[i] = (i * 37 + count * 11) % 101;
                unsigned result = loops[loop](count, 1);
                for (int i = 0; i < 40; i++)
                    result = result * 3 + sums[i];
                printf("%x\n", result);
            }
    }"""

# Counts on both sides of the least that fills a pipeline; variables that fall, and that wrap round.
COUNTS = r"""#include <stdio.h>
    unsigned data[64];
    #define LOOP(name, head, body) __attribute__((noinline)) unsigned name(unsigned from, unsigned n) { \
        unsigned x = 1, i; _Pragma("nounroll") for (head) { body; } return x + i; }
    LOOP(up, i = 0; i < n; i++, x += data[i] * from ^ data[i + 1] >> 3)
    LOOP(down, i = n; i; i--, x ^= data[i] * 5 + (i ^ from))
    LOOP(wraps, i = from; i != from + 4 * n; i += 4, x += (i >> 5 ^ i) * i + (i >> 9))
    int main(void) {
        for (unsigned i = 0; i < 64; i++) data[i] = i * 2654435761u;
        for (volatile unsigned n = 0; n < 24; n++)
            putchar('a' + (up(n, n) + down(7, n) + wraps(-40 + n, n)) % 26);
    }"""

# LLVM guesses that the test fails, and it always holds.
MISLEADING = r"""volatile int port, zero;
    __attribute__((noinline)) void rare(void) { port = 2; }
    int main(void) {
        for (int i = 0; i < 1000; i++) {
            if (__builtin_expect(zero == 0, 0)) port = i; else rare();
            port = port * 3 + 1;
        }
    }"""


class Properties(TestCase):
    def test_every_trip_count(self):
        source, host = self.write("loops.c", TRIP_COUNTS), self.folder / "host"
        subprocess.run(["clang-22", "-o", host, source], check=True)
        expected = subprocess.run([host], capture_output=True, check=True).stdout
        for machine in "dsp6", "wide12", "no_guards", "sparse", "port_guards", "hardware_loop":
            with self.subTest(machine):
                self.assertEqual(compile_and_run(MACHINES / f"{machine}.adf", source).output, expected)

    def test_hardware_loops_take_counts_from_registers(self):
        source = self.write("counts.c", COUNTS)
        subprocess.run(["clang-22", "-o", self.folder / "host", source], check=True)
        outcome = compile_and_run(MACHINES / "hardware_loop.adf", source)
        self.assertEqual(outcome.output, subprocess.run([self.folder / "host"], capture_output=True, check=True).stdout)
        self.assertGreater(outcome.statistics["operation_triggers"]["hwloop"], 20)

    def test_each_switch_keeps_the_output(self):
        names = re.search(r"Optimisations: (.*)", run("ttacc", "--help").stdout.decode())[1].split(", ")
        for name in names[names.index("if-conversion"):]:
            with self.subTest(name):
                outcome = compile_and_run(DSP6, f"--disable={name},search", PROGRAMS / "huffman.c")
                self.assertEqual(outcome.output, (PROGRAMS / "huffman.expected").read_bytes())

    def test_search_saves_cycles(self):
        cycles = [compile_and_run(DSP6, *flags, PROGRAMS / "aes.c").statistics["cycles"] for flags in ([], ["--disable=search"])]
        self.assertLess(*cycles)

    def test_same_bytes_for_every_thread_count(self):
        outputs = {run("ttacc", "-a", DSP6, "--threads", count, "-o", "-", PROGRAMS / "dijkstra.c").stdout for count in (1, 2, 7)}
        self.assertEqual(len(outputs), 1)

    def test_profile_corrects_a_wrong_guess(self):
        source, program, profile = self.write("a.c", MISLEADING), self.folder / "a.tpef", self.folder / "a.profile"
        run("ttacc", "-a", DSP6, "-o", program, source)
        run("ttasim", "-a", DSP6, "-p", program, "--profile-out", profile)
        self.assertLess(compile_and_run(DSP6, "--profile-use", profile, source).statistics["cycles"],
                        compile_and_run(DSP6, source).statistics["cycles"])


if __name__ == "__main__":
    unittest.main()
