"""Code goes where the time is: by a profile, in a tight memory, and around a slow operation."""
import contextlib
import json
import re
import unittest

from common import CompilerTest
from harness import MACHINES, compile_and_run, run

DSP = MACHINES / "dsp6.adf"
TWO_LOOPS = """#include <stdio.h>
    volatile int mode = 0, rounds = 40, length = 200;
    int data[256];
    static inline __attribute__((always_inline)) unsigned mix(unsigned seed) {
        for (int r = 0; r < rounds; r++)
            for (int i = 0; i < 16; i++) seed += data[i + r] * (i + 1);
        return seed;
    }
    __attribute__((noinline)) unsigned first(unsigned seed) { return mix(seed); }
    __attribute__((noinline)) unsigned second(unsigned seed) { return mix(seed + 1); }
    int main(void) {
        int sum = 0;
        for (int i = 0; i < length; i++) data[i] = i * i;
        for (int i = 0; i < 1000; i++) sum = mode & 4 ? first(sum) : second(sum);
        printf("%d\\n", sum);
    }"""


class Profiles(CompilerTest):
    def profile(self, *flags: object, source: str = TWO_LOOPS):
        program, profile = self.folder / "a.tpef", self.folder / "a.profile"
        run("ttacc", "-a", DSP, "-o", program, *flags, self.write("a.c", source))
        run("ttasim", "-a", DSP, "-p", program, "--profile-out", profile)
        return profile

    def loads(self, *flags: object) -> list[int]:
        listing = self.selected(TWO_LOOPS, *flags, machine=DSP)
        return [listing.split(f"function {name}")[1].split("function ")[0].count("ld32") for name in ("first", "second")]

    def test_only_what_ran_is_unrolled(self):
        self.assertGreater(min(self.loads()), 16)
        profile = self.profile()
        for built in "without a profile", "with one":
            with self.subTest(built):
                cold, hot = self.loads("--profile-use", profile)
                self.assertLess(cold, 4)
                self.assertGreater(hot, 16)
                profile = self.profile("--profile-use", profile)

    def test_the_cases_of_a_switch_are_weighed(self):
        profile = self.profile("--disable=if-conversion", source="""
            volatile int rounds = 1000, seen[4], keys[10] = {7, 7, 7, 7, 7, 7, 90, 90, 90, 1};
            __attribute__((noinline)) void step(int key) {
                switch (key) {
                case 7: seen[0]++; break;
                case 90: seen[1] ^= 1; break;
                case 500: seen[2] = seen[3]; break;
                default: seen[3] -= key;
                }
            }
            int main(void) { for (int i = 0; i < rounds; i++) step(keys[i % 10]); }""")
        listing = run("ttacc", "-a", DSP, "--profile-use", profile, "--print-after=profile", "-o", self.folder / "a.tpef",
                      self.folder / "a.c").stderr.decode()
        node = re.search(r"^  \], !prof (!\d+)", listing, re.MULTILINE)[1]
        weights = [int(weight) for weight in re.findall(r"i32 (\d+)", re.search(rf"^{node} = .*", listing, re.MULTILINE)[0])]
        self.assertEqual([round(10 * weight / sum(weights)) for weight in weights], [1, 6, 3, 0])

    def test_a_profile_without_names_from_the_source_opens(self):
        profile = self.profile()
        document = json.loads(profile.read_text())
        document["sites"] = {name.split(" from ")[0]: counts for name, counts in document["sites"].items()}
        profile.write_text(json.dumps(document))
        self.assertGreater(min(self.loads("--profile-use", profile)), 16)


class TightMemory(CompilerTest):
    def test_cold_code_shrinks_first(self):
        source = self.write("a.c", TWO_LOOPS.replace("mode & 4 ? first(sum) : ", ""))
        fast, small = (compile_and_run(DSP, level, source) for level in ("-O3", "-Os"))
        room = small.statistics["code_instructions"] + 180
        self.assertLess(room, fast.statistics["code_instructions"])
        self.assertGreater(small.statistics["cycles"], 2 * fast.statistics["cycles"])
        tight = compile_and_run(self.edited(DSP, f"set-space instructions bytes={room}"), source)
        self.assertEqual(tight.output, fast.output)
        self.assertLess(tight.statistics["cycles"], 1.25 * fast.statistics["cycles"])


class Accumulators(CompilerTest):
    OPERATIONS = {  # their steps, and the same in C
        "sum": ("EXEC_OPERATION(xor, IO(2), IO(3), t); EXEC_OPERATION(add, t, IO(1), IO(4));", "s + (a ^ b)"),
        "less": ("EXEC_OPERATION(sub, IO(1), IO(2), t); EXEC_OPERATION(sub, t, IO(3), IO(4));", "s - a - b"),
        "from": ("EXEC_OPERATION(xor, IO(2), IO(3), t); EXEC_OPERATION(sub, t, IO(1), IO(4));", "(a ^ b) - s"),
        "twice": ("EXEC_OPERATION(xor, IO(1), IO(2), t); EXEC_OPERATION(add, t, IO(1), IO(4));", "(s ^ a) + s"),
    }
    SOURCE = """#include <stdio.h>
        unsigned x[400];
        volatile int counts[] = {0, 1, 2, 3, 5, 399};
        __attribute__((noinline)) unsigned loop(unsigned s, int n) { for (int i = 0; i < n; i++) s = STEP(s, x[i], n); return s; }
        __attribute__((noinline)) unsigned straight(unsigned s) { for (int i = 0; i < 14; i++) s = STEP(s, x[i], 9); return s; }
        __attribute__((noinline)) unsigned watched(unsigned s, int n) { for (int i = 0; i < n; i++) x[i] = s = STEP(s, x[i], 1); return s; }
        int main(void) {
            unsigned hash = 0;
            for (int i = 0; i < 400; i++) x[i] = i * i * 77777u;
            for (int i = 0; i < 6; i++) hash = hash * 31 + loop(hash, counts[i]) + straight(i) + watched(i, counts[i] & 7);
            for (int i = 0; i < 50; i++) hash = loop(hash, counts[5]);
            printf("%x\\n", hash);
        }"""

    def test_only_sums_are_split(self):
        operands = "".join(f'<in id="{index}" type="UIntWord"/>' for index in (1, 2, 3)) + '<out id="4" type="UIntWord"/>'
        self.write("steps.opp", '<osal version="0.1">' + "".join(
            f"<operation><name>{name}</name><inputs>3</inputs><outputs>1</outputs>{operands}"
            f"<trigger-semantics>SimValue t; {steps}</trigger-semantics></operation>"
            for name, (steps, _) in self.OPERATIONS.items()) + "</osal>")
        self.enterContext(contextlib.chdir(self.folder))
        for name, (_, formula) in self.OPERATIONS.items():
            with self.subTest(name):
                machine = self.folder / f"{name}.adf"
                run("tta", "new", "--buses", 6, "--multipliers", 1, "--registers", 32, "--reads", 3, "--writes", 2, "-o", machine,
                    "add-unit", "SLOW", name, "latency=6")
                source = self.write("a.c", f"#define STEP _tce_{name}\n{self.SOURCE}")
                split, plain = (compile_and_run(machine, *flags, source) for flags in ((), ("--disable=accumulators",)))
                self.assertEqual(split.output.decode(), self.host_output(
                    f"static unsigned STEP(unsigned s, unsigned a, unsigned b) {{ return {formula}; }}\n{self.SOURCE}"))
                self.assertEqual(split.statistics["cycles"] < 0.7 * plain.statistics["cycles"], name in ("sum", "less"))


if __name__ == "__main__":
    unittest.main()
