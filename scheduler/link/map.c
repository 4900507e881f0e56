/* The memory map, as `ttacc --map` prints it. */
#include "scheduler/allocate/allocate.h"
#include "scheduler/link/link.h"

#include <inttypes.h>

uint64_t link_deepest_stack(const Compilation *compilation, bool *is_bounded)
{
    Arena *scratch = arena_create();
    uint64_t *depths = ARENA_NEW(scratch, uint64_t, compilation->module->functions.count + 1);
    *is_bounded = true;
    ARRAY_EACH (id, compilation->bottom_up) {
        const Function *function = &compilation->functions[*id];
        ARRAY_EACH (callee, function->callees) {
            depths[*id] = MAX(depths[*id], depths[*callee]);
            *is_bounded &= compilation->functions[*callee].level < function->level;
        }
        depths[*id] += function->source ? frame_stack_bytes(function) : 0;
        *is_bounded &= function->dynamic_top.kind == OPERAND_UNDEFINED;
    }
    uint64_t deepest = depths[compilation->module->entry];
    arena_destroy(scratch);
    return deepest;
}

static void print_range(Text *text, uint64_t address, uint64_t size, const char *name)
{
    text_format(text, "  0x%08" PRIx64 " %10" PRIu64 "  %s\n", address, size, name);
}

static void print_space(const Compilation *compilation, const Program *program, SpaceId space,
                        uint64_t data_end, Text *text)
{
    const DataLayout *data = &compilation->data;
    text_format(text, "data in %s (address, bytes, name)\n", program->machine->spaces.items[space].name);
    ARRAY_EACH (section, program->data)
        for (uint32_t id = 0; section->space == space && id < compilation->module->globals.count; id++) {
            const Global *global = &compilation->module->globals.items[id];
            if (global->space == space && data->global_addresses[id] == section->address &&
                global->size_bytes)
                print_range(text, section->address, section->size_maus, global->name);
        }
    if (space != compilation->target->data_space)
        return;
    uint64_t frames = 0;
    ARRAY_EACH (id, compilation->bottom_up)
        frames = MAX(frames, compilation->functions[*id].frame_end);
    print_range(text, data->near_slots, (uint64_t)data->near_slot_count * compilation->target->word_bytes,
                "(spill slots)");
    print_range(text, data->fixed_frames, frames, "(fixed frames)");
    print_range(text, data->far_slots, data_end - data->far_slots, "(further spill slots)");
    print_range(text, data_end, data->stack_top - MIN(data_end, data->stack_top), "(heap and stack)");
}

void link_print_map(const Compilation *compilation, const Program *program, uint64_t data_end, Text *text)
{
    text_format(text, "code: %u instructions (address, instructions, name)\n", program->instructions.count);
    ARRAY_EACH (symbol, program->symbols)
        for (uint32_t id = 0; symbol->kind == SYMBOL_PROCEDURE && id < compilation->module->functions.count;
             id++) {
            const Function *function = &compilation->functions[id];
            if (function->is_reached && function->node_addresses[CFG_ENTRY] == symbol->address)
                print_range(text, symbol->address, function->size, symbol->name);
        }
    for (SpaceId space = 0; space < program->machine->spaces.count; space++)
        if (space != machine_code_space(program->machine))
            print_space(compilation, program, space, data_end, text);
    bool is_bounded;
    uint64_t deepest = link_deepest_stack(compilation, &is_bounded);
    text_format(text, "deepest stack: %" PRIu64 " bytes%s, from 0x%08" PRIx64 " down\n", deepest,
                is_bounded ? "" : " and what recursion or alloca adds", compilation->data.stack_top);
}
