"""Small, fully connected machines for tests that need one particular feature."""
from dataclasses import dataclass, field


def window(kind: str, name: object, start: int, cycles: int) -> str:
    return f'<{kind} name="{name}"><start-cycle>{start}</start-cycle><cycles>{cycles}</cycles></{kind}>'


@dataclass
class Operation:
    """`ports` names the port of each operand. Port `t` triggers, and ports that start with `r` are results."""
    name: str
    ports: str
    latency: int = 1
    busy: int = 0  # the cycles for which it holds the unit's one resource
    reads: dict[str, tuple[int, int]] = field(default_factory=dict)  # port: (start, cycles)

    def xml(self, element: str) -> str:
        ports = list(enumerate(self.ports.split(), 1))
        binds = "".join(f'<bind name="{number}">{port}</bind>' for number, port in ports)
        uses = window("resource", "core", 0, self.busy) if self.busy else ""
        for number, port in ports:
            uses += (window("writes", number, self.latency - 1, 1) if port[0] == "r"
                     else window("reads", number, *self.reads.get(port, (0, 1))))
        return f"<{element}><name>{self.name}</name>{binds}<pipeline>{uses}</pipeline></{element}>"


class Machine:
    """Four buses with guards on `b.0` and `b.1`, eight registers in `rf`, the immediate unit `imm`, the data space
    `data`, the output unit `io`, and the control unit `cu` with two delay slots."""

    def __init__(self, flags: str = "<little-endian/>", guard_latency: int = 1) -> None:
        self.flags, self.guard_latency = flags, guard_latency
        self.sockets: dict[str, str] = {}
        self.units = ""
        self.guard_terms = [f"<bool><name>b</name><index>{index}</index></bool>" for index in range(2)]
        self.add_unit("io", Operation("stdout", "t"))

    def port(self, owner: str, name: str, content: str = "", socket: str = "") -> str:
        socket = socket or f"{owner}_{name}"
        self.sockets[socket] = "writes-to" if name[0] == "r" else "reads-from"
        return f'<port name="{name}"><connects-to>{socket}</connects-to>{content}</port>'

    def unit_ports(self, owner: str, operations: tuple[Operation, ...], bare: str = "", socket: str = "",
                   width: int = 32) -> str:
        names = sorted({port for operation in operations for port in operation.ports.split()})
        return "".join(self.port(owner, name, f"<width>{width}</width>" + "<triggers/><sets-opcode/>" * (name == "t")
                                 + "<no-register/>" * (name in bare.split()), socket and f"{socket}_{name}")
                       for name in names)

    def add_unit(self, name: str, *operations: Operation, bare: str = "", socket: str = "", width: int = 32) -> "Machine":
        """`bare` lists the ports without a register. Units with one `socket` share their sockets."""
        self.units += (f'<function-unit name="{name}">{self.unit_ports(name, operations, bare, socket, width)}\n'
                       + "".join(operation.xml("operation") + "\n" for operation in operations)
                       + "<address-space>data</address-space></function-unit>\n")
        return self

    def file(self, element: str, name: str, size: int, width: int, ports: str, rest: str = "") -> str:
        return (f'<{element} name="{name}"><type>normal</type><size>{size}</size><width>{width}</width>'
                "<max-reads>1</max-reads><max-writes>1</max-writes>"
                + "".join(self.port(name, port) for port in ports.split()) + f"{rest}</{element}>\n")

    def __str__(self) -> str:
        control = (Operation("jump", "t"), Operation("call", "t"), Operation("jumpr", "t"), Operation("bnz", "a t"),
                   Operation("hwloop", "a t"))
        self.sockets.update(ra_in="reads-from", ra_out="writes-to")
        parts = (self.units + self.file("register-file", "rf", 8, 32, "r0 r1 w0 w1")
                 + self.file("register-file", "b", 2, 1, "w0")
                 + "".join(f'<address-space name="{name}"><width>8</width><min-address>0</min-address>'
                           "<max-address>1023</max-address></address-space>\n" for name in ("code", "data"))
                 + f'<global-control-unit name="cu">{self.unit_ports("cu", control)}<special-port name="ra">'
                 "<connects-to>ra_in</connects-to><connects-to>ra_out</connects-to><width>32</width></special-port>"
                 "<return-address>ra</return-address>" + "".join(each.xml("ctrl-operation") for each in control)
                 + "<address-space>code</address-space><delay-slots>2</delay-slots>"
                 f"<guard-latency>{self.guard_latency}</guard-latency></global-control-unit>\n"
                 + self.file("immediate-unit", "imm", 1, 32, "r0", '<extension>zero</extension><template name="none"/>'
                             '<template name="long"><slot><name>b3</name><width>32</width></slot></template>'))
        guards = "<guard><always-true/></guard>" + "".join(
            f"<guard><{kind}-expr>{term}</{kind}-expr></guard>" for term in self.guard_terms for kind in ("simple", "inverted"))
        buses = "".join(f'<bus name="b{bus}"><width>32</width>{guards}<segment name="s"><writes-to/></segment>'
                        "<short-immediate><extension>sign</extension><width>16</width></short-immediate></bus>\n"
                        for bus in range(4))
        sockets = "".join(f'<socket name="{name}">' + "".join(f"<{way}><bus>b{bus}</bus><segment>s</segment></{way}>"
                                                              for bus in range(4)) + "</socket>\n"
                          for name, way in self.sockets.items())
        return f'<adf version="1.20">{self.flags}\n{buses}{sockets}{parts}</adf>\n'
