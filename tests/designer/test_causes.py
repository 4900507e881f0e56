"""Reports and explorations name the cause: an emulation, a recurrence, an operation that goes unused."""
import html
import re
import unittest

import harness
from designer import SWIRL, TestCase, machine, read_results, tta

FIXED_POINT = """#include <stdio.h>
static int samples[128], taps[32];
int main(void)
{
    unsigned seed = 1;
    for (int i = 0; i < 128; i++)
        taps[i % 32] = samples[i] = (int)(seed += seed << 7 ^ seed >> 3 ^ 0x9e3779b9);
    int sum = 0;
    for (int i = 0; i < 96; i++)
        for (int k = 0; k < 32; k++)
            sum ^= (long long)samples[i + k] * taps[k] >> 32;
    putchar('a' + (sum & 15));
}
"""
RECURRENCE = """#include <stdio.h>
volatile unsigned count = 500;
int main(void)
{
    unsigned state = count;
#pragma nounroll
    for (unsigned left = count; left; left--) {
        state *= state;
        state ^= 0x55;
        state *= state;
        state += 3;
    }
    putchar('a' + (state >> 28));
}
"""
LOOP = """#include <stdio.h>
volatile TYPE a = 7, b = 3, c;
int main(void) { for (int i = 0; i < 300; i++) c = EXPRESSION; putchar('a' + (int)c % 16); }
"""


def texts(pattern, page):
    return [html.unescape(re.sub("<.*?>", " ", found)).split() for found in re.findall(pattern, page, re.DOTALL)]


def titles(page):
    return re.findall('<tr class="suggestion".*?<summary>(.*?)</summary>', page)


