"""Memories and streams that take time: ttasim --memory, and the tools that pass it on."""
import contextlib
import json
import random
import re
import unittest

from harness import ROOT, TestCase, run

MIXED = ROOT / "tests/rtl/programs/mixed.c"
SUM = """#include <stdio.h>
volatile int table[64];
int main(void) { int sum = 0; for (int i = 0; i < 640; i++) sum += table[i % 64]++; putchar('A' + sum % 26); }
"""


class Stalls(TestCase):
    def setUp(self):
        super().setUp()
        self.machine = self.folder / "m.adf"
        run("tta", "new", "-o", self.machine, *"--buses 3 --lsus 3 --immediate 32 add-unit T ecc,lcc".split(),
            *"add-unit S stream_in,stream_out".split())

    def simulate(self, program, model, *flags, status=0):
        figures = self.folder / "figures.json"
        self.done = run("ttasim", "-a", self.machine, "-p", program, "--stats-json", figures,
                        *(("--memory", model) if model is not None else ()), *flags, status=status)
        return json.loads(figures.read_text())

    def assemble(self, *instructions):
        return self.write("p.tceasm", "CODE ;\n" + "".join(f"{each} ;\n" for each in instructions))

    def causes(self, model, *instructions):
        figures = self.simulate(self.assemble(*instructions), model)
        found = {cause: cycles for kind in ("address_spaces", "streams") for source in figures[kind].values()
                 for cause, cycles in source["stall_cycles"].items() if cycles}
        self.assertEqual(figures["cycles"], len(instructions) + figures["stall_cycles"])
        return found

    def compile(self, source):
        run("ttacc", "-a", self.machine, "-o", self.folder / "a.tpef", source)
        return self.folder / "a.tpef"

    def test_the_slowest_request_decides(self):
        both = "0 -> LSU0.in1t.ld32, 4 -> LSU1.in1t.st32, 65 -> IO.in1t.stdout"
        self.assertEqual(self.causes("data:wait=2", both, "..."), {"wait_states": 2})
        figures = self.simulate(self.assemble(both, "..."), "@data:wait=2 @code:wait=1 IO:wait=5")
        self.assertEqual(figures["cycles"], 6 + 2)
        self.assertEqual([figures[kind][name]["stall_cycles"]["wait_states"] for kind, name in (
            ("streams", "IO"), ("address_spaces", "data"), ("address_spaces", "instructions"))], [5, 0, 1])

    def test_banks_serve_a_row_at_a_time(self):
        def loads(*addresses):
            return ", ".join(f"{address} -> LSU{i}.in1t.ld8" for i, address in enumerate(addresses))
        for model, addresses, expected in (
                ("banks=2", (0, 4), {}), ("banks=2", (0, 8), {"bank_conflicts": 1}), ("banks=1", (0, 1, 3), {}),
                ("banks=1,width=1", (0, 1, 3), {"bank_conflicts": 2}), ("banks=3", (0, 12, 4), {"bank_conflicts": 1}),
                ("banks=2,wait=2", (0, 8, 16), {"wait_states": 2, "bank_conflicts": 6})):
            self.assertEqual(self.causes(f"data:{model}", loads(*addresses)), expected, model)
        self.assertEqual(self.causes("data:banks=1,width=1", "0 -> LSU0.in1t.ld32"), {"bank_conflicts": 3})

    def test_caches_agree_with_a_list_of_recent_lines(self):
        draw = random.Random(1)
        for size, line, ways in (64, 16, 1), (64, 8, 2), (96, 8, 4), (32, 4, 8):
            accesses = [(draw.randrange(48) * 4, draw.random() < 0.3) for _ in range(300)]
            sets, misses, write_backs = {}, 0, 0
            for address, writes in accesses:
                recent = sets.setdefault(address // line % (size // line // ways), {})
                misses += address // line not in recent
                recent[address // line] = recent.pop(address // line, False) or writes
                if len(recent) > ways:
                    write_backs += recent.pop(next(iter(recent)))
            found = self.causes(f"data:cache={size},line={line},ways={ways},miss=10,write-back=7",
                                *(f"{address} -> LSU0.in1t.{'st32' if writes else 'ld32'}" for address, writes in accesses))
            self.assertEqual(found, {"cache_misses": 10 * misses, "write_backs": 7 * write_backs})
        self.assertEqual(self.causes("@code:cache=8,line=4,miss=5", *9 * ["..."]), {"cache_misses": 15})

    def test_queues_agree_with_a_count_of_their_bytes(self):
        draw = random.Random(2)
        self.enterContext(contextlib.chdir(self.folder))
        self.write("S.in", "x" * 100)
        for operation in "stream_out", "stream_in":
            for interval, depth in (1, 1), (4, 1), (5, 3):
                asks = [draw.random() < 0.4 for _ in range(80)]
                # The places that the core can use: free ones of an output, and filled ones of an input.
                usable, progress, cycles = depth if operation == "stream_out" else 0, 0, 0
                for ask in asks:
                    is_done = False
                    while not is_done:
                        is_done = not ask or usable > 0
                        usable -= ask and is_done
                        progress = progress + 1 if usable < depth else 0
                        usable, progress, cycles = usable + progress // interval, progress % interval, cycles + 1
                program = self.assemble(*(f"1 -> S.in1t.{operation}" if ask else "..." for ask in asks))
                figures = self.simulate(program, f"S:interval={interval},depth={depth}")
                self.assertEqual(figures["cycles"], cycles, (operation, interval, depth))
                self.assertEqual(figures["streams"]["S"]["stall_cycles"]["back_pressure"], cycles - len(asks))

    def test_counters_tell_locked_cycles_from_others(self):
        program = self.assemble("0 -> LSU0.in1t.ld32", "0 -> T.in1t.ecc", "...", "T.out1 -> IO.in1t.stdout",
                                "0 -> T.in1t.lcc", "...", "T.out1 -> IO.in1t.stdout")
        self.simulate(program, "data:wait=9")
        self.assertEqual(self.done.stdout, bytes([1, 9]))

    def test_a_plug_in_has_no_clock_while_locked(self):
        self.write("own.opp", '<osal version="0.1"><operation><name>TIMES</name><inputs>1</inputs><outputs>0</outputs>'
                              '<side-effects/><in id="1" type="UIntWord"/></operation></osal>')
        self.write("own.osal.c", """#include <ttaplugin.h>
            typedef struct { char ticks; } Timer;
            TTA_CLOCKED_STATE(Timer) { state->ticks++; }
            TTA_STATE_OPERATION(times, Timer) { unit->print(unit, (char[]){state->ticks, unit->cycle}, 2); }""")
        run("tta", "edit", "-a", self.machine, "-i", "add-unit", "OWN", "times")
        self.simulate(self.assemble("0 -> LSU0.in1t.ld32", "...", "0 -> OWN.in1t.times"), "data:wait=9")
        self.assertEqual(self.done.stdout, bytes([2, 2]))

    def test_limits_faults_and_traces_count_stalls(self):
        program = self.assemble("0 -> LSU0.in1t.ld32", "...", "1 -> LSU0.in1t.ld32")
        self.assertEqual(self.simulate(program, "data:wait=9", "--max-cycles", 3, status=124)["cycles"], 10)
        self.assertEqual(self.simulate(program, "data:wait=9", "--bus-trace", "-", status=125)["cycles"], 11)
        self.assertIn(b"cycle 11, instruction 2", self.done.stderr)
        self.assertEqual([line.split(b",")[0] for line in self.done.stdout.splitlines()], [b"0", b"10", b"11"])
        self.simulate(program, "data:wait=9", "--max-cycles", 3, "-e", "catch run; catch resume; info proc cycles", status=None)
        self.assertEqual(self.done.stdout.split()[-1], b"10")
        early = self.assemble("0 -> LSU0.in1t.ld32", "LSU0.out1 -> IO.in1t.stdout")
        self.simulate(early, "data:wait=9", "--strict", status=125)
        self.assertIn(b"too early", self.done.stderr)

    def test_a_model_changes_only_time_and_reports_add_up(self):
        program = self.compile(MIXED)
        plain, output = self.simulate(program, None), self.done.stdout
        model = "data:cache=64,line=16,miss=8,banks=2 @code:cache=64,line=8,ways=2,miss=3 @streams:interval=9"
        figures = self.simulate(program, model, "--profile", "--callgrind", self.folder / "calls", "--strict")
        self.assertEqual(self.done.stdout, output)
        cycles, stalls = figures["cycles"], figures.pop("stall_cycles")
        self.assertGreater(stalls, 0)
        del figures["address_spaces"], figures["streams"]
        self.assertEqual(figures | {"cycles": cycles - stalls}, plain)
        _, causes, functions, *_ = ([row.split() for row in table.splitlines()[1:]]
                                    for table in self.done.stderr.decode().split("\n\n"))
        self.assertEqual(sum(int(row[0]) for row in causes), stalls)
        self.assertEqual([sum(int(row[column]) for row in functions) for column in (0, 2)], [cycles, stalls])
        own = re.sub(r"calls=.*\n.*\n", "", (self.folder / "calls").read_text())
        self.assertEqual(sum(map(int, re.findall(r"^\d+ \d+ (\d+)$", own, re.MULTILINE))), cycles)
        self.assertEqual(self.simulate(program, model, "--engine", "translate")["cycles"], cycles)

    def test_bad_models_are_explained(self):
        program = self.assemble("...")
        for model, message in (("data", "NAME:KEY=N"), ("dta:wait=1", "name .*data, .*@code"), ("LSU0:wait=1", "no such"),
                               ("data:wiat=1", "keys here are wait, banks"), ("data:wait=-1", "from 0 to"),
                               ("data:wait", "wait=N"), ("data:banks=0", "from 1 to"), ("data:cache=64", "needs all"),
                               ("data:cache=64,line=48,miss=1", "multiple"), ("data:width=2", "banks too"),
                               ("@code:banks=2", "do nothing"), ("S:depth=2", "interval"), ("S:banks=2", "keys here")):
            said = run("ttasim", "-a", self.machine, "-p", program, "--memory", model, status=1).stderr.decode()
            self.assertRegex(said, f"memory model.*{message}")
        said = run("ttasim", "-a", self.machine, "-p", program, "--memory", "data:banks=2", "--engine", "rtl", status=1)
        self.assertIn(b"bench has no banks", said.stderr)

    def test_suites_reports_and_explorations_take_a_model(self):
        source = self.write("sum.c", SUM)
        cycles = self.simulate(self.compile(source), "@data:wait=9,banks=1")["cycles"]
        self.write("suite.json", json.dumps({"format": "tta-suite", "version": 1, "memory": "@data:wait=1,banks=1",
                                             "programs": [{"files": ["sum.c"], "memory": "@data:wait=9"}]}))
        run("tta", "test", "--update", self.folder)
        self.assertRegex(next(self.folder.glob("baseline*")).read_text(), rf"\b{cycles}\b")
        self.assertRegex(run("tta", "test", "--via", "parallel", self.folder).stdout.decode(), rf"\b{cycles} cycles")
        flags = "-a", self.machine, "--no-verify", "--memory", "@data:wait=9", "--memory", "@data:banks=1"
        run("tta", "report", *flags, "--suggestions", 0, "-o", self.folder / "r.html", source)
        self.assertRegex((self.folder / "r.html").read_text(), rf"(?s){cycles:,}.*wait states of data.*are stalls.*Limited by stalls")
        search = "explore", *flags, "--budget", 1, "-o", self.folder / "found", source
        run("tta", *search)
        self.assertRegex(next((self.folder / "found").glob("*.csv")).read_text(), rf"\b{cycles},")
        run("tta", *search, "--memory", "@code:wait=1", status=1)


if __name__ == "__main__":
    unittest.main()
