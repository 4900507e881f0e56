#include "letters.h"

#include <stdio.h>

int main(void)
{
    putchar(letter(OFFSET));
    return 0;
}
