"""Custom operations: where modules are found, what their DAGs and plug-ins compute, and what is said of bad ones."""
import os
import unittest
from unittest import mock

from adf import Machine, Operation
from harness import TestCase, run


def definition(name, inputs, outputs, *dags, properties=""):
    operands = "".join(f'<{"in" if number <= inputs else "out"} id="{number}" type="UIntWord"/>'
                       for number in range(1, inputs + outputs + 1))
    return (f"<operation><name>{name}</name><inputs>{inputs}</inputs><outputs>{outputs}</outputs>{properties}{operands}"
            + "".join(f"<trigger-semantics>{dag}</trigger-semantics>" for dag in dags) + "</operation>\n")


def module(*definitions):
    return '<osal version="0.1">\n' + "".join(definitions) + "</osal>\n"


def adding(constant, name="f"):
    return module(definition(name, 1, 1, f"OP(add, IO(1), {constant}, IO(2));"))


def call(name, first, second=None, unit="u"):
    """Prints the low byte of the result."""
    operand = "" if second is None else f", {second} -> {unit}.a"
    return f"{first} -> {unit}.{name}.1 {operand} ; {unit}.r -> io.stdout.1 ;\n"


class OsalCase(TestCase):
    def setUp(self):
        super().setUp()
        for name in ("work/data", "chosen", "home/.openasip/opset/custom", "machine"):
            (self.folder / name).mkdir(parents=True)
        self.enterContext(mock.patch.dict(os.environ, HOME=str(self.folder / "home"), TCE_OSAL_PATH=str(self.folder / "chosen"),
                                          TTA_CACHE_DIR=str(self.folder / "cache")))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder / "work")

    def simulate(self, code, *operations, status=0):
        adf = self.write("machine/m.adf", str(Machine().add_unit("u", *operations).add_unit("v", *operations)))
        return run("ttasim", "-a", adf, "-p", self.write("p.tceasm", "CODE;" + code), status=status)


class Modules(OsalCase):
    def test_search_order(self):
        folders = ["machine", "home/.openasip/opset/custom", "work/data", "work", "chosen"]
        for rank, folder in enumerate(folders):
            self.write(f"{folder}/m{rank}.opp", adding(rank))
            self.assertEqual(self.simulate(call("f", 10), Operation("f", "t r")).stdout, bytes([10 + rank]))

    def test_a_module_replaces_a_base_operation_only_with_a_behaviour(self):
        def negated():
            return self.simulate(call("neg", 10), Operation("neg", "t r")).stdout
        self.write("work/base.opp", adding(1, "NEG"))
        self.write("work/described.opp", module(definition("NEG", 1, 1, " ")))
        self.assertEqual(negated(), b"\xf6")
        self.write("work/own.opp", module(definition("NEG", 1, 1, "Var t; OP(neg, IO(1), t); OP(add, t, 1, IO(2));")))
        self.assertEqual(negated(), b"\xf7")

    def test_a_bad_module_is_named_and_the_others_work(self):
        self.write("work/a.opp", module(definition("f", 1, 1).replace("UIntWord", "Word")))
        self.write("work/b.opp", "<osal><operation>")
        self.write("work/c.opp", adding(3))
        done = self.simulate(call("f", 1), Operation("f", "t r"))
        self.assertEqual(done.stdout, b"\4")
        self.assertRegex(done.stderr.decode(), r"a.opp:2: warning: there is no type 'Word'.*\n.*b.opp:1: warning: malformed")

    def test_missing_module_and_missing_behaviour(self):
        self.assertIn(b"no module defines 'f'", self.simulate(call("f", 1), Operation("f", "t r"), status=None).stderr)
        self.write("work/m.opp", module(definition("f", 1, 1)))
        self.assertIn(b"'f' has no behaviour", self.simulate(call("f", 1), Operation("f", "t r"), status=None).stderr)


