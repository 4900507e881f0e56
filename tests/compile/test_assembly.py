"""Inline asm: moves, pseudo-asm and barriers; and address spaces."""
import unittest

from common import SMALL, CompilerTest
from harness import MACHINES, compile_and_run

TWO_SPACES = MACHINES / "two_spaces.adf"


def program(body: str, before: str = "") -> str:
    return f"#include <stdio.h>\n{before}\nvolatile int seven = 7;\nint main(void) {{\n{body}\n}}\n"


class Moves(CompilerTest):
    def test_operands(self):
        source = program(r'''int y;
            asm volatile("%1 -> ALU.sub.1 ;" : : "i"(0), "r"(seven));
            asm("%2 -> ALU.add.2, %1 -> ALU.add.1 ;\n ALU.add.3 -> %0 ;" : "=r"(y) : "r"(seven), "i"(3));
            asm("%0 -> ALU.add.2, %0 -> ALU.add.1 ;\n ALU.add.3 -> %0 ;" : "+r"(y));
            printf("%d", y);''')
        for level in "-O0", "-O3":
            self.assertEqual(self.output(source, level), "20")

    def test_labels_are_local_to_each_copy(self):
        source = program("skip(); skip();", r'''static inline void skip(void) {
            asm volatile("over%= -> gcu.jump.1 ; ... ; ... ; ... ; 110 -> IO.stdout.1 ; over%=: 121 -> IO.stdout.1 ;" : :); }''')
        self.assertEqual(self.output(source), "yy")

    def test_named_registers(self):
        source = program(r'''register int x asm("RF.9") = seven; int y, kept = seven * 3;
            asm volatile("RF.9 -> RF.10 ; RF.10 -> %0 ;" : "=r"(y) : "r"(x) : "RF.10");
            printf("%d %d", y, kept);''')
        self.assertEqual(self.output(source), "7 21")

    def test_mistakes_name_their_line(self):
        for statement, expected in [
            ('asm("1 -> NOWHERE.add.1 ;");', "NOWHERE"), ('asm("%0 -> ALU.add.1 ;" : : "m"(seven));', "in memory"),
            ('asm("%0 -> ALU.add.1 ;" : : "r"(1LL));', "does not fit"), ('asm(".frobnicate");', "pseudo-asm"),
            ('asm("1 -> ALU.add.1 ;" : : : "RF.99");', "RF.99"), ('asm goto("1 -> ALU.add.1 ;" : : : : out); out:;', "asm goto"),
        ]:
            self.assertRegex(self.refusal("-a", SMALL, self.write("a.c", program(statement))), rf"a\.c:5:.* error: .*{expected}")


class Pseudo(CompilerTest):
    def test_set_jump_and_long_jump(self):
        source = program('''int result;
            asm volatile(".setjmp" : "=r"(result) : "ri"(state) : "memory");
            printf("%d ", result);
            if (!result) leave();''', '''static long state[64];
            __attribute__((noinline)) static void leave(void) { asm volatile(".longjmp" : : "ri"(state), "ri"(9) : "memory"); }''')
        self.assertEqual(self.output(source), "0 9 ")

    def test_stack_pointer(self):
        source = program('''char *before, *after;
            asm volatile(".read_sp %0" : "=r"(before));
            asm volatile(".write_sp %0" : : "r"(before - 64));
            asm volatile(".read_sp %0" : "=r"(after));
            asm volatile(".write_sp %0" : : "r"(before));
            printf("%d", (int)(before - after));''')
        self.assertEqual(self.output(source), "64")

    def test_empty_asm_hides_a_value(self):
        source = program('int x = 6; long long w = 1LL << 40; asm("" : "+r"(x), "+r"(w)); printf("%d %d", __builtin_constant_p(x), x + (int)(w >> 40));')
        self.assertEqual(self.output(source), "0 7")


class Spaces(CompilerTest):
    SOURCE = program('''for (int i = 0; i < seven; i++) far[i] += i;
        other = record; record.words[20] = seven; other = record;
        printf("%d %d", far[6], other.words[20] + other.words[1]);''',
                     """#define FAR __attribute__((address_space(1)))
        FAR int far[8] = {[6] = 100}; struct big { int words[32]; } record = {{1, 2}}; FAR struct big other;""")

    def test_second_space(self):
        self.assertEqual(self.output(self.SOURCE, machine=TWO_SPACES), "106 9")
        self.assertEqual(self.output(self.SOURCE, "-O0", machine=TWO_SPACES), "106 9")

    def test_a_single_space_takes_every_number(self):
        self.assertEqual(self.output(self.SOURCE), "106 9")

    def test_unknown_number(self):
        self.assertIn("address_space(5)", self.refusal("-a", TWO_SPACES, self.write("a.c", self.SOURCE.replace("space(1)", "space(5)"))))

    def test_operations_on_a_named_space(self):
        source = 'volatile int near = 1; int main(void) { int x; _TCEAS_ST32("scratch", &near, 5); _OAAS_LD32("#1", &near, x); return x + near; }'
        compile_and_run(TWO_SPACES, self.write("a.c", source), status=6)


if __name__ == "__main__":
    unittest.main()
