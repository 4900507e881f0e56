"""Programs that go wrong if the scheduler forgets one of its preconditions."""
import contextlib
import itertools
import re
import subprocess
import unittest
from pathlib import Path

from harness import MACHINES, ROOT, TestCase, compile_and_run, run

HAZARDS = Path(__file__).with_name("programs") / "hazards"
DSP6, SMALL3 = MACHINES / "dsp6.adf", MACHINES / "small3.adf"


def lagged_loops():
    """A loop for each order of a load and a store, each lag between them, each direction and two sizes."""
    bodies = ("p[i] = q[i + {lag}] * 65281 + i;", "p[i] = i * 77; sum += q[i + {lag}] * 127;",
              "if ((i * i * i + sum) & 4) sum += q[i + {lag}]; p[i] = i;")
    heads = ("int i = 0; i < n; i++", "int i = n; i > 0; i--")
    loops = list(itertools.product(bodies, heads, (-5, -2, -1, 1, 3), ("unsigned", "unsigned char")))
    text = "#include <stdio.h>\nunsigned data[48]; volatile int count = 21, start = 12;\n"
    for number, (body, head, lag, kind) in enumerate(loops):
        text += (f"__attribute__((noinline)) unsigned loop{number}(unsigned *p, int n) {{ unsigned sum = 0; {kind} *q = ({kind} *)p;\n"
                 f"#pragma nounroll\nfor ({head}) {{ {body.format(lag=lag)} }} return sum; }}\n")
    return text + f"""unsigned (*const loops[])(unsigned *, int) = {{{", ".join(f"loop{n}" for n in range(len(loops)))}}};
        int main(void) {{
            for (int loop = 0; loop < {len(loops)}; loop++) {{
                for (int i = 0; i < 48; i++) data[i] = i * 2654435761u;
                unsigned hash = loops[loop](data + start, count);
                for (int i = 0; i < 48; i++) hash = hash * 31 + data[i];
                putchar('a' + hash % 26);
            }}
        }}"""


COUNTER_MODULE = """<osal version="0.1"><operation><name>TALLY</name><inputs>1</inputs><outputs>1</outputs>
    <side-effects/><in id="1" type="UIntWord"/><out id="2" type="UIntWord"/></operation></osal>"""
COUNTER_PLUGIN = """#include <ttaplugin.h>
    typedef struct { uint32_t sum; } Total;
    TTA_STATE(Total);
    TTA_STATE_OPERATION(tally, Total) { out[0] = state->sum += in[0]; }"""
COUNTING = """#include <stdio.h>
    #include <tceops.h>
    int main(void) {
        unsigned a = _tce_tally(1), b = _tce_tally(2), c = _tce_tally(3), d = _tce_tally(3);
        putchar('0' + a), putchar('0' + b), putchar('0' + c), putchar('0' + d);
    }"""
UNDECLARED_MODULE = COUNTER_MODULE.replace("</osal>", "".join(
    f"""<operation><name>{name}</name><inputs>1</inputs><outputs>1</outputs><in id="1" type="UIntWord"/>
    <out id="2" type="UIntWord"/></operation>""" for name in ("PEEK", "SHARE")) + "</osal>")
UNDECLARED_PLUGIN = COUNTER_PLUGIN + """
    TTA_STATE_OPERATION(peek, Total) { out[0] = state->sum; }
    TTA_OPERATION(share) { if (!in[0]) __builtin_trap(); out[0] = 6 / in[0]; }"""
PEEKING = """#include <stdio.h>
    int main(void) { unsigned a = _tce_peek(0); _tce_tally(5); unsigned b = _tce_peek(0); putchar('0' + a), putchar('0' + b); }"""
SHARING = """#include <stdio.h>
    volatile unsigned parts[] = {2, 0, 3, 0};
    int main(void) { for (int i = 0; i < 4; i++) { unsigned n = parts[i]; putchar('0' + (n ? _tce_share(n) : 9)); } }"""
LOCAL_ADDRESS = "__attribute__((noinline)) int near(void) { volatile int x = 0; return (unsigned)&x >> 8; } int main(void) { return near(); }"


