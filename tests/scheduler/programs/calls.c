// RUN: small3 -O2 --print-after=allocate
// RUN: small3 -O2 --print-after=allocate --disable=tail-calls,fixed-frames,clobber-sets => OFF
volatile int port;

int peek(volatile int *place)
{
    return *place;
}

// CHECK-LABEL: function tail_call
// CHECK: tail call @peek
// OFF-LABEL: function tail_call
// OFF-NOT: tail call
// OFF: = call @peek
int tail_call(volatile int *place)
{
    return peek(place + 2);
}

// CHECK-LABEL: function stack_frame
// CHECK: RF.0 = add RF.0, -
int stack_frame(int value)
{
    return value ? stack_frame(value - 1) + stack_frame(value / 2) + peek(&value) : 1;
}

// The callee is known to leave most registers alone.
// CHECK-LABEL: function known_callee
// CHECK-NOT: st32
// CHECK: return
// OFF-LABEL: function known_callee
// OFF: st32
// OFF: call @peek
int known_callee(int value, volatile int *place)
{
    return peek(place) * value;
}

// CHECK-LABEL: function unknown_callee
// CHECK: st32
// CHECK: = call RF
int unknown_callee(int value, int (*callee)(int))
{
    return callee(value) * value;
}
