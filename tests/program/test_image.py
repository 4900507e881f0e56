"""Encodings and images: against OpenASIP's, against bits worked out from the format's rules, and decoded again."""
import unittest
from xml.etree import ElementTree

from harness import ROOT, TestCase, run
from test_conformance import cases

FORMATS = ROOT / "tests/conformance/formats"
ALL_FORMATS = "ascii binary hex bin2n mif coe array vhdl".split()


def meaning(element):
    return (element.tag, sorted(element.attrib.items()), (element.text or "").strip(), sorted(map(meaning, element)))


def image(machine, *arguments, status=0):
    done = run("tta", "image", "-a", FORMATS / f"{machine}.adf", *arguments, status=status)
    return done.stderr.decode() if status else done.stdout


class Encodings(TestCase):
    def test_default_encoding_is_createbems(self):
        for name in ("one_be", "two_le", "three_be"):
            with self.subTest(name):
                theirs = meaning(ElementTree.parse(FORMATS / f"{name}.bem").getroot())
                self.assertEqual(meaning(ElementTree.fromstring(image(name, "--write-bem", "-"))), theirs)
                self.assertEqual(meaning(ElementTree.fromstring(image(name, "-b", FORMATS / f"{name}.bem", "--write-bem", "-"))), theirs)

    def test_images_are_generatebits(self):
        stored = [(adf, case) for adf, case in cases() if case.with_suffix(".img").exists()]
        self.assertEqual(len(stored), 8)
        for adf, case in stored:
            for arguments in ([case.with_suffix(".tpef")], ["-b", adf.with_suffix(".bem"), case.with_suffix(".tceasm")]):
                with self.subTest(case.name):
                    self.assertEqual(image(adf.stem, *arguments), case.with_suffix(".img").read_bytes())

    def test_decoding_and_encoding_again_changes_nothing(self):
        bits, text = self.folder / "p.img", self.folder / "p.tceasm"
        for adf, case in cases():
            with self.subTest(case.name):
                run("tta", "image", "-a", adf, "-o", bits, case.with_suffix(".tpef"))
                run("tta", "image", "-a", adf, "-o", text, "--decode", bits)
                self.assertEqual(run("tta", "image", "-a", adf, text).stdout, bits.read_bytes())

    def edited_bem(self, old, new):
        text = (FORMATS / "one_be.bem").read_text()
        self.assertIn(old, text)
        return self.write("edited.bem", text.replace(old, new))

    def test_another_layout(self):
        program = self.write("p.tceasm", "CODE; 65 -> rf.1 ;")
        source = "0" + f"{65:032b}"
        self.assertEqual(image("one_be", program).decode(), f"00{source}10001\n")
        self.assertEqual(image("one_be", "-b", self.edited_bem("      <pos>0</pos>", "<pos>7</pos>"), program).decode(), f"1000100{source}\n")

    def test_unsuitable_encodings(self):
        program = self.write("p.tceasm", "CODE; 65 -> rf.5 ;")
        self.assertRegex(image("one_be", "-b", FORMATS / "two_le.bem", program, status=1), r"two_le.bem:\d+: error: .* another machine")
        self.assertIn("same <pos>", image("one_be", "-b", self.edited_bem("<pos>2<", "<pos>1<"), program, status=1))
        self.assertIn("cannot encode instruction 0", image("one_be", "-b", self.edited_bem('index-width="3"', 'index-width="2"'), program, status=1))
        cut = self.write("cut.bem", (FORMATS / "one_be.bem").read_text()[:900])
        self.assertRegex(image("one_be", "-b", cut, program, status=1), r"cut.bem:\d+: error: malformed")

    def test_ambiguous_code_is_refused(self):
        tree = ElementTree.parse(FORMATS / "three_be.adf")
        tree.find("register-file[@name='tmp']/size").text = "4"
        tree.write(self.folder / "m.adf")
        done = run("tta", "image", "-a", self.folder / "m.adf", self.write("p.tceasm", "CODE; 1 -> gcu.ra ;"), status=1)
        self.assertIn(b"read back: 1 -> tmp.3", done.stderr)

    def test_code_addresses_start_at_min_address(self):
        adf = self.folder / "moved.adf"
        tree = ElementTree.parse(FORMATS / "one_be.adf")
        name = tree.findtext("global-control-unit/address-space")
        tree.find(f"address-space[@name='{name}']/min-address").text = "16"
        tree.write(adf)
        program = self.write("p.tceasm", "CODE; 1 -> rf.1 ; here: here -> rf.1 ; DATA data; DA 2 2:here;")
        rows = run("tta", "image", "-a", adf, program).stdout.split()
        self.assertEqual([int(row[3:35], 2) for row in rows], [1, 17])
        self.assertEqual(run("tta", "image", "-a", adf, "--data", "data", "-f", "binary", program).stdout, b"\0\x11")


