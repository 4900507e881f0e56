"""The C library on a machine, against the host's."""
import unittest

from harness import MACHINES, ROOT, TestCase, compile_and_run, run, run_command

PROGRAMS = ROOT / "tests/runtime/programs"
SMALL = MACHINES / "small3.adf"


class Library(TestCase):
    def compare(self, source, *settings):
        run_command("clang-22", "-w", "-D_GNU_SOURCE", "-fno-builtin", "-o", self.folder / "host", source, "-lm")
        expected = run_command(self.folder / "host").stdout.decode()
        for machine, *flags in settings:
            with self.subTest(machine=machine.name, flags=flags):
                self.assertEqual(compile_and_run(machine, "-w", "-D_GNU_SOURCE", *flags, source).output.decode(), expected)

    def size(self, body):
        """In instructions."""
        listing = run("ttacc", "-a", SMALL, "-Os", "-S", self.write("a.c", f"#include <stdio.h>\nvolatile int n; int main(void) {{ {body}; }}"))
        return listing.stdout.count(b";\n")

    def test_text(self):
        self.compare(PROGRAMS / "text.c", (SMALL, "-O1"), (MACHINES / "big_endian.adf", "--short-double", "-O0"),
                     (MACHINES / "word64.adf", "-O0"))

    def test_strings(self):
        self.compare(PROGRAMS / "strings.c", (SMALL, "-O2"), (SMALL, "-Os"), (MACHINES / "big_endian.adf", "-O1"),
                     (MACHINES / "word64.adf", "-O1"))

    def test_high_products_with_either_operation(self):
        source = self.write("high.c", r"""#include <stdio.h>
            volatile int v[] = {0, 1, -1, 32767, -32768, 0x7fffffff, -0x7fffffff - 1, 123456789, -987654321};
            int main(void) {
                for (volatile int i = 0; i < 81; i++) {
                    int a = v[i / 9], b = v[i % 9];
                    printf("%llx %llx %llx %llx %llx %d %u\n", (long long)a * b, (long long)(short)a * b, (long long)a * (unsigned)b,
                           1ULL * (unsigned)a * (unsigned)b, (a * 0x100000001ULL) * (b * 0x300000001ULL), a / 7, (unsigned)b % 7);
                }
            }""")
        machines = {operations: self.folder / f"{len(operations)}.adf" for operations in ("mulhi", "mulhiu", "mulhi,mulhiu")}
        for operations, machine in machines.items():
            run("tta", "edit", "-a", SMALL, "-o", machine, "add-unit", "HIGH", operations)
            remarks = run("ttacc", "-a", machine, "-O1", "--remarks", "-o", self.folder / "a.tpef", source).stderr
            self.assertNotRegex(remarks, rb"high\.c:[56]: remark: .* is emulated")
        self.compare(source, *((machine, "-O1") for machine in (SMALL, *machines.values())))

    def test_math_errors(self):
        self.compare(PROGRAMS / "math_errors.c", (MACHINES / "dsp6.adf", "-Os"))

    def test_nan_keeps_its_sign_and_payload(self):
        source = self.write("nans.c", r"""#include <stdio.h>
            volatile union { unsigned bits; float value; } f[] = {0x7fc00001, 0xffc00002, 0x3f800000, 0};
            volatile union { unsigned long long bits; double value; } d[] = {0x7ff8000000000001, 0xfff8000000000002, 1ULL << 62, 0};
            #define SHOW(v, a, op, b) v[3].value = v[a].value op v[b].value, printf("%llx ", (unsigned long long)v[3].bits)
            #define ALL(v) SHOW(v, 2, -, i), SHOW(v, i, -, 2), SHOW(v, 2, +, i), SHOW(v, i, +, 2)
            int main(void) { for (int i = 0; i < 3; i++) ALL(f), ALL(d); }""")
        partial = [self.folder / f"{operation}.adf" for operation in ("addf", "subf")]
        for machine in partial:
            run("tta", "edit", "-a", SMALL, "-o", machine, "add-unit", "FPU", machine.stem)
        self.compare(source, (SMALL, "-O1"), *((machine, "-O1") for machine in partial))

    def test_printf_carries_only_what_the_program_can_reach(self):
        plain, rare, real = (self.size(f"printf({arguments})") for arguments in ('"%d", n', '"%1$d", n', '"%f", 1.5'))
        self.assertLess(plain, 0.8 * rare)
        self.assertLess(plain, 0.5 * real)

    def test_volatile_copy_reads_each_byte_once(self):
        source = self.write("a.c", """typedef struct { char bytes[37]; } Block;
            Block *volatile to;
            int main(void) { static Block from; to = &from; *to = *(volatile Block *)to; }""")
        operations = compile_and_run(SMALL, source).statistics["operation_triggers"]
        self.assertEqual(operations.get("ld8", 0) + operations.get("ldu8", 0), 37)

    def test_streams_are_flushed_at_exit(self):
        source = self.write("a.c", r"""#include <stdio.h>
            int _open(const char *path, int flags, ...) { return *path; }
            int _write(int file, const char *at, int size) {
                __asm__ volatile("STDOUT" :: "r"(file));
                for (int i = 0; i < size; i++) __asm__ volatile("STDOUT" :: "r"(at[i]));
                return size;
            }
            int main(void) { freopen("A", "w", stdout); printf("%d", 12); fputs("late", fopen("B", "w")); }""")
        self.assertEqual(compile_and_run(SMALL, "-O1", source).output, b"A12Blate")


if __name__ == "__main__":
    unittest.main()