class Causes(TestCase):
    def report(self, path, source, suggestions=0):
        return harness.run("tta", "report", "-a", path, "--suggestions", suggestions, source).stdout.decode()

    def loop(self, kind, expression):
        return self.write("loop.c", LOOP.replace("TYPE", kind).replace("EXPRESSION", expression))

    def test_a_wide_product_comes_first_and_mulhi_is_the_first_suggestion(self):
        source = self.write("fixed.c", FIXED_POINT)
        for name in ("small3", "one_bus"):
            with self.subTest(name):
                page = self.report(machine(name), source, 3)
                self.assertEqual(re.search("<h2>(.*?)<", page)[1], "Emulated operations")
                *operation, share, remedy, line = texts('<tr class="emulated">.*?</tr>', page)[0]
                self.assertEqual((operation, remedy, line), (["wide", "mul"], "mulhi,mulhiu", "fixed.c:11"))
                self.assertIn("mulhi", titles(page)[0])
                self.assertIn("<b>Limited by the emulation of wide mul", re.search('<p class="limit">.*', page)[0])
                before = harness.compile_and_run(machine(name), source).statistics["cycles"]
                self.assertIn(f"<dd>{before:,}</dd>", page)
                saved = 100 * (1 - int(re.search(r'data-cycles="(\d+)', page)[1]) / before)
                self.assertAlmostEqual(float(share.rstrip("%")), saved, delta=20)
                self.assertNotIn("&lt;emulated", page)

    def test_a_search_finds_mulhi_without_line_numbers_and_offers_no_floating_point(self):
        harness.run("ttacc", "--little-endian", "--emit-llvm", "-o", self.folder / "fixed.bc", self.write("fixed.c", FIXED_POINT))
        tta("explore", "-a", machine("small3"), "-o", self.folder / "search", "--budget", 24, self.folder / "fixed.bc")
        rows = read_results(self.folder / "search")
        fastest = min(rows, key=lambda row: int(row["cycles"]))
        self.assertIn("mulhi", tta("info", "-a", self.folder / "search" / fastest["adf"]))
        self.assertLess(int(fastest["cycles"]), int(rows[0]["cycles"]) / 2)
        self.assertEqual([row["change"] for row in rows if re.search("floating|double|divider", row["change"])], [])

    def test_each_emulation_brings_its_own_remedy(self):
        for name, kind, expression, operation, title in [("small3", "float", "a * b", "mulf", "a floating-point unit"), ("small3", "unsigned", "a / b", "divu", "a divider"),
                                                         ("tiny", "unsigned", "a << 20 >> 9 ^ b >> 13", "shru", "shifts by any distance"), ("word64", "double", "a * b", "muld", "a double-precision unit")]:
            with self.subTest(operation):
                page = self.report(machine(name), self.loop(kind, expression), 1)
                self.assertIn(operation, [row[0] for row in texts('<tr class="emulated">.*?</tr>', page)[:2]])
                self.assertEqual(titles(page), [title])
        self.assertIn("--short-double", texts('<tr class="emulated">.*?</tr>', self.report(machine("small3"), self.loop("double", "a * b")))[0][-3:-1])

    def test_a_built_in_operation_stands_in_for_its_custom_twin(self):
        tried = titles(self.report(machine("small3"), self.loop("int", "a * b + c"), 4))
        self.assertIn("the built-in operation mac in MUL", tried)
        self.assertEqual([title for title in tried if "add(mul(" in title], [])

    def test_vector_units_are_offered_with_only_what_the_program_uses(self):
        source = """#include <stdio.h>
            unsigned char pixels[1024];
            volatile int count = 1024;
            static void brighten(int n) {
                for (int i = 0; i < n; i++) pixels[i] += 7;
            }
            int main(void) { for (int k = 0; k < 8; k++) brighten(count); putchar(pixels[9]); }"""
        path = self.write("b.c", source)
        page = self.report(machine("small3"), path, suggestions=8)
        self.assertIn("a loop in main, mostly of the inlined brighten", page)
        cycles, command = re.search(r'data-cycles="(\d+)"(?:(?!</tr>).)*vector units.*?"command">(.*?)</pre>', page, re.DOTALL).groups()
        self.assertRegex(command, "add-unit VALU [^ ]*add8x16")
        self.assertNotRegex(command, "VFPU|VMUL|shuffle")
        fitted = self.edited(machine("small3"), *command.split(" -i ")[1].split())
        self.assertEqual(harness.compile_and_run(fitted, path).statistics["cycles"], int(cycles))

    def test_a_recurrence_is_its_lines_and_the_headline_is_the_remark_s(self):
        page = self.report(machine("dsp6"), self.write("chain.c", RECURRENCE))
        bound = re.search(r"recurrence bound (\d+)", page)[1]
        self.assertIn(f"<b>Limited by a recurrence of {bound} cycles.</b>", page)
        chain = html.unescape(re.search('"recurrence">.*?<code>(.*?)<', page)[1])
        self.assertRegex(chain, r"^mul \(chain.c:8\) -> xor \(chain.c:9\) -> (mul \(chain.c:10\) -> add|mac) \(chain.c:11\)$")
        self.assertIn(">chain.c:9</small>", page)

    def test_an_unused_custom_operation_says_why(self):
        unused = re.sub("<trigger-semantics>.*</trigger-semantics>", "", SWIRL, flags=re.DOTALL)
        for name, module, reason in [("SWIRL", SWIRL, "no block computes its DAG, with"), ("BARE", unused, "it has no DAG"),
                                     ("LOUD", unused.replace("<in ", "<side-effects/><in ", 1), "it has state or side effects")]:
            self.write(f"{name}.opp", module.replace("SWIRL", name))
            path = self.edited(self.copy(machine("small3")), "add-operation", "ALU", name.lower())
            self.assertIn(f"did not select '{name.lower()}': {reason}", html.unescape(self.report(path, self.loop("int", "a + b"))))
        path = self.edited(self.folder / "small3.adf", "add-operation", "ALU", "swirl")
        self.assertNotIn("did not select", self.report(path, self.loop("unsigned", "a << 13 ^ b")))


if __name__ == "__main__":
    unittest.main()
