#include "guest/maxwell/graph.h"

#include <inttypes.h>

enum { MAX_REPORTS = 20 };

MaxwellInstruction maxwell_fetch(const MaxwellCode *code, uint32_t address)
{
    return maxwell_decode(bytes_read(code->kernel->code + address, MAXWELL_WORD_BYTES, false), address);
}

MaxwellInstruction maxwell_last(const MaxwellCode *code, const FlowBlock *block)
{
    return maxwell_fetch(code, maxwell_previous(block->end));
}

uint32_t maxwell_target(const MaxwellCode *code, int64_t address)
{
    if (address < 0 || address >= code->kernel->code_bytes || address % MAXWELL_WORD_BYTES)
        return NO_ID;
    uint32_t target = maxwell_skip_control(address);
    return target < code->kernel->code_bytes ? target : NO_ID;
}

bool maxwell_report(const MaxwellCode *code, const MaxwellInstruction *instruction, const char *problem)
{
    Place place = {code->container->path, 0};
    if (code->diagnostics->error_count > MAX_REPORTS)
        return false;
    if (code->diagnostics->error_count == MAX_REPORTS)
        return diagnostics_error(code->diagnostics, place, "there are more errors, which are not shown");
    Text text = {.arena = code->arena};
    maxwell_print(instruction, &text);
    return diagnostics_error(code->diagnostics, place, "in '%s' at 0x%04x: %s (0x%016" PRIx64 "): %s",
                             code->kernel->name, instruction->address, text_string(&text), instruction->word,
                             problem);
}

static uint32_t function_at(MaxwellCode *code, uint32_t entry)
{
    uint32_t id = map_get_number(&code->by_entry, entry);
    if (id != NO_ID)
        return id;
    const char *name = code->functions.count ? arena_format(code->arena, "%s+0x%x", code->kernel->name, entry)
                                             : code->kernel->name;
    ARRAY_EACH (symbol, code->kernel->subroutines)
        if (symbol->name && code->functions.count && maxwell_skip_control(symbol->address) == entry)
            name = symbol->name;
    MaxwellFunction *function = ARENA_NEW(code->arena, MaxwellFunction, 1);
    function->graph = (FlowGraph){.arena = code->arena, .name = name};
    flow_block_at(&function->graph, entry);
    map_put_number(&code->by_entry, entry, code->functions.count);
    ARRAY_PUSH(code->arena, code->functions, function);
    return code->functions.count - 1;
}

typedef struct {
    MaxwellCode *code;
    MaxwellFunction *function;
    IdArray pushed, tables; /* addresses that are still to be made blocks, and to be resolved */
} Explorer;

static const char *condition_label(Arena *arena, const MaxwellInstruction *instruction)
{
    const MaxwellOperand *guard = &instruction->guard;
    return guard->number == MAXWELL_PT
               ? "cc"
               : arena_format(arena, "%sP%u", guard->invert ? "!" : "", guard->number);
}

static void follow_target(Explorer *explorer, const MaxwellInstruction *instruction, FlowStep *step)
{
    MaxwellCode *code = explorer->code;
    uint32_t target = maxwell_target(code, instruction->operands[ROLE_A].value);
    if (target == NO_ID) {
        maxwell_report(code, instruction,
                       "its target is no instruction of this code; is the file cut short?");
        step->exit = FLOW_UNKNOWN;
    } else if (instruction->opcode == MAXWELL_PUSH) {
        ARRAY_PUSH(code->arena, explorer->pushed, target);
    } else if (instruction->opcode == MAXWELL_CAL) {
        uint32_t callee = function_at(code, target);
        ARRAY_PUSH(code->arena, explorer->function->callees, callee);
    } else if (maxwell_is_conditional(instruction)) {
        ARRAY_PUSH(code->arena, step->targets,
                   (FlowTarget){target, FLOW_TAKEN, 0, condition_label(code->arena, instruction)});
    } else {
        ARRAY_PUSH(code->arena, step->targets, (FlowTarget){.address = target, .kind = FLOW_JUMP});
    }
}

