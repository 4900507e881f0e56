"""What `tta guest` finds in PPU executables, and what it says of files that cannot run."""
import random
import re
import struct
import unittest
from pathlib import Path

import ppu_tools
from harness import TestCase, run
from instruction_cases import encode, read_table
from ppu_tools import CLANG, GCC, PROGRAMS, assemble, build, build_ps3, call


def dump(*arguments: object) -> str:
    return run("tta", "guest", *arguments).stdout.decode()


class Recovery(TestCase):
    def test_disassembly_is_that_of_objdump(self) -> None:
        rng = random.Random(1)
        # objdump has other names or operands for these.
        rows = [row for row in read_table() if row.family not in ("branch", "read_special", "write_special", "nothing", "system_call", "trap", "condition_logic")]
        words = [encode(row, rng) | (9 << 16 if {"d", "e", "0"} & set(row.operands) else 0) for row in rows for _ in range(3)]
        program = assemble(self.folder / "a.elf", "start:\n" + "\n".join(f".long {word}" for word in words))
        ours = dict(re.findall(r"^ +(\w+):  \w+  (.*)$", dump("-d", program), re.M))
        listing = call("powerpc64-linux-gnu-objdump", "-d", "-Mcell,raw", program).decode()
        theirs = {address: " ".join(text.split()) for address, text in re.findall(r"^ +(\w+):\t.*\t(.*)$", listing, re.M)}
        compared = [(text, ours[address]) for address, text in theirs.items() if not text.startswith(".long")]
        self.assertGreater(len(compared), 0.95 * len(words))
        self.assertEqual([pair for pair in compared if pair[0] not in (pair[1], pair[1] + ",0", pair[1] + ",-1")], [])

    def test_all_flow_of_both_compilers_is_understood(self) -> None:
        for compiler, level in ((GCC, "-O0"), (GCC, "-O2"), (CLANG, "-O0"), (CLANG, "-O2")):
            with self.subTest(compiler=compiler[0], level=level):
                program = build(self.folder / "a.elf", level, PROGRAMS / "flow.c", compiler=compiler)
                summary = dump(program)
                self.assertNotIn("not understood", summary)
                self.assertRegex(summary, r"function ppu_twice .*address taken")
                self.assertRegex(summary, r"function ppu__start .*never returns")
                self.assertGreaterEqual(dump("--cfg", "-f", "choose", program).count("(case "), 12)

    def test_tail_calls_and_calls_that_never_return_end_a_function(self) -> None:
        source = self.write("a.c", """
            __attribute__((noinline, noreturn)) void stop(void) { for (;;) __asm__ volatile("sync"); }
            __attribute__((noinline)) int before(int x) { __asm__ volatile("isync"); return x; }
            int after(int x);
            int middle(int x) { if (x > 9) stop(); return x & 1 ? before(x) : after(x); }
            __attribute__((noinline)) int after(int x) { __asm__ volatile("eieio"); return x; }
            int main(void) { return 0; }""")
        program = build(self.folder / "a.elf", "-O2", "-fno-toplevel-reorder", source)
        graph = dump("--cfg", "-f", "middle", program)
        self.assertEqual(graph.count("-> tail call"), 2)
        self.assertNotRegex(graph, r"sync|eieio|\.long")
        self.assertRegex(dump("--dot", "-f", "middle", program), r"(?s)^digraph .*b0 -> b\d")
        self.assertIn("<stop>", dump("--tree", "-f", "middle", program))

    def test_call_before_another_function_never_returns(self) -> None:
        program = assemble(self.folder / "a.elf", "start: stdu 1,-112(1)\nld 0,0(5)\nld 2,8(5)\nmtctr 0\nbctrl\n"
                                                  "ld 2,40(1)\nnext: eieio\nblr\n"
                                                  '.section .opd,"aw"\n.quad next, .TOC.@tocbase, 0')
        self.assertRegex(dump(program), r"function \w+ .*never returns")
        self.assertNotIn("not understood", dump(program))

    def test_what_is_not_understood_is_listed(self) -> None:
        program = assemble(self.folder / "a.elf", "start: stdu 1,-112(1)\nbeq 1f\nmtctr 5\nbctr\n1: .long 0xf0000490")
        summary = dump(program)
        self.assertRegex(summary, r"not understood: 0x\w+ in ppu__start: a computed jump")
        self.assertIn("unknown instruction 0xf0000490", summary)

    def test_ps3_imports_are_listed(self) -> None:
        summary = dump(build_ps3(self.folder / "a.elf"))
        self.assertIn("PS3 executable", summary)
        self.assertIn("import 0xe6f2c1e7 from testLibrary: sys_process_exit\n", summary)
        self.assertIn("import 0x12345678 from testLibrary\n", summary)
        self.assertIn("1 tables", summary)
        self.assertNotIn("not understood", summary)


class Refusals(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.source = self.write("a.c", "int main(void) { return 0; }")
        self.sound = build(self.folder / "sound.elf", self.source).read_bytes()

    def refuses(self, contents: bytes | Path, message: str, *flags: str) -> None:
        path = self.folder / "game.elf"
        path.write_bytes(contents.read_bytes() if isinstance(contents, Path) else contents)
        self.assertRegex(run("tta", "guest", *flags, path, status=1).stderr.decode(), r"game\.elf: error: .*" + message)

    def patched(self, offset: int, value: int) -> bytes:
        return self.sound[:offset] + struct.pack(">Q", value) + self.sound[offset + 8:]

    def test_self(self) -> None:
        self.refuses(b"SCE\0\0\0\0\2" + bytes(200) + self.sound, "SELF.*encrypted")

    def test_dynamic_file_and_object_file(self) -> None:
        for flag, message in (("-no-pie", "dynamically linked"), ("-shared", "dynamically linked"), ("-c", "object file")):
            call(*GCC, flag, self.source, "-o", self.folder / "b.elf")
            self.refuses(self.folder / "b.elf", message)

    def test_other_architectures(self) -> None:
        for target in ("x86_64-linux-gnu", "powerpc-linux-gnu", "powerpc64le-linux-gnu"):
            call("clang-22", f"--target={target}", "-c", self.source, "-o", self.folder / "b.elf")
            self.refuses(self.folder / "b.elf", "another architecture")

    def test_cut_file(self) -> None:
        for length in (20, 100, 700, len(self.sound) - 1):
            self.refuses(self.sound[:length], "cut short")

    def test_bad_segments_and_addresses(self) -> None:
        second_address, entry = 64 + 56 + 16, 24
        self.refuses(self.patched(second_address, 0x10000010), "overlap")
        self.refuses(self.patched(second_address, 1 << 40), "not within")
        self.refuses(self.patched(entry, 0x10000000), "not the descriptor")
        self.refuses(self.sound, "--guest-entry 0x10 is not", "--guest-entry", "16")
        self.refuses(self.sound, "no function 'absent'", "-f", "absent")


if __name__ == "__main__":
    ppu_tools.require_tools()
    unittest.main()
