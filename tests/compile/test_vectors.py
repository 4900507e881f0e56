"""Vector machines: what is selected from plain C, and that it computes what the host does."""
import random
import re
import unittest
import xml.etree.ElementTree as xml

from common import SMALL, CompilerTest
from harness import MACHINES, ROOT, compile_and_run, run
from vector_model import MEMORY, SCALAR_INPUTS

SIMD = MACHINES / "simd128.adf"
LOOPS = ROOT / "tests/compile/programs/vector_loops.c"
BLEND = """<osal version="0.1"><operation><name>BLEND16X8</name><inputs>2</inputs><outputs>1</outputs>
<in id="1" type="UIntWord" element-width="16" element-count="8"/><in id="2" type="UIntWord" element-width="16" element-count="8"/>
<out id="3" type="UIntWord" element-width="16" element-count="8"/>
<trigger-semantics>Var mixed, bias; OP(xor128, IO(1), IO(2), mixed); OP(bcast16x8, 5, bias); OP(add16x8, mixed, bias, IO(3));</trigger-semantics>
</operation></osal>"""
ARRAYS = """int printf(const char *, ...);
unsigned short a[64], b[64], c[64];
volatile int zero;
static void fill(void) { for (int i = 0; i < 64; i++) a[i] = i * 999 + zero, b[i] = i * i * 77 + zero; }
static void show(void) { unsigned sum = 0; for (int i = 0; i < 64; i++) sum = sum * 31 + c[i + zero]; printf("%x", sum); }
"""


def calls_of_every_family():
    """A program that names one operation of each family of simd128, and prints the bytes of each result."""
    generator, families = random.Random(1), {}
    for operation in xml.parse(SIMD).iter("operation"):
        match = re.fullmatch(r"([a-z]+)(\d+x\d+|128)", operation.findtext("name"))
        if match and match[1] not in MEMORY:
            inputs = ["count" if index in SCALAR_INPUTS.get(match[1], []) else f"in[{index}]"
                      for index in range(len(operation.findall("pipeline/reads")))]
            families.setdefault(match[1], []).append(f"SHOW(_tce_{match[0]}({', '.join(inputs)}));")
    rows = ", ".join("{" + ", ".join(map(str, generator.randbytes(16))) + "}" for _ in range(3))
    return f"""int printf(const char *, ...);
        typedef unsigned char bytes __attribute__((vector_size(16)));
        volatile bytes in[3] = {{{rows}}};
        volatile int count = 21;
        __attribute__((noinline)) void show(const void *p, int n) {{ while (n--) printf("%02x", ((const unsigned char *)p)[n]); printf("\\n"); }}
        #define SHOW(call) {{ __auto_type result = call; show(&result, sizeof result); }}
        int main(void) {{
            {" ".join(generator.choice(calls) for calls in families.values())}
            bytes loaded, stored[2] = {{0}};
            _TCE_ULD128((char *)in + 3, loaded); _TCE_UST128((char *)stored + 5, loaded); SHOW(_tce_ld128(stored));
        }}"""


