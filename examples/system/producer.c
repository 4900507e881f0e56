/* Puts the primes below 100 into the queue. */
#include "board.h"

static void put(unsigned number)
{
    unsigned count = QUEUE->put_count;
    while (count - QUEUE->taken_count == QUEUE_LENGTH) {
    }
    QUEUE->numbers[count % QUEUE_LENGTH] = number;
    QUEUE->put_count = count + 1;
}

int main(void)
{
    static char is_composite[100];
    for (unsigned number = 2; number < sizeof is_composite; number++) {
        if (is_composite[number])
            continue;
        put(number);
        for (unsigned multiple = number; multiple < sizeof is_composite; multiple += number)
            is_composite[multiple] = 1;
    }
    put(0);
}
