// On a machine without guards, only what is harmless may run before the branch that leads to it takes effect.
// RUN: no_guards -O1 -S --disable=if-conversion
// RUN: no_guards -O1 -S --disable=if-conversion,speculation,delay-slots => OFF
volatile int port;

// The multiplication starts by the branch's last delay slot.
// CHECK-LABEL: :procedure harmless
// CHECK: MUL.in1t.mul
// CHECK: gcu.pc.b
// OFF-LABEL: :procedure harmless
// OFF: gcu.pc.b
// OFF: MUL.in1t.mul
void harmless(int first, int second)
{
    if (__builtin_expect(port > 3, 1))
        port = first * second;
}

// The load might fault, so it waits out the delay slots.
// CHECK-LABEL: :procedure may_fault
// CHECK-NOT: ld8
// CHECK: gcu.pc.b
// CHECK-NOT: ld8
// CHECK: ;
// CHECK-NOT: ld8
// CHECK: ;
// CHECK-NOT: ld8
// CHECK: ;
// CHECK: ld8
void may_fault(const signed char *place)
{
    if (__builtin_expect(port > 3, 1))
        port = *place;
}
