/* The use of memory: the map that `ttacc --map` prints, and the depth of the stack. */
#include "scheduler/link/link.h"

#include <inttypes.h>

/* The most stack that the program can use; `is_bounded` is false if recursion or alloca may add to it. */
static uint64_t deepest_stack(const Backend *backend, bool *is_bounded)
{
    Arena *scratch = arena_create();
    uint64_t *depths = ARENA_NEW(scratch, uint64_t, backend->module->functions.count + 1);
    *is_bounded = true;
    ARRAY_EACH (id, backend->bottom_up) {
        const Function *function = &backend->functions[*id];
        ARRAY_EACH (callee, function->callees) {
            depths[*id] = MAX(depths[*id], depths[*callee]);
            *is_bounded &= backend->functions[*callee].level < function->level;
        }
        depths[*id] += function->stack_bytes;
        *is_bounded &= function->dynamic_top.kind == OPERAND_UNDEFINED;
    }
    uint64_t deepest = depths[backend->module->entry];
    arena_destroy(scratch);
    return deepest;
}

bool link_check_stack(const Backend *backend, uint64_t data_end, Diagnostics *diagnostics)
{
    const Target *target = backend->target;
    uint64_t top = backend->data.stack_top;
    bool is_bounded;
    uint64_t deepest = deepest_stack(backend, &is_bounded);
    if (!is_bounded || backend->switches_stacks || top < data_end || deepest <= top - data_end)
        return true;
    return diagnostics_error(diagnostics, (Place){target->machine->path, 0},
                             "the program's stack needs %" PRIu64 " bytes, and address space %s has %" PRIu64
                             " left above the data; %s",
                             deepest, target->machine->spaces.items[target->data_space].name, top - data_end,
                             backend->options->initial_stack ? "raise --init-sp" : "raise its max-address");
}

static void print_range(Text *text, uint64_t address, uint64_t size, const char *name)
{
    text_format(text, "  0x%08" PRIx64 " %10" PRIu64 "  %s\n", address, size, name);
}

static void print_space(const Backend *backend, const Program *program, SpaceId space, uint64_t data_end,
                        Text *text)
{
    const DataLayout *data = &backend->data;
    text_format(text, "data in %s (address, bytes, name)\n", program->machine->spaces.items[space].name);
    ARRAY_EACH (section, program->data)
        for (uint32_t id = 0; section->space == space && id < backend->module->globals.count; id++) {
            const Global *global = &backend->module->globals.items[id];
            if (global->space == space && data->global_addresses[id] == section->address &&
                global->size_bytes)
                print_range(text, section->address, section->size_maus, global->name);
        }
    if (space != backend->target->data_space)
        return;
    uint64_t frames = 0;
    ARRAY_EACH (id, backend->bottom_up)
        frames = MAX(frames, backend->functions[*id].frame_end);
    print_range(text, data->near_slots, (uint64_t)data->near_slot_count * backend->target->word_bytes,
                "(spill slots)");
    print_range(text, data->fixed_frames, frames, "(fixed frames)");
    print_range(text, data->far_slots, data_end - data->far_slots, "(further spill slots)");
    print_range(text, data_end, data->stack_top - MIN(data_end, data->stack_top), "(heap and stack)");
}

void link_print_map(const Backend *backend, const Program *program, uint64_t data_end, Text *text)
{
    text_format(text, "code: %u instructions (address, instructions, name)\n", program->instructions.count);
    ARRAY_EACH (symbol, program->symbols)
        for (uint32_t id = 0; symbol->kind == SYMBOL_PROCEDURE && id < backend->module->functions.count;
             id++) {
            const Function *function = &backend->functions[id];
            if (function->is_reached && function->node_addresses[CFG_ENTRY] == symbol->address)
                print_range(text, symbol->address, function->size, symbol->name);
        }
    for (SpaceId space = 0; space < program->machine->spaces.count; space++)
        if (space != machine_code_space(program->machine))
            print_space(backend, program, space, data_end, text);
    bool is_bounded;
    uint64_t deepest = deepest_stack(backend, &is_bounded);
    text_format(text, "deepest stack: %" PRIu64 " bytes%s, from 0x%08" PRIx64 " down\n", deepest,
                is_bounded ? "" : " and what recursion or alloca adds", backend->data.stack_top);
}
