// RUN: dsp6 -O1 --remarks
// RUN: no_guards -O1 --remarks => UNGUARDED
// RUN: dsp6 -O1 --remarks --disable=pipelining => OFF
// RUN: hardware_loop -O1 --remarks => HARDWARE
// RUN: hardware_loop -O1 --remarks --disable=hardware-loops => SOFTWARE
volatile int port;

// CHECK: in 'counted': interval {{[3-5]}}, resource bound 3 {{.*}}; pipelined in {{[2-9]}} stages
// CHECK: function 'counted': 0 spill moves, {{[1-9][0-9]*}} bypasses, {{[1-9]}} of {{[0-9]+}} delay slots filled
// OFF: in 'counted': {{.*}}; not pipelined: switched off
// HARDWARE: in 'counted': {{.*}} as a hardware loop
// SOFTWARE: in 'counted': {{.*}} stages{{$}}
void counted(int *restrict products, const int *restrict factors, int scale)
{
    for (int index = 0; index < 100; index++)
        products[index] = factors[index] * scale;
}

// Each store may feed the next load: a load, a multiplication and the store's cycle.
// CHECK: in 'aliased': {{.*}} recurrence bound 7
// HARDWARE: in 'aliased': {{.*[^p]$}}
void aliased(int *products, const int *factors, int scale, int count)
{
    for (int index = 0; index < count; index++)
        products[index] = factors[index] * scale;
}

// UNGUARDED: in 'squares': {{.*}}; pipelined in {{[2-9]}} stages
int squares(const int *values, const int *end)
{
    int sum = 0;
    for (; values != end; values++)
        sum += *values * *values;
    return sum;
}

// CHECK: in 'calling': not pipelined: it holds a call
void calling(int *values)
{
    while (port)
        counted(values, values + 100, 3);
}
