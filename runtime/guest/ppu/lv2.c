/* The PS3's system calls and the imports that its C library starts with, for one thread and no files. */
#include "state.h"

#include <stdlib.h>

enum {
    SYS_PROCESS_EXIT = 3,
    SYS_PROCESS_EXIT_WITH_ARGUMENTS = 22,
    SYS_THREAD_EXIT = 41,
    SYS_THREAD_GET_PRIORITY = 48,
    SYS_MUTEX_CREATE = 100,
    SYS_MUTEX_UNLOCK = 104,
    SYS_TIME_GET_CURRENT = 145,
    SYS_MEMORY_ALLOCATE = 348,
    SYS_MEMORY_FREE = 349,
    SYS_MEMORY_GET_SIZE = 352,
    SYS_TTY_READ = 402,
    SYS_TTY_WRITE = 403,
    SYS_FILE_OPEN = 801,
    SYS_FILE_WRITE = 803,
    SYS_FILE_CLOSE = 804,
    SYS_FILE_STATUS = 809,
    SYS_FILE_SEEK = 818,
    SYS_DEBUG_EVENT = 988,
};
/* Errors are these plus 0x80010000. */
enum { NO_SUCH_CALL = 3, NO_MEMORY = 4, NO_SUCH_FILE = 6 };
enum { THREAD_ID = 1, PRIORITY = 1000, OUTPUT_FILE = 3, WRITE_ONLY = 1, ACCESS_MASK = 3 };
enum { PAGE_BYTES = 64 << 10, MEMORY_BYTES = 200 << 20, TLS_HEADER_BYTES = 0x30, TLS_BIAS = 0x7000 };

static int32_t failure(uint32_t error)
{
    return (int32_t)(0x80010000 + error);
}

static int32_t give(uint32_t address, uint32_t value)
{
    if (address)
        ppu_write32(address, value);
    return 0;
}

__attribute__((noinline, minsize)) static void start_thread_storage(uint32_t image, uint32_t file_bytes,
                                                                    uint32_t size_bytes)
{
    uint32_t header = __ppu_allocate(TLS_HEADER_BYTES + size_bytes, 16);
    if (!header || file_bytes > size_bytes)
        __tta_trap(TTA_TRAP_GUEST_MEMORY, image);
    for (uint32_t i = 0; i < file_bytes; i++)
        ppu_write8(header + TLS_HEADER_BYTES + i, ppu_read8(image + i));
    ppu_set_register(13, header + TLS_HEADER_BYTES + TLS_BIAS);
}

__attribute__((minsize)) void __ppu_lv2_start(void)
{
    /* Above the first frame: one argument and an empty environment, as 64-bit pointers. */
    uint32_t name = __ppu_layout.stack_top - 16, arguments = name - 32;
    __ppu_put_string(name, "a.out");
    ppu_write32(arguments + 4, name);
    const uint32_t registers[] = {1,
                                  arguments,
                                  arguments + 16,
                                  0,
                                  THREAD_ID,
                                  __ppu_layout.tls_image,
                                  __ppu_layout.tls_file_bytes,
                                  __ppu_layout.tls_bytes,
                                  0,
                                  PAGE_BYTES};
    for (unsigned i = 0; i < sizeof registers / sizeof *registers; i++)
        ppu_set_register(3 + i, registers[i]);
    if (__ppu_layout.tls_bytes)
        start_thread_storage(__ppu_layout.tls_image, __ppu_layout.tls_file_bytes, __ppu_layout.tls_bytes);
    __ppu_state[PPU_VSCR] = PPU_VSCR_NON_JAVA;
}

__attribute__((noinline, minsize)) static int32_t other_call(uint32_t address, uint32_t number,
                                                             uint32_t first, uint32_t second, uint32_t third,
                                                             uint32_t fourth)
{
    switch (number) {
    case SYS_MEMORY_ALLOCATE: {
        uint32_t start = __ppu_allocate(first, PAGE_BYTES);
        return start ? give(third, start) : failure(NO_MEMORY);
    }
    case SYS_MEMORY_GET_SIZE:
        return give(first, MEMORY_BYTES) + give(first + 4, MEMORY_BYTES);
    case SYS_THREAD_GET_PRIORITY:
        return give(second, PRIORITY);
    case SYS_TIME_GET_CURRENT:
        ppu_write64(first, 0);
        ppu_write64(second, 0);
        return 0;
    case SYS_TTY_READ:
        return give(fourth, 0);
    case SYS_MUTEX_CREATE:
        return give(first, 1);
    /* A file that is opened only for writing is the terminal. */
    case SYS_FILE_OPEN:
        return (second & ACCESS_MASK) == WRITE_ONLY ? give(third, OUTPUT_FILE) : failure(NO_SUCH_FILE);
    case SYS_FILE_WRITE:
        __ppu_print(second, third);
        return fourth ? give(fourth, 0) + give(fourth + 4, third) : 0;
    case SYS_FILE_STATUS:
    case SYS_FILE_SEEK:
        return failure(NO_SUCH_CALL);
    case SYS_MUTEX_CREATE + 1 ... SYS_MUTEX_UNLOCK:
    case SYS_MEMORY_FREE:
    case SYS_FILE_CLOSE:
    case SYS_DEBUG_EVENT:
        return 0;
    default:
        __tta_trap(TTA_TRAP_GUEST_SYSTEM_CALL, address);
    }
}

int32_t __ppu_lv2_call(uint32_t address, uint32_t number, uint32_t first, uint32_t second, uint32_t third,
                       uint32_t fourth)
{
    if (number == SYS_PROCESS_EXIT || number == SYS_PROCESS_EXIT_WITH_ARGUMENTS || number == SYS_THREAD_EXIT)
        exit((int)first);
    if (number != SYS_TTY_WRITE)
        return other_call(address, number, first, second, third, fourth);
    __ppu_print(second, third);
    return give(fourth, third);
}

/* An import that no C file defines. Its arguments and its result are in the state record. */
__attribute__((noinline, minsize)) void __ppu_import(uint32_t hash)
{
    switch (hash) {
    case 0xe6f2c1e7: /* sys_process_exit */
        exit((int)ppu_register(3));
    case 0x744680a2: /* sys_initialize_tls */
        start_thread_storage(ppu_register(4), ppu_register(5), ppu_register(6));
        break;
    case 0x350d454e: /* sys_ppu_thread_get_id */
        ppu_write64(ppu_register(3), THREAD_ID);
        break;
    case 0x2f85c0ef: /* sys_lwmutex_create */
    case 0xc3476d0c: /* sys_lwmutex_destroy */
    case 0x1573dc3f: /* sys_lwmutex_lock */
    case 0x1bc200f4: /* sys_lwmutex_unlock */
    case 0x8461e528: /* sys_time_get_system_time */
    case 0x2c847572: /* _sys_process_atexitspawn */
    case 0x96328741: /* _sys_process_at_Exitspawn */
    case 0xa2c7ba64: /* sys_prx_exitspawn_with_level */
    case 0x42b23552: /* sys_prx_register_library */
        break;
    default:
        __tta_trap(TTA_TRAP_GUEST_IMPORT, hash);
    }
    ppu_set_register(3, 0);
}
