// RUN: small3 -O1 --print-after=if-convert
// RUN: small3 -O1 --print-after=if-convert --disable=if-conversion => OFF
// RUN: no_guards -O1 --print-after=if-convert => UNGUARDED
volatile int port;

// A store cannot be speculated, so it needs a guard.
// CHECK-LABEL: function short_arm
// CHECK-NOT: branch
// CHECK: st32 {{.*}} {{if|unless}} %
// CHECK-NOT: branch
// OFF-LABEL: function short_arm
// OFF: branch
// UNGUARDED-LABEL: function short_arm
// UNGUARDED: branch
void short_arm(int value, int *place)
{
    if (value > 3)
        *place = value;
    port = 1;
}

// A load may fault.
// CHECK-LABEL: function diamond
// OFF-LABEL: function diamond
// UNGUARDED-LABEL: function diamond
// CHECK-NOT: branch
// CHECK: ld32 {{.*}} {{if|unless}} %
// CHECK: select
int diamond(int value, const int *place)
{
    return place ? *place : value + 1;
}

// CHECK-LABEL: function arm_with_call
// CHECK: branch
void arm_with_call(int value)
{
    if (value > 3)
        short_arm(value, &value);
    port = 1;
}

// CHECK-LABEL: function long_rare_arm
// CHECK: branch
// CHECK-LABEL: function
#define FOUR(statement) statement statement statement statement
void long_rare_arm(int value)
{
    if (__builtin_expect(value > 3, 0)) {
        FOUR(FOUR(port = value;))
    }
    port = 1;
}