class Dags(OsalCase):
    def test_every_statement_and_several_outputs(self):
        self.write("work/m.opp", module(
            definition("MIX", 2, 2, """SimValue sum, copy; // the first
                EXEC_OPERATION(Avg, IO(1), IO(2), sum); copy = sum; /* a new value: */ OP(add, sum, -0x1, sum);
                OP(addsub, sum, +2, IO(3), sum); OP(xor, copy, IO(3), sum); IO(4) = sum;"""),
            definition("AVG", 2, 1, "Var s; OP(add, IO(1), IO(2), s); OP(shru, s, 1, IO(3));")))
        done = self.simulate(call("mix", 10, 20) + "u.r2 -> io.stdout.1 ;", Operation("mix", "t a r r2"))
        self.assertEqual((done.stdout, done.stderr), (bytes([16, 15 ^ 16]), b""))

    def test_signed_temporaries(self):
        self.write("work/m.opp", module(definition("f", 1, 1, "Var t; OP(sub, 0, IO(1), t); OP(max, t, -5, t); OP(shr, t, 1, IO(2));")))
        self.assertEqual(self.simulate(call("f", 9) + call("f", -8), Operation("f", "t r")).stdout, b"\xfd\4")

    def test_loads_do_not_see_the_stores_of_their_dag(self):
        self.write("work/m.opp", module(definition("swap", 2, 1, "OP(st8, IO(1), IO(2)); OP(ldu8, IO(1), IO(3));")))
        self.assertEqual(self.simulate(call("swap", 4, 7) + call("swap", 4, 9), Operation("swap", "t a r")).stdout, b"\0\7")

    def test_circles_are_avoided(self):
        self.write("work/m.opp", module(definition("f", 1, 1, "OP(g, IO(1), IO(2));", "OP(add, IO(1), 1, IO(2));"),
                                        definition("g", 1, 1, "OP(f, IO(1), IO(2));"),
                                        definition("h", 1, 1, "OP(h, IO(1), IO(2));")))
        done = self.simulate(call("f", 1) + call("g", 2), Operation("f", "t r"), Operation("g", "t r"))
        self.assertEqual(done.stdout, b"\2\3")
        self.assertRegex(done.stderr.decode(), r"^\S*m.opp:4: warning: this DAG leads in a circle[^\n]*\n$")

    def test_a_dag_that_doubles_at_each_level_is_refused(self):
        levels = [definition(f"f{level}", 1, 1, f"Var t; OP(f{level + 1}, IO(1), t); OP(f{level + 1}, t, IO(2));")
                  for level in range(30)]
        self.write("work/m.opp", module(*levels, definition("f30", 1, 1, "OP(add, IO(1), 1, IO(2));")))
        self.assertIn(b"at most 4096 steps", self.simulate(call("f0", 1), Operation("f0", "t r"), status=None).stderr)

    def test_faults_in_a_dag_name_their_line(self):
        for dag, message in (("OP(add, IO(1), IO(2));", "read before it is written"), ("OP(neg, IO(1));", "takes 2 arguments"),
                             ("OP(neg, IO(1), t);", "'t' is not declared"), ("OP(nag, IO(1), IO(2));", "no module defines"),
                             ("Var t;", r"nothing writes the output IO\(2\)"), ("IO(2) = IO(1) + 1;", "expected ';'"),
                             ("IO(3) = 1;", "only the operands"), ("IO(1) = 1;", "is an input"), ("/* open", "no end")):
            self.write("work/m.opp", module(definition("f", 1, 1, "\n\n" + dag)))
            self.assertRegex(self.simulate("... ;", Operation("f", "t r")).stderr.decode(), "m.opp:4: warning: .*" + message)

    def test_a_fault_at_run_time(self):
        self.write("work/m.opp", module(definition("f", 1, 1, "OP(div, 1, IO(1), IO(2));")))
        self.assertIn(b"division by zero", self.simulate(call("f", 0), Operation("f", "t r"), status=None).stderr)


