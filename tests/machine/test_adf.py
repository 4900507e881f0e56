"""Machine files: real ones load, saved ones mean the same, and bad ones get one message that names the line."""
import unittest

from adf import Machine, Operation
from harness import MACHINES, OPENASIP_MACHINES, TestCase, run

GOOD = str(Machine().add_unit("alu", Operation("add", "t a r")))


class Reading(TestCase):
    def info(self, contents, name="m.adf", status=0):
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return run("tta", "info", "-a", path, status=status)

    def test_info_names_every_part(self):
        text = self.info(GOOD).stdout.decode()
        for expected in ("32-bit, little-endian, 2 delay slots", "Buses (4)", "signed 16-bit immediate", "add(1)",
                         "8 x 32 bits, 2 read ports, 2 write ports", "32 bits of imm in b3", "0 to 1023, 8 bits each"):
            self.assertIn(expected, text)

    def test_our_machines_load(self):
        for path in MACHINES.glob("*.adf"):
            self.assertEqual(run("tta", "info", "-a", path).stderr, b"")

    @unittest.skipUnless(OPENASIP_MACHINES.exists(), "OpenASIP's machines are absent")
    def test_openasip_machines_load(self):
        paths = list(OPENASIP_MACHINES.glob("*.adf"))
        self.assertEqual(len(paths), 30)
        for path in paths:
            self.assertIn(b"Buses", run("tta", "info", "-a", path).stdout)

    def test_files_as_people_save_them(self):
        expected = self.info(GOOD).stdout
        for contents in (GOOD.encode("utf-8-sig"), GOOD.encode("utf-16"), GOOD.replace("\n", "\r\n"),
                         ('<?xml version="1.0" encoding="ISO-8859-1"?><!-- Mäki -->' + GOOD).encode("latin-1"),
                         GOOD.replace("<width>32<", "<width>\n 32 <!-- bits --><"), GOOD.replace(">add<", "> ADD <")):
            self.assertEqual(self.info(contents, "kone ä 机器.adf").stdout, expected)

    def test_contradictions(self):
        for old, new, message in (
                ("<size>8<", "<size>99999999999<", "from 1 to 65536"),
                ("<size>8<", "<size>0x8<", "a decimal number"),
                ("<size>8</size>", "", "needs a <size>"),
                ("<size>8</size>", "<size>8</size><colour/>", "cannot hold <colour>"),
                ("<connects-to>alu_a<", "<connects-to>alu_b<", "no such socket"),
                ('<function-unit name="alu"', '<function-unit name="io"', "a second unit is named 'io'"),
                ('<bind name="2">a<', '<bind name="2">t<', "bound to two operands"),
                ("<index>1<", "<index>2<", "from 0 to 1"),
                ("<width>16<", "<width>33<", "from 0 to 32"),
                ("<little-endian/>", "<little-endian>false</little-endian>", "takes no value"),
                ("<name>b3<", "<name>b4<", "no bus or immediate slot")):
            with self.subTest(message):
                line = GOOD[:GOOD.index(old)].count("\n") + 1
                self.assertRegex(self.info(GOOD.replace(old, new, 1), status=1).stderr.decode(), rf"^\S*m.adf:{line}: error: .*{message}.*\n$")

    def test_what_is_no_machine(self):
        for contents, message in (("", "is empty"), (GOOD[:2000], "malformed XML"), ("<osal/>", "expected <adf>"),
                                  ("<adf>" + "<a>" * 99, "nested 32 deep")):
            self.assertIn(message, self.info(contents, status=1).stderr.decode())
        self.assertIn(b"absent.adf", run("tta", "info", "-a", self.folder / "absent.adf", status=1).stderr)

    def test_entities_are_never_read(self):
        outside = self.write("outside.txt", "32")
        for declaration in (f'<!ENTITY w SYSTEM "{outside}">', '<!ENTITY v "3"><!ENTITY w "&v;2">'):
            done = self.info(f"<!DOCTYPE adf [{declaration}]>" + GOOD.replace("<width>32<", "<width>&w;<"), status=1)
            self.assertIn(b"a DOCTYPE and its entities are not read", done.stderr)


unittest.main()
