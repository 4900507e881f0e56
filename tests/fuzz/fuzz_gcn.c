#include "fuzz.h"
#include "guest_file.h"

/* msgpack-c asks malloc for as many items as an array claims to have, and reports it if that fails. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "allocator_may_return_null=1:max_allocation_size_mb=512";
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    guest_file_try("gcn", bytes, length);
    return 0;
}
