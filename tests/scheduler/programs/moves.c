// What placement makes of short sequences.
// RUN: small3 -O1 -S
// RUN: small3 -O1 -S --disable=bypassing => UNBYPASSED
// RUN: small3 -O1 -S --disable=dead-results => WRITTEN
// RUN: one_bus -O1 -S => SHARED
// RUN: one_bus -O1 -S --disable=operand-sharing => UNSHARED
// RUN: small3 -O1 -S --disable=delay-slots => EMPTY
// RUN: small3 -O1 -S => TAKEN
// RUN: small3 -O0 -S => SEQUENTIAL
// RUN: small3 -O1 -S --primary-functions=shared_operand => SEQUENTIAL
volatile int port;

// The product goes from port to port and never to a register, and the return's delay slots hold work.
// CHECK-LABEL: :procedure chain
// CHECK-NOT: MUL.out1 -> RF
// CHECK: gcu.pc.jump
// CHECK: MUL.out1 -> ALU
// CHECK-NOT: MUL.out1 -> RF
// CHECK: ALU.out1 -> RF
// UNBYPASSED-LABEL: :procedure chain
// UNBYPASSED: MUL.out1 -> RF
// UNBYPASSED-NOT: MUL.out1 -> ALU
// UNBYPASSED-LABEL: :procedure
// WRITTEN-LABEL: :procedure chain
// WRITTEN-DAG: MUL.out1 -> RF
// WRITTEN-DAG: MUL.out1 -> ALU
// WRITTEN-LABEL: :procedure
// EMPTY-LABEL: :procedure chain
// EMPTY: gcu.pc.jump
// EMPTY-NOT: ->
// EMPTY-LABEL: :procedure
// SEQUENTIAL-LABEL: :procedure chain
// SEQUENTIAL: MUL.out1 -> RF
// SEQUENTIAL: gcu.pc.jump
// SEQUENTIAL-NOT: ->
// SEQUENTIAL-LABEL: :procedure
int chain(int first, int second, int third)
{
    return (first * second) ^ third;
}

// A result that is needed after a call has to go to a register.
// CHECK-LABEL: :procedure live_result
// CHECK: MUL.out1 -> RF
// CHECK-LABEL: :procedure
int live_result(int first, int second)
{
    int product = first * second;
    port = product;
    return chain(port, port, port) ^ product;
}

// SHARED-LABEL: :procedure shared_operand
// SHARED: 77 -> LSU.in2
// SHARED-NOT: -> LSU.in2
// UNSHARED-LABEL: :procedure shared_operand
// UNSHARED-COUNT-3: 77 -> LSU.in2
void shared_operand(void)
{
    port = 77;
    port = 77;
    port = 77;
}

// SHARED-LABEL: :procedure replaced_operand
// SHARED: 77 -> LSU.in2
// SHARED: 78 -> LSU.in2
// SHARED: 77 -> LSU.in2
void replaced_operand(void)
{
    port = 77;
    port = 78;
    port = 77;
}

// The slots after a branch hold the first work of its target, under its guard.
// TAKEN-LABEL: :procedure taken_branch
// TAKEN: [[GUARD:[?!]BOOL.[01]]] {{.*}} -> gcu.pc.jump
// TAKEN: [[GUARD]] {{.*}} -> LSU.in1t.ld8
// TAKEN-LABEL: :procedure
void taken_branch(volatile signed char *place)
{
    if (__builtin_expect(port, 0))
        port = chain(*place, 2, 3);
    else
        shared_operand();
}
