"""Kernels of variable arrays, alloca, large and over-aligned locals, and setjmp."""
from .expressions import Expressions
from .writer import Writer, either

# The stack must stand at the same depth on every trip.
STEADY = "{ address now = stack_depth(); if (depth) MIX(sum, now == depth); depth = now; }"


def local_array(writer: Writer, may_stay: bool) -> tuple[str, str]:
    """Declares one of at least `n` elements, which is at most 12, and fills its ends. Returns that code and the code that reads them."""
    name, element = writer.local("local"), writer.element()
    forms = [f"{element} {name}[n];"] * 3 + [f"{element} {name}[{writer.pick(12, 40, 600)}] = {{0}};", f"{element} {name}[{writer.pick(12, 5000)}];",
                                             f"_Alignas({writer.pick(16, 64)}) {element} {name}[12];"]
    if may_stay:
        forms += [f"{element} *{name} = __builtin_alloca({count} * sizeof({element}));" for count in ("n", "12", "12")]
    declaration = writer.choice(forms)
    touch = writer.function("touch", "void", f"{element} *items, int n, u32 x", "items[n - 1] = x >> 3;\nitems[0] = x;", 75)
    if writer.chance(30):
        writer.define(f"static __typeof__({touch}) *volatile to_{touch} = {touch};")
        touch = f"to_{touch}"
    aligned = f" MIX(sum, ((address){name} + zero) % 16);" * ("_Alignas" in declaration)
    return f"{declaration}\n{touch}({name}, n, sum + {writer.number()}u);", f"MIX(sum, {name}[zero]); MIX(sum, {name}[n - 1]);{aligned}"


def frame(writer: Writer, inner: str, may_stay: bool) -> str:
    """Statements that keep local arrays alive across `inner`."""
    arrays = [local_array(writer, may_stay) for _ in range(writer.pick(1, 1, 2))]
    return "\n".join([*(start for start, _ in arrays), inner, *(end for _, end in arrays)])


def frames(writer: Writer) -> str:
    """A chain of calls, some of which only late rounds of optimisation can inline."""
    words = Expressions(writer, ["sum", "n"])
    callee = writer.function("leaf", "u32", "int n, u32 sum", f"{frame(writer, '', True)}\nreturn sum;", 15)
    if writer.chance(50):
        job = f"struct {writer.name('job')}"
        writer.define(f"{job} {{ u32 (*work)(int, u32); int n; }};")
        stir = "\n".join(f"sum ^= sum >> {writer.randint(1, 15)}; sum += sum << {writer.randint(1, 15)};" for _ in range(writer.pick(1, 5, 9, 12)))
        drive = writer.function("drive", "u32", f"{job} *job, int count", "u32 sum = 0;\naddress depth = 0;\n"
                                f"for (int i = 0; i < count; i++) {{\nsum += job->work(job->n, i);\n{stir}\n{STEADY}\n}}\nreturn sum;", 0)
        call = (f"{{ {job} first = {{{callee}, n}}, second = {{{callee}, 2}};\n"
                f"sum += ({drive}(&first, zero + 2) + {drive}(&second, zero + 2)) {writer.pick('/ (zero + 7u)', '* (zero + 7u)', '')}; }}")
    else:
        if writer.chance(50):
            inner = f"if {words.condition(0)} return sum;\n" * writer.chance(30) + f"sum += {callee}(n, sum);"
            callee = writer.function("middle", "u32", "int n, u32 sum", f"{frame(writer, inner, True)}\nreturn sum;", 40)
        call = f"sum += {callee}({writer.pick('n', 'n', '4')}, {words.word()});"
    if writer.chance(40):
        call = f"{{\n{frame(writer, call + ' if (sum % 8 == 1) continue;' * writer.chance(40), False)}\n}}"
    loop = writer.repeat(f"int n = {writer.hidden('round % 11 + 1')};\n{STEADY}\n{call}", 100)
    return "address depth = 0;\n" + (f"int n = zero + 5;\n{frame(writer, loop, True)}" if writer.chance(30) else loop)


def long_jumps(writer: Writer) -> str:
    writer.define("#include <setjmp.h>")
    state = writer.name("state")
    writer.define(f"static jmp_buf {state};")
    leave = f"if {Expressions(writer, ['sum', 'n']).condition(0)} longjmp({state}, {writer.pick(0, 1, 2, 'n')});"
    callee = writer.function("fail", "u32", "int n, u32 sum", f"{frame(writer, leave, True) if writer.chance(50) else leave}\nreturn sum + 1;")
    if writer.chance(40):
        callee = writer.function("between", "u32", "int n, u32 sum", f"u32 kept = sum * 3 + zero;\nreturn {callee}(n, sum) ^ {callee}(n, kept) ^ kept;")
    attempt = f"total += {callee}(n, total + turn);"
    catch = writer.pick(f"if (setjmp({state})) total += kept; else {attempt}",
                        f"switch (setjmp({state})) {{ case 0: {attempt} break; case 1: total ^= kept; break; default: total += 9; }}")
    loop = (f"volatile u32 total = sum;\nvolatile address depth = 0;\nu32 kept = zero + {writer.number()}u;\n"
            f"for (volatile int turn = 0; turn < {writer.randint(2, 12)}; turn++) {{\n{catch}\n{STEADY.replace('sum', 'total')}\n}}\nsum = total;")
    function = writer.function("attempt", "u32", "int n, u32 sum", f"{frame(writer, loop, True) if writer.chance(70) else loop}\nreturn sum;")
    return f"sum = {function}({writer.hidden(writer.randint(1, 12))}, zero);"


def tasks(writer: Writer) -> str:
    """Two tasks run one function on stacks of their own, and each must keep its locals. The host runs them one after the other."""
    states, stacks, totals, current = (writer.name(stem) for stem in ("states", "stacks", "totals", "current"))
    writer.define(f"#include <setjmp.h>\nstatic jmp_buf {states}[3];\nstatic _Alignas(16) char {stacks}[2][4096];\n"
                  f"static volatile u32 {totals}[2], {current};")
    pause, leave = f"if (!setjmp({states}[own[0]])) longjmp({states}[2], 1);", f"longjmp({states}[2], 1);"
    value = Expressions(writer, ["own[0]", "own[1]"]).word()
    task = writer.function("task", "void", "void", f"volatile u32 own[2] = {{{current}, {current} + {writer.number()}u}};{either(pause, '')}"
                           f"{totals}[own[0]] = own[1] + {value};\n{leave}", 100)
    spawn = writer.function("spawn", "void", "char *top", either('__asm__ volatile(".write_sp %0" : : "r"(top));', "") + f"{task}();\n__builtin_trap();", 100)
    each = f"for ({current} = 0; {current} < 2; {current}++) if (!setjmp({states}[2]))"
    return (f"{each} {spawn}({stacks}[{current}] + 4032);{either(f'{each} longjmp({states}[{current}], 1);', '')}"
            f"sum = {totals}[0] * 3 + {totals}[1];")