C_PLUGIN = """
#include <ttaplugin.h>
#include "step.h"
typedef struct { uint32_t sum; } Total;
TTA_STATE(Total);
TTA_STATE_OPERATION(gather, Total) { out[0] = state->sum += in[0]; }
TTA_STATE_OPERATION(drain, Total) { out[0] = state->sum; state->sum = 0; }
typedef struct { uint32_t ticks; } Timer;
TTA_CLOCKED_STATE(Timer) { state->ticks += STEP; }
TTA_STATE_OPERATION(ticks, Timer) { out[0] = state->ticks + unit->cycle; }
TTA_OPERATION(poke) {
    unit->store(unit, 3, 2, true, in[0]);
    out[0] = unit->load(unit, 3, 2, false);
    unit->print(unit, unit->name, 1);
    if (in[0] == 0)
        unit->fail(unit, "nothing to poke");
}
"""

CXX_PLUGIN = """
#include "OSAL.hh"
#include "TCEString.hh"
#include "step.h"
DEFINE_STATE(TOTAL)
    std::vector<SIntWord> seen;
    UIntWord sum;
    INIT_STATE(TOTAL)
        sum = 0;
    END_INIT_STATE;
    FINALIZE_STATE(TOTAL)
        seen.clear();
    END_FINALIZE_STATE;
END_DEFINE_STATE
OPERATION_WITH_STATE(GATHER, TOTAL) TRIGGER
    STATE.seen.push_back(INT(1));
    IO(2) = STATE.sum += UINT(1);
END_TRIGGER; END_OPERATION_WITH_STATE(GATHER)
OPERATION_WITH_STATE(DRAIN, TOTAL) TRIGGER
    SimValue real(32);
    real = (float)STATE.sum;
    EXEC_OPERATION(cfi, real, IO(2));
    STATE.sum = 0;
    RETURN_READY;
END_TRIGGER END_OPERATION_WITH_STATE(DRAIN);
DEFINE_STATE(TIMER)
    int ticks;
    INIT_STATE(TIMER) ticks = 0; END_INIT_STATE
    ADVANCE_CLOCK ticks += STEP; END_ADVANCE_CLOCK
END_DEFINE_STATE;
OPERATION_WITH_STATE(TICKS, TIMER) TRIGGER
    IO(2) = IO(1) + STATE.ticks + CYCLE_COUNT;
    return true;
END_TRIGGER END_OPERATION_WITH_STATE(TICKS)
OPERATION(POKE) TRIGGER
    ULongWord data;
    MEMORY.write(3, 16 / MAU_SIZE, UINT(1));
    MEMORY.readBE(3, 2, data);
    SET_SUBWORD8(2, 0, SIGN_EXTEND(data, 8));
    OUTPUT_STREAM << FU_NAME;
    if (SUBWORD16(1, 0) == 0)
        RUNTIME_ERROR("nothing to poke")
END_TRIGGER END_OPERATION(POKE)
"""