class Hazards(TestCase):
    def host_output(self, source):
        subprocess.run(["clang-22", "-w", "-o", self.folder / "host", source], check=True)
        return subprocess.run([self.folder / "host"], capture_output=True, check=True).stdout

    def assert_like_host(self, source, *machines, flags=()):
        expected = self.host_output(source)
        for machine in machines:
            with self.subTest(source=source.name, machine=machine.name, flags=flags):
                self.assertEqual(compile_and_run(machine, *flags, source).output, expected)

    def test_memory_order_across_iterations(self):
        self.assert_like_host(self.write("lags.c", lagged_loops()), DSP6, MACHINES / "wide12.adf")

    def test_facts_stay_with_their_graph(self):
        self.assert_like_host(HAZARDS / "nested_hardware_loop.c", MACHINES / "hardware_loop.adf")
        self.assert_like_host(HAZARDS / "counted_with_branch.c", MACHINES / "hardware_loop.adf", flags=("--disable=trials",))
        self.assert_like_host(HAZARDS / "asm_in_loop.c", SMALL3)
        self.assert_like_host(HAZARDS / "asm_call_frame.c", SMALL3)

    def test_jumps_in_delay_slots(self):
        self.assert_like_host(HAZARDS / "jump_chain.c", DSP6, SMALL3, MACHINES / "wide12.adf")
        self.assert_like_host(HAZARDS / "frame_then_heap.c", DSP6, flags=["--disable=speculation"])

    def edited(self, name, machine, edits):
        run("tta", "edit", "-a", machine, "-o", self.folder / name, *edits.split())
        return self.folder / name

    def test_narrow_ports_of_load_store_units(self):
        offsets = "add-unit OFF ald32,ast32 set-port"
        self.assert_like_host(
            HAZARDS / "negative_offsets.c",
            self.edited("offset.adf", SMALL3, f"{offsets} OFF.in2 width=12"),
            self.edited("both.adf", SMALL3, f"{offsets} OFF.in1t,OFF.in2 width=16"),
            self.edited("result.adf", MACHINES / "word64.adf",
                        "remove-operation LSU ld8,ld16,ld32 add-unit NARROW ld8,ld16,ld32 set-port NARROW.out1 width=32"))

    def test_neighbours_that_share_a_load(self):
        self.assert_like_host(HAZARDS / "shared_word.c", self.edited("words.adf", SMALL3, "remove-operation LSU ld8,ldu8,ld16,ldu16"))

    def test_relative_jumps_must_fit_their_port(self):
        source = HAZARDS / "counted_with_branch.c"
        machines = [self.edited(f"{bits}.adf", MACHINES / "relative_jumps.adf", f"set-port gcu.pc width={bits}") for bits in (4, 11)]
        self.assertIn(b"a relative jump has to reach", run("ttacc", "-a", machines[0], "-o", self.folder / "a.tpef", source, status=1).stderr)
        self.assert_like_host(source, machines[1])

    def test_addresses_for_a_narrow_port_need_their_whole_field(self):
        self.assert_like_host(HAZARDS / "counted_with_branch.c", self.edited("pc.adf", DSP6, "set-bus all immediate=5 add-bus immediate=20 set-port gcu.pc width=13"))

    def test_named_register_at_the_head_of_a_region(self):
        source = self.write("a.c", """volatile int n = 5;
            int main(void) { int sum = n;
                for (int i = 0; i < n; i++) { register int x asm("RF0.7") = sum; asm("ADD" : "+r"(x) : "r"(i)); sum = x * 3 + n; }
                return sum & 127; }""")
        self.assertNotIn(b"internal error", run("ttacc", "-a", DSP6, "-o", self.folder / "a.tpef", source).stderr)
        run("ttasim", "-a", DSP6, "-p", self.folder / "a.tpef", "--strict", status=74)

    def test_overlap_reads_no_empty_port(self):
        machine, program = self.folder / "random.adf", self.folder / "a.tpef"
        run("tta", "new", "--random", 31056, "-o", machine)
        run("ttacc", "-a", machine, "-o", program, HAZARDS / "digits.c")
        self.assertEqual(run("ttasim", "-a", machine, "-p", program, "--strict").stdout, b"hgfedcb\n\n")

    def test_overlap_keeps_a_word_as_its_bus_cut_it(self):
        machine = self.folder / "random.adf"
        run("tta", "new", "--random", 310650, "-o", machine)
        run("tta", "edit", "-a", machine, "-i", "set-bus", "B0", "width=16")
        self.assert_like_host(HAZARDS / "cut_guard.c", machine)

    def test_buses_with_no_code_for_an_unguarded_move(self):
        source, program = ROOT / "bench/programs/huffman.c", self.folder / "a.tpef"
        first, separator, rest = DSP6.read_text().partition("</bus>")
        unguarded = re.compile(r"<guard>\s*<always-true\s*/>\s*</guard>")
        some, every = (self.write(name, text) for name, text in [("some.adf", first + separator + unguarded.sub("", rest, 2)),
                                                                ("all.adf", unguarded.sub("", first + separator + rest))])
        for machine, status in (some, 0), (every, 1):
            run("ttacc", "-a", machine, "--disable=search", "-o", program, source)
            self.assertEqual(run("ttasim", "-a", machine, "-p", program).stdout, source.with_suffix(".expected").read_bytes())
            with contextlib.chdir(self.folder):
                run("tta", "image", "-a", machine, program, status=status)

    def test_stack(self):
        self.assert_like_host(HAZARDS / "setjmp_with_array.c", DSP6, flags=("--init-sp", 32768))
        self.assert_like_host(HAZARDS / "frame_then_heap.c", DSP6, flags=("-DN=600000",))
        for place in "-DHEAP_STACKS", "-DSTATIC_STACKS":
            self.assertEqual(compile_and_run(DSP6, place, HAZARDS / "task_stacks.c").output, b"task 0\ntask 1\n")

    def test_initial_stack_moves_locals(self):
        compile_and_run(DSP6, "--init-sp", 0x4080, self.write("a.c", LOCAL_ADDRESS), status=0x40)

    def test_stack_that_cannot_fit_is_refused(self):
        done = run("ttacc", "-a", DSP6, "-DN=1100000", "-o", self.folder / "a.tpef", HAZARDS / "frame_then_heap.c", status=1)
        self.assertIn(b"raise its max-address", done.stderr)

    def test_rules_about_results(self):
        machines = [self.write(f"{rule}-{machine.name}", machine.read_text().replace("<little-endian", f"<{rule}/><little-endian", 1))
                    for rule in ("always-write-back-results", "trigger-invalidates-old-results") for machine in (SMALL3, DSP6)]
        machines.append(self.folder / "unlatched.adf")
        run("tta", "edit", "-a", DSP6, "-o", machines[-1], "set-port", "LSU.out1,MUL.out1", "register=no")
        source = ROOT / "bench/programs/huffman.c"
        for machine in machines:
            with self.subTest(machine.name):
                self.assertEqual(compile_and_run(machine, "--disable=search", source).output, source.with_suffix(".expected").read_bytes())

    def test_state_stays_on_one_unit(self):
        self.write("own.opp", COUNTER_MODULE)
        self.write("own.osal.c", COUNTER_PLUGIN)
        machine = self.folder / "two.adf"
        with contextlib.chdir(self.folder):
            run("tta", "edit", "-a", DSP6, "-o", machine, "add-unit", "A", "tally", "latency=3", "interval=3", "add-unit", "B", "like=A")
            self.assertEqual(compile_and_run(machine, self.write("a.c", COUNTING)).output, b"1369")

    def test_plugin_that_declares_too_little(self):
        self.write("own.opp", UNDECLARED_MODULE)
        self.write("own.osal.c", UNDECLARED_PLUGIN)
        with contextlib.chdir(self.folder):
            for operations, source, output in ("tally,peek", PEEKING, b"05"), ("share", SHARING, b"3929"):
                machine = self.edited("own.adf", DSP6, f"add-unit OWN {operations}")
                self.assertEqual(compile_and_run(machine, self.write("a.c", source)).output, output)
            self.write("own.opp", UNDECLARED_MODULE.replace("<side-effects/>", ""))
            machine = self.edited("own.adf", DSP6, "add-unit OWN tally")
            run("ttacc", "-a", machine, "-o", "a.tpef", self.write("a.c", COUNTING))
            self.assertIn(b"add <side-effects/>", run("ttasim", "-a", machine, "-p", "a.tpef").stderr)


if __name__ == "__main__":
    unittest.main()
