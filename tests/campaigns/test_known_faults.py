"""Faults that users of other TTA compilers have met."""
import re
import unittest
from pathlib import Path

from harness import MACHINES, OPENASIP_MACHINES, ROOT, TestCase, compile_and_run, run

SMALL = MACHINES / "small3.adf"
LEVELS = ["-O0", "-O3"]
CYCLE_LIMIT, TRAP = 124, 134
HUFFMAN = ROOT / "bench/programs/huffman.c"
SHA256 = ROOT / "bench/programs/sha256.c"


class KnownFault(TestCase):
    def machine(self, words: str) -> Path:
        path = self.folder / f"machine{len(list(self.folder.glob('*.adf')))}.adf"
        run("tta", "new", "-o", path, *words.split())
        return path

    def build(self, machine: Path, code: str, *flags: str) -> Path:
        program = self.folder / "a.tpef"
        run("ttacc", "-a", machine, *flags, "-o", program, self.write("a.c", "#include <stdio.h>\n" + code))
        return program

    def expect(self, machine: Path, code: str, output: str) -> None:
        for level in LEVELS:
            done = run("ttasim", "-a", machine, "-p", self.build(machine, code, level), "--strict")
            self.assertEqual(done.stdout.decode(), output, level)

    def listing(self, machine: Path, code: str, function: str, *flags: str) -> list[tuple[int, str]]:
        """Each instruction of a function, after the times that it ran."""
        path = self.folder / "listing"
        run("ttasim", "-a", machine, "-p", self.build(machine, code, *flags), "--listing", path)
        body = re.split(rf"^:procedure {function}\b", path.read_text(), flags=re.MULTILINE)[1].split(":procedure")[0]
        return [(int(count), moves) for count, moves in re.findall(r"^ +(\d+) +\d+  (.*)", body, re.MULTILINE)]


class Programs(KnownFault):
    def test_main_that_is_unreachable(self) -> None:
        for level in LEVELS:
            program = self.build(SMALL, "int main(void) { __builtin_unreachable(); }", level)
            self.assertIn(b"unreachable", run("ttasim", "-a", SMALL, "-p", program, status=TRAP).stderr)

    def test_structure_too_large_to_pass_is_named(self) -> None:
        source = self.write("a.c", "struct big { char bytes[20000]; };\nint first(struct big all) { return all.bytes[0]; }\nint main(void) {}")
        messages = run("ttacc", "-a", SMALL, "-o", self.folder / "a.tpef", source).stderr
        self.assertRegex(messages, rb"a\.c:2:.*'all' is a large \(20000 bytes\).*by reference")

    def test_main_that_never_ends(self) -> None:
        for level in LEVELS:
            program = self.build(SMALL, "int main(void) { for (;;); }", level)
            run("ttasim", "-a", SMALL, "-p", program, "--max-cycles", 1000, status=CYCLE_LIMIT)

    def test_memset_that_only_the_compiler_calls(self) -> None:
        module = self.write("fill.ll", """
            target triple = "mipsel-unknown-unknown-elf"
            @bytes = global [64 x i8] zeroinitializer
            @length = global i32 41
            define i32 @main() {
              %length = load volatile i32, ptr @length
              call void @llvm.memset.p0.i32(ptr @bytes, i8 7, i32 %length, i1 false)
              %last = load volatile i16, ptr getelementptr (i8, ptr @bytes, i32 40)
              %status = zext i16 %last to i32
              ret i32 %status
            }""")
        for level in LEVELS:
            compile_and_run(SMALL, level, module, status=7)

    def test_loads_of_two_sizes_from_one_address(self) -> None:
        self.expect(SMALL, """
            union both { unsigned char byte; unsigned short half; } cell = {.half = 0x1234}, *volatile pointer = &cell;
            int main(void) { union both *at = pointer; printf("%x %x", at->byte, at->half); }""", "34 1234")

    def test_long_long_has_64_bits(self) -> None:
        self.expect(SMALL, 'volatile long long a = 3LL << 30; int main(void) { printf("%d", (int)(a * 10 / (1 << 30))); }', "30")

    def test_double_has_53_bits(self) -> None:
        self.expect(SMALL, 'volatile double x = 1; int main(void) { printf("%d", x + 0x1p-40 != x); }', "1")

    def test_large_unsigned_to_float(self) -> None:
        self.expect(SMALL, """
            volatile unsigned numbers[] = {0x80000001u, 0xFFFFFFFFu};
            int main(void) {
                for (int i = 0; i < 2; i++)
                    printf("%X ", (union { float value; unsigned bits; }){numbers[i]}.bits);
            }""", "4F000000 4F800000 ")


