#include "fuzz.h"
#include "guest_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    guest_file_try("ppu", bytes, length);
    return 0;
}