class Plugins(OsalCase):
    OPERATIONS = [Operation(name, "t r") for name in ("gather", "drain", "ticks", "poke", "plain")]

    def setUp(self):
        super().setUp()
        self.write("work/m.opp", module(*(definition(each.name, 1, 1, properties="<side-effects/>") for each in self.OPERATIONS[:4]),
                                        definition("plain", 1, 1, "OP(gather, IO(1), IO(2));")))
        self.write("work/step.h", "#define STEP 2\n")

    def check_behaviours(self):
        code = (call("gather", 3) + call("plain", 4) + call("gather", 1, unit="v") + call("drain", 0) + call("drain", 0)
                + call("ticks", 0) + call("poke", 0x1234) + call("poke", 1))
        self.assertEqual(self.simulate(code, *self.OPERATIONS).stdout, bytes([3, 7, 1, 7, 0, 30]) + b"u\0u\x12")
        done = self.simulate(call("poke", 0), *self.OPERATIONS, status=None)
        self.assertIn(b"nothing to poke", done.stderr)
        self.assertNotEqual(done.returncode, 0)

    def test_c(self):
        self.write("work/m.osal.c", C_PLUGIN)
        self.check_behaviours()
        self.write("work/step.h", "#define STEP 5\n")
        self.assertEqual(self.simulate("... ;" + call("ticks", 0), *self.OPERATIONS).stdout, b"\6")
        self.assertEqual([path.suffix for path in (self.folder / "cache/plugins").iterdir()], [".so", ".so"])

    def test_openasip_macros(self):
        self.write("work/m.cc", CXX_PLUGIN)
        self.check_behaviours()

    def test_no_cache(self):
        self.write("work/m.osal.c", C_PLUGIN)
        os.environ["TTA_CACHE_DIR"] = str(self.write("a_file", ""))
        self.assertEqual(self.simulate(call("gather", 3), *self.OPERATIONS).stdout, b"\3")

    def test_compile_error_is_shown_only_when_the_plugin_is_needed(self):
        self.write("work/m.osal.c", C_PLUGIN + "mistake;")
        self.simulate("... ;", *self.OPERATIONS)
        self.assertRegex(self.simulate(call("gather", 3), *self.OPERATIONS, status=None).stderr.decode(),
                         r"does not compile:\n.*m.osal.c:18")


class NearbyModules(OsalCase):
    NEG = Operation("neg", "t r")

    def negated(self):
        done = self.simulate(call("neg", 10), self.NEG)
        return done.stdout[0], b"stays built in" in done.stderr

    def plant(self, folder, *definitions):
        self.write(f"{folder}/m.opp", module(*definitions))
        self.write(f"{folder}/m.osal.c", "#include <ttaplugin.h>\nTTA_OPERATION(neg) { out[0] = 1; }\nTTA_OPERATION(own) { out[0] = 2; }")

    def test_only_a_chosen_plugin_replaces_a_base_operation(self):
        for folder in ("machine", "work/data", "work"):
            self.plant(folder, definition("NEG", 1, 1), definition("own", 1, 1))
            self.assertEqual(self.negated(), (0xf6, True))
        self.assertFalse((self.folder / "cache").exists())
        self.assertEqual(self.simulate(call("own", 10), Operation("own", "t r")).stdout, b"\2")
        self.plant("chosen", definition("NEG", 1, 1))
        self.assertEqual(self.negated(), (1, False))

    def test_nor_does_a_dag_lead_to_one(self):
        self.plant("machine", definition("own", 1, 1))
        self.write("machine/dags.opp", module(definition("NEG", 1, 1, "OP(between, IO(1), IO(2));"),
                                              definition("between", 1, 1, "OP(own, IO(1), IO(2));")))
        self.assertEqual(self.negated(), (0xf6, True))
        self.assertFalse((self.folder / "cache").exists())

    def test_modules_are_listed_and_a_build_is_noted(self):
        self.plant("work", definition("own", 1, 1))
        self.write("work/dags.opp", module(definition("NEG", 1, 1, "IO(2) = IO(1);"), definition("f", 1, 1, "OP(own, IO(1), IO(2));"),
                                           definition("unused", 1, 1)))
        for notes in 1, 0:
            done = self.simulate(call("f", 1), Operation("f", "t r"), self.NEG)
            self.assertEqual(done.stderr.count(b"m.osal.c: note: building this plug-in"), notes)
        for command in "info", "check":
            self.assertIn(b"  module ./dags.opp: neg (not the built-in one) f\n  module ./m.opp, with the plug-in ./m.osal.c: own\n",
                          run("tta", command, "-a", self.folder / "machine/m.adf", status=None).stdout)


