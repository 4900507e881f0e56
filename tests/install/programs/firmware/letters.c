#include "letters.h"

int letter(int number)
{
    return FIRST_LETTER + number;
}
