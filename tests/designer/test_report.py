"""tta report and tta info --svg."""
import html
import re
import shlex
import unittest
import xml.etree.ElementTree as xml

import browser
import harness
from designer import GREETING, MIX, MIX_OUTPUT, ODD_NAME, TestCase, machine, tta

QUESTIONS = """{
  title: all("h1")[0].textContent, buses: all("svg .bus").length, connections: all("svg .connection").length,
  colours: new Set(all("svg .connection").map(dot => dot.getAttribute("fill"))).size,
  source: all(".loop")[0].querySelector(".source").textContent, bold: all(".source b, h1 b, h3 b").length,
  limit: all(".limit")[0].textContent, beside: all(".loop").every(loop => box(loop.children[0]).right <= box(loop.children[1]).left)
}"""
# Four iterations of six cycles, two of them delay slots.
COUNTDOWN = """CODE ;
4 -> ALU.in1t.add, 1 -> ALU.in2 ;
ALU.out1 -> RF.0 ;
again: RF.0 -> ALU.in1t.sub, 1 -> ALU.in2 ;
ALU.out1 -> RF.0, ALU.out1 -> ALU.in1t.gt ;
ALU.out1 -> BOOL.0 ;
?BOOL.0 again -> gcu.pc.jump ;
. . . ;
. . . ;
"""


def count_connections(path):
    return len(xml.parse(path).findall("socket/*"))


class Report(TestCase):
    def wide_machine(self):
        tta("new", "--buses", 32, "--alus", 8, "--lsus", 2, "--multipliers", 2, "--files", 4, "-o", self.folder / "wide.adf")
        return self.folder / "wide.adf"

    def test_in_a_browser(self):
        self.need("chromium")
        source = self.copy(MIX, f"{ODD_NAME}.c")
        for path, buses, limit in ((self.copy(machine("one_bus"), f"{ODD_NAME}.adf"), 1, "limited by the bus."), (self.wide_machine(), 32, "Limited by")):
            with self.subTest(buses=buses):
                answer = browser.ask(harness.run("tta", "report", "-a", path, "--suggestions", 1, source).stdout.decode(), QUESTIONS)
                self.assertEqual((answer["title"], answer["buses"], answer["connections"]), (path.name, buses, count_connections(path)))
                self.assertGreater(answer["colours"], 3)
                self.assertIn(limit, answer["limit"])
                self.assertEqual((answer["bold"], answer["beside"]), (0, True))
                if buses > 1:
                    self.assertIn('state ^= state << 13; /* <b>scramble</b> & "store" */', answer["source"])

    def test_drawing_alone(self):
        drawings = [tta("info", "--svg", "-a", path) for path in (machine("one_bus"), self.wide_machine(), machine("sparse"))]
        dots = xml.fromstring(drawings[2]).findall("{*}circle[@class='connection']/{*}title")
        self.assertEqual(len(dots), count_connections(machine("sparse")))
        self.assertEqual([dot.text for dot in dots if dot.text.startswith("ALU.in2")], ["ALU.in2, B1", "ALU.in2, B3"])
        self.need("chromium")
        page = "<!DOCTYPE html><meta charset=utf-8>" + "".join(f"<div style='overflow:auto'>{drawing}</div>" for drawing in drawings)
        self.assertEqual(browser.ask(page, '{buses: all("svg").map(svg => svg.querySelectorAll(".bus").length)}'), {"buses": [1, 32, 4]})

    def test_suggestions_can_be_repeated_with_their_commands(self):
        base = self.edited(machine("one_bus"), "add-unit", "MUL", "mul", name="base.adf")
        original = base.read_text()
        page = harness.run("tta", "report", "-a", base, "--suggestions", 8, MIX).stdout.decode()
        before = harness.compile_and_run(base, MIX).statistics["cycles"]
        self.assertIn(f"<dd>{before:,}</dd>", page)
        faster = re.findall(r'<tr class="suggestion".*?</tr>', page.split("For less area")[0], re.DOTALL)
        for title in ("2 buses", "a custom operation"):
            with self.subTest(title):
                row = next(row for row in faster if f"<summary>{title}" in row)
                base.write_text(original)
                if module := re.search(r'"module-name">(.*?)<.*"module">(.*?)</pre>', row, re.DOTALL):
                    self.write(module[1], html.unescape(module[2]))
                tta(*shlex.split(html.unescape(re.search(r'"command">tta (.*?)</pre>', row)[1])))
                outcome = harness.compile_and_run(base, MIX)
                self.assertEqual(outcome.output, MIX_OUTPUT)
                self.assertIn(f'data-cycles="{outcome.statistics["cycles"]}"', row)
                self.assertIn(f'{100 * (outcome.statistics["cycles"] / before - 1):+.1f}%', row)

    def test_loops_of_assembly(self):
        page = tta("report", "-a", machine("small3"), self.write("countdown.tceasm", COUNTDOWN))
        self.assertIn("4 iterations of 6.0 cycles", page)
        self.assertIn("92.3% of the cycles", page)
        self.assertIn("Limited by dependences", page)
        self.assertIn("No change was tried", page)
        looped = "CODE ;\n5 -> gcu.hwloop.1, 2 -> gcu.hwloop.2 ;\n. . . ;\n. . . ;\n" + "1 -> ALU0.in1t.add ;\n" * 2 + ". . . ;\n"
        page = tta("report", "-a", machine("hardware_loop"), self.write("looped.tceasm", looped))
        self.assertIn("5 iterations of 2.0 cycles", page)
        self.assertIn("Limited by ALU0.", page)
        self.assertIn("No loop of greet", tta("report", "-a", machine("one_bus"), self.write("greet.tceasm", GREETING)))

    def test_a_program_that_fails_gives_no_page(self):
        source = self.write("trap.c", "#include <stdlib.h>\nint main(void) { abort(); }")
        self.assertIn("does not run on this machine: trap", tta("report", "-a", machine("one_bus"), "-o", self.folder / "page.html", source, status=1))
        self.assertFalse((self.folder / "page.html").exists())


if __name__ == "__main__":
    unittest.main()
