#include "fuzz.h"
#include "gpu_guest.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    gpu_guest_try("gcn", bytes, length);
    return 0;
}