class Machines(KnownFault):
    def test_register_files_round_256_entries(self) -> None:
        for size in 255, 256, 257, 1024:
            machine = self.machine(f"--multipliers 1 --registers {size}")
            self.assertEqual(compile_and_run(machine, SHA256).output, SHA256.with_suffix(".expected").read_bytes(), size)

    def test_a_register_file_more_changes_no_output(self) -> None:
        for file in "size=4", "size=8 width=16", "size=4 width=64", "size=3 width=1", "size=1 buses=B0":
            machine = self.machine(f"--multipliers 1 --registers 8 add-file MORE {file}")
            self.assertEqual(compile_and_run(machine, HUFFMAN).output, HUFFMAN.with_suffix(".expected").read_bytes(), file)

    @unittest.skipUnless(OPENASIP_MACHINES.exists(), "OpenASIP's machines are absent")
    def test_openasip_machines_that_are_refused(self) -> None:
        source = self.write("a.c", "volatile int cells[99]; int main(void) { for (int i = 0; i < 99; i++) cells[i] /= cells[i % 7]; }")
        for name, cause in [("rv32im", "operation-triggered"), ("ti64x_subset_fc", "too large.*room for 33.*--ignore-memory-size"),
                            ("ti64x_subset_fc_hwdiv", "too large.*room for 33.*--ignore-memory-size")]:
            done = run("ttacc", "-a", OPENASIP_MACHINES / f"{name}.adf", "-o", self.folder / "a.tpef", source, status=1)
            self.assertRegex(done.stderr.decode(), cause)

    def test_constants_arrive_whole(self) -> None:
        code = """
            volatile unsigned cell;
            __attribute__((noinline)) void show(void) { printf("%x ", cell); }
            int main(void) {
                cell = -1, show(), cell = 0x80, show(), cell = 0x8000, show(), cell = 0x80000000, show();
                cell = -0x80, show(), cell = -0x81, show(), cell = -0x8000, show(), cell = 0xffff, show();
            }"""
        output = "ffffffff 80 8000 80000000 ffffff80 ffffff7f ffff8000 ffff "
        for extension in "sign", "zero":
            narrow = f"--immediate 8 set-bus all extension={extension} remove-file IU"
            self.expect(self.machine(f"{narrow} add-immediate-unit IU B0:16 extension={extension} add-template IU B1:16,B2:16"),
                        code, output)
            self.expect(self.machine(f"{narrow} add-immediate-unit IU B1:32"), code, output)

    def test_one_store_every_two_cycles(self) -> None:
        code = """
            volatile int cells[4];
            __attribute__((noinline)) void next(int x) { cells[3] = x; }
            int main(void) {
                for (int i = 0; i < 20; i++) {
                    cells[0] = i, cells[1] = i;
                    if (cells[2] & i)
                        cells[1] = 1, next(i), cells[0] = 2;
                    cells[2] = i;
                }
                printf("%d %d %d %d", cells[0], cells[1], cells[2], cells[3]);
            }"""
        for slots in 0, 2:
            machine = self.machine(f"--buses 6 --delay-slots {slots} set-operation LSU st32,st16,st8 interval=2")
            self.expect(machine, code, "2 1 19 19")


class Wiring(KnownFault):
    """Machines on which the campaigns have found faults."""

    def test_two_long_immediates_for_a_port_with_no_register(self) -> None:
        code = """
            int padding[100], cell;
            int main(void) { ((volatile int *)padding)[99] = 804007290; printf("%d", ((volatile int *)padding)[99]); }"""
        self.expect(self.machine("--immediate 8 remove-file IU add-immediate-unit IU B0:32 size=1 set-port LSU.in2 register=no"),
                    code, "804007290")

    @unittest.skipUnless(OPENASIP_MACHINES.exists(), "OpenASIP's machines are absent")
    def test_guarded_store_of_two_long_immediates_with_a_distant_guard(self) -> None:
        source = ROOT / "tests/campaigns/programs/mathematics.c"
        self.assertEqual(compile_and_run(OPENASIP_MACHINES / "2regcopies.adf", source).output, compile_and_run(SMALL, source).output)

    def test_stack_slots_are_copied_with_no_register_to_spare(self) -> None:
        code = """
            double fmod(double, double);
            volatile double x = 29.5;
            int main(void) { printf("%d", (int)fmod(x, 8)); }"""
        self.expect(self.machine("--buses 1 --registers 5"), code, "5")

    def test_guard_in_a_port_whose_result_must_be_written_back(self) -> None:
        code = """
            volatile int count = 5;
            __attribute__((noinline, cold)) unsigned mix(const char *text, int n) {
                unsigned sum = 0;
                for (; n--; text++)
                    sum = (sum << 5 | sum >> 27) + *text;
                return sum;
            }
            int main(void) { putchar('0' + mix("hello", count) % 10); }"""
        self.expect(self.machine("--random 1012 set-machine always-write-back-results=yes"), code,
                    str(sum(letter << 5 * place for place, letter in enumerate(b"olleh")) % 10))

    def test_stack_pointer_is_read_after_the_trigger_of_its_next_value(self) -> None:
        code = """
            volatile int count = 3;
            __attribute__((noinline)) void fill(int *items, int n) { items[n - 1] = n; }
            __attribute__((noinline)) int last(int n) { int items[n]; fill(items, n); return items[n - 1]; }
            int main(void) { putchar('0' + last(count)); }"""
        self.expect(self.machine("--random 2144 set-machine trigger-invalidates-old-results=yes"), code, "3")

    def test_hoisted_one_is_still_a_condition(self) -> None:
        code = """
            volatile unsigned cell = 7;
            int main(void) {
                unsigned odd = 0;
                for (int i = 0; i < 101; i++)
                    odd += cell & 1;
                putchar(odd);
            }"""
        self.expect(self.machine("--immediate 0 --registers 32"), code, "e")

    def test_store_unit_on_no_guarded_bus(self) -> None:
        code = """
            volatile int cell;
            int main(void) {
                for (int i = 0; i < 100; i++)
                    if (i & cell + 4)
                        cell = i;
                printf("%d", cell);
            }"""
        self.expect(self.machine("remove-guard BOOL buses=B0 set-connections LSU B0"), code, "99")


