"""For each rule of the machine, a program that breaks it, beside the nearest one that does not."""
import unittest

from adf import Machine, Operation
from harness import TestCase, run


def machine(**options):
    made = Machine(**options)
    made.add_unit("alu", Operation("add", "t a r"), Operation("mul", "t a r", latency=3))
    made.add_unit("div", Operation("div", "t a r", latency=6, busy=6))
    made.add_unit("slow", Operation("sub", "t a r", latency=3, reads={"a": (0, 3)}))
    made.add_unit("bare", Operation("xor", "t a r", latency=2), bare="a r")
    made.add_unit("late", Operation("xor", "t a r", latency=2, reads={"a": (1, 1)}), bare="a")
    for name in ("lsu", "lsu2"):
        made.add_unit(name, Operation("st32", "t a"), Operation("st8", "t a"), Operation("ld32", "t r"))
    for name in ("left", "right"):
        made.add_unit(name, Operation("neg", "t r"), socket="joint")
    made.add_unit("odd", Operation("nowhere_defined", "t"))
    made.guard_terms += [f"<unit><name>{unit}</name><port>r</port></unit>" for unit in ("alu", "bare")]
    return made


def wait(cycles):
    return " ... ;" * cycles


PREAMBLE = "rf.7 -> b.0 ; rf.6 -> b.1 ; ... ; ... ;"
DIV = " 1 -> div.div.1 ;"