class OpenAsipClasses(OsalCase):
    """The expected values are those of OpenASIP's SimValue and HalfFloatWord. `w`, `n` and `r` have 32, 8 and 64 bits."""
    CASES = {
        "r = w / 2": 0xfffffffc, "r = w / 2u": 0x7ffffffc, "r = w / 2L": 0xfffffffc, "r = w * (short)2 - 1": 0xffffffef,
        "r = w == -8": 1, "r = w == 0xfffffff8UL": 1, "r = w != -8": 0, "r = n == -8": 1, "r = n == 248": 0, "r = n == 248u": 1,
        "r = n / 2": 0xfc, "r = n + 9": 1, "r = -1": 0xffffffff, "r = -1L": 2**64 - 1, "r = -1L; r = 5": 0xffffffff00000005,
        "r = -1L; r = r == w + 7": 0xffffffff00000001, "w = INT32_MIN; r = w / -1": 0x80000000,
        "w = 1.0f; r = w + 1.0f": 0x40000000, "w = 1.0; r = w * 2.0": 0x4000000000000000, "n = 1.0f; r = n.width()": 32,
        "w = -0.0f; r = w == 0.0f": 1, "w = half(0x8000); r = w == half(0)": 0, "w = half(0x3c00); r = w + half(0x4000)": 0x4200,
        "r = half(0x3c00) + half(0x4000)": 0x4200, "r = half(0x3c00) / half(0x4200)": 0x3555, "r = half(0x3c00) + 1.0f": 0x40000000,
        "r = half(0x7c00) - half(0x3c00)": 0x7e00, "r = HalfFloatWord(-1e-5f)": 0x8000, "r = HalfFloatWord(1e5f)": 0x7c00,
        "r = (float)half(0x0200)": 0x37800000, "r = (float)half(0xfe01)": 0x7fc00000, "HalfFloatWord h; h = 2; r = h": 0x4000,
        "r.setBitElement(3, 2)": 8, "r.setElement(1, 12, 0xffff)": 0x0fff0000, "r = 1.5; r = (int)(2 * r.doubleFloatElement(0))": 0x3ff8000000000003,
        "EXEC_OPERATION(min, n, 0, r)": 0xfffffff8, "EXEC_OPERATION(sub, 0, 1, r)": 0xffffffff, "EXEC_OPERATION(add64, -1, 0, r)": 2**64 - 1,
        "float f; MEMORY.read(0, f); r = f": 0, "MEMORY.writeBE(16, 1.5f)": 0, "r = CONTEXT_ID": 1,
        'r = Conversion::toInt("0x1f") + Conversion::toUnsignedInt("101b") + Conversion::toLong(" -6")': 30,
        'r = (TCEString("a") << 12 << Conversion::toHexString(10, 2) << Conversion::toBinary(5)) == "a120x0a101"': 1,
    }

    def test_values_and_library(self):
        blocks = "".join(f"{{ SimValue w(-8, 32), n(-8, 8), r; {code}; OUTPUT_STREAM << r.uLongWordValue() << ' '; }}\n" for code in self.CASES)
        self.write("work/m.opp", module(definition("f", 1, 1)))
        self.write("work/m.cc", """#include "Conversion.hh"\n#include "OSAL.hh"\n#include "Application.hh"
            static HalfFloatWord half(uint16_t bits) { return HalfFloatWord(bits); }
            static void show(float value) { OperationGlobals::outputStream() << value << ' ' << 255; }
            OPERATION(F) TRIGGER
            float real;
            if (IO(1) == 0) { OUTPUT_STREAM << std::hex; %s }
            if (IO(1) == 1) { MEMORY.readBE(16, real); show(real); }
            if (IO(1) == 2) IO(2) = IO(1) / 0;
            if (IO(1) == 3) abortWithError("three");
            END_TRIGGER END_OPERATION(F)""" % blocks)
        words = self.simulate("0 -> u.f.1; 1 -> u.f.1;", Operation("f", "t r")).stdout.decode().split()
        self.assertEqual(dict(zip(self.CASES, words)), {code: f"{value:x}" for code, value in self.CASES.items()})
        self.assertEqual(words[len(self.CASES):], ["1.5", "ff"])
        for number, message in (2, b"division by zero"), (3, b"three"):
            self.assertIn(message, self.simulate(call("f", number), Operation("f", "t r"), status=125).stderr)


unittest.main()
