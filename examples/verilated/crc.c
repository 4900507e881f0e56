#include <stdio.h>
#include <tceops.h>

int main(void)
{
    unsigned crc = 0;
    for (const char *byte = "123456789"; *byte; byte++)
        _TCE_CRC_BYTE(*byte, crc);
    printf("%08x\n", crc);
}