class Checker(TestCase):
    def check(self, code, status, **options):
        adf = self.write("m.adf", str(machine(**options)))
        return run("tta", "check", "-a", adf, self.write("p.tceasm", f"CODE; {PREAMBLE} {code}\n"), status=status).stderr.decode()

    def accepts(self, code, **options):
        self.assertEqual(self.check(code, 0, **options), "")

    def rejects(self, code, message, **options):
        self.assertIn(message, self.check(code, 1, **options))

    def test_operand_is_kept_through_its_read_window(self):
        self.rejects("1 -> slow.sub.1 ; ... ; 2 -> slow.a ;", "has not finished reading")
        self.accepts("1 -> slow.sub.1, 2 -> slow.a ; ... ; ... ; 2 -> slow.a ;")
        self.accepts("?b.0 1 -> slow.sub.1 ; !b.0 2 -> slow.a ;")

    def test_input_without_register_is_written_in_its_read_cycle(self):
        self.rejects("2 -> bare.a ; 1 -> bare.xor.1 ;", "must be written in this cycle")
        self.rejects("?b.0 2 -> bare.a, 1 -> bare.xor.1 ;", "must be written in this cycle")
        self.accepts("?b.0 2 -> bare.a, !b.0 3 -> bare.a, 1 -> bare.xor.1 ;")
        self.rejects("2 -> late.a, 1 -> late.xor.1 ; ... ;", "must be written in this cycle")
        self.accepts("1 -> late.xor.1 ; 2 -> late.a ;")

    def test_output_without_register_is_read_on_arrival(self):
        start = " 2 -> bare.a, 1 -> bare.xor.1 ;"
        for use in (" bare.r -> rf.0 ;", " ?b.0 bare.r -> rf.0 ;", " ?bare.r 1 -> rf.0 ;"):
            self.accepts(start + wait(1) + use)
            self.rejects(start + use, "in the very cycle")
            self.rejects(start + wait(2) + use, "in the very cycle")

    def test_output_without_register_across_a_jump(self):
        start = " 2 -> bare.a, 1 -> bare.xor.1 ;"
        self.accepts(f"... ; ?b.0 use -> cu.jump.1 ; {start} ... ; {start} ... ; use: bare.r -> rf.0 ;")
        self.rejects(f"... ; ?b.0 use -> cu.jump.1 ; ... ; ... ; {start} ... ; use: bare.r -> rf.0 ;", "in the very cycle")

    def test_resource_conflict(self):
        self.rejects(DIV + wait(4) + DIV, "'div' of instruction 4, 5 cycles earlier, needs resource 'core'")
        self.accepts(DIV + wait(5) + DIV)

    def test_two_results_on_one_port(self):
        self.rejects("1 -> alu.mul.1 ; ... ; 1 -> alu.add.1 ;", "needs port 'alu.r'")
        self.accepts("1 -> alu.mul.1 ; 1 -> alu.add.1 ; ... ; 1 -> alu.add.1 ;")

    def test_conflict_follows_each_kind_of_jump(self):
        for jump in ("far -> cu.jump.1", "far -> cu.call.1", "13 -> cu.jumpr.1", "far -> cu.bnz.2", "imm.0 -> cu.jump.1",
                     "rf.1 -> cu.jump.1"):
            with self.subTest(jump):
                start = f"far -> rf.1 [imm.0 = far] ; {jump} ; ... ; {DIV} {wait(10)} far:"
                self.rejects(start + wait(4) + DIV, "resource 'core'")
                self.accepts(start + wait(5) + DIV)

    def test_no_conflict_with_what_a_jump_skips(self):
        self.accepts(f"far -> cu.jump.1 ; ... ; {DIV} {DIV} {wait(6)} far: ... ;")
        self.rejects(f"?b.0 far -> cu.jump.1 ; ... ; {DIV} {DIV} {wait(6)} far: ... ;", "resource 'core'")
        self.accepts(f"?b.0 far -> cu.jump.1 ; !b.0 far -> cu.jump.1 ; ... ; {DIV} {DIV} {wait(6)} far: ... ;")

    def test_conflict_follows_a_return_to_its_own_callers(self):
        def program(after_f, after_g):
            return (f":procedure main; f -> cu.call.1 ; {wait(2)} {after_f} {wait(6)} g -> cu.call.1 ; {wait(2)} {after_g} {wait(6)}"
                    f":procedure f; f: cu.ra -> cu.jump.1 ; ... ; {DIV} :procedure g; g: cu.ra -> cu.jump.1 ; {wait(2)}")
        self.rejects(program(DIV, ""), "instruction 7 in main")
        self.accepts(program("", DIV))

    def test_conflict_follows_a_jump_table(self):
        def program(padding):
            return (f"table -> lsu.ld32.1 ; lsu.r -> cu.jump.1 ; ... ; {DIV} {wait(8)} case: {wait(padding)} {DIV}"
                    "DATA data; table: DA 4 4:case;")
        self.rejects(program(4), "resource 'core'")
        self.accepts(program(5))

    def test_software_pipelined_loop(self):
        self.accepts(f"loop: {wait(3)} ?b.0 loop -> cu.jump.1 ; {DIV} ... ;")
        self.rejects(f"loop: {wait(2)} ?b.0 loop -> cu.jump.1 ; {DIV} ... ;", "resource 'core'")
        self.accepts(f"9 -> cu.a, 6 -> cu.hwloop.2 ; {wait(5)} {DIV} {wait(2)}")
        self.rejects(f"9 -> cu.a, 5 -> cu.hwloop.2 ; {wait(5)} {DIV} {wait(2)}", "resource 'core'")

    def test_exclusive_guards_do_not_conflict_until_the_guard_changes(self):
        self.accepts(f"?b.0 {DIV} ... ; !b.0 {DIV}")
        self.rejects(f"?b.0 {DIV} ... ; !b.1 {DIV}", "resource 'core'")
        self.rejects(f"?b.0 {DIV} 0 -> b.0 ; !b.0 {DIV}", "resource 'core'")
        self.accepts(f"?b.0 {DIV} 0 -> b.0 ; !b.0 {DIV}", guard_latency=2)
        self.accepts(f"?alu.r {DIV} 1 -> alu.mul.1 ; ... ; !alu.r {DIV}")
        self.rejects(f"?alu.r {DIV} 1 -> alu.add.1 ; ... ; !alu.r {DIV}", "resource 'core'")

    def test_the_way_that_a_jump_went_decides_guards(self):
        self.accepts(f"?b.0 far -> cu.jump.1 ; ... ; !b.0 {DIV} {wait(6)} far: {DIV}")
        self.accepts(f"?b.0 far -> cu.jump.1 ; ... ; ?b.0 {DIV} {DIV} {wait(6)} far: ... ;")
        self.rejects(f"?b.0 far -> cu.jump.1 ; ... ; ?b.0 {DIV} {wait(6)} far: {DIV}", "resource 'core'")

    def test_jump_into_delay_slots(self):
        tail = f"far -> cu.jump.1 ; ... ; inside: {DIV} {DIV} {wait(6)} far: ... ;"
        self.accepts(f"?b.0 far -> cu.jump.1 ; {wait(2)}" + tail)
        self.rejects(f"?b.0 inside -> cu.jump.1 ; {wait(2)}" + tail, "resource 'core'")

    def test_two_writes_to_one_place(self):
        for place, other, word in (("rf.0", "rf.0", "register"), ("alu.a", "alu.a", "port"), ("alu.add.1", "alu.mul.1", "port")):
            self.rejects(f"1 -> {place}, 2 -> {other} ;", f"writes the same {word}")
            self.rejects(f"?b.0 1 -> {place}, !b.1 2 -> {other} ;", f"writes the same {word}")
            self.accepts(f"?b.0 1 -> {place}, !b.0 2 -> {other} ;")

    def test_socket_of_two_units(self):
        self.rejects("1 -> left.neg.1, 2 -> right.neg.1 ;", "one socket")
        self.accepts("?b.0 1 -> left.neg.1, !b.0 2 -> right.neg.1 ;")
        self.rejects("?b.0 left.r -> rf.0, !b.0 right.r -> rf.1 ;", "one socket")
        self.accepts("left.r -> rf.0, left.r -> rf.1 ;")

    def test_register_file_ports(self):
        self.rejects("rf.0 -> alu.a, rf.1 -> div.a, rf.2 -> slow.a ;", "more read ports")
        self.accepts("rf.0 -> alu.a, rf.1 -> div.a, rf.1 -> slow.a ;")
        self.rejects("1 -> rf.0, 1 -> rf.1, 1 -> rf.2 ;", "more write ports")
        self.accepts("1 -> rf.0, ?b.0 1 -> rf.1, !b.0 1 -> rf.2 ;")

    def test_immediates(self):
        self.rejects("32768 -> rf.0 ;", "does not fit")
        self.rejects("..., ..., ..., 1 -> rf.0 [imm.0 = 5] ;", "no template")

    def test_jump_in_a_delay_slot(self):
        self.rejects("0 -> cu.jump.1 ; ... ; 0 -> cu.call.1 ;", "in a delay slot")
        self.rejects("?b.0 0 -> cu.jump.1 ; ?b.0 0 -> cu.jump.1 ;", "in a delay slot")
        self.accepts("0 -> cu.jump.1 ; ... ; ... ; 0 -> cu.call.1 ;")
        self.accepts("?b.0 0 -> cu.jump.1 ; ?b.1 0 -> cu.jump.1 ; 0 -> cu.bnz.2 ;")
        self.accepts("?b.0 0 -> cu.jump.1, 0 -> b.0 ; ?b.0 0 -> cu.jump.1 ;")

    def test_jump_out_of_the_program(self):
        self.rejects("8 -> cu.jump.1 ; ... ; ... ;", "outside the program")
        self.rejects("-5 -> cu.jumpr.1 ; ... ; ... ;", "outside the program")
        self.accepts("7 -> cu.jump.1 ; ... ; ... ;")

    def test_hardware_loop(self):
        start = "9 -> cu.a, 2 -> cu.hwloop.2 ;"
        for distance in (0, 3):
            self.rejects(f"{start} {wait(distance)} 0 -> cu.jump.1 ; {wait(5)}", "no jump may be taken")
        self.accepts(f"{start} {wait(4)} 0 -> cu.jump.1 ; {wait(2)}")
        self.assertIn("must never be taken", self.check(f"{start} {wait(2)} ?b.0 0 -> cu.jump.1 ; {wait(2)}", 0))
        self.rejects(f"{start} {wait(3)} {start} {wait(4)}", "still running")
        self.rejects(start + wait(3), "past the end")
        self.rejects("0 -> cu.a, 2 -> cu.hwloop.2 ;" + wait(4), "at least one iteration")

    def test_two_stores_to_one_address(self):
        for stores in ("8 -> lsu.st32.1, 11 -> lsu2.st8.1 ;", "rf.1 -> lsu.st32.1, rf.1 -> lsu2.st32.1 ;",
                       "8 -> rf.1 ; rf.1 -> lsu.st8.1, 8 -> lsu2.st8.1 ;"):
            self.rejects(stores, "same address")
        self.accepts("8 -> lsu.st32.1, 12 -> lsu2.st8.1 ; rf.1 -> lsu.st32.1, rf.2 -> lsu2.st32.1 ;"
                     "?b.0 8 -> lsu.st32.1, !b.0 8 -> lsu2.st32.1 ; 8 -> lsu.st32.1, 8 -> lsu2.ld32.1 ;")

    def test_always_write_back_results(self):
        flags = "<always-write-back-results/>"
        bypassed = "1 -> alu.add.1 ; alu.r -> alu.add.1 {} ; alu.r -> rf.0 ;"
        self.rejects(bypassed.format(""), "reaches no register", flags=flags)
        self.accepts(bypassed.format(", alu.r -> rf.1"), flags=flags)
        self.accepts(bypassed.format(""))

    def test_trigger_invalidates_old_results(self):
        flags = "<trigger-invalidates-old-results/>"
        code = "rf.0 -> alu.mul.1 ; rf.{} -> io.stdout.1 ; ... ; alu.r -> rf.0 ;"
        self.rejects(code.format(0), "lost its value", flags=flags)
        self.accepts(code.format(1), flags=flags)
        self.accepts(code.format(0))

    def test_undefined_operation(self):
        self.rejects("1 -> odd.nowhere_defined.1 ;", "no module defines")

    def test_size(self):
        self.accepts(wait(1020))
        self.rejects(wait(1021), "room for 1024")


unittest.main()
