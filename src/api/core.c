/* A run that the caller drives, and looks into. */
#include "api/handles.h"

#include "sim/code_map.h"
#include "sim/device.h"
#include "sim/inspect.h"
#include "sim/statistics.h"

#include <inttypes.h>
#include <string.h>

ttacc_core *ttacc_core_create(const ttacc_program *program, const char *memory_model, char **error)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    ttacc_core *core = ARENA_NEW(arena, ttacc_core, 1);
    *core = (ttacc_core){.arena = arena, .program = &program->program, .output = {.arena = arena}};
    SimulatorOptions options = {.engine = ENGINE_AUTO,
                                .output = &core->output,
                                .host = {.is_absent = true},
                                .memory_model = memory_model ? arena_string(arena, memory_model) : NULL};
    core->simulator = simulator_create(core->program, &options, &diagnostics);
    if (!core->simulator)
        return api_give_up(&diagnostics, error);
    ttacc_core_resume(core, 0);
    return core;
}

void ttacc_core_free(ttacc_core *core)
{
    if (!core)
        return;
    simulator_destroy(core->simulator);
    arena_destroy(core->arena);
}

const ttacc_run *ttacc_core_state(const ttacc_core *core)
{
    return &core->state;
}

const ttacc_run *ttacc_core_resume(ttacc_core *core, uint64_t cycle)
{
    core->state = api_describe_run(simulator_run(core->simulator, cycle), &core->output);
    return &core->state;
}

const ttacc_run *ttacc_core_step(ttacc_core *core)
{
    return ttacc_core_resume(core, core->state.cycles + 1);
}

uint64_t ttacc_core_address(const ttacc_core *core)
{
    uint32_t address = simulator_address(core->simulator);
    return address == NO_ID ? UINT64_MAX : address;
}

char *ttacc_core_statistics(const ttacc_core *core)
{
    Text text = {.arena = arena_create()};
    Statistics statistics = simulator_statistics(text.arena, core->simulator);
    statistics_format_json(core->program, &statistics, &text);
    char *document = strdup(text_string(&text));
    arena_destroy(text.arena);
    return document;
}

bool ttacc_core_find_symbol(const ttacc_core *core, const char *name, const char **space, uint64_t *address,
                            char **error)
{
    static const SymbolKind kinds[] = {SYMBOL_DATA, SYMBOL_PROCEDURE, SYMBOL_CODE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const Symbol *symbol = code_find_symbol(core->program, kinds[i], name);
        if (!symbol)
            continue;
        *address = symbol->address;
        if (space)
            *space = symbol->kind == SYMBOL_DATA && symbol->space != NO_ID
                         ? core->program->machine->spaces.items[symbol->space].name
                         : NULL;
        return true;
    }
    Diagnostics diagnostics = {.arena = arena_create()};
    diagnostics_error(&diagnostics, NOWHERE,
                      "the program has no symbol '%s'; the flag -k keeps one that would be optimised away",
                      name);
    return api_finish(false, &diagnostics, error);
}

SpaceId api_find_space(const Machine *machine, const char *name, Diagnostics *diagnostics)
{
    SpaceId space = name ? machine_find_space(machine, name) : machine_data_space(machine, 0);
    if (space != NO_ID && space != machine_code_space(machine))
        return space;
    diagnostics_error(diagnostics, NOWHERE,
                      "the machine has no data address space '%s'; 'tta info' lists them", name ? name : "0");
    return NO_ID;
}

