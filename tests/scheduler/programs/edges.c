// Each kind of edge and of split that the CFG builder makes.
// RUN: dsp6 -O1 --print-after=cfg
// RUN: dsp6 -O1 --dump-cfg => DOT
volatile int port;

// CHECK-LABEL: function leaf
// CHECK-NEXT: n0: entry
// CHECK: return
// CHECK-NEXT: -> n1 jump
// CHECK-NEXT: n1: exit
void leaf(void)
{
    port = 1;
}

// CHECK-LABEL: function split_at_calls
// CHECK: call @leaf
// CHECK-NEXT: -> [[SECOND:n[0-9]+]] call-pass
// CHECK-NEXT: [[SECOND]]:
// CHECK-NEXT: st32 @port, 2
// CHECK-NEXT: call @leaf
// CHECK-NEXT: -> [[THIRD:n[0-9]+]] call-pass
// CHECK-NEXT: [[THIRD]]:
// CHECK-NEXT: st32 @port, 3
// DOT-LABEL: digraph "split_at_calls"
// DOT: n0 -> n2 [label="call-pass", style=dashed];
void split_at_calls(void)
{
    leaf();
    port = 2;
    leaf();
    port = 3;
}

// CHECK-LABEL: function back_edge
// CHECK: -> [[LOOP:n[0-9]+]]({{.*}}) fall-through
// CHECK-NEXT: [[LOOP]](%{{.*}}):
// CHECK: branch if
// CHECK-NEXT: -> [[LOOP]]({{.*}}) jump true back
// CHECK-NEXT: -> n{{[0-9]+}} {{jump|fall-through}} false {{[0-9.]+}}%
// DOT-LABEL: digraph "back_edge"
// DOT: n2 -> n2 [label="jump true back
void back_edge(int count)
{
    do
        port = count;
    while (--count > port);
}

// CHECK-LABEL: function split_round_assembly
// CHECK: st32 @port, 4
// CHECK-NEXT: -> [[OWN:n[0-9]+]] fall-through
// CHECK-NEXT: [[OWN]]:
// CHECK-NEXT: assembly
// CHECK-NEXT: -> [[REST:n[0-9]+]] fall-through
// CHECK-NEXT: [[REST]]:
// CHECK-NEXT: st32 @port, 6
void split_round_assembly(void)
{
    port = 4;
    __asm__ volatile("5 -> RF0.9 ;" : : : "RF0.9");
    port = 6;
}

// CHECK-LABEL: function split_at_branch
// CHECK: branch if
// CHECK-NEXT: -> [[END:n[0-9]+]] jump true
// CHECK-NEXT: -> [[ARM:n[0-9]+]] {{jump|fall-through}} false
// CHECK-NEXT: [[ARM]]:
// CHECK-NEXT: st32 @port, 7
// CHECK-NEXT: -> [[END]] fall-through
// CHECK-NEXT: [[END]]:
// CHECK-NEXT: st32 @port, 8
void split_at_branch(int which)
{
    if (which)
        goto onward;
    port = 7;
onward:
    goto end;
end:
    port = 8;
}

// CHECK-LABEL: function jump_table
// CHECK: branch if
// CHECK-NEXT: jump true
// CHECK-NEXT: fall-through false
// CHECK: indirect
// CHECK-COUNT-8: -> n{{[0-9]+}} jump 12.5%
// CHECK-COUNT-8: address taken
void jump_table(int which)
{
    switch (which) {
    case 0:
        port = 1;
        break;
    case 1:
        leaf();
        break;
    case 2:
        port += 2;
        break;
    case 3:
        port ^= 3;
        break;
    case 4:
        port *= 5;
        break;
    case 5:
        port -= which;
        break;
    case 6:
        port = port > 3;
        break;
    case 7:
        port >>= 2;
        break;
    }
    port = 0;
}

// CHECK-LABEL: function block_address
// CHECK: indirect
// CHECK-COUNT-2: -> n{{[0-9]+}} jump 50%
// CHECK-COUNT-2: address taken
void block_address(int which)
{
    static void *volatile labels[] = {&&first, &&second};
    goto *labels[which];
first:
    port = 9;
second:
    port = 10;
}

// No path leads to the exit node.
// CHECK-LABEL: function endless
// CHECK-NOT: exit
// CHECK: jump back
// CHECK-NOT: exit
// CHECK-LABEL: function
void endless(void)
{
    for (;;)
        leaf();
}
