"""Random custom operations with DAGs, and kernels that compute the same, or nearly, in plain C."""
from .expressions import Expressions
from .writer import CustomOperation, Dice, Writer

MEANINGS = {"add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "and": "{0} & {1}", "ior": "{0} | {1}", "xor": "{0} ^ {1}",
            "shl": "{0} << ({1} & 31)", "shru": "{0} >> ({1} & 31)", "shr": "(i32){0} >> ({1} & 31)", "eq": "{0} == {1}", "gtu": "{0} > {1}",
            "gt": "(i32){0} > (i32){1}", "min": "MIN((i32){0}, (i32){1})", "maxu": "MAX({0}, {1})", "sxqw": "(i8){0}", "sxhw": "(i16){0}",
            "neg": "-{0}", "not": "~{0}", "abs": "(i32){0} < 0 ? -{0} : {0}", "select": "{2} & 1 ? {0} : {1}", "andn": "{0} & ~{1}",
            "rotl": "{0} << ({1} & 31) | {0} >> (-{1} & 31)", "mac": "{0} + {1} * {2}",
            "divu": "{0} / {1}", "modu": "{0} % {1}", "div": "(i32){0} / (i32){1}"}
COMMON = ["add", "add", "sub", "mul", "mul", "xor", "and", "shl", "shru"]
# With a count above 31 these need not mean what the C above does.
SHIFTS = ["shl", "shr", "shru", "rotl", "rotr"]
DIVISIONS = ["divu", "modu", "div"]


def draw_operation(dice: Dice, name: str) -> CustomOperation:
    inputs = [f"x{index}" for index in range(dice.randint(2, 3))]
    unused, values, steps = list(inputs), list(inputs), []
    has_two_outputs = dice.chance(35)
    length = dice.randint(2, 3)
    while len(steps) < length or any(value in inputs for value in unused):
        base = dice.pick(dice.choice(COMMON), dice.choice(COMMON), dice.choice([name for name in MEANINGS if name not in DIVISIONS]))
        operands = []
        for position in range(sum(f"{{{index}}}" in MEANINGS[base] for index in range(3))):
            if position == 1 and dice.chance(75 if base in SHIFTS else 15):
                operands.append(str(dice.randint(1, 31)))
            else:
                operands.append(unused.pop() if unused else dice.choice(values))
        values.append(f"t{len(steps)}")
        unused.append(values[-1])
        steps.append((base, operands))
    outputs = [len(steps) - 1]
    if dice.chance(50 if has_two_outputs else 10):
        # The divisor is always the second input, so that a kernel can test it.
        steps.append((dice.choice(DIVISIONS), ["x0" if has_two_outputs else values[-1], "x1"]))
        outputs = outputs * has_two_outputs + [len(steps) - 1]
    elif has_two_outputs:
        outputs.append(dice.randrange(len(steps) - 1))
    is_narrow = dice.chance(30)
    return CustomOperation(name, [dice.pick(8, 16, 16, 32) if is_narrow else 32 for _ in inputs], steps, outputs)


def module_text(operations: list[CustomOperation]) -> str:
    lines = ['<osal version="0.1">']
    for operation in operations:
        count = len(operation.input_bits)
        lines += [f"<operation><name>{operation.name}</name><inputs>{count}</inputs><outputs>{len(operation.outputs)}</outputs>",
                  *(f'<in id="{index + 1}" type="UIntWord" element-count="1" element-width="{bits}"/>' for index, bits in enumerate(operation.input_bits)),
                  *(f'<out id="{count + 1 + index}" type="UIntWord"/>' for index in range(len(operation.outputs))),
                  f"<trigger-semantics>\nSimValue {', '.join(f't{index}' for index in range(len(operation.steps)))};"]
        for index, (base, operands) in enumerate(operation.steps):
            arguments = [f"IO({int(operand[1:]) + 1})" if operand[0] == "x" else operand for operand in operands]
            lines.append(f"EXEC_OPERATION({base}, {', '.join(arguments)}, t{index});")
        lines += [*(f"IO({count + 1 + index}) = t{step};" for index, step in enumerate(operation.outputs)), "</trigger-semantics></operation>"]
    return "\n".join([*lines, "</osal>\n"])


def custom(writer: Writer) -> str:
    operation = writer.choice(writer.target.operations)
    steps, count = list(operation.steps), len(operation.input_bits)
    is_named = writer.chance(20) and set(operation.input_bits) == {32} and all(operands[1].isdigit() for base, operands in steps if base in SHIFTS)
    if not is_named and writer.chance(25):
        # A near miss, which the operation must not be taken for.
        at = writer.randrange(len(steps))
        base, operands = steps[at]
        if len(operands) == 2 and base not in DIVISIONS:
            steps[at] = writer.pick((base, operands[::-1]), (writer.choice(COMMON), operands), (base, [operands[0], "3"]))
    lines = [f"u32 t{index} = {MEANINGS[base].format(*(f'{operand}u' if operand.isdigit() else operand for operand in operands))};"
             for index, (base, operands) in enumerate(steps)]
    refuses = "x1 == 0 || x1 == -1u" if steps[-1][0] in DIVISIONS else ""
    results = [f"t{step}" for step in operation.outputs]
    if is_named:
        call = f"_TCE_{operation.name}({', '.join([*(f'x{index}' for index in range(count)), *results])});"
        lines = [f"if ({refuses}) return 1;" * bool(refuses), "#ifdef __TCE__", f"u32 {', '.join(results)};", call, "#else", *lines, "#endif"]
    elif refuses and writer.chance(50):
        # The test hides in a call that does not return, between the two results.
        state = writer.name("state")
        writer.define(f"#include <setjmp.h>\nstatic jmp_buf {state};\nstatic volatile u32 seen_{state};")
        check = writer.function("check", "void", "u32 value, u32 x1", f"seen_{state} = value;\nif ({refuses}) longjmp({state}, 1);", 100)
        lines.insert(-1, f"{check}(t{len(steps) - 2}, x1);")
        return drive(writer, lines, results, count, f"if (!setjmp({state})) ")
    elif refuses:
        lines.insert(-1, f"if ({refuses}) return t{len(steps) - 2};")
    return drive(writer, lines, results + [f"t{writer.randrange(len(steps))}"] * (not is_named and writer.chance(20)), count, "")


def drive(writer: Writer, lines: list[str], results: list[str], count: int, prefix: str) -> str:
    kinds = [writer.pick("u32", "u32", "u32", "u16", "u8", "i16") for _ in range(count)]
    body = "\n".join(["u32 sum = 0;", *(f"u32 x{index} = p{index};" for index in range(count)), *lines,
                      *(f"MIX(sum, {result});" for result in results), "return sum;"])
    function = writer.function("apply", "u32", ", ".join(f"{kind} p{index}" for index, kind in enumerate(kinds)), body, 100 if prefix else 40)
    inputs = writer.array("u32", [writer.number() for _ in range(5)] + [0] + [writer.getrandbits(32) for _ in range(5)], "volatile")
    arguments = ", ".join(Expressions(writer, [f"{inputs}[i + {index}]"]).word(writer.pick(0, 0, 0, 1)) for index in range(count))
    qualifier = "volatile " * bool(prefix)
    return (f"{qualifier}u32 total = 0;\n{writer.pragma()}for ({qualifier}int i = 0; i < 9; i++)\n"
            f"{prefix}{{ u32 got = {function}({arguments}); MIX(total, got); }}\nsum = total;")
