/* Enough Linux for a static glibc program that has no files: standard output, the heap and exit. */
#include "state.h"

#include <stdlib.h>

enum {
    SYS_EXIT = 1,
    SYS_READ = 3,
    SYS_WRITE = 4,
    SYS_OPEN = 5,
    SYS_CLOSE = 6,
    SYS_TIME = 13,
    SYS_LSEEK = 19,
    SYS_GETPID = 20,
    SYS_KILL = 37,
    SYS_TIMES = 43,
    SYS_BRK = 45,
    SYS_IOCTL = 54,
    SYS_GETRUSAGE = 77,
    SYS_GETTIMEOFDAY = 78,
    SYS_READLINK = 85,
    SYS_MMAP = 90,
    SYS_FSTAT = 108,
    SYS_SYSINFO = 116,
    SYS_UNAME = 122,
    SYS_MPROTECT = 125,
    SYS_LLSEEK = 140,
    SYS_WRITEV = 146,
    SYS_SIGACTION = 173,
    SYS_SIGPROCMASK = 174,
    SYS_UGETRLIMIT = 190,
    SYS_MADVISE = 205,
    SYS_GETTID = 207,
    SYS_FUTEX = 221,
    SYS_SET_TID_ADDRESS = 232,
    SYS_EXIT_GROUP = 234,
    SYS_CLOCK_GETTIME = 246,
    SYS_TGKILL = 250,
    SYS_OPENAT = 286,
    SYS_FSTATAT = 291,
    SYS_READLINKAT = 296,
    SYS_SET_ROBUST_LIST = 300,
    SYS_PRLIMIT = 325,
    SYS_GETRANDOM = 359,
    SYS_STATX = 383,
    SYS_RSEQ = 387,
};
enum {
    NO_SUCH_FILE = -2,
    BAD_DESCRIPTOR = -9,
    NO_MEMORY = -12,
    NO_TERMINAL = -25,
    NO_SEEK = -29,
    NO_SUCH_CALL = -38
};
enum {
    PAGE_BYTES = 4096,
    PROCESS_ID = 1,
    TIME_BYTES = 16,
    USAGE_BYTES = 144,
    SYSINFO_BYTES = 112,
    UNAME_BYTES = 65
};
/* A 64-bit Cell with an FPU and VMX. */
static const uint32_t capabilities = 0xdc010000;

__attribute__((minsize)) void __ppu_linux_start(void)
{
    enum {
        PHDR = 3,
        PHENT,
        PHNUM,
        PAGESZ,
        ENTRY = 9,
        HWCAP = 16,
        DCACHEBSIZE = 19,
        ICACHEBSIZE,
        RANDOM = 25
    };
    uint32_t name = __ppu_layout.stack_top - 16, random = name - 16;
    /* The count of arguments, the arguments, the environment and the auxiliary vector. The rest is zero. */
    const uint32_t words[] = {1,           name,
                              0,           0,
                              PHDR,        __ppu_layout.segment_table,
                              PHENT,       56,
                              PHNUM,       __ppu_layout.segment_count,
                              PAGESZ,      PAGE_BYTES,
                              ENTRY,       __ppu_layout.entry_descriptor,
                              HWCAP,       capabilities,
                              DCACHEBSIZE, PPU_CACHE_LINE_BYTES,
                              ICACHEBSIZE, PPU_CACHE_LINE_BYTES,
                              RANDOM,      random};
    for (uint32_t i = 0; i < sizeof words / sizeof *words; i++)
        ppu_write32(__ppu_layout.stack_top - PPU_START_BYTES + 8 * i + 4, words[i]);
    __ppu_put_string(name, "a.out");
    __ppu_state[PPU_VSCR] = PPU_VSCR_NON_JAVA;
}

/* Memory that is given back stays ours, to be used again. */
static uint32_t set_break(uint32_t wanted)
{
    static uint32_t start, current, end;
    if (!start)
        start = current = end = __ppu_allocate(0, PAGE_BYTES);
    if (wanted < start)
        return current;
    uint32_t reused_end = wanted < end ? wanted : end;
    if (wanted > end) {
        uint32_t more_bytes = (wanted - end + PAGE_BYTES - 1) & -PAGE_BYTES;
        if (__ppu_allocate(more_bytes, 1) != end)
            return current;
        end += more_bytes;
    }
    if (reused_end > current)
        __ppu_clear(current, reused_end - current);
    return current = wanted;
}

