"""Operations named in C, custom operations found in plain C, and the emulation of both."""
import contextlib
import re
import shutil
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, ROOT, compile_and_run

EXAMPLE = ROOT / "examples/custom"


def operation(name: str, inputs: int, outputs: int, dag: str) -> str:
    operands = "".join(f'<{"in" if index <= inputs else "out"} id="{index}" type="SIntWord"/>' for index in range(1, inputs + outputs + 1))
    return f"<operation><name>{name}</name><inputs>{inputs}</inputs><outputs>{outputs}</outputs>{operands}<trigger-semantics>{dag}</trigger-semantics></operation>"


MODULE = f"""<osal version="0.1">
{operation("MIX", 2, 1, "SimValue t; OP(shl, IO(1), 7, t); OP(xor, t, IO(2), IO(3));")}
{operation("BUTTERFLY", 3, 2, "SimValue t; OP(mul, IO(2), IO(3), t); OP(add, IO(1), t, IO(4)); OP(sub, IO(1), t, IO(5));")}
{operation("INDEX", 2, 1, "SimValue t; OP(shl, IO(1), 2, t); OP(add, IO(2), t, IO(3));")}
{operation("OPAQUE", 1, 1, "")}
</osal>"""


class Custom(CompilerTest):
    def setUp(self):
        super().setUp()
        self.write("own.opp", MODULE)
        self.enterContext(contextlib.chdir(self.folder))

    def test_plain_code_uses_them(self):
        source = """#include <stdio.h>
            volatile int a = 5, b = 3, c = 4;
            int main(void) { int x = a, y = b, z = c; printf("%d %d %d %d", z ^ y << 7, x - y * z, z * y + x, z ^ x << 6); }"""
        machine = self.edited(SMALL, "add-unit OWN mix,butterfly")
        selected = self.selected(source, machine=machine)
        self.assertEqual((selected.count("= mix "), selected.count("= butterfly ")), (1, 1))
        self.assertEqual(self.output(source, machine=machine), self.host_output(source))
        self.assertNotIn("= mix ", self.selected(source, "--disable=custom-operations", machine=machine))

    def test_chains_that_only_selection_makes_use_them(self):
        source = """#include <stdio.h>
            volatile int a = 2; int table[] = {5, 6, 7, 8}, *volatile start = table;
            int main(void) { printf("%d", start[a]); }"""
        machine = self.edited(SMALL, "add-unit OWN index")
        self.assertIn("= index ", self.selected(source, machine=machine))
        self.assertEqual(self.output(source, machine=machine), self.host_output(source))

    def test_macros_work_with_and_without_the_unit(self):
        source = """#include <stdio.h>
            volatile int a = 5;
            int main(void) { int p, q; _TCE_BUTTERFLY(a, 3, a, p, q); _OA_MIX(p, q, p); printf("%d %d %d", p, q, _tce_mix(a, 1)); }"""
        expected = f"{20 << 7 ^ -10} -10 641"
        self.assertEqual(self.output(source), expected)
        self.assertEqual(self.output(source, machine=self.edited(SMALL, "add-unit OWN mix,butterfly")), expected)

    def test_mistakes(self):
        for statement, expected in [
            ("_TCE_OPAQUE(1, x);", "no usable unit with the operation 'opaque'"), ('_TCEFU_ADD("GONE", 1, 2, x);', "no unit 'GONE'"),
            ('_TCEFU_MUL("ALU", 1, 2, x);', "unit 'ALU' has no operation 'MUL'"), ('asm("FROB" : "=r"(x));', "no OSAL module defines"),
            ('asm("ADD" : "=r"(x) : "r"(1));', "2 inputs and 1 outputs"),
        ]:
            source = self.write("a.c", f"int main(void) {{\nint x; {statement}\nreturn x; }}")
            self.assertRegex(self.refusal("-a", SMALL, source), rf"a\.c:2: error: in 'main': .*{expected}")

    def test_worked_example(self):
        shutil.copy(EXAMPLE / "video.opp", self.folder)
        before, after = (compile_and_run(machine, EXAMPLE / "motion.c") for machine in (SMALL, self.edited(SMALL, "add-unit VIDEO sad")))
        self.assertEqual((before.output, after.output), (b"moved 5 down and 9 right\n",) * 2)
        self.assertLess(after.statistics["cycles"], 0.8 * before.statistics["cycles"])


class Base(CompilerTest):
    def test_named_unit(self):
        source = 'volatile int a = 2; int main(void) { int x; _TCEFU_SUB("ALU1", 9, a, x); return x; }'
        compile_and_run(MACHINES / "big_endian.adf", self.write("a.c", source), status=7)

    def test_emulation_agrees_with_the_simulator(self):
        """Each operation runs once on a unit, and once as what the compiler puts in its place."""
        unary = "neg not abs sxbw sxqw sxhw truncwh shl4_32 shr16_32 shru2_32 cif cifu".split()
        binary = "min max minu maxu andn rotl rotr mulhi mulhiu mulhisu shl1add shl2add div divu mod modu geu le".split()
        floats = "addf subf mulf divf minf maxf equf gtuf lef nef uordf".split()
        calls = [f"show(_tce_{name}(a));" for name in unary] + [f"show(_tce_{name}(a, b));" for name in binary]
        calls += [f"{{ __typeof__(_tce_{name}(x, y)) r = _tce_{name}(x, y); show(sizeof r == 4 ? *(int *)&r : r); }}" for name in floats]
        source = """#include <lwpr.h>
            __attribute__((noinline)) static void show(int x) { lwpr_print_hex(x); lwpr_newline(); }
            volatile int values[] = {1, -7, 0x12345678, -0x7ffffff1};
            int main(void) { for (int i = 0; i < 16; i++) { int a = values[i / 4], b = values[i %% 4]; float x = a, y = b; %s } }""" % " ".join(calls)
        rich = self.edited(MACHINES / "one_bus.adf", "add-unit RICH " + ",".join(unary + binary + floats))
        self.assertEqual(len(re.findall(r"= (?:mulhisu|truncwh|gtuf) ", self.selected(source, "-Os", machine=rich))), 3)
        self.assertEqual(self.output(source, "-Os", machine=MACHINES / "one_bus.adf"), self.output(source, "-Os", machine=rich))


if __name__ == "__main__":
    unittest.main()