static bool copy(ttacc_core *core, const char *name, uint64_t address, uint64_t size, uint8_t *bytes,
                 bool is_write, char **error)
{
    const Machine *machine = core->program->machine;
    Diagnostics diagnostics = {.arena = arena_create()};
    SpaceId id = api_find_space(machine, name, &diagnostics);
    bool is_done = id != NO_ID && simulator_copy(core->simulator, id, address, size, bytes, is_write);
    if (id != NO_ID && !is_done) {
        const AddressSpace *space = &machine->spaces.items[id];
        bool is_inside = address >= space->min_address && address <= space->max_address &&
                         size - 1 <= space->max_address - address;
        diagnostics_error(&diagnostics, NOWHERE, "cannot %s %" PRIu64 " MAUs at 0x%" PRIx64 " in '%s': %s",
                          is_write ? "write" : "read", size, address, space->name,
                          is_inside ? "a device refuses"
                                    : arena_format(diagnostics.arena, "it holds 0x%" PRIx64 " to 0x%" PRIx64,
                                                   space->min_address, space->max_address));
    }
    return api_finish(is_done, &diagnostics, error);
}

bool ttacc_core_read(ttacc_core *core, const char *space, uint64_t address, uint64_t size, void *bytes,
                     char **error)
{
    return copy(core, space, address, size, bytes, false, error);
}

bool ttacc_core_write(ttacc_core *core, const char *space, uint64_t address, uint64_t size, const void *bytes,
                      char **error)
{
    return copy(core, space, address, size, (uint8_t *)bytes, true, error);
}

static bool find_register(const ttacc_core *core, const char *name, uint32_t index, bool is_written,
                          Terminal *terminal, char **error)
{
    const Machine *machine = core->program->machine;
    FileId id = machine_find_file(machine, name);
    *terminal = (Terminal){.kind = TERMINAL_REGISTER, .file = id, .index = index};
    const RegisterFile *file = id == NO_ID ? NULL : &machine->files.items[id];
    const char *obstacle = !file || index >= file->size ? "the machine has no such register"
                           : is_written && index == 0 && file->has_zero_register ? "it is always zero"
                           : !simulator_has_registers(core->simulator)
                               ? "registers are lost in a fault, unless you step to it"
                               : NULL;
    if (!obstacle)
        return true;
    Diagnostics diagnostics = {.arena = arena_create()};
    diagnostics_error(&diagnostics, NOWHERE, "cannot %s %s.%u: %s", is_written ? "write" : "read", name,
                      index, obstacle);
    return api_finish(false, &diagnostics, error);
}

bool ttacc_core_read_register(const ttacc_core *core, const char *file, uint32_t index, uint64_t *value,
                              char **error)
{
    Terminal terminal;
    if (!find_register(core, file, index, false, &terminal, error))
        return false;
    *value = simulator_read(core->simulator, terminal);
    return true;
}

bool ttacc_core_write_register(ttacc_core *core, const char *file, uint32_t index, uint64_t value,
                               char **error)
{
    Terminal terminal;
    if (!find_register(core, file, index, true, &terminal, error))
        return false;
    simulator_write(core->simulator, terminal, value);
    return true;
}

static bool forward(void *context, DeviceAccess *access)
{
    const ttacc_device *device = context;
    ttacc_access outer = {access->offset_maus, access->bytes, access->size_bytes, access->is_write,
                          access->is_debug,    access->cycle, .wait_cycles = 0};
    bool is_done = device->access(device->context, &outer);
    access->wait_cycles = outer.wait_cycles;
    return is_done;
}

bool ttacc_core_map_device(ttacc_core *core, const ttacc_device *device, char **error)
{
    Diagnostics diagnostics = {.arena = arena_create()};
    Device inner = {.name = arena_string(core->arena, device->name ? device->name : "a device"),
                    .space = api_find_space(core->program->machine, device->space, &diagnostics),
                    .address = device->address,
                    .size_maus = device->size,
                    .access = forward,
                    .context = ARENA_COPY(core->arena, device, 1),
                    .is_memory = device->is_memory};
    if (!device->access)
        diagnostics_error(&diagnostics, NOWHERE, "'%s' has no access function; give it one", inner.name);
    return api_finish(!diagnostics.error_count && simulator_map_device(core->simulator, &inner, &diagnostics),
                      &diagnostics, error);
}
