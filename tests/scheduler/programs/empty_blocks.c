// At -O0 each label is a block of its own. Those that hold nothing vanish, and the edges to them move on.
// RUN: dsp6 -O0 --print-after=cfg
volatile int port;

// CHECK-LABEL: function chain
// CHECK: branch if
// CHECK: st32 @port, 7
// CHECK-NEXT: -> [[END:n[0-9]+]]
// CHECK-NEXT: [[END]]:
// CHECK-NEXT: st32 @port, 8
void chain(void)
{
    if (port)
        goto first;
    port = 7;
first:
    goto second;
second:
    goto end;
end:
    port = 8;
}