static bool decode_step(void *context, const FlowGraph *graph, uint64_t address, FlowStep *step)
{
    Explorer *explorer = context;
    MaxwellInstruction instruction = maxwell_fetch(explorer->code, address);
    MaxwellOpcode opcode = instruction.opcode;
    explorer->function->instruction_count++;
    step->next = maxwell_next(address);
    step->ends_block = maxwell_transfers(opcode);
    if (opcode == MAXWELL_BRA || opcode == MAXWELL_CAL || opcode == MAXWELL_PUSH)
        follow_target(explorer, &instruction, step);
    else if (opcode == MAXWELL_BRX)
        ARRAY_PUSH(graph->arena, explorer->tables, address);
    else if (opcode == MAXWELL_KIL || opcode == MAXWELL_BPT)
        step->exit = opcode == MAXWELL_KIL ? FLOW_DISCARDS : FLOW_TRAPS;
    if (step->ends_block && !maxwell_is_conditional(&instruction))
        return true;
    if (step->next >= explorer->code->kernel->code_bytes) {
        maxwell_report(explorer->code, &instruction,
                       "the code ends after it, with no EXIT; is the file cut short?");
        step->exit = FLOW_UNKNOWN;
    } else if (step->ends_block) {
        ARRAY_PUSH(graph->arena, step->targets, (FlowTarget){.address = step->next, .kind = FLOW_FALL});
    }
    return true;
}

static void explore(MaxwellCode *code, MaxwellFunction *function)
{
    Explorer explorer = {.code = code, .function = function};
    FlowGraph *graph = &function->graph;
    IdArray table_loads = {0};
    while (flow_explore(graph, decode_step, &explorer)) {
        if (explorer.pushed.count) {
            flow_block_at(graph, explorer.pushed.items[--explorer.pushed.count]);
        } else if (table_loads.count < explorer.tables.count) {
            uint32_t load = maxwell_resolve_table(code, graph, explorer.tables.items[table_loads.count]);
            ARRAY_PUSH(code->arena, table_loads, load);
        } else {
            break;
        }
    }
    ARRAY_RESERVE(code->arena, function->blocks, graph->blocks.count);
    function->blocks.count = graph->blocks.count;
    /* A branch that was found later may enter between the load and the BRX. */
    for (uint32_t i = 0; i < table_loads.count; i++) {
        uint32_t block = flow_find(graph, explorer.tables.items[i]);
        if (table_loads.items[i] >= graph->blocks.items[block].start)
            function->blocks.items[block].table_load = table_loads.items[i];
    }
    maxwell_resolve_pops(code, function);
}

static bool calls_itself(const MaxwellCode *code, uint32_t id)
{
    ArenaMark mark = arena_mark(code->arena);
    bool *seen = ARENA_NEW(code->arena, bool, code->functions.count);
    IdArray pending = {0};
    ARRAY_PUSH(code->arena, pending, id);
    while (pending.count) {
        const MaxwellFunction *caller = code->functions.items[pending.items[--pending.count]];
        ARRAY_EACH (callee, caller->callees)
            if (!seen[*callee]) {
                seen[*callee] = true;
                ARRAY_PUSH(code->arena, pending, *callee);
            }
    }
    bool found = seen[id];
    arena_release(code->arena, mark);
    return found;
}

MaxwellCode maxwell_recover(Arena *arena, const MaxwellContainer *container, const MaxwellKernel *kernel,
                            Diagnostics *diagnostics)
{
    MaxwellCode code = {arena, container, kernel, diagnostics, .by_entry = {.arena = arena}};
    function_at(&code, maxwell_skip_control(0));
    for (uint32_t id = 0; id < code.functions.count; id++)
        explore(&code, code.functions.items[id]);
    for (uint32_t id = 0; id < code.functions.count; id++)
        code.functions.items[id]->is_recursive = calls_itself(&code, id);
    return code;
}
