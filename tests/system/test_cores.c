/* The cores of the C API, through its header alone. */
#include "../unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ttacc.h>

static ttacc_machine *machine;
static ttacc_program *accesses, *turns;
static char *error;

static bool says(const char *words)
{
    bool is_found = error && strstr(error, words);
    free(error);
    error = NULL;
    return is_found;
}

static uint64_t read_register(const ttacc_core *core, uint32_t index)
{
    uint64_t value = UINT64_MAX;
    CU_ASSERT(ttacc_core_read_register(core, "RF", index, &value, NULL));
    return value;
}

static void steps_and_changes_state(void)
{
    ttacc_core *core = ttacc_core_create(accesses, NULL, NULL);
    CU_ASSERT(ttacc_core_step(core)->cycles == 1 && ttacc_core_address(core) == 1);
    CU_ASSERT(read_register(core, 1) == 7);
    CU_ASSERT(ttacc_core_write_register(core, "RF", 1, 0x11223344, NULL));
    CU_ASSERT(ttacc_core_write(core, NULL, 260, 2, "\x34\x12", NULL));
    CU_ASSERT(ttacc_core_resume(core, 4)->outcome == TTACC_CYCLE_LIMIT && ttacc_core_address(core) == 4);
    const ttacc_run *run = ttacc_core_resume(core, UINT64_MAX);
    CU_ASSERT(run->outcome == TTACC_EXITED && run->cycles == 7 && strcmp(run->output, "A") == 0);
    CU_ASSERT(ttacc_core_step(core)->cycles == 7 && ttacc_core_address(core) == UINT64_MAX);
    CU_ASSERT(read_register(core, 2) == 0x1234);
    char bytes[4];
    CU_ASSERT(ttacc_core_read(core, "data", 256, 4, bytes, NULL) && !memcmp(bytes, "\x44\x33\x22\x11", 4));
    ttacc_core_free(core);
}

typedef struct {
    uint8_t bytes[8];
    uint64_t cycles[2]; /* of the last load and store */
    bool refuses;
} Registers;

static bool access_registers(void *context, ttacc_access *access)
{
    Registers *device = context;
    uint8_t *own = device->bytes + access->offset;
    memcpy(access->is_write ? own : access->bytes, access->is_write ? access->bytes : own, access->length);
    if (!access->is_debug)
        device->cycles[access->is_write] = access->cycle;
    access->wait_cycles = access->is_write ? 10 : 3;
    return !device->refuses;
}

static bool map(ttacc_core *core, uint64_t address, uint64_t size, Registers *registers)
{
    ttacc_device device = {"regs", NULL, address, size, access_registers, registers, false};
    return ttacc_core_map_device(core, &device, &error);
}

static void a_device_answers_and_locks_the_core(void)
{
    Registers device = {.bytes = {[4] = 9}};
    ttacc_core *core = ttacc_core_create(accesses, "@code:wait=1 @data:wait=50", NULL);
    CU_ASSERT(map(core, 256, 8, &device));
    const ttacc_run *run = ttacc_core_resume(core, UINT64_MAX);
    CU_ASSERT(run->cycles == 7 + 5 + 10 + 3 && run->stall_cycles == 18);
    CU_ASSERT(device.bytes[0] == 7 && read_register(core, 2) == 9);
    CU_ASSERT(device.cycles[true] == 2 && device.cycles[false] == 13);
    char *statistics = ttacc_core_statistics(core);
    CU_ASSERT(strstr(statistics, "\"devices\": 13") != NULL);
    free(statistics);
    uint8_t bytes[12] = {1, 2, [10] = 3};
    CU_ASSERT(ttacc_core_write(core, NULL, 254, 2, bytes, NULL) &&
              ttacc_core_write(core, NULL, 264, 2, bytes + 10, NULL));
    memset(bytes, 0xff, sizeof bytes);
    CU_ASSERT(ttacc_core_read(core, NULL, 254, 12, bytes, NULL) &&
              !memcmp(bytes, "\1\2\7\0\0\0\11\0\0\0\3\0", 12));
    ttacc_core_free(core);
}

static void a_device_can_come_late(void)
{
    Registers device = {.bytes = {5}};
    ttacc_core *core = ttacc_core_create(accesses, NULL, NULL);
    ttacc_core_resume(core, 2);
    CU_ASSERT(map(core, 260, 4, &device));
    CU_ASSERT(ttacc_core_resume(core, UINT64_MAX)->cycles == 7 + 3 && read_register(core, 2) == 5);
    ttacc_core_free(core);
}

