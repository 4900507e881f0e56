// RUN: small3 --disable=unroll
// RUN: small3 --disable=unroll,tables => OFF
// RUN: small3 -Os => OFF
// OFF-NOT: __tta_table
unsigned char bytes[4000];
unsigned words[4000];

// CHECK-LABEL: function of_a_byte
// CHECK-NOT: mul
// CHECK: @__tta_table
void of_a_byte(void)
{
    for (int i = 0; i < 4000; i++)
        bytes[i] = (bytes[i] * bytes[i] >> 3 ^ bytes[i]) * 77 >> 4;
}

// CHECK-LABEL: function of_a_word
// CHECK-NOT: @__tta_table
void of_a_word(void)
{
    for (int i = 0; i < 4000; i++)
        words[i] = (words[i] * words[i] >> 3 ^ words[i]) * 77 >> 4;
}

#define STEP(x) ((x) = (x) >> 1 ^ ((x) & 1 ? 0x82f63b78 : 0))

// CHECK-LABEL: function linear
// CHECK: @__tta_table
// CHECK: = shru {{%[0-9]+}}, 4
void linear(void)
{
    for (int i = 0; i < 4000; i++) {
        unsigned x = words[i];
        words[i] = (STEP(x), STEP(x), STEP(x), STEP(x));
    }
}

// CHECK-LABEL: function cold
// CHECK-NOT: @__tta_table
// CHECK: return
int cold(void)
{
    return (bytes[0] * bytes[0] >> 2 ^ bytes[0]) * 99 >> 4;
}
