// RUN: dsp6 --disable=unroll
// RUN: dsp6 --disable=unroll,overlap => OFF
int first[1000], second[1000];

// CHECK-LABEL: function unknown
// CHECK: = {{gtu|leu|ltu|geu}}
// CHECK-COUNT-2: st32
// OFF-LABEL: function unknown
// OFF: st32
// OFF-NOT: st32
// OFF: function known
void unknown(int *out, const int *in)
{
    for (int i = 0; i < 1000; i++)
        out[i] = in[i] * 3;
}

// CHECK-LABEL: function known
// CHECK: st32
// CHECK-NOT: st32
void known(void)
{
    for (int i = 0; i < 1000; i++)
        first[i] = second[i] * 3;
}

// CHECK-LABEL: function butterflies
// CHECK: st32 {{.*}} own-trip
// OFF-NOT: own-trip
void butterflies(int stage)
{
    for (int i = 0, half = 1 << (stage & 7); i < 500; i += 2 * half) {
        int sum = first[i] + first[i + half];
        first[i + half] = first[i] - first[i + half];
        first[i] = sum;
    }
}

// Each trip reads what an earlier one wrote.
// CHECK-LABEL: function running_sum
// CHECK-NOT: own-trip
void running_sum(int stage)
{
    for (int i = 0, step = 1 << (stage & 7); i < 500; i += step)
        first[i + 2 * step] += first[i];
}
