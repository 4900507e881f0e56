"""The machines for generated programs: random ones, some with random custom operations, and what a program may assume of each."""
import re
from pathlib import Path
from xml.etree import ElementTree

from harness import run_command

from .operations import draw_operation, module_text
from .writer import Adder, CustomOperation, Dice, Target

CUSTOM_PERCENT = 35
VECTOR_OPERATION = re.compile(r"[a-z]+\d+x\d+")
# A compiler keeps the first few registers for its calling convention.
SPARE_REGISTERS = range(5, 8)


def find_adder(machine: ElementTree.ElementTree, bits: int) -> Adder | None:
    """One whose ports have latches, if it and every register file are on the first bus."""
    bus = machine.findall("bus")[0].get("name")
    if int(machine.findtext("bus/width", "")) < bits:
        return None
    operation = "add" if bits == 32 else "add64"
    on_bus = {socket.get("name") for socket in machine.iterfind("socket") if bus in (name.text for name in socket.iter("bus"))}

    def is_reached(part: ElementTree.Element) -> bool:
        return all(socket.text in on_bus for socket in part.iter("connects-to")) and part.find("port/no-register") is None

    if not all(map(is_reached, machine.iterfind("register-file"))):
        return None
    for unit in filter(is_reached, machine.iterfind("function-unit")):
        for entry in unit.iterfind(f"operation[name='{operation}']"):
            trigger = next(port.get("name") for port in unit.iterfind("port[triggers]"))
            operand = next(int(bind.attrib["name"]) for bind in entry.iterfind("bind") if bind.text == trigger)
            latency = sum(int(entry.findtext(f"pipeline/writes/{part}", "")) for part in ("start-cycle", "cycles"))
            return Adder(unit.attrib["name"], operation, operand, latency)
    return None


def read_target(path: Path, operations: list[CustomOperation]) -> Target:
    machine = ElementTree.parse(path)
    bits = 32 if machine.find("bitness64") is None else 64
    spare = [f"{file.get('name')}.{index}" for file in machine.iterfind(f"register-file[width='{bits}']")
             for index in SPARE_REGISTERS if index < int(file.findtext("size", ""))]
    adder = find_adder(machine, bits) if spare else None
    has_vectors = any(VECTOR_OPERATION.fullmatch(name.text or "") for name in machine.iterfind("function-unit/operation/name"))
    return Target(bits, machine.find("little-endian") is not None, adder, spare, operations, has_vectors)


def draw_oddity(dice: Dice, machine: ElementTree.ElementTree) -> str:
    """Edits of a sort that `tta new --random` does not draw. They may not suit the machine."""
    def some(names: str) -> str:
        return ",".join(name for name in names.split() if dice.chance(60))

    is_little, suffix = machine.find("little-endian") is not None, "32" if machine.find("bitness64") is None else "64"
    shifts = " ".join(f"{shift}{count}_{suffix}" for shift in ("shl", "shr", "shru") for count in (2, 4, 8, 16))
    wide = "64" * (suffix == "64")
    floats = "addf subf mulf divf macf msuf negf sqrtf minf maxf eqf neuf gtf geuf ltf leuf ordf uordf cif cfi"
    doubles = "addd subd muld divd macd negd sqrtd eqd gtd leud uordd cld cldu cdl cdlu cfd cdf"
    return dice.pick(
        f"{'remove-file IU' * (machine.find('immediate-unit') is not None)} set-bus all immediate={dice.pick(8, 12, 16)}",
        f"add-operation ALU0 shr1_{suffix},shru1_{suffix},{some(shifts)} remove-operation ALU0 shl{wide},shr{wide},shru{wide}",
        f"add-operation ALU0 {dice.pick('lt', 'le', 'ge')}{wide} remove-operation ALU0 {dice.pick('gt', 'gtu', 'eq')}{wide}",
        f"remove-operation ALU0 {dice.pick('gt', 'gtu', 'eq')}{wide}",
        f"remove-operation LSU0 {dice.pick('st8', 'st16', 'st8,st16') if is_little else dice.pick('stq', 'sth', 'stq,sth')}",
        f"add-operation LSU0 {some('ald8 aldu8 ast8 ald16 aldu16 ast16')},ald32,ast32",
        f"add-unit REAL {some(floats)}", f"add-unit REAL {some(doubles if wide else floats)}",
        f"add-unit QUOTIENT {dice.pick('div', 'divu', 'modu')}{wide}", f"add-unit CHAIN mac{wide} latency={dice.randint(1, 3)}",
        f"add-file NARROW size=4 width={dice.pick(8, 16)}", "add-guard LSU0.out1", "add-guard RF0.6", "set-bus B0 width=16")


def add_oddities(tta: Path, dice: Dice, path: Path) -> None:
    """Keeps those after which the machine is said to run C."""
    trial = path.with_name("trial.adf")
    for _ in range(dice.pick(0, 0, 1, 2, 3)):
        edits = draw_oddity(dice, ElementTree.parse(path)).split()
        if not (run_command(tta, "edit", "-a", path, "-o", trial, *edits, status=None).returncode
                or run_command(tta, "check", "-a", trial, status=None).returncode):
            trial.replace(path)
        trial.unlink(missing_ok=True)


def add_vectors(tta: Path, dice: Dice, path: Path) -> None:
    """Units of any width, with any share of the operations, and few registers or many."""
    bits = dice.pick(32, 64, 128, 128, 128, 256, 512)
    run_command(tta, "edit", "-a", path, "-i", "add-vectors", bits, f"size={dice.pick(6, 8, 16)}")
    lost_percent, edits = dice.pick(0, 0, 10, 30, 60), []
    for unit in ElementTree.parse(path).iterfind("function-unit"):
        names = [name.text or "" for name in unit.iterfind("operation/name")]
        if unit.attrib["name"] == "VLSU":
            lost = [name for name in names if name.startswith(dice.pick("u", "ust", "none", "none", "none"))]
        else:
            lost = [name for name in names[1:] if unit.attrib["name"] in ("VALU", "VMUL", "VFPU") and dice.chance(lost_percent)]
        edits += ["remove-operation", unit.attrib["name"], ",".join(lost)] * bool(lost)
    if edits:
        run_command(tta, "edit", "-a", path, "-i", *edits)


def draw_machine(tta: Path, seed: int, path: Path, original: Path | None, with_vectors: bool = False) -> Target:
    """Writes a variant of that of `tta new --random`, or a copy of `original`. The module of its own operations goes beside it."""
    dice = Dice(f"machine {seed}")
    operations = [draw_operation(dice, f"CUSTOM{index}") for index in range(dice.randint(1, 4) * dice.chance(CUSTOM_PERCENT))]
    if original:
        path.write_bytes(original.read_bytes())
    else:
        is_drawn_whole = with_vectors and seed % 3 == 0
        run_command(tta, "new", "--random", seed, *["--vector", dice.pick(128, 256)] if is_drawn_whole else [], "-o", path)
        add_oddities(tta, dice, path)
        with_vectors &= not is_drawn_whole
    if with_vectors:
        add_vectors(tta, Dice(f"vectors {seed}"), path)
    if operations:
        path.with_name("custom.opp").write_text(module_text(operations))
        edits = []
        for operation in operations:
            unit = f"UNIT_{operation.name}"
            edits += ["add-unit", unit, operation.name.lower(), f"latency={dice.randint(1, 4)}"]
            for index, bits in enumerate(operation.input_bits[1:], 2):
                edits += ["set-port", f"{unit}.in{index}", f"width={bits}"] * (bits < 32)
        run_command(tta, "edit", "-a", path, "-i", *edits)
    return read_target(path, operations)