static void bad_accesses_are_faults(void)
{
    static const struct {
        uint64_t address, size;
        const char *message;
    } cases[] = {{256, 4, "store at 0x100 in 'data' was refused by 'regs'"},
                 {260, 4, "load at 0x104 in 'data' was refused"},
                 {258, 2, "across an end"},
                 {254, 4, "across an end"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ttacc_core *core = ttacc_core_create(accesses, NULL, NULL);
        Registers device = {.refuses = true};
        CU_ASSERT(map(core, cases[i].address, cases[i].size, &device));
        const ttacc_run *run = ttacc_core_resume(core, UINT64_MAX);
        CU_ASSERT(run->outcome == TTACC_FAULTED && strstr(run->message, cases[i].message));
        CU_ASSERT(!ttacc_core_write(core, NULL, cases[i].address, 1, "", &error) && says("a device refuses"));
        ttacc_core_free(core);
    }
}

static void bad_arguments_are_explained(void)
{
    CU_ASSERT(!ttacc_core_create(accesses, "nowhere:wait=1", &error) && says("no such address space"));
    ttacc_core *core = ttacc_core_create(accesses, NULL, NULL);
    Registers device = {0};
    uint64_t value;
    CU_ASSERT(map(core, 16, 8, &device));
    CU_ASSERT(!map(core, 23, 2, &device) && says("overlaps"));
    CU_ASSERT(!map(core, 9, 8, &device) && says("overlaps"));
    CU_ASSERT(!map(core, 32, 0, &device) && says("must have a size"));
    CU_ASSERT(!map(core, UINT64_MAX, 2, &device) && says("lie within"));
    CU_ASSERT(!ttacc_core_map_device(core, &(ttacc_device){.size = 1}, &error) && says("no access function"));
    CU_ASSERT(!ttacc_core_read(core, "instructions", 0, 1, &value, &error) && says("no data address space"));
    CU_ASSERT(!ttacc_core_read(core, NULL, 8, UINT64_MAX, &value, &error) && says("it holds"));
    CU_ASSERT(!ttacc_core_read_register(core, "RF", 999, &value, &error) && says("no such register"));
    CU_ASSERT(!ttacc_core_write_register(core, "FR", 0, 0, &error) && says("no such register"));
    CU_ASSERT(!ttacc_core_find_symbol(core, "absent", NULL, &value, &error) && says("no symbol"));
    CU_ASSERT(!ttacc_memory_create(SIZE_MAX, 0, &error) && says("no room"));
    ttacc_core_free(core);
}

static void *run_to_end(void *core)
{
    ttacc_core_resume(core, UINT64_MAX);
    return NULL;
}

static void share_a_number(bool uses_threads)
{
    ttacc_memory *shared = ttacc_memory_create(4, 2, NULL);
    ttacc_core *cores[2];
    uint64_t number = 0, own_turn = 0;
    for (uint8_t i = 0; i < 2; i++) {
        const char *space = NULL;
        cores[i] = ttacc_core_create(turns, NULL, NULL);
        CU_ASSERT(ttacc_core_find_symbol(cores[i], "number", &space, &number, NULL) &&
                  ttacc_core_find_symbol(cores[i], "own_turn", NULL, &own_turn, NULL) &&
                  ttacc_core_map_memory(cores[i], space, number, shared, NULL) &&
                  ttacc_core_write(cores[i], space, own_turn, 1, &i, NULL));
    }
    if (uses_threads) {
        pthread_t thread;
        CU_ASSERT_FATAL(pthread_create(&thread, NULL, run_to_end, cores[0]) == 0);
        run_to_end(cores[1]);
        pthread_join(thread, NULL);
    }
    for (uint64_t cycle = 0; cycle < 100000; cycle++)
        for (int i = 0; i < 2; i++)
            ttacc_core_resume(cores[i], cycle);
    for (int i = 0; i < 2; i++) {
        uint8_t byte;
        const ttacc_run *run = ttacc_core_state(cores[i]);
        CU_ASSERT(run->outcome == TTACC_EXITED && run->exit_status == 5 && run->stall_cycles >= 120);
        CU_ASSERT(ttacc_core_read(cores[i], NULL, number, 1, &byte, NULL) && byte == 140);
        ttacc_core_free(cores[i]);
    }
    ttacc_memory_free(shared);
}

static void cores_share_a_memory(void)
{
    share_a_number(false);
    share_a_number(true);
}

int main(void)
{
    machine = ttacc_machine_load("machine-defs/small3.adf", &error);
    if (machine) {
        accesses = ttacc_compile(machine, (const char *[]){"tests/system/programs/access.tceasm", NULL}, NULL,
                                 &error);
        turns = ttacc_compile(machine, (const char *[]){"tests/system/programs/turns.c", NULL},
                              (const char *[]){"-k", "number", "-k", "own_turn", NULL}, &error);
    }
    if (error) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    int status = UNIT_RUN(UNIT(steps_and_changes_state), UNIT(a_device_answers_and_locks_the_core),
                          UNIT(a_device_can_come_late), UNIT(bad_accesses_are_faults),
                          UNIT(bad_arguments_are_explained), UNIT(cores_share_a_memory));
    ttacc_program_free(turns);
    ttacc_program_free(accesses);
    ttacc_machine_free(machine);
    return status;
}
