/* A shared memory is a device like any other. */
#include "api/handles.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct ttacc_memory {
    pthread_mutex_t mutex;
    size_t size_bytes;
    uint32_t wait_cycles;
    uint8_t bytes[];
};

ttacc_memory *ttacc_memory_create(size_t size_bytes, uint32_t wait_cycles, char **error)
{
    ttacc_memory *memory = size_bytes <= PTRDIFF_MAX / 2 ? calloc(1, sizeof *memory + size_bytes) : NULL;
    if (!memory) {
        Diagnostics diagnostics = {.arena = arena_create()};
        diagnostics_error(&diagnostics, NOWHERE, "there is no room for a memory of %zu bytes", size_bytes);
        return api_give_up(&diagnostics, error);
    }
    pthread_mutex_init(&memory->mutex, NULL);
    memory->size_bytes = size_bytes;
    memory->wait_cycles = wait_cycles;
    return memory;
}

void ttacc_memory_free(ttacc_memory *memory)
{
    if (memory)
        pthread_mutex_destroy(&memory->mutex);
    free(memory);
}

static bool access_memory(void *context, ttacc_access *access)
{
    ttacc_memory *memory = context;
    uint8_t *own = memory->bytes + access->offset;
    pthread_mutex_lock(&memory->mutex);
    memcpy(access->is_write ? own : access->bytes, access->is_write ? access->bytes : own, access->length);
    pthread_mutex_unlock(&memory->mutex);
    access->wait_cycles = memory->wait_cycles;
    return true;
}

bool ttacc_core_map_memory(ttacc_core *core, const char *space, uint64_t address, ttacc_memory *memory,
                           char **error)
{
    const Machine *machine = core->program->machine;
    Diagnostics diagnostics = {.arena = arena_create()};
    SpaceId id = api_find_space(machine, space, &diagnostics);
    if (id != NO_ID && machine->spaces.items[id].mau_bits > 8)
        diagnostics_error(&diagnostics, NOWHERE,
                          "a shared memory holds bytes, but '%s' has wider MAUs; map a device of your own",
                          machine->spaces.items[id].name);
    ttacc_device device = {"the shared memory", space,  address,          memory->size_bytes,
                           access_memory,       memory, .is_memory = true};
    return api_finish(!diagnostics.error_count, &diagnostics, error) &&
           ttacc_core_map_device(core, &device, error);
}
