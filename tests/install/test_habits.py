"""What OpenASIP's users write in scripts, sources and machines works unchanged."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

SMALL = harness.MACHINES / "small3.adf"
ANSWER = "int answer; int main(void) { answer = 42; return 3; }"
INC = '<osal><operation><name>INC</name><inputs>1</inputs><outputs>1</outputs></operation></osal>'
INC_BEHAVIOUR = '#include "OSAL.hh"\nOPERATION(INC) TRIGGER IO(2) = UINT(1) + 1; END_TRIGGER END_OPERATION(INC)'


class Habits(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        """The links find the build's commands where an installed tree has them."""
        prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.names = prefix / "lib/tta/openasip-names"
        subprocess.run(["mkdir", "-p", cls.names.parent], check=True)
        subprocess.run(["cp", "-a", harness.BIN.parent / "share/names", cls.names], check=True)
        subprocess.run(["cp", harness.ROOT / "cmake/install/openasip-name", cls.names], check=True)
        (prefix / "bin").symlink_to(harness.BIN)

    def shell(self, line, status=0):
        """Its output and its messages. $M is a machine, and `ttasim` is OpenASIP's name for it."""
        done = subprocess.run(["bash", "-ec", line], cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, env=dict(os.environ, PATH=f"{self.names}:{harness.BIN}:{os.environ['PATH']}", M=str(SMALL),
                                                  OURS=str(harness.BIN), TTA_CACHE_DIR=str(self.folder / "cache")))
        self.assertEqual(done.returncode, status, f"{line}\n{done.stdout}")
        return done.stdout

    def compile_answer(self):
        self.write("a.c", ANSWER)
        self.shell("oacc -O 1 -a $M -o p.tpef a.c")

    def test_simulator_runs_and_then_reads_commands(self):
        self.compile_answer()
        self.assertEqual(self.shell("echo 'x /u w answer' | ttasim -a $M -p p.tpef"), "\n0x0000002a\n")
        self.assertEqual(self.shell("echo 'puts read' | ttasim -a $M -p p.tpef --no-debugmode"), "\n")
        self.assertEqual(self.shell("echo 'x /u w answer' | ttasim -a $M -p p.tpef -e 'puts first'"), "first\n0x00000000\n")
        self.assertIn("invalid command", self.shell("ttasim -e nonsense 2>/dev/null"))
        self.shell("ttasim -a $M -p p.tpef -e 'run; x /n 2 /u w /f theirs answer'")
        self.shell("$OURS/ttasim -a $M -p p.tpef -e 'run; x /u w answer; x /n 3 /f ours answer'", status=3)
        self.assertEqual([(self.folder / name).read_bytes() for name in ("theirs", "ours")], [b"*\0", b"*\0\0"])
        self.shell("printf 'setting history_filename h\\nsetting history_save 1\\nputs 1\\n' | ttasim")
        self.assertEqual((self.folder / "h").read_text(), "puts 1\n")

    def test_buses_ports_breakpoints_and_totals(self):
        self.write("p.tceasm", "CODE; 10 -> N.add.2, 6 -> N.add.1; -3 -> RF.1; RF.1 -> RF.2; ...; ...;")
        self.shell("tta edit -a $M -o m.adf add-unit N add set-port N width=5")
        lines = self.shell("""ttasim -a m.adf -p p.tceasm -e 'setting next_instruction_printing 0; lassign [info busses] a b; stepi 2
            puts "[info segments $a] [info segments $b] [info ports N out1]"; bp 3; bp 4; info breakpoints 2; resume; info proc stats'""")
        self.assertRegex(lines, r"^-3 0 -16\n2 breakpoint at 4 [^\n]*\n\n")
        self.assertRegex(lines, r"TOTAL +1 reads, +0 guard reads, +2 writes")

    def test_compiler_flags_and_sources(self):
        (self.folder / "system").mkdir()
        self.write("system/own.h", "#define OWN 5")
        self.write("a.c", """#include <own.h>
            #include <stdio.h>
            __attribute__((interrupt)) void handler(void) {}
            volatile int left = 6;
            int words[2] = {20, 300};
            int main(void)
            {
                register int a asm("RF.11") = left, b asm("RF.12") = OWN, c asm("RF.13");
                asm volatile("XOR" : "=r"(c) : "r"(a), "r"(b));
                int first, second, result = c;
                _TCEAS_ILD_INIT("data", words, 4);
                _TCEAS_ILD32("data", 0, first);
                _TCEAS_ILD32("data", 0, second);
                printf("%d", MORE + result + first + second);
            }""")
        self.shell("tta edit -a $M -o m.adf add-unit S ild_init,ild32 space=data add-unit T ild_init,ild32 space=data")
        for level in 0, 3:
            self.assertIn("'handler' has the attribute 'interrupt'", self.shell(
                f"oacc -O{level} -a m.adf a.c --isystem=system --preprocessor-define=MORE=4000 --leave-dirty --warning=all --disable-llvm-hwloop"))
            self.assertEqual(self.shell("ttasim -a m.adf -p a.out --strict"), "4323\n")
            text = self.shell("tta dis -a m.adf a.out")
            self.assertTrue(all(f"-> RF.{number}" in text for number in (11, 12, 13)), text)

    def test_images(self):
        self.compile_answer()
        self.shell("mkdir -p hdl/vhdl hdl/tb; createbem $M; generatebits -b small3.bem -p p.tpef -f mif $M")
        self.assertEqual(sorted(path.name for path in self.folder.glob("p*")), ["p.mif", "p.tpef"])
        self.shell("""generatebits -d -w 4 --data-start data,0 --program=p.tpef -x hdl $M
                      tta image -a $M p.tpef | cmp - hdl/tb/imem_init.img; cmp p.img hdl/tb/imem_init.img
                      tta image -a $M p.tpef --data data -w 4 | cmp - hdl/tb/dmem_data_init.img; test -e hdl/vhdl/tta0_imem_mau_pkg.vhdl""")
        self.assertIn("tta image --compress", self.shell("generatebits -c x.so -p p.tpef $M", status=2))
        self.assertIn("SPACE,ADDRESS", self.shell("generatebits --data-start none,0 -p p.tpef $M", status=2))

    def test_dump(self):
        self.write("p.tceasm", "CODE; ...; :procedure f; 1 -> RF.1 {0x40001 1:0x31}; ...; DATA data 16; DA 4 4:1; tail: DA 9;")
        text = self.shell("tceasm -o p.tpef $M p.tceasm; dumptpef -m -s -t p.tpef")
        self.assertEqual(sorted(re.findall(r"\d: (\w+): (\d+) MAU", text)), [("CODE", "3"), ("DATA", "29")])
        self.assertRegex(text, r"UDATA \(0x83\) +20 .* 9 U\n")
        self.assertRegex(text, r"PROCEDURE \(0x05\) .* 1 E\tf\n")
        self.assertIn("not a TPEF", self.shell("dumptpef -m p.tceasm", status=1))

    def test_dump_of_relocations_and_contents(self):
        self.write("p.tceasm", "CODE; ...; here: tail -> RF.1; DATA data 300; DA 8 4:0x11223344 4:here; tail: DA 4 4:tail;")
        text = self.shell("tceasm -o p.tpef $M p.tceasm; dumptpef -r -s p.tpef")
        self.assertEqual(sorted(re.findall(r"SELF .* (\d+ [EU]) +(\d+) A", text))[-2:], [("4 U", "1"), ("8 U", "308")])
        self.assertRegex(text, r"SELF .* \d+ E +308 A")
        indices = {kind: index for index, kind in re.findall(r"(?m)^(\d+): +(\w+) \(", text)}
        text = self.shell(f"dumptpef -j {indices['LEDATA']},{indices['MR']} -j {indices['ADDRSP']} p.tpef")
        self.assertRegex(text, r"(?s)300: 0x44 0x33 0x22 0x11 0x01 .*RF \(0x03\).*\tRF\n.* 8 +0 +0\tdata\n")
        rows = self.shell(f"dumptpef -l -j {indices['STRTAB']} p.tpef").splitlines()[1:]
        self.assertEqual((rows, "\there" in rows), (sorted(rows), True))
        self.assertIn("tta dis", self.shell(f"dumptpef -j {indices['CODE']} p.tpef", status=1))
        self.assertIn("no section 99", self.shell("dumptpef -j 99 p.tpef", status=1))

    def test_modules_are_built_and_travel(self):
        self.write("inc.opp", INC)
        self.assertIn("no inc.cc", self.shell("buildopset inc", status=2))
        self.write("inc.cc", INC_BEHAVIOUR + " mistake")
        self.assertIn("does not compile", self.shell("buildopset inc", status=1))
        self.write("inc.cc", INC_BEHAVIOUR)
        self.assertEqual(self.shell("mkdir from; mv inc.cc from; buildopset -s from inc; tta module inc.opp"), "inc: simulated by inc.cc\n")
        self.write("inc.osal.c", "#include <ttaplugin.h>\nTTA_OPERATION(inc) { out[0] = in[0] + 1; }")
        self.shell("tta new -o m.adf add-unit U inc; tta test --generate -a m.adf suite; rm inc.*; tta test suite")
        self.write("bad.opp", INC.replace("<name>", "<title>", 1))
        self.assertIn("bad.opp:1: error", self.shell("buildopset -b bad", status=1))

    def test_machines(self):
        self.assertIn("can run C", self.shell("tta new -o m.adf add-space weights id=1 add-unit W lsu space=weights; tta check -a m.adf"))
        self.write("a.c", ANSWER)
        self.write("p.tceasm", "CODE; 1 -> OLD.neg.1;")
        self.assertIn("remove the spare <bind>", self.shell("""tta edit -a $M -o m.adf add-unit OLD sub,add
            sed -i '/name="OLD"/,/<\\/function-unit>/s/<name>sub</<name>neg</' m.adf
            tta check -a m.adf; oacc -a m.adf a.c; createbem m.adf; generatebits -b m.bem -p a.out m.adf"""))
        self.assertIn("neg", self.shell("tceasm m.adf p.tceasm", status=1))


unittest.main()
