"""tta new and tta edit."""
import difflib
import os
import re
import subprocess
import unittest
import xml.etree.ElementTree as xml

import harness
from designer import MIX, MIX_OUTPUT, SWIRL, TestCase, machine, tta

ORDER = """trigger-invalidates-old-results always-write-back-results fu-ordered little-endian bitness64 bus socket
bridge function-unit register-file address-space global-control-unit immediate-unit template immediate-slot
ota-format""".split()
CHILD_ORDERS = {
    "adf": ORDER,
    "bus": "width guard segment short-immediate".split(),
    "function-unit": "port operation address-space".split(),
    "port": "connects-to width triggers sets-opcode no-register".split(),
    "operation": "name bind pipeline".split(),
    "pipeline": "resource reads writes".split(),
    "register-file": "type size width max-reads max-writes guard-latency port zero-register".split(),
    "address-space": "width min-address max-address shared-memory numerical-id".split(),
    "global-control-unit": "port special-port return-address ctrl-operation address-space delay-slots guard-latency".split(),
    "immediate-unit": "type size width max-reads max-writes guard-latency latency extension port template".split(),
}


def canonical(path):
    return xml.canonicalize(from_file=path, strip_text=True)


def buses_of(path, owner, port):
    root = xml.parse(path).getroot()
    socket = root.findtext(f"*[@name='{owner}']/port[@name='{port}']/connects-to")
    return [bus.text for bus in root.findall(f"socket[@name='{socket}']/*/bus")]


