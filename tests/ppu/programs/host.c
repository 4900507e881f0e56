/* What the PPU runtime needs from the TTA's, for a run on the host. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void __tta_trap(int kind, uintptr_t address)
{
    fprintf(stderr, "trap %d at 0x%lx\n", kind, (unsigned long)address);
    exit(125);
}

/* The host's malloc must not move the break between the guest's calls. */
__attribute__((constructor)) static void avoid_heap(void)
{
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

void *_sbrk(intptr_t change)
{
    return sbrk(change);
}
