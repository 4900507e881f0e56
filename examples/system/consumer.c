/* Writes the numbers of the queue, and their sum, to the serial port. */
#include "board.h"

static unsigned take(void)
{
    unsigned count = QUEUE->taken_count;
    while (QUEUE->put_count == count) {
    }
    unsigned number = QUEUE->numbers[count % QUEUE_LENGTH];
    QUEUE->taken_count = count + 1;
    return number;
}

static void print(unsigned number)
{
    if (number >= 10)
        print(number / 10);
    SERIAL = (char)('0' + number % 10);
}

int main(void)
{
    unsigned sum = 0;
    for (unsigned number; (number = take()); sum += number) {
        if (sum)
            SERIAL = '+';
        print(number);
    }
    SERIAL = '=';
    print(sum);
    SERIAL = '\n';
}
