"""Custom operations give the same in every engine, whether their DAGs are decoded to steps or run by the host."""
import os
import random
import unittest
from unittest import mock

from adf import Machine, Operation
from harness import TestCase, run
from sample import ENGINES

UNARY = "neg abs sxqw sxhw sxw64 not64 cif negf".split()
BINARY = "add sub mul xor shl shr shru rotl max minu gt addf add64 mul64 shr64 gtu64".split()
PLUGIN = """
#include <ttaplugin.h>
typedef struct { uint32_t ticks; } Timer;
TTA_CLOCKED_STATE(Timer) { state->ticks += 3; }
TTA_STATE_OPERATION(stamp, Timer) {
    out[0] = state->ticks + unit->load(unit, 8, 1, true);
    unit->store(unit, 8, 1, true, in[0]);
    if (in[0] == 0)
        unit->fail(unit, "nothing to stamp");
}
"""


def definition(name, dag):
    semantics = f"<trigger-semantics>{dag}</trigger-semantics>" if dag else ""
    return (f'<operation><name>{name}</name><inputs>2</inputs><outputs>1</outputs><in id="1" type="RawData"/>'
            f'<in id="2" type="RawData"/><out id="3" type="RawData"/>{semantics}</operation>')


def random_dag(draw, others):
    values, text = ["IO(1)", "IO(2)", str(draw.randrange(-40, 40))], ""
    for step in range(draw.randrange(1, 5)):
        name = draw.choice(UNARY + BINARY + others)
        inputs = [draw.choice(values[-2:] if step else values), draw.choice(values)][:1 if name in UNARY else 2]
        text += f"Var v{step}; OP({name}, {', '.join(inputs)}, v{step});"
        values.append(f"v{step}")
    return text + f"OP(shru64, {values[-1]}, {draw.choice([0, 0, 16, 32])}, IO(3));"


class Custom(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, TTA_CACHE_DIR=str(self.folder / "cache")))

    def simulate(self, machine, code, *flags, status=0):
        return run("ttasim", "-a", self.write("m.adf", str(machine)), "-p", self.write("p.tceasm", "CODE;" + code),
                   *flags, status=status)

    def test_decoded_dags_agree_with_the_host(self):
        draw = random.Random(1)
        names = [f"f{number}" for number in range(150)]
        dags = {name: random_dag(draw, names[:min(number, 3)]) for number, name in enumerate(names)}
        machine = Machine()
        for width in 16, 32, 64:
            machine.add_unit(f"u{width}", *(Operation(name, "t a r") for name in names), width=width)
        code = "".join(f"{draw.randrange(-9, 40)} -> u{width}.a [imm.0={draw.getrandbits(32)}]; imm.0 -> u{width}.t.{name};"
                       f"u{width}.r -> rf.1;" for name in names for width in (16, 32, 64))

        def results(prefix):
            self.write("m.opp", f"<osal>{''.join(definition(name, prefix + dag) for name, dag in dags.items())}</osal>")
            return self.simulate(machine, code, "--bus-trace=-").stdout.splitlines()
        # Only the host divides.
        self.assertEqual(results(""), results("Var unused; OP(divu, 1, 1, unused);"))

    def test_plugin_with_state_memory_and_a_fault(self):
        self.write("m.opp", f"<osal>{definition('stamp', None)}</osal>")
        self.write("m.osal.c", PLUGIN)
        machine = Machine().add_unit("u", Operation("stamp", "t a r")).add_unit("alu", Operation("add", "t a r"))
        code = ("5 -> rf.1, -1 -> alu.a; top: top -> cu.t.jump, rf.1 -> u.t.stamp, rf.1 -> alu.t.add;"
                "u.r -> io.t.stdout, alu.r -> rf.1; ...;\n")
        for engine in ENGINES:
            done = self.simulate(machine, code, *engine, status=125)
            self.assertEqual(list(done.stdout), [3, 12 + 5, 21 + 4, 30 + 3, 39 + 2])
            self.assertIn(b"cycle 16, instruction 1", done.stderr)


if __name__ == "__main__":
    unittest.main()
