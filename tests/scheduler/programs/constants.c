// RUN: small3 -O1 --print-after=allocate
// RUN: small3 -O1 --print-after=allocate --disable=constant-hoisting => OFF
volatile int port;

// CHECK-LABEL: function long_constant
// CHECK: [[HOLDER:RF.[0-9]+]] = copy 305419896
// CHECK: xor {{.*}}[[HOLDER]]
// OFF-LABEL: function long_constant
// OFF: xor {{.*}}305419896
void long_constant(int count)
{
    for (int index = 0; index < count; index++)
        port ^= 0x12345678;
}

// CHECK-LABEL: function short_constant
// CHECK: xor {{.*}}, 5
void short_constant(int count)
{
    for (int index = 0; index < count; index++)
        port ^= 5;
}
