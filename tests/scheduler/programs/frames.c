// RUN: small3 -O2 --print-after=allocate
// RUN: small3 -O2 --print-after=allocate --disable=fixed-frames => OFF
int peek(volatile int *place)
{
    return *place;
}

// The callee needs the caller's frame, which has a fixed address, since the program itself calls this.
// CHECK-LABEL: function fixed_frame
// CHECK: st32 {{[0-9]+}}, RF
// CHECK-NOT: tail call
// CHECK: = call @peek
// OFF-LABEL: function fixed_frame
// OFF: RF.0 = add RF.0, -
int fixed_frame(int value)
{
    return peek(&value);
}

// Only code outside the program can call this one, and at any time.
// CHECK-LABEL: function outside
// CHECK: RF.0 = add RF.0, -
int outside(int value)
{
    return peek(&value) + 1;
}

volatile int port;

int main(void)
{
    return fixed_frame(port);
}
