#ifndef MACHINE_TIME_H
#define MACHINE_TIME_H
/* `clock` counts cycles, and the simulator's timers take the clock to run at 100 MHz. */
#define _CLOCKS_PER_SEC_ 100000000
#endif
