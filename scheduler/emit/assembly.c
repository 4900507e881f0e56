/* Inline assembly: its operands are filled in, and its instructions stay as written. */
#include "scheduler/emit/layout.h"

#include "program/assembly.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static bool substitute_operand(Region *region, const Step *step, unsigned long number, Text *text)
{
    if (number >= step->outputs.count + step->inputs.count)
        return diagnostics_error(&region->diagnostics, step->place,
                                 "the inline assembly has no operand %%%lu; add it to the operand list",
                                 number);
    Operand operand = number < step->outputs.count ? step->outputs.items[number]
                                                   : step->inputs.items[number - step->outputs.count];
    if (operand.kind == OPERAND_REGISTER)
        text_append(text, region->function->target->register_names[operand.id]);
    else if (operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_UNDEFINED)
        text_format(text, "%" PRId64, operand.offset);
    else
        return diagnostics_error(
            &region->diagnostics, step->place,
            "operand %%%lu of the inline assembly is an address of code or of the heap; pass it with \"r\"",
            number);
    return true;
}

static bool substitute(Region *region, const Step *step, Text *text)
{
    for (const char *next = step->assembly->text; *next;) {
        if (next[0] == '%' && isdigit((unsigned char)next[1])) {
            char *end;
            if (!substitute_operand(region, step, strtoul(next + 1, &end, 10), text))
                return false;
            next = end;
        } else if (next[0] == '%' && next[1] == '=') {
            text_format(text, "%u%06u", region->function->id + 1,
                        region->nodes.items[0] * 1000 + region->layout->instructions.count % 1000);
            next += 2;
        } else {
            text_append_bytes(text, next, 1);
            next += next[0] == '%' && next[1] == '%' ? 2 : 1;
        }
    }
    return true;
}

void layout_assembly(Region *region, const Step *step)
{
    const Target *target = region->function->target;
    Layout *layout = region->layout;
    Text text = {.arena = region->arena};
    AssemblyFragment fragment = {0};
    if (!substitute(region, step, &text) ||
        !assembly_parse_fragment(region->arena, target->machine, text_string(&text), step->place, &fragment,
                                 &region->diagnostics))
        return;
    /* A guard that was written just before shows only after its latency. */
    ARRAY_EACH (input, step->inputs)
        if (input->kind == OPERAND_REGISTER)
            layout_add_instructions(layout, (uint32_t)target_location(target, input->id)->guard_cycles);
    uint32_t start = layout->instructions.count;
    ARRAY_PUSH(region->arena, region->code.assemblies,
               (AssemblySpan){step, start, start + fragment.instructions.count});
    ARRAY_EACH (instruction, fragment.instructions)
        ARRAY_PUSH(layout->arena, layout->instructions,
                   (ScheduledInstruction){.assembly = instruction, .assembly_start = start});
    layout->floor = layout->history = layout->instructions.count;
}