class Vectors(CompilerTest):
    def triggers(self, machine, *arguments):
        outcome = compile_and_run(machine, *arguments)
        return outcome.output.decode(), outcome.statistics["operation_triggers"]

    def test_idioms(self):
        output, triggers = self.triggers(SIMD, "-O3", LOOPS)
        self.assertEqual(output, self.host_output(LOOPS.read_text()))
        for name in ("addsatu8x16", "dot8x16", "dot16x8", "sadu8x16", "avgu8x16", "packsat32x4", "wmullo16x8", "macf32x4", "shuffle8x16",
                     "redmax16x8", "mulhiu16x8", "even8x16"):
            self.assertIn(name, triggers)

    def check_marked_loops(self, source):
        """Returns the host's output."""
        said = run("ttacc", "-a", SIMD, "-O3", "--remarks", source, "-o", self.folder / "a.tpef").stderr.decode()
        vectorised = set(map(int, re.findall(r":(\d+): remark: the loop is vectorised", said)))
        marks = {number: match[1] for number, line in enumerate(source.read_text().splitlines(), 1)
                 if (match := re.search(r"/\* (yes|no) \*/", line))}
        self.assertEqual({number: "yes" if number in vectorised else "no" for number in marks}, marks)
        expected = self.host_output(source.read_text())
        self.assertEqual(run("ttasim", "-a", SIMD, "-p", self.folder / "a.tpef", "--strict").stdout.decode(), expected)
        return expected

    def test_widened_hazards(self):
        self.check_marked_loops(LOOPS.with_name("widened_hazards.c"))

    def test_widened_loops(self):
        source = LOOPS.with_name("widened_loops.c")
        expected = self.check_marked_loops(source)
        self.assertEqual(compile_and_run(self.edited(MACHINES / "big_endian.adf", "add-vectors 256"), "-O3", source).output.decode(), expected)

    def test_edges(self):
        source = LOOPS.with_name("vector_edges.c")
        expected = self.host_output(source.read_text())
        for machine in SIMD, self.edited(MACHINES / "word64.adf", "add-vectors 1024"):
            self.assertEqual(compile_and_run(machine, "-O3", source).output.decode(), expected)

    def test_a_test_for_overlap_holds_for_one_entry(self):
        """Each round reads what the one before wrote, so no pass may take the two buffers to be apart throughout."""
        source = """int printf(const char *, ...);
            unsigned cells[200], *rows[20];
            volatile int zero;
            __attribute__((noinline)) void mirror(int rounds) {
                for (int round = 0; round < rounds; round++) {
                    unsigned *from = rows[round], *to = rows[round + 1];
                    for (int i = 0; i < 64; i++) to[63 - i] = from[i] * 3 + 1;
                }
            }
            int main(void) {
                for (int i = 0; i < 200; i++) cells[i] = i * i + zero, rows[i % 20] = cells + i % 2 * 100 + zero;
                for (int i = 0; i < 1000; i++) mirror(5 + zero);
                printf("%x %x", cells[zero], cells[zero + 163]);
            }"""
        listing = run("ttacc", "-a", SIMD, "-O3", "--print-after=vectorise", "-o", self.folder / "a.tpef", self.write("a.c", source)).stderr.decode()
        body = listing.split('mirror"(')[1].split("\n}")[0]
        tagged = set(re.findall(r"!noalias (!\d+)", body))
        self.assertTrue(tagged)
        self.assertLessEqual(tagged, set(re.findall(r"noalias.scope.decl\(metadata (!\d+)", body)))
        self.assertIn("barrier", self.selected(source, "-O3", machine=SIMD).split("function mirror")[1].split("function")[0])
        self.assertEqual(self.output(source, "-O3", machine=SIMD), self.host_output(source))

    def test_other_machines(self):
        expected = self.host_output(LOOPS.read_text())
        sparse = "add-vectors 128 units=no size=5 add-unit VL ld128,st128 add-unit V add8x16,sub8x16,gt8x16,and128,xor128,add32x4"
        for machine in (self.edited(MACHINES / "big_endian.adf", "add-vectors 256"), self.edited(SMALL, sparse), self.edited(SMALL, "add-vectors 32")):
            with self.subTest(machine=machine.name):
                self.assertEqual(compile_and_run(machine, "-O3", LOOPS).output.decode(), expected)

    def test_a_limit_with_an_undefined_lane_still_clamps(self):
        source = """int printf(const char *, ...);
            typedef short wide __attribute__((vector_size(16)));
            typedef signed char narrow __attribute__((vector_size(8)));
            volatile narrow a = {-90, 3, -4, 100, -128, 127, -1}, b = {5, 4, 3, 100, 1, -2, 0}, c;
            int main(void) {
                wide sum = (__builtin_convertvector(a, wide) >> 1) + (__builtin_convertvector(b, wide) & 127), zero = {0};
                sum = __builtin_elementwise_max(sum, __builtin_shufflevector(zero, zero, 0, 1, 2, 3, 4, 5, 6, -1));
                c = __builtin_convertvector(__builtin_elementwise_min(sum, zero + 127), narrow);
                for (int i = 0; i < 7; i++) printf("%d ", c[i]);
            }"""
        self.assertEqual(self.output(source, machine=SIMD), self.host_output(source))

    def test_a_choice_rejects_undefined_lanes(self):
        """On machines that choose by masks, with a whole register of such lanes."""
        for size, units in (4, "add-unit V gt8x4,gtu8x4"), (16, "add-unit VL ld128,st128 add-unit V gt8x16,gtu8x16,and128,xor128"):
            lanes = ", ".join(map(str, [*range(size), *[-1] * size]))
            source = f"""extern "C" int printf(const char *, ...);
                typedef unsigned char half __attribute__((vector_size({size}))), whole __attribute__((vector_size({2 * size})));
                volatile half a;
                volatile whole b, c, d;
                int main() {{
                    for (int i = 0; i < {2 * size}; i++) a[i / 2] = 1, b[i] = i + 2, c[i] = i < 2 ? 0 : 9;
                    half x = a;
                    whole y = b, z = c;
                    d = z > 7 ? y : __builtin_shufflevector(x, x, {lanes});
                    for (int i = 0; i < {2 * size}; i++) printf("%d ", d[i]);
                }}"""
            machine = self.edited(SMALL, f"add-vectors {8 * size} units=no {units}")
            with self.subTest(size=size):
                self.assertEqual(self.output(source, machine=machine, name="a.cpp").split(), ["1", "1", *map(str, range(4, 2 * size + 2))])

    def test_it_can_be_switched_off(self):
        source = ARRAYS + "int main(void) { fill(); for (int i = 0; i < 64; i++) c[i] = a[i] + b[i]; show(); }"
        self.assertIn("add16x8", self.selected(source, machine=SIMD))
        self.assertNotIn("add16x8", self.selected(source, "--disable=vectorise", machine=SIMD))

    def test_remarks(self):
        source = self.write("a.c", """int a[999], b[999]; float f[999]; volatile float out;
            int main(void) {
                for (int i = 0; i < 999; i++) a[i] = b[i] + i;
                for (int i = 0; i < 999; i++) b[i] *= a[i];
                for (int i = 1; i < 999; i++) a[i] = a[i - 1] * 3 + b[i];
                for (int i = 0; i < 999; i++) f[i] = b[a[i] & 63];
                float sum = 0; for (int i = 0; i < 999; i++) sum += f[i];
                out = sum; }""".replace(";\n                for", '; asm("" :: "r"(a), "r"(b), "r"(f) : "memory");\n for'))
        said = run("ttacc", "-a", self.edited(SIMD, "remove-unit VMUL"), "--remarks", source, "-o", self.folder / "a.tpef").stderr.decode()
        remarks = dict(re.findall(r"a\.c:(\d+): remark: the loop is (.*)", said))
        self.assertEqual(remarks["3"], "vectorised, 4 trips at a time")
        for line, reason in (("4", "lacks mul32x4"), ("5", "trip"), ("6", "constant step"), ("7", "-ffast-math")):
            self.assertRegex(remarks[line], f"^not vectorised: .*{reason}")

    def test_own_operation(self):
        self.write("blend.opp", BLEND)
        (self.folder / "base.adf").write_bytes(SIMD.read_bytes())
        machine = self.edited(self.folder / "base.adf", "add-unit BLEND blend16x8")
        plain = ARRAYS + "int main(void) { fill(); for (int i = 0; i < 64; i++) c[i] = (a[i] ^ b[i]) + 5; show(); }"
        named = ARRAYS + """typedef unsigned short lanes __attribute__((vector_size(16), aligned(2)));
            int main(void) { fill(); for (int i = 0; i < 64; i += 8) *(lanes *)(c + i) = _tce_blend16x8(*(lanes *)(a + i), *(lanes *)(b + i)); show(); }"""
        for source, level in ((plain, "-O3"), (named, "-O3"), (named, "-O0")):
            output, triggers = self.triggers(machine, level, self.write("a.c", source))
            self.assertEqual((output, triggers["blend16x8"]), (self.host_output(plain), 8))
        wrong = self.write("b.c", "int main(void) { int x = 1; _TCE_BLEND16X8(x, x, x); return x; }")
        self.assertIn("operand 1 of 'blend16x8' must be a vector of 128 bits", self.refusal("-a", machine, wrong))

    def test_macros_need_no_unit(self):
        """Split in two on one machine, and done by scalars on the other."""
        source, big = calls_of_every_family(), MACHINES / "big_endian.adf"
        for whole, lacking, level in (SIMD, SMALL, "-O0"), (self.edited(big, "add-vectors 128"), self.edited(big, "add-vectors 64"), "-O1"):
            with self.subTest(machine=lacking.name):
                self.assertEqual(self.output(source, level, machine=lacking), self.output(source, "-O1", machine=whole))
        self.assertIn("_TCE_ADD8X3", self.refusal("-a", SMALL, self.write("b.c", "int main(void) { int x = 0; _TCE_ADD8X3(x, x, x); }")))

    def test_a_new_unit_gets_loads_and_stores(self):
        self.write("blend.opp", BLEND)
        self.write("triple.opp", """<osal version="0.1"><operation><name>TWICE</name><inputs>1</inputs><outputs>1</outputs>
            <in id="1" type="UIntWord" element-width="32" element-count="3"/><out id="2" type="UIntWord" element-width="32" element-count="3"/>
            <trigger-semantics>OP(add32x4, IO(1), IO(1), IO(2));</trigger-semantics></operation></osal>""")
        base = self.write("base.adf", SMALL.read_text())
        for name, shape, call, expected in (("add32x2", "int, 2", "x, x", "14 2"), ("blend16x8", "short, 8", "x, x + x", "14 8"),
                                            ("twice", "int, 3", "x", "14 2")):
            source = """int printf(const char *, ...);
                #define LANES(type, count) type __attribute__((ext_vector_type(count)))
                typedef LANES(%s) lanes; volatile lanes given = 1;
                int main(void) { lanes x = given, y; x[0] = 7; _TCE_%s(%s, y); printf("%%d %%d", y[0], y[1]); }""" % (shape, name.upper(), call)
            machine = self.folder / f"{name}.adf"
            with self.subTest(name=name):
                note = run("tta", "edit", "-a", base, "-o", machine, "add-unit", "V", name).stderr.decode()
                self.assertRegex(note, r"note: .* unit V, so it also got the unit VLSU\d+ and .*register file")
                output, triggers = self.triggers(machine, self.write("a.c", source))
                self.assertEqual((output, triggers[name]), (expected, 1))
                bare = self.edited(machine, "remove-unit", re.search(r"VLSU\d+", note)[0])
                self.assertNotIn("VLSU", bare.read_text())
                self.assertEqual(self.output(source, machine=bare), expected)
        self.assertNotIn("VLSU", self.edited(base, "add-unit V add8x16 add-unit OWN ld128,st128").read_text())

    def test_shorts_become_halves(self):
        source = """int printf(const char *, ...);
            typedef _Float16 Half;
            volatile short s = -300; volatile unsigned short u = 40000; const short k = 5;
            static Half same(Half h) { return h; }
            static Half given(short x) { return x; }
            int main(void) {
                Half row[8] = {s, (Half)u, k, [5] = (short)(Half)s}, later;
                later = s ? (short)7 : u;
                printf("%d %d %d %d %d %d %d", (int)row[0], (int)row[1], (int)row[2], (int)row[5], (int)later, (int)same(s), (int)given(s));
            }"""
        for machine in SMALL, MACHINES / "big_endian.adf":
            self.assertEqual(self.output(source, "-O1", machine=machine), "-300 40000 5 -300 7 -300 -300")

    def test_vectors_of_halves_are_only_moved(self):
        source = """typedef _Float16 H __attribute__((vector_size(8))); typedef float F __attribute__((vector_size(16)));
            volatile short s = 3; H rows[2];
            int main(void) { H h = {s, 2, 3, 4}, *p = rows; p++; *p = h; h = p[0], h[1] += h[0]; STEP; return h[1]; }"""
        compile_and_run(SMALL, "-DSTEP=", self.write("a.c", source), status=5)
        for step in "h = h * h", "h += h", "h = -h", "(void)(h < h)", "(void)__builtin_convertvector(h, F)":
            self.assertIn("computes on a vector of halves", self.refusal("-a", SMALL, f"-DSTEP={step}", self.folder / "a.c"))
        compile_and_run(SMALL, "--short-double", "-DSTEP=h = h * h", self.folder / "a.c", status=25)

    def test_halves(self):
        source = """int printf(const char *, ...);
            volatile _Float16 values[] = {0.1, -3, 2049, 6e-8, 60000, 0};
            __attribute__((noinline)) _Float16 product(_Float16 a, _Float16 b) { return a * b; }
            int main(void) {
                for (int i = 0; i < 6; i++)
                    for (int j = 0; j < 5; j++) {
                        _Float16 a = values[i], b = values[j];
                        union { _Float16 real[3]; unsigned short bits[3]; } all = {{product(a, b), a + b, a / b}};
                        printf("%x %x %x %d %d\\n", all.bits[0], all.bits[1], all.bits[2], a < b, (int)a);
                        printf("%d\\n", (_Float16)(all.real[0] + 1) > 9);
                    }
            }"""
        expected = self.host_output(source)
        self.assertEqual(self.output(source), expected)
        output, triggers = self.triggers(self.edited(SMALL, "add-unit H cfh,chf,mulh,addh,lth"), self.write("a.c", source))
        self.assertEqual((output, triggers["mulh"], triggers["addh"]), (expected, 30, 60))


if __name__ == "__main__":
    unittest.main()