class Files(TestCase):
    def test_instruction_formats(self):
        rows = (FORMATS / "guards.img").read_text().split()
        bits = "".join(rows)
        bits += "0" * (-len(bits) % 8)
        quoted = ",\n".join(f'"{row}"' for row in rows)
        expected = {
            "binary": int(bits, 2).to_bytes(len(bits) // 8, "big"),
            "hex": "".join(f"{int(row, 2):014x}\n" for row in rows).encode(),
            "bin2n": b"".join(int(row, 2).to_bytes(8, "little") for row in rows),
            "mif": (f"-- Memory initialization file\nWIDTH = 55;\nDEPTH = {len(rows)};\nADDRESS_RADIX = DEC;\nDATA_RADIX = BIN;\n\n"
                    "CONTENT BEGIN\n" + "".join(f"{n}   :   {row};\n" for n, row in enumerate(rows)) + "END;\n").encode(),
            "coe": ("; Created by generatebits\nmemory_initialization_radix=2;\nmemory_initialization_vector=\n"
                    + ",\n".join(rows) + ";\n").encode(),
            "array": quoted.encode(),
        }
        for name, contents in expected.items():
            self.assertEqual(image("two_le", "-f", name, FORMATS / "guards.tpef"), contents, name)
        self.assertIn(quoted.encode(), image("two_le", "-f", "vhdl", FORMATS / "guards.tpef"))

    def test_every_format_decodes(self):
        for options in ([], ["--data", "data", "-w", 1], ["--data", "data", "-w", 2]):
            decoded = set()
            for name in ALL_FORMATS:
                image("two_le", *options, "-f", name, "-o", self.folder / "image", FORMATS / "relocs.tpef")
                decoded.add(image("two_le", *options, "-f", name, "--decode", self.folder / "image"))
            self.assertEqual(len(decoded), 1)

    def test_data_rows_follow_the_byte_order(self):
        program = self.write("p.tceasm", "CODE; ... ; DATA data 0x101; DA 3 1 2 3; DA 1; DA 1 4; DA 9;")
        options = ["--data", "data", "--data-start", "0x100", "-w", 4, program]
        self.assertEqual(image("one_be", "-f", "hex", *options), b"00010203\n00040000\n" + b"00000000\n" * 2)
        self.assertEqual(image("two_le", "-f", "hex", *options), b"03020100\n00000400\n" + b"00000000\n" * 2)
        self.assertEqual(image("two_le", "-f", "binary", *options), b"\0\1\2\3\0\4" + bytes(9))
        self.assertEqual(image("two_le", *options), f"{0x03020100:032b}\n{0x400:032b}\n{0:032b}\n{0:032b}".encode())
        self.assertEqual(len(image("two_le", "-f", "binary", "--data", "data", program)), 0x10f)
        self.assertIn("before the image starts", image("two_le", *options, "--data-start", 0x102, status=1))

    def test_folder(self):
        image("one_be", "-f", "mif", "--data-format", "ascii", "-e", "core", "--folder", self.folder / "out", FORMATS / "hello.tpef")
        self.assertEqual(sorted(path.name for path in (self.folder / "out").iterdir()),
                         ["core_imem_mau_pkg.vh", "core_imem_mau_pkg.vhdl", "hello.mif", "hello_data.img"])
        self.assertIn(":= 40;", (self.folder / "out/core_imem_mau_pkg.vhdl").read_text())

    def test_bad_images(self):
        self.assertIn("guards.img:1: error: expected the next row, of 40", image("one_be", "--decode", FORMATS / "guards.img", status=1))
        self.assertIn("has no meaning", image("one_be", "--decode", self.write("ones.img", "1" * 40), status=1))
        self.assertIn("the image is cut", image("one_be", "-f", "binary", "--decode", self.write("cut.img", "1234567"), status=1))


unittest.main()
