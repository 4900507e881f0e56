"""Assembly and TPEF files that are saved oddly, wrong, cut, or for another machine."""
import unittest

from harness import ROOT, TestCase, run

FORMATS = ROOT / "tests/conformance/formats"
ADF = FORMATS / "one_be.adf"


class Assembly(TestCase):
    def assemble(self, contents, status=0):
        source, output = self.folder / "ohjelma ä.tceasm", self.folder / "p.tpef"
        source.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        done = run("tta", "as", "-a", ADF, "-o", output, source, status=status)
        return done.stderr.decode() if status else output.read_bytes()

    def test_files_as_people_save_them(self):
        text = (FORMATS / "hello.tceasm").read_text()
        expected = self.assemble(text)
        for contents in (text.encode("utf-8-sig"), text.replace("\n", "\r\n"), text.replace("\n", "\r"), text + "# no line end",
                         text.replace(" ", " \t "), ("# Mäki\n" + text).encode("latin-1"), text.replace("jump", "JUMP")):
            self.assertEqual(self.assemble(contents), expected)
        self.assertIn("save assembly as UTF-8", self.assemble(text.encode("utf-16"), status=1))

    def test_errors_name_the_line_and_keep_the_old_output(self):
        kept = self.assemble("CODE; ... ;")
        for line, message in (("1 -> rf.8 ;", "no register 8"), ("1 -> alu.frob.1 ;", "no operation 'frob'"),
                              ("nowhere -> rf.1 ;", "no label is named"), ("a: a: ... ;", "a second label"),
                              ("1 -> rf.1, 2 -> rf.2 ;", "more slots than"), ("1 -> alu.t ;", "must name an operation"),
                              ("0x100000000 -> rf.1 ;", "does not fit"), ("1 \u2192 rf.1 ;", "plain ASCII"),
                              ("DATA data; DA 1 2:5;", "need more than"), ("DATA data; DA 4000000000 1;", "are not all in")):
            with self.subTest(line):
                self.assertRegex(self.assemble(f"CODE;\n... ;\n{line}\n", status=1), rf"^.*tceasm:3: error: .*{message}.*\n$")
                self.assertEqual((self.folder / "p.tpef").read_bytes(), kept)


class Tpef(TestCase):
    def refusal(self, contents, adf=ADF):
        (self.folder / "p.tpef").write_bytes(contents)
        return run("tta", "dis", "-a", adf, self.folder / "p.tpef", status=1).stderr.decode()

    def test_cut(self):
        whole = (FORMATS / "hello.tpef").read_bytes()
        for length in range(9, len(whole), 97):
            self.assertIn("cut or corrupt", self.refusal(whole[:length]))

    def test_huge_section_in_a_small_file(self):
        contents = bytearray((FORMATS / "hello.tpef").read_bytes())
        header = next(offset for offset in range(26, len(contents), 32) if contents[offset + 4] == 0x81)
        contents[header + 14:header + 18] = b"\xff\xff\xff\xff"
        self.assertIn("a section of 4294967295 bytes", self.refusal(contents))

    def test_another_kind_of_file(self):
        self.assertIn("not a TPEF file", self.refusal(b"\x7fELF" + bytes(60)))

    def test_another_machine(self):
        self.assertRegex(self.refusal((FORMATS / "hello.tpef").read_bytes(), FORMATS / "two_le.adf"), "not built for .*two_le.adf: its data is big-endian")
        self.assertRegex(self.refusal((FORMATS / "guards.tpef").read_bytes()), "not built for .*one_be.adf: .*has no register 1")


unittest.main()