class Edit(TestCase):
    def assert_in_schema_order(self, path):
        """OpenASIP's reader refuses any other."""
        for element in xml.parse(path).iter():
            if element.tag in CHILD_ORDERS:
                ranks = [CHILD_ORDERS[element.tag].index(child.tag) for child in element]
                self.assertEqual(ranks, sorted(ranks), f"{path}: {element.tag} {element.get('name')}")

    def test_shipped_machines_are_what_their_script_makes_and_run_c(self):
        subprocess.run([harness.MACHINES / "make.sh"], cwd=self.folder, check=True,
                       env=dict(os.environ, TTA=str(harness.BIN / "tta")))
        made = sorted(self.folder.glob("*.adf"))
        self.assertGreater(len(made), 10)
        for path in made:
            self.assertEqual(path.read_text(), (harness.MACHINES / path.name).read_text(), path.name)
            self.assert_in_schema_order(path)
            tta("check", "-a", path)

    def test_new_follows_its_numbers(self):
        path = self.folder / "new.adf"
        tta("new", "--buses", 5, "--alus", 2, "--files", 3, "--registers", 9, "--endian", "big", "-o", path)
        root = xml.parse(path).getroot()
        self.assertEqual(len(root.findall("bus")), 5)
        self.assertEqual(len(root.findall("function-unit/operation[name='add']")), 2)
        self.assertEqual([file.findtext("size") for file in root.findall("register-file[width='32']")], ["9"] * 3)
        self.assertIsNone(root.find("little-endian"))
        self.assertIsNotNone(root.find("function-unit/operation[name='ldw']"))

    def test_random_machines_run_c_and_show_every_feature(self):
        texts = []
        for seed in range(40):
            path = self.folder / "random.adf"
            tta("new", "--random", seed, "-o", path)
            tta("check", "-a", path)
            self.assert_in_schema_order(path)
            texts.append(path.read_text())
        self.assertEqual(tta("new", "--random", 39), texts[-1])
        self.assertEqual(len(set(texts)), len(texts))
        for feature in ("bitness64", "little-endian", ">hwloop<", "no-register", ">jumpr<", ">bnz", "<unit>", ">call<",
                        "numerical-id", ">shr1_32<", "immediate-slot", "<resource", '"RF1"', "<guard-latency>2",
                        "always-write-back-results", "trigger-invalidates-old-results", "fu-ordered", "zero-register"):
            self.assertIn(sum(feature in text for text in texts), range(1, len(texts)), feature)

    def test_each_edit_is_undone_by_its_opposite(self):
        for there, back in [
            ("add-bus EXTRA", "remove-bus EXTRA"),
            ("add-unit DIV divider interval=8", "remove-unit DIV"),
            ("add-unit LSU1 like=LSU", "remove-unit LSU1"),
            ("add-operation ALU1 select", "remove-operation ALU1 select"),
            ("add-file RF1 like=RF0", "remove-file RF1"),
            ("set-file RF0 reads=4 size=64", "set-file RF0 reads=2 size=32"),
            ("set-file RF0 zero-register=yes", "set-file all zero-register=no"),
            ("set-machine always-write-back-results=yes fu-ordered=yes", "set-machine always-write-back-results=no fu-ordered=no"),
            ("set-machine trigger-invalidates-old-results=yes", "set-machine trigger-invalidates-old-results=no"),
            ("set-file BOOL size=4", "set-file BOOL size=2"),
            ("remove-connection ALU0.in2 B5", "add-connection ALU0.in2 B5"),
            ("add-guard ALU0.out1", "remove-guard ALU0.out1"),
            ("set-port MUL.out1 register=no", "set-port MUL.out1 register=yes"),
        ]:
            with self.subTest(there):
                changed = self.edited(machine("dsp6"), *there.split())
                self.assert_in_schema_order(changed)
                self.assertNotEqual(canonical(changed), canonical(machine("dsp6")))
                self.assertEqual(canonical(self.edited(changed, *back.split())), canonical(machine("dsp6")))

    def test_what_is_not_touched_is_kept(self):
        text = machine("small3").read_text().replace("<size>16</size>", "<size>16</size> <!-- ours: é -->")
        path = self.write("commented.adf", text)
        tta("edit", "-a", path, "-i", "set-file", "RF", "size=24")
        changes = [line for line in difflib.ndiff(text.splitlines(), path.read_text().splitlines()) if line[0] in "+-"]
        self.assertEqual([line.split("<!--")[0].split() for line in changes], [["-", "<size>16</size>"], ["+", "<size>24</size>"]])
        self.assertIn("<!-- ours: é -->", path.read_text())

    def test_files_as_people_save_them(self):
        text = machine("small3").read_text()
        expected = canonical(self.edited(machine("small3"), "add-bus"))
        for content in (b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), text.replace("UTF-8", "UTF-16").encode("utf-16")):
            (self.folder / "säved.adf").write_bytes(content)
            self.assertEqual(canonical(self.edited(self.folder / "säved.adf", "add-bus")), expected)

    def test_connections(self):
        path = self.edited(machine("small3"), "set-connections", "MUL", "B0,B2", "remove-connection", "MUL.in2", "B0")
        self.assertEqual([buses_of(path, "MUL", port) for port in ("in1t", "in2", "out1")], [["B0", "B2"], ["B2"], ["B0", "B2"]])

    def test_vectors_and_scalars_get_their_own_ports_and_buses(self):
        path = self.edited(machine("small3"), *"add-file WIDE width=256 add-unit V shlsame16x16,bcast8x32,redadd32x8".split(),
                           *"add-unit MORE ld256 add-unit ALU2 alu".split())
        self.assertIn("in1t:256(trigger) in2:32 out1:256 out2:32", tta("info", "-a", path))
        scalar = ["B0", "B1", "B2"]
        for owner, port, buses in [("V", "in1t", scalar + ["V0"]), ("V", "in2", scalar), ("V", "out1", ["V0"]),
                                   ("MORE", "in1t", scalar), ("MORE", "out1", ["V0"]), ("ALU2", "in2", scalar),
                                   ("WIDE", "wr0", scalar + ["V0"])]:
            self.assertEqual(sorted(buses_of(path, owner, port)), buses, f"{owner}.{port}")
        for name in ["add8x3", "add8x256", "add32x1", "add128", "dot32x4", "add08x16", "add8x16x2", "valu100"]:
            self.assertIn(f"'{name}'", tta("edit", "-a", path, "add-unit", "NEW", name, status=1))

    def test_random_vector_sides_leave_the_rest_of_a_seeds_machine(self):
        for seed, bits in enumerate([32, 64, 128, 256, 512, 1024] * 2):
            options = ["--random", seed, "--vector", bits]
            self.assertTrue(tta("new", *options, "--print-edits").startswith(tta("new", "--random", seed, "--print-edits")))
            tta("new", *options, "-o", self.folder / "random.adf")
            tta("check", "-a", self.folder / "random.adf")

    def test_a_removed_bus_hands_over_its_long_immediate(self):
        path = self.edited(machine("dsp6"), "remove-bus", "B5")
        self.assertIn("32 bits of IU in B4", tta("info", "-a", path))

    def test_custom_operation_beside_the_machine(self):
        base = self.copy(machine("small3"))
        self.assertIn("no module defines the operation 'swirl'", tta("edit", "-a", base, "add-operation", "ALU", "swirl", status=1))
        self.write("ours.opp", SWIRL)
        self.assertIn("swirl(2)", tta("info", "-a", self.edited(base, "add-operation", "ALU", "SWIRL", "latency=2")))

    def test_a_wrong_edit_names_its_cause_and_changes_nothing(self):
        path = self.copy(machine("small3"))
        for edits, message in [
            ("remove-unit FPU", "no function-unit named 'FPU'; it has ALU, MUL"),
            ("add-unit ALU add", "the name 'ALU' is taken"),
            ("set-file RF size=99999999999", "size must be a number from 1 to 65536"),
            ("set-file RF depth=3", "has no setting 'depth'"),
            ("add-bus remove-bus all", "a machine needs a bus"),
            ("add-unit <x> add", "neither an edit nor a name"),
            ("add-operation ALU jump", "belongs in the control unit"),
            ("frobnicate", "is no edit"),
            ("set-bus B0 immediate=40", "would be invalid"),
        ]:
            with self.subTest(edits):
                self.assertIn(message, tta("edit", "-a", path, "-i", *edits.split(), status=1))
                self.assertEqual(path.read_text(), machine("small3").read_text())

    def test_openasip_machines_keep_their_content(self):
        if not harness.OPENASIP_MACHINES.exists():
            self.skipTest("OpenASIP's machines are absent")
        for path in harness.OPENASIP_MACHINES.glob("*.adf"):
            changed = self.edited(path, "add-unit", "PRINTER", "stdout")
            self.assert_in_schema_order(changed)
            self.assertEqual(canonical(self.edited(changed, "remove-unit", "PRINTER")), canonical(path), path.name)

    def test_prune(self):
        pruned = self.folder / "pruned.adf"
        note = tta("edit", "-a", machine("dsp6"), "-o", pruned, "--prune", MIX)
        before, after, _, cycles = map(int, re.findall(r"\d+", note))
        self.assertLess(after, 0.6 * before)
        self.assertNotIn("FPU", pruned.read_text())
        self.assertIn(">mul<", pruned.read_text().replace(">mac<", ">mul<"))
        outcome = harness.compile_and_run(pruned, MIX)
        self.assertEqual((outcome.output, outcome.statistics["cycles"]), (MIX_OUTPUT, cycles))

    def test_a_program_is_refused_once_its_timing_is_edited(self):
        program = self.folder / "mix.tpef"
        harness.run("ttacc", "-a", machine("small3"), "-o", program, MIX)
        for edit, fact in [("set-operation ALU add latency=2", "ALU.add has latency 1"), ("set-control delay-slots=3", "jumps have 2 delay slots"),
                           ("set-control guard-latency=2", "guards on BOOL have latency 1")]:
            refusal = harness.run("ttasim", "-a", self.edited(machine("small3"), *edit.split()), "-p", program, status=1)
            self.assertIn(fact, refusal.stderr.decode())
        harmless = self.edited(machine("small3"), "add-operation", "ALU", "lmbd", "latency=5", "set-file", "RF", "size=32")
        self.assertEqual(harness.run("ttasim", "-a", harmless, "-p", program).stdout, MIX_OUTPUT)


if __name__ == "__main__":
    unittest.main()
