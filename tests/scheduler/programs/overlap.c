// RUN: wide12 -O1 -S --disable=if-conversion,trials
// RUN: wide12 -O1 -S --disable=if-conversion,trials,overlapped-jumps => APART
volatile int port;

// The loads of both sides start with the jump, each under its own guard.
// CHECK-LABEL: :procedure both_sides
// CHECK: {{BOOL.*(ld8.*BOOL.*ldu16|ldu16.*BOOL.*ld8)}}
// CHECK-LABEL: :procedure chain
// APART-LABEL: :procedure chain
void both_sides(int which, const signed char *small, const short *large)
{
    if (which > 5) {
        if (*small > 1)
            port = 1, port = which;
    } else if (*large == 77) {
        port = 2, port = 3, port = 4;
    }
}

// The second branch stands in the delay slots of the first.
// CHECK: gcu.pc.jump
// CHECK-NEXT: gcu.pc.jump
// APART: gcu.pc.jump
// APART-NOT: gcu.pc.jump
// APART: ;
// APART-NOT: gcu.pc.jump
// APART: ;
void chain(int first, int second)
{
    if (__builtin_expect(first > 5, 0))
        port = 1, port = first;
    else if (__builtin_expect(second > 7, 0))
        port = port + 2, port = 9;
    else
        port = 3;
}
