#ifndef MACHINE_SETJMP_H
#define MACHINE_SETJMP_H
/* The stack pointer and the address to resume at. */
typedef void *jmp_buf[2];
#endif
