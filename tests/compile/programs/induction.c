// RUN: dsp6 --disable=unroll
// RUN: dsp6 --disable=unroll,strength-reduction => OFF
// RUN: tiny --disable=unroll => TINY
int table[1000];
volatile int port;

// One pointer, which also ends the loop.
// CHECK-LABEL: function sweep
// CHECK: ([[POINTER:%[0-9]+]]): frequency
// CHECK-NEXT: ld32 [[POINTER]]
// CHECK-NEXT: st32
// CHECK-NEXT: = add [[POINTER]], 4
// CHECK-NEXT: [[POINTER]], @table+3996
// OFF-LABEL: function sweep
// OFF: = shl
void sweep(void)
{
    for (int i = 0; i < 1000; i++)
        port = table[i];
}

// This variable repeats itself after 256 trips, so it cannot count 1000.
// CHECK-LABEL: function wraps
// CHECK: = {{ne|eq}} {{%[0-9]+}}, {{999|1000}}
void wraps(void)
{
    for (unsigned i = 0, value = 0; i < 1000; i++, value += 1 << 24)
        port = (int)value;
}

// TINY-LABEL: function column
// TINY-NOT: call
// TINY: return
void column(int width)
{
    for (int i = 0; i < 100; i++)
        port = table[i * width];
}
