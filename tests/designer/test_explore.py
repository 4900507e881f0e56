"""tta explore."""
import re
import resource
import signal
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

import browser
import harness
from designer import GREETING, MIX, MIX_OUTPUT, ODD_NAME, SWIRL, TestCase, machine, read_results, tta

BUDGET = 13
ARGUMENTS = ["explore", "-a", machine("dsp6"), "--budget", BUDGET, "--batch", 3, MIX]


def stored_runs(folder):
    with sqlite3.connect(folder / "results.sqlite") as database:
        rows = database.execute("SELECT rowid, adf_digest, cycles FROM runs ORDER BY rowid").fetchall()
    database.close()
    return rows


class Explore(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.whole = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.progress = tta(*ARGUMENTS, "-o", cls.whole, "-j", 2)
        cls.rows = read_results(cls.whole)

    def start(self, **options):
        return subprocess.Popen([harness.BIN / "tta", *map(str, ARGUMENTS), "-j1", "-o", self.folder], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)

    def assert_resumes(self):
        """A run that is done again would get a new rowid."""
        kept = stored_runs(self.folder)
        self.assertIn(len(kept), range(2, BUDGET))
        tta(*ARGUMENTS, "-o", self.folder)
        self.assertEqual(stored_runs(self.folder)[:len(kept)], kept)
        self.assertEqual(read_results(self.folder), self.rows)

    def test_the_front_is_right_and_improves_on_the_base(self):
        self.assertEqual(len(self.rows), BUDGET)
        self.assertIn(f"7 of {BUDGET} designs", self.progress)
        self.assertEqual({row["status"] for row in self.rows}, {"ok"})
        points = [(int(row["cycles"]), int(row["area"])) for row in self.rows]
        best = {point for point in points if not any(other != point and other[0] <= point[0] and other[1] <= point[1] for other in points)}
        self.assertEqual(sorted(point for point, row in zip(points, self.rows) if row["pareto"] == "1"), sorted(best))
        self.assertLess(min(area for cycles, area in best if cycles <= 1.05 * points[0][0]), 0.7 * points[0][1])

    def test_a_search_by_time_pipelines_a_slow_unit(self):
        base = self.edited(machine("one_bus"), "add-unit", "DIV", "divider", "latency=2")
        source = self.write("a.c", "volatile int a = 700, b = 7;\nint main(void) { for (int i = 0; i < a; i++) b ^= i; b = a / (b | 1); return 0; }\n")
        tta("explore", "-a", base, "-o", self.folder / "search", "--budget", 8, "--batch", 1, "--objective", "time", source)
        rows = read_results(self.folder / "search")
        points = [(int(row["time_ns"]), int(row["area"])) for row in rows]
        for row, point in zip(rows, points):
            self.assertAlmostEqual(int(row["cycles"]) * float(row["period_ns"]) / point[0], 1, delta=0.01)
            self.assertEqual(int(row["core_area"]) + int(row["instruction_memory_area"]), point[1])
            self.assertEqual(row["pareto"] == "0", any(other != point and other[0] <= point[0] and other[1] <= point[1] for other in points))
        self.assertTrue(any("longer latencies in DIV" in row["change"] and time < 0.8 * points[0][0] for row, (time, _) in zip(rows, points)))
        self.assertNotIn("latencies", "".join(row["change"] for row in self.rows))

    def test_the_front_is_confirmed_by_synthesis(self):
        said = tta("explore", "-a", machine("tiny"), "-o", self.folder / "search", "--budget", 1, "--confirm", self.write("a.c", "int main(void) {}\n"))
        self.assertIn("by synthesis", said)
        row, = read_results(self.folder / "search")
        self.assertAlmostEqual(int(row["core_area"]) / int(row["synthesised_core_area"]), 1, delta=0.15)

    def test_plain_ttacc_gives_the_recorded_figures(self):
        for row in [row for row in self.rows if row["pareto"] == "1"]:
            outcome = harness.compile_and_run(self.whole / row["adf"], MIX)
            self.assertEqual((outcome.output, outcome.statistics["cycles"]), (MIX_OUTPUT, int(row["cycles"])))
            self.assertEqual(len(tta("image", "-a", self.whole / row["adf"], self.assembled(self.whole / row["adf"])).split()[0]), int(row["instruction_bits"]))

    def assembled(self, path):
        tta("as", "-a", path, "-o", self.folder / "empty.tpef", self.write("empty.tceasm", "CODE ;\n. . . ;\n"))
        return self.folder / "empty.tpef"

    def test_each_design_is_its_parent_with_its_edits(self):
        for row in self.rows[1:]:
            parent = self.whole / self.rows[int(row["parent"])]["adf"]
            self.assertEqual(tta("edit", "-a", parent, *row["edits"].split()), (self.whole / row["adf"]).read_text())

    def test_resumes_after_a_kill_and_keeps_others_out(self):
        with self.start() as process:
            process.stderr.readline(), process.stderr.readline()
            process.send_signal(signal.SIGSTOP)
            refusal = tta(*ARGUMENTS, "-o", self.folder, status=None)
            process.kill()
        self.assertIn("another exploration is running", refusal)
        self.assert_resumes()

    def test_resumes_after_a_full_disk(self):
        tta(*ARGUMENTS, "-o", self.folder, "--budget", 4)
        room = (self.folder / "results.sqlite").stat().st_size

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        with self.start(preexec_fn=limit_files) as process:
            self.assertRegex(process.communicate()[1], "error: cannot (write|keep)")
        self.assertEqual(process.returncode, 1)
        self.assertEqual(list(self.folder.rglob("*.partial")), [])
        self.assert_resumes()

    def test_other_settings_need_another_folder(self):
        before = (self.whole / "results.csv").read_text()
        self.assertIn("only --budget may change", tta(*ARGUMENTS, "-o", self.whole, "--seed", 2, status=1))
        self.assertEqual((self.whole / "results.csv").read_text(), before)
        self.write("index.html", "mine")
        self.assertIn("would replace files", tta(*ARGUMENTS, "-o", self.folder, status=1))
        self.assertIn("scheduled for one machine", tta("explore", "-a", machine("one_bus"), "-o", self.folder / "new", self.write("greet.tceasm", GREETING), status=1))

    def write_first_release(self, base):
        """The folder as tta 0.1.0 left it, cut off while it wrote design 3."""
        folder, digest = self.folder / "old", 0xcbf29ce484222325
        for byte in base.read_bytes():
            digest = (digest ^ byte) * 0x100000001b3 % 2**64
        (folder / "designs").mkdir(parents=True)
        for number, edits in enumerate(["", "add-bus", "add-bus set-file RF size=24", "add-bus add-bus add-bus"]):
            (folder / f"designs/{number:04}.adf").write_text(tta("edit", "-a", base, *edits.split()) if edits else base.read_text())
        (folder / "results.csv").write_text(
            "design,adf,cycles,area,energy,instruction_bits,code_instructions,pareto,status,parent,change,edits,message,format_version\r\n"
            "0,designs/0000.adf,7,20659,39016036,77,165,0,ok,,the base,,,1\r\n1,designs/0001.adf,6,24392,50180762,121,159,0,ok,0,2 buses,add-bus,,1\r\n"
            '2,designs/0002.adf,5,24399,5018076,121,159,1,ok,1,"24 ""registers"", in RF",set-file RF size=24,,1\r\n')
        with sqlite3.connect(folder / "results.sqlite") as database:
            database.executescript(f"""
                CREATE TABLE exploration (format TEXT, version INTEGER, settings TEXT);
                CREATE TABLE runs (adf_digest TEXT, program INTEGER, name TEXT, status TEXT, cycles INTEGER, result TEXT, PRIMARY KEY (adf_digest, program));
                INSERT INTO exploration VALUES ('tta-exploration', 1,
                    'tta=0.1.0 seed=1 batch=6 max-area=0 max-cycles=0 base={digest:016x} cost=aeb7fb6555c1a92e program=0b5d610d9e08dd9b/0');
                INSERT INTO runs VALUES ('{digest:016x}', 0, 'a', 'exited', 7, '{{}}');""")
        database.close()
        return folder

    def test_an_exploration_of_the_first_release_goes_on(self):
        base, source = machine("one_bus"), self.write("a.c", "volatile int a = 9;\nint main(void) { while (a) a--; }\n")
        folder = self.write_first_release(base)
        before = {path: path.read_bytes() for path in folder.rglob("*.*")}
        for other in (["--seed", 2, source], [source, MIX], [MIX]):
            self.assertIn("only --budget may change", tta("explore", "-a", base, "-o", folder, *other, status=1))
        self.assertEqual({path: path.read_bytes() for path in folder.rglob("*.*")}, before)

        self.assertIn("measured and priced again", tta("explore", "-a", base, "-o", folder, "--budget", 2, source))
        first = read_results(folder)
        self.assertEqual([(row["parent"], row["change"], row["edits"]) for row in first[1:]],
                         [("0", "2 buses", "add-bus"), ("1", '24 "registers", in RF', "set-file RF size=24"), ("", "from tta 0.1.0", "")])
        self.assertEqual(int(first[2]["cycles"]), harness.compile_and_run(folder / first[2]["adf"], source).statistics["cycles"])
        kept = stored_runs(folder)
        tta("explore", "-a", base, "-o", folder, "--budget", 6, source)
        rows = read_results(folder)
        self.assertEqual((len(rows), [row["change"] for row in rows[:4]], stored_runs(folder)[:4]), (6, [row["change"] for row in first], kept))
        self.assertEqual(len({(folder / row["adf"]).read_text() for row in rows}), 6)
        self.assertEqual((folder / "results-0.1.0.csv").read_bytes(), before[folder / "results.csv"])
        self.assertTrue(all(path.read_bytes() == before[path] for path in before if path.suffix == ".adf"))
        with sqlite3.connect(folder / "results.sqlite") as database:
            self.assertEqual(database.execute("SELECT name, cycles FROM earlier_runs").fetchall(), [("a", 7)])
        database.close()

    def test_limits(self):
        limit = int(self.rows[0]["area"]) * 7 // 10
        tta(*ARGUMENTS, "-o", self.folder, "--budget", 4, "--max-area", limit)
        areas = [int(row["area"]) for row in read_results(self.folder) if row["pareto"] == "1"]
        self.assertLessEqual(max(areas), limit)
        self.assertIn("no design is within the limits", tta(*ARGUMENTS, "-o", self.folder / "none", "--budget", 1, "--max-cycles", 5))

    def test_a_design_that_changes_the_output_is_recorded_and_left_off_the_front(self):
        source = self.write(f"{ODD_NAME}.c", '#include <stdio.h>\nvolatile int a, b; int main(void) { unsigned now; putchar(65 + (a ^ b) + (a | 8) - (b & 3)); _TCE_ECC(0, now); return now & 127; }')
        self.write("ours.opp", SWIRL)
        base = self.edited(self.copy(machine("one_bus")), "add-operation", "IO", "ecc", name=f"{ODD_NAME}.adf")
        tta("explore", "-a", base, "-o", self.folder / "out", "--budget", 10, "--no-verify", source)
        wrong = [row for row in read_results(self.folder / "out") if row["status"] == "wrong-output"]
        self.assertEqual({(row["pareto"], row["cycles"], row["message"][:len(ODD_NAME)]) for row in wrong}, {("0", "", ODD_NAME)})
        self.assertTrue((self.folder / "out/designs/ours.opp").exists())
        self.assertNotIn("<b>", (self.folder / "out/index.html").read_text())

    def test_the_plot_has_every_design(self):
        drawn = re.findall(r'<a href="(.*?)"><circle', (self.whole / "index.html").read_text())
        self.assertEqual(sorted(drawn), [row["adf"] for row in self.rows])

    def test_page(self):
        self.need("chromium")
        answer = browser.ask((self.whole / "index.html").read_text(), """{
            dots: all("circle.front").sort((a, b) => box(b).left - box(a).left).map(dot => dot.parentNode.getAttribute("href")),
            rows: all("tr.design a").map(link => link.getAttribute("href"))}""")
        front = sorted((row for row in self.rows if row["pareto"] == "1"), key=lambda row: int(row["cycles"]))
        self.assertEqual(answer, {"dots": [row["adf"] for row in front], "rows": [row["adf"] for row in front]})


if __name__ == "__main__":
    unittest.main()
