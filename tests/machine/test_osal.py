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


unittest.main()
