"""Operations named in C, custom operations found in plain C, and the emulation of both."""
import contextlib
import re
import shutil
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, ROOT, compile_and_run

EXAMPLE = ROOT / "examples/custom"


def operation(name: str, inputs: int, outputs: int, dag: str, narrow: tuple[int, ...] = (), extra: str = "") -> str:
    """The operands of `narrow` have 16 bits."""
    operands = "".join(f'<{"in" if index <= inputs else "out"} id="{index}" type="SIntWord" element-width="{16 if index in narrow else 32}"/>'
                       for index in range(1, inputs + outputs + 1))
    return f"<operation><name>{name}</name><inputs>{inputs}</inputs><outputs>{outputs}</outputs>{extra}{operands}<trigger-semantics>{dag}</trigger-semantics></operation>"


MODULE = f"""<osal version="0.1">
{operation("MIX", 2, 1, "SimValue t; OP(shl, IO(1), 7, t); OP(xor, t, IO(2), IO(3));")}
{operation("BUTTERFLY", 3, 2, "SimValue t; OP(mul, IO(2), IO(3), t); OP(add, IO(1), t, IO(4)); OP(sub, IO(1), t, IO(5));")}
{operation("INDEX", 2, 1, "SimValue t; OP(shl, IO(1), 2, t); OP(add, IO(2), t, IO(3));")}
{operation("ADD_EQ", 3, 1, "SimValue t; OP(add, IO(1), IO(2), t); OP(eq, t, IO(3), IO(4));")}
{operation("LOAD_ON", 2, 2, "OP(ld32, IO(1), IO(4)); OP(add, IO(2), IO(1), IO(3));", extra="<reads-memory/>")}
{operation("STORE_ON", 2, 1, "OP(add, IO(2), 4, IO(3)); OP(st32, IO(2), IO(1));", extra="<writes-memory/>")}
{operation("OPAQUE", 1, 1, "")}
{operation("MAC16", 3, 1, "SimValue t; OP(mul, IO(2), IO(3), t); OP(add, IO(1), t, IO(4));", narrow=(2, 3))}
{operation("MAC32", 3, 1, "SimValue t; OP(mul, IO(2), IO(3), t); OP(add, IO(1), t, IO(4));")}
{operation("LEAST", 3, 1, "SimValue t; OP(min, IO(1), IO(2), t); OP(xor, t, IO(3), IO(4));")}
{operation("SUMQUOT", 2, 2, "OP(add, IO(1), IO(2), IO(3)); OP(div, IO(1), IO(2), IO(4));")}
{operation("IDLEQUOT", 2, 1, "SimValue t, u; OP(div, IO(1), IO(2), t); OP(and, t, 0, t); OP(add, IO(1), t, u); OP(mul, u, IO(2), IO(3));")}
{operation("CHECKED", 2, 1, "SimValue t; OP(shl, IO(1), 7, t); OP(xor, t, IO(2), IO(3));", extra="<trap/>")}
{operation("FIELD", 3, 1, "SimValue t; OP(shru, IO(1), IO(2), t); OP(xor, t, IO(3), IO(4));")}
{operation("WIDE", 2, 1, "SimValue t, u; OP(sxhw, IO(1), t); OP(mul64, t, IO(2), t); OP(shr64, t, 20, t); OP(shr64, IO(1), 8, u); OP(xor64, t, u, IO(3));")}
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

    def check(self, edits, body, values, name, is_selected):
        """The body computes on a, b and c, and must agree with the host."""
        source = f"""#include <stdio.h>
            #include <stdlib.h>
            volatile int values[] = {{{values}}};
            __attribute__((noinline)) void stop_unless(int x, int goes) {{ if (!goes) {{ printf("%d", x); exit(0); }} }}
            __attribute__((noinline)) int f(int a, int b, int c) {{ {body} }}
            int main(void) {{ printf("%d", f(values[0], values[1], values[2])); }}"""
        machine = self.edited(SMALL, edits)
        with self.subTest(edits=edits, body=body):
            self.assertEqual(f"= {name} " in self.selected(source, machine=machine).split("function f\n")[1].split("function ")[0], is_selected)
            self.assertEqual(self.output(source, machine=machine), self.host_output(source))

    def test_values_must_fit_operands_and_ports(self):
        for name, ports, body, is_selected in [
            ("mac16", "", "a + b * c", False), ("mac16", "", "a + (short)b * (short)c", True),
            ("mac32", "in2,OWN.in3", "a + b * c", False), ("mac32", "in2,OWN.in3", "a + (short)b * (short)c", False),
            ("mac32", "in2,OWN.in3", "a + (b & 65535) * (c & 255)", True), ("mac32", "out1", "a + b * c", False),
            ("mac32", "out1", "(a >> 20) + (b >> 26) * (c >> 26)", True),
            ("least", "in2", "({ b &= 65535; a < b ? a : b; }) ^ c", False),
        ]:
            edits = f"add-unit OWN {name}" + (f" set-port OWN.{ports} width=16" if ports else "")
            self.check(edits, f"return {body};", "5, 0x1c0a0, -3", name, is_selected)

    def test_traps_stay_where_the_source_has_them(self):
        for name, body, values, is_selected in [
            ("sumquot", "stop_unless(a + b, b); return a / b;", "5, 0, 0", False), ("sumquot", "return (a + b) * (a / b);", "50, 7, 0", True),
            ("sumquot", "for (int i = 0; i < c; i++) if ((b = values[1])) values[0] = (a + b) * (a / b); return a;", "5, 0, 9", True),
            ("idlequot", "return a * b;", "5, 0, 0", False), ("checked", "return a << 7 ^ b;", "5, 0, 0", False),
        ]:
            self.check(f"add-unit OWN {name}", body, values, name, is_selected)

    def test_an_operation_that_saves_nothing_is_left(self):
        self.check("add-unit OWN mix latency=9", "return a << 7 ^ b;", "1, 2, 3", "mix", False)
        self.check("add-unit OWN mix", "values[0] = a << 7; return a << 7 ^ b;", "1, 2, 3", "mix", False)
        source = self.write("a.c", "volatile int v; int main(void) { for (int i = 0; i < 4096; i++) v = i; }")
        plain, more = (compile_and_run(machine, source).statistics["cycles"] for machine in (SMALL, self.edited(SMALL, "add-unit OWN add_eq")))
        self.assertLessEqual(more, plain)

    def test_post_increments(self):
        """Streams in both directions, of any length from 0, beside accesses that they may meet."""
        source = """#include <stdio.h>
            int x[300], y[300]; volatile int count = 100;
            __attribute__((noinline)) int dot(int *p, int *q, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i] * q[-2 * i]; return s; }
            __attribute__((noinline)) void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = i ^ n; }
            __attribute__((noinline)) void smear(int *p, int n) { for (int i = 0; i < n; i++) p[i + 2] += p[i] >> 1; }
            int main(void) { unsigned sum = 0;
                for (int n = 0; n <= count; n += 1 + n / 4) { fill(x + 1, n); fill(y, 2 * n); smear(x, n); NAMED sum = sum * 3 + dot(x, y + 2 * n, n); }
                printf("%u", sum); }"""
        plain, named = source.replace("NAMED", ""), source.replace("NAMED", "_TCE_ILD_INIT(0, 4);")
        expected = self.host_output(plain)
        small = self.edited(SMALL, "set-space data bytes=65536")
        custom, kept = (self.edited(small, f"add-operation LSU {names}") for names in ("load_on,store_on", "ild_init,ild32,ist_init,ist32"))
        cycles = compile_and_run(small, self.write("a.c", plain)).statistics["cycles"]
        for machine, names in [(custom, ["= load_on ", "= store_on "]), (kept, ["= ild32 ", " ist32 "])]:
            selected, outcome = self.selected(plain, machine=machine), compile_and_run(machine, self.write("a.c", plain))
            self.assertEqual([name in selected for name in names], [True, True])
            self.assertEqual(outcome.output.decode(), expected)
            self.assertLess(outcome.statistics["cycles"], cycles)
        self.assertNotIn("= ild32 ", self.selected(named, machine=kept))
        self.assertNotIn("= ild32 ", self.selected(plain, machine=self.edited(kept, "set-space data bytes=131072")))

    def test_a_shift_keeps_its_mask(self):
        self.check("add-unit OWN field", "return (unsigned)a >> (b & 31) ^ c;", "0x12345678, 40, 1", "field", True)

    def test_emulated_dags_agree_with_their_units(self):
        source = """#include <stdio.h>
            volatile int values[] = {3, 32, 40, -7, 0x1234f678};
            int main(void) { for (int i = 0; i < 25; i++) { int a = values[i / 5], b = values[i % 5]; printf("%x %x ", _tce_wide(a, b), _tce_field(a, b, 1)); } }"""
        self.assertEqual(self.output(source, "-Os"), self.output(source, "-Os", machine=self.edited(SMALL, "add-unit OWN wide,field")))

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

    def test_narrow_results(self):
        """An asm gets the unit's whole word, with or without the unit. A macro gives the declared type."""
        cases = (("truncwh", -5, 0xfffb), ("chs", 0xc500, -5), ("chs", 0x7b00, 32767), ("chs", 0xfc00, -32768), ("chsu", 0xc500, 0),
                 ("chs", 0x7e00, 0), ("chsu", 0x7b00, 57344), ("chsu", 0x7c00, 65535), ("cih", -5, 0xc500), ("csh", 0xfffb, 0xc500), ("negh", 0x4500, 0xc500))
        checks = "".join(f'in = {given}; asm("{name}" : "=r"(out) : "r"(in)); if (out != {wanted}) return {number};'
                         for number, (name, given, wanted) in enumerate(cases, 1))
        source = self.write("a.c", f"volatile int in; int main(void) {{ int out; {checks} in = -5; return _tce_truncwh(in) == -5 ? 0 : 99; }}")
        for machine in SMALL, self.edited(SMALL, "add-unit NARROW truncwh,chs,chsu,cih,csh,negh"):
            compile_and_run(machine, "-Os", source)


if __name__ == "__main__":
    unittest.main()