class Schedules(KnownFault):
    def test_volatile_accesses_happen_once_and_in_order(self) -> None:
        code = """
            volatile int word, other; volatile short half; volatile char byte;
            volatile struct { unsigned low : 4, high : 28; } fields;
            __attribute__((noinline)) void touch(void) {
                word; byte = 1; half; other = 2; byte; half = 3; half = 3; fields.low = 5; byte; fields.high;
            }
            int main(void) { touch(); }"""
        machine = self.machine("--buses 8 --lsus 2 --alus 2 --registers 32 --writes 2")
        for level in LEVELS:
            cycles = [re.findall(r"-> LSU\d\.\w+\.(ld|st)u?(\d+)", moves) for _, moves in self.listing(machine, code, "touch", level)]
            accesses = " ".join("+".join(kind + size for kind, size in cycle) for cycle in cycles if cycle)
            self.assertEqual(accesses, "ld32 st8 ld16 st32 ld8 st16 st16 ld32 st32 ld8 ld32", level)

    def test_noinline_is_obeyed(self) -> None:
        code = """
            volatile int cell;
            static __attribute__((noinline)) int tiny(int x) { return x + 1; }
            int main(void) { cell = tiny(tiny(cell)); }"""
        self.assertEqual(self.listing(MACHINES / "wide12.adf", code, "tiny")[0][0], 2)

    def test_nounroll_is_obeyed(self) -> None:
        code = """
            int items[64];
            __attribute__((noinline)) void fill(void) {
                #pragma nounroll
                for (int i = 0; i < 64; i++)
                    items[i] = i;
            }
            int main(void) { fill(); return ((volatile int *)items)[9] - 9; }"""
        stores = [count for count, moves in self.listing(MACHINES / "wide12.adf", code, "fill") if ".st32" in moves]
        self.assertGreater(max(stores), 48)

    def test_two_address_spaces_share_a_cycle(self) -> None:
        code = """
            int source = 5, *volatile from = &source;
            __attribute__((address_space(1))) int target, *volatile to = &target;
            __attribute__((noinline)) int exchange(int *from, __attribute__((address_space(1))) int *to) {
                *to = 7;
                return *from;
            }
            int main(void) { return exchange(from, to) + *to - 12; }"""
        machine = self.machine("--buses 12 --alus 3 --registers 32 --reads 6 --writes 4 --delay-slots 0 set-space data id=0 "
                               "add-space scratch bytes=65536 id=1 add-unit SCRATCH lsu space=scratch")
        both = [count for count, moves in self.listing(machine, code, "exchange")
                if re.search(r"-> LSU\.\w+\.ld32", moves) and re.search(r"-> SCRATCH\.\w+\.st32", moves)]
        self.assertGreater(sum(both), 0)

    def test_independent_chains_exchange_no_copy(self) -> None:
        code = """
            volatile unsigned first = 1, second = 2;
            __attribute__((noinline)) void stir(void) {
                unsigned a = first, b = second;
                for (int i = 0; i < 1000; i++) {
                    a ^= a << 13, a ^= a >> 17, a += a << 5;
                    b ^= b << 7, b += b >> 9, b ^= b << 8;
                }
                first = a, second = b;
            }
            int main(void) { stir(); }"""
        loop = "\n".join(moves for count, moves in self.listing(MACHINES / "clustered.adf", code, "stir") if count > 20)
        self.assertRegex(loop, r"-> ALU0\.\w+\.shl")
        self.assertRegex(loop, r"-> ALU1\.\w+\.shl")
        self.assertNotRegex(loop, r"ALU0\.\w+ -> RF1|ALU1\.\w+ -> RF0")
        # The counter may go wherever a unit is free, but a copy on a chain would lengthen the loop.
        remarks = run("ttacc", "-a", MACHINES / "clustered.adf", "--remarks", "-o", "-", self.write("a.c", code)).stderr
        self.assertRegex(remarks, rb"interval (\d+), .* recurrence bound \1;")


if __name__ == "__main__":
    unittest.main()
