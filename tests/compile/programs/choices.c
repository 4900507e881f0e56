// RUN: dsp6 --disable=unroll
// RUN: dsp6 --disable=unroll,chosen-loads,masks,odds,fuse => OFF
int heap[100];
short samples[100];

// CHECK-LABEL: function larger_child
// CHECK-COUNT-2: ld32
// CHECK-NOT: ld32
// OFF-LABEL: function larger_child
// OFF-COUNT-3: ld32
int larger_child(int left, int right)
{
    int child = heap[left] > heap[right] ? left : right;
    return heap[child] + child;
}

// CHECK-LABEL: function after_a_store
// CHECK-COUNT-3: ld32
int after_a_store(int left, int right, int other)
{
    int child = heap[left] > heap[right] ? left : right;
    heap[other] = 0;
    return heap[child];
}

// CHECK-LABEL: function delayed
// CHECK-NOT: sxhw
// OFF-LABEL: function delayed
// OFF: sxhw
void delayed(short first)
{
    short last = samples[99];
    for (int i = 0; i < 100; i++) {
        short next = samples[i];
        heap[i] = last * first;
        last = next;
    }
}

// CHECK-LABEL: function overflowing
// CHECK: sxhw
void overflowing(void)
{
    short sum = 0;
    for (int i = 0; i < 100; i++)
        heap[i] = sum += samples[i];
}

// CHECK-LABEL: function search
// CHECK: back 83.
// OFF-LABEL: function search
// OFF: back 96.
int *search(int *place, int key)
{
    while (*place < key)
        place++;
    return place;
}

// CHECK-LABEL: function counted
// CHECK: back 96.
void counted(int count)
{
    for (int i = 0; i < count; i++)
        heap[i] = i;
}

// CHECK-LABEL: function products
// CHECK: = mac
// OFF-LABEL: function products
// OFF-NOT: = mac
void products(int a, int b, int c)
{
    for (int i = 0; i < 30; i++)
        heap[i] = samples[3 * i] * a + samples[3 * i + 1] * b + samples[3 * i + 2] * c;
}
