/* What the two cores find in their address space "bus". */
#ifndef BOARD_H
#define BOARD_H

enum { MEMORY_ADDRESS = 0x100, MEMORY_BYTES = 0x100, SERIAL_ADDRESS = 0x1000, QUEUE_LENGTH = 4 };

/* Each count has one writer, so the queue needs no lock. The number 0 ends it. */
typedef struct {
    unsigned put_count, taken_count;
    unsigned numbers[QUEUE_LENGTH];
} Queue;

#define ON_BUS volatile __attribute__((address_space(1)))
#define QUEUE ((ON_BUS Queue *)MEMORY_ADDRESS)
#define SERIAL (*(ON_BUS char *)SERIAL_ADDRESS)
#endif