static int32_t write_bytes(uint32_t descriptor, uint32_t address, uint32_t size_bytes)
{
    if (descriptor != 1 && descriptor != 2)
        return BAD_DESCRIPTOR;
    __ppu_print(address, size_bytes);
    return (int32_t)size_bytes;
}

static int32_t write_pieces(uint32_t descriptor, uint32_t pieces, uint32_t count)
{
    int32_t total = 0;
    for (; count-- && total >= 0; pieces += 16)
        total += write_bytes(descriptor, ppu_read32(pieces + 4), ppu_read32(pieces + 12));
    return total;
}

static int32_t give_zeros(uint32_t address, uint32_t size_bytes)
{
    if (address)
        __ppu_clear(address, size_bytes);
    return 0;
}

static int32_t describe_system(uint32_t number, uint32_t address)
{
    enum { TOTAL_MEMORY = 32, MEMORY_UNIT = 104, RELEASE = 2 * UNAME_BYTES };
    __ppu_clear(address, number == SYS_UNAME ? 6 * UNAME_BYTES : SYSINFO_BYTES);
    if (number == SYS_UNAME) {
        __ppu_put_string(address, "Linux");
        __ppu_put_string(address + RELEASE, "6.1.0");
    } else {
        ppu_write32(address + TOTAL_MEMORY + 4, 256 << 20);
        ppu_write32(address + MEMORY_UNIT, 1);
    }
    return 0;
}

__attribute__((noinline, minsize)) static int32_t other_call(uint32_t address, uint32_t number,
                                                             uint32_t first, uint32_t second, uint32_t third)
{
    switch (number) {
    case SYS_WRITEV:
        return write_pieces(first, second, third);
    case SYS_BRK:
        return (int32_t)set_break(first);
    case SYS_READ:
        return first == 0 ? 0 : BAD_DESCRIPTOR;
    case SYS_KILL:
    case SYS_TGKILL:
        __tta_trap(TTA_TRAP_ABORT, 0);
    case SYS_GETPID:
    case SYS_GETTID:
    case SYS_SET_TID_ADDRESS:
        return PROCESS_ID;
    /* A TTA has no clock, and every run is the same. */
    case SYS_TIME:
        return give_zeros(first, 8);
    case SYS_GETTIMEOFDAY:
        return give_zeros(first, TIME_BYTES);
    case SYS_TIMES:
        return give_zeros(first, 2 * TIME_BYTES);
    case SYS_CLOCK_GETTIME:
        return give_zeros(second, TIME_BYTES);
    case SYS_GETRUSAGE:
        return give_zeros(second, USAGE_BYTES);
    case SYS_GETRANDOM:
        return give_zeros(first, second) + (int32_t)second;
    case SYS_UNAME:
    case SYS_SYSINFO:
        return describe_system(number, first);
    case SYS_SIGPROCMASK:
        return give_zeros(third, 8);
    case SYS_CLOSE:
    case SYS_MPROTECT:
    case SYS_MADVISE:
    case SYS_SIGACTION:
    case SYS_FUTEX:
        return 0;
    case SYS_OPEN:
    case SYS_OPENAT:
    case SYS_READLINK:
    case SYS_READLINKAT:
        return NO_SUCH_FILE;
    /* malloc then takes its large blocks from the break too, where it can use them again. */
    case SYS_MMAP:
        return NO_MEMORY;
    case SYS_IOCTL:
        return NO_TERMINAL;
    case SYS_LSEEK:
    case SYS_LLSEEK:
        return NO_SEEK;
    case SYS_FSTAT:
    case SYS_FSTATAT:
    case SYS_STATX:
    case SYS_UGETRLIMIT:
    case SYS_PRLIMIT:
    case SYS_SET_ROBUST_LIST:
    case SYS_RSEQ:
        return NO_SUCH_CALL;
    default:
        __tta_trap(TTA_TRAP_GUEST_SYSTEM_CALL, address);
    }
}

/* Returns the result, or an error number below zero. A program that only writes and exits gets no more than
 * this. */
int32_t __ppu_linux_call(uint32_t address, uint32_t number, uint32_t first, uint32_t second, uint32_t third)
{
    if (number == SYS_EXIT || number == SYS_EXIT_GROUP)
        exit((int)(first & 255));
    return number == SYS_WRITE ? write_bytes(first, second, third)
                               : other_call(address, number, first, second, third);
}
