"""The commands of docs/systems.md, as they stand there, and the SystemC module's corners."""
import os
import re
import shutil
import subprocess
import unittest

from harness import BIN, ROOT, TestCase, run_command

SYSTEMC, VERILATED = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/systems.md").read_text(), re.DOTALL)
HAS_SYSTEMC = subprocess.run(["pkg-config", "--exists", "systemc"]).returncode == 0
PRIMES = [number for number in range(2, 100) if all(number % factor for factor in range(2, number))]


class Examples(TestCase):
    def setUp(self):
        """Makes as much of an installation as the commands use."""
        super().setUp()
        (self.folder / "include").mkdir()
        for header in "src/api/ttacc.h", "src/machine/osal/include/ttaplugin.h", "shim/systemc/ttacc_systemc.hpp":
            shutil.copy(ROOT / header, self.folder / "include")
        library = BIN.resolve().parent / "lib"
        self.write("ttacc.pc", f"Name: ttacc\nDescription: ttacc\nVersion: 0\nCflags: -I{self.folder}/include\n"
                               f"Libs: -L{library} -Wl,-rpath,{library} -lttacc\n")

    def shell(self, example, commands, status=0):
        if not (self.folder / example).exists():
            shutil.copytree(ROOT / "examples" / example, self.folder / example)
        return run_command("env", "-C", self.folder / example, f"PATH={BIN.resolve()}:{os.environ['PATH']}",
                           f"PKG_CONFIG_PATH={self.folder}", f"PREFIX={self.folder}", "SC_COPYRIGHT_MESSAGE=DISABLE",
                           "MAKEFLAGS=OPT_FAST=-O0 OPT_GLOBAL=-O0", "sh", "-ec", commands, status=status).stdout.decode()

    @unittest.skipUnless(HAS_SYSTEMC, "SystemC is absent")
    def test_two_cores_share_a_memory_and_a_serial_port(self):
        said = self.shell("system", SYSTEMC)
        line = f"{'+'.join(map(str, PRIMES))}={sum(PRIMES)}\n"
        self.assertIn(line, said)
        cycles, stalls = map(int, re.search(r"consumer: (\d+) cycles, (\d+) stalled", said).groups())
        self.assertIn(f"ended at {10 * cycles} ns", said)
        self.assertGreater(cycles, 100 * (len(line) - 1))
        self.assertGreater(stalls, 0)
        in_step = self.shell("system", "./system node.adf producer.c consumer.c 0")
        self.assertIn(line, in_step)
        # The kernel may order the transactions of one instant differently.
        self.assertAlmostEqual(int(re.search(r"consumer: (\d+)", in_step)[1]), cycles, delta=cycles / 50)
        self.write("system/stray.c", '#include "board.h"\nint main(void) { return SERIAL; }')
        self.assertRegex(self.shell("system", "./system node.adf stray.c consumer.c", status=1),
                         "producer: cycle .*load at 0x1000 in 'bus' was refused")

    @unittest.skipUnless(HAS_SYSTEMC, "SystemC is absent")
    def test_the_sockets_of_the_module(self):
        programs = ROOT / "tests/system/programs"
        said = self.shell("system", f"""tta new -o m.adf
            c++ -std=c++17 -Wall -Wextra -Werror -o sockets '{programs}/sockets.cpp' $(pkg-config --cflags --libs ttacc systemc)
            ./sockets m.adf '{programs}/doubler.c'""")
        self.assertIn("status 42 and 42, beyond the memory TLM_ADDRESS_ERROR_RESPONSE, 3 cycles an access", said)

    def test_a_verilated_unit_is_a_plug_in(self):
        self.assertEqual(self.shell("verilated", VERILATED).splitlines()[-1], "cbf43926")
        self.shell("verilated", "tta rtl -a crc.adf -o design crc.tpef; cd design; iverilog -o run core/*.v bench/*.v; vvp -n run")
        self.assertEqual((self.folder / "verilated/design/output.bin").read_text(), "cbf43926\n")


if __name__ == "__main__":
    unittest.main()
