#include "guest/gcn/routines.h"

#include "support/bits.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    Arena *arena;
    GcnRoutines routines;
    ARRAY(uint64_t) entries;
    bool is_hsa, in_kernel;
    /* Of the straight run of instructions that is being decoded. */
    uint64_t run_start, expected;
} Explorer;

GcnInstruction gcn_fetch(const GcnProgram *program, uint64_t address)
{
    if (address < program->code_start || address >= program->code_end || address % 4)
        return gcn_decode(NULL, 0, address);
    return gcn_decode(program->image + address, program->code_end - address, address);
}

uint64_t gcn_computed_address(const GcnProgram *program, const GcnInstruction *get)
{
    GcnInstruction step = gcn_fetch(program, gcn_next_address(get));
    unsigned code = step.sources[1].code;
    if (!step.opcode || step.destination.code != get->destination.code ||
        step.sources[0].code != get->destination.code ||
        (code != GCN_LITERAL && (code < GCN_ZERO || code >= GCN_MINUS_ONE + 16)))
        return 0;
    uint32_t distance = code == GCN_LITERAL    ? step.literal
                        : code < GCN_MINUS_ONE ? code - GCN_ZERO
                                               : GCN_MINUS_ONE - 1 - code;
    if (strcmp(step.opcode->name, "s_add_u32") == 0)
        return (uint32_t)(step.address + distance);
    return strcmp(step.opcode->name, "s_sub_u32") == 0 ? (uint32_t)(step.address - distance) : 0;
}

static bool is_code(const GcnProgram *program, uint64_t address)
{
    return address && address >= program->code_start && address < program->code_end;
}

uint64_t gcn_local_target(const GcnProgram *program, uint64_t block_start, const GcnInstruction *jump)
{
    uint64_t target = 0;
    for (uint64_t address = block_start; address < jump->address;) {
        GcnInstruction instruction = gcn_fetch(program, address);
        address = gcn_next_address(&instruction);
        if (!instruction.opcode || !gcn_covers(instruction.destination, jump->sources[0].code))
            continue;
        target = instruction.opcode->kind == GCN_GET_PC ? gcn_computed_address(program, &instruction) : 0;
        if (target)
            address += gcn_fetch(program, address).size_bytes;
    }
    return is_code(program, target) ? target : 0;
}

uint32_t gcn_known_callee(const GcnRoutines *routines, uint64_t block_start, const GcnInstruction *call)
{
    uint32_t routine =
        map_get_number(&routines->by_entry, gcn_local_target(routines->program, block_start, call));
    return routine ? routine : NO_ID;
}

static void add_routine(Explorer *explorer, uint64_t entry)
{
    if (map_get_number(&explorer->routines.by_entry, entry) != NO_ID)
        return;
    map_put_number(&explorer->routines.by_entry, entry, explorer->entries.count);
    ARRAY_PUSH(explorer->arena, explorer->entries, entry);
}

static const char *function_at(const GcnProgram *program, uint64_t address)
{
    if (program->elf && is_code(program, address))
        ARRAY_EACH (symbol, program->elf->symbols)
            if (symbol->type == STT_FUNC && symbol->value == address)
                return symbol->name;
    return NULL;
}

/* A shader keeps its tables among its code, so there only a symbol or a call shows an address to be a
 * routine. */
static void take_address(Explorer *explorer, uint64_t address)
{
    const GcnProgram *program = explorer->routines.program;
    if (explorer->is_hsa ? is_code(program, address) : function_at(program, address) != NULL)
        add_routine(explorer, address);
}

/* s_getpc_b64, the two halves of an addition, s_setpc_b64. */
static bool starts_long_jump(const GcnProgram *program, const GcnInstruction *get)
{
    GcnInstruction later = *get;
    for (int i = 0; i < 3; i++)
        later = gcn_fetch(program, gcn_next_address(&later));
    return later.opcode && later.opcode->kind == GCN_SET_PC && later.sources[0].code == get->destination.code;
}

static void note_needs(Explorer *explorer, const GcnInstruction *instruction)
{
    GcnRoutines *routines = &explorer->routines;
    const GcnOpcode *opcode = instruction->opcode;
    const GcnOperand *sources = instruction->sources;
    const GcnOperand operands[] = {
        instruction->destination, instruction->location, sources[0], sources[1], sources[2], sources[3]};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (gcn_is_vector_register(operands[i]))
            routines->vector_count =
                MAX(routines->vector_count, operands[i].code - GCN_V0 + gcn_type_words(operands[i].type));
        routines->uses_shared |= operands[i].code == GCN_LDS_DIRECT;
    }
    routines->uses_shared |= instruction->encoding == GCN_DS || instruction->loads_shared;
    routines->uses_pixels |= opcode->kind == GCN_EXPORT || opcode->kind == GCN_INTERPOLATE;
    routines->indexes_vectors |= instruction->encoding != GCN_SOP1 &&
                                 (opcode->flags & (GCN_RELATIVE_SOURCE | GCN_RELATIVE_DESTINATION));
    if (opcode->kind == GCN_GET_PC && !starts_long_jump(routines->program, instruction))
        take_address(explorer, gcn_computed_address(routines->program, instruction));
    uint64_t callee =
        opcode->kind == GCN_CALL ? gcn_local_target(routines->program, explorer->run_start, instruction) : 0;
    if (callee)
        add_routine(explorer, callee);
}

static void add_target(const Explorer *explorer, FlowStep *step, uint64_t address, FlowEdgeKind kind,
                       const char *label)
{
    ARRAY_PUSH(explorer->arena, step->targets, (FlowTarget){address, kind, 0, label});
}

static void describe_step(const Explorer *explorer, const GcnInstruction *instruction, FlowStep *step)
{
    GcnKind kind = instruction->opcode->kind;
    if (kind == GCN_END) {
        step->exit = FLOW_RETURNS;
    } else if (kind == GCN_TRAP) {
        step->exit = FLOW_TRAPS;
    } else if (kind == GCN_BRANCH) {
        const char *condition = instruction->opcode->formula;
        add_target(explorer, step, gcn_branch_target(instruction), condition ? FLOW_TAKEN : FLOW_JUMP,
                   condition);
        if (condition)
            add_target(explorer, step, step->next, FLOW_FALL, NULL);
    } else if (kind == GCN_SET_PC) {
        uint64_t target = gcn_local_target(explorer->routines.program, explorer->run_start, instruction);
        if (target)
            add_target(explorer, step, target, FLOW_JUMP, NULL);
        else
            step->exit = explorer->in_kernel ? FLOW_UNKNOWN : FLOW_RETURNS;
    } else if (kind == GCN_CALL || gcn_writes_exec(instruction)) {
        add_target(explorer, step, step->next, FLOW_FALL, kind == GCN_CALL ? "call" : "exec");
    }
}

static bool decode_step(void *context, const FlowGraph *graph, uint64_t address, FlowStep *step)
{
    (void)graph;
    Explorer *explorer = context;
    GcnInstruction instruction = gcn_fetch(explorer->routines.program, address);
    if (address != explorer->expected)
        explorer->run_start = address;
    step->next = explorer->expected = gcn_next_address(&instruction);
    if (!instruction.opcode) {
        step->exit = FLOW_TRAPS;
        return true;
    }
    note_needs(explorer, &instruction);
    describe_step(explorer, &instruction, step);
    return true;
}

/* Whether the block ends the program after an export of nothing. A shader that has no colour to give exports
 * to the null target too, but does not clear EXEC just before, which would have ended the block above. */
static bool discards(const GcnProgram *program, const FlowGraph *graph, const FlowBlock *block)
{
    uint32_t above = flow_find(graph, block->start - 1);
    bool follows_zero = false, exports_nothing = false;
    for (uint64_t address = (above == NO_ID ? block : &graph->blocks.items[above])->start;
         address < block->end;) {
        GcnInstruction instruction = gcn_fetch(program, address);
        address = gcn_next_address(&instruction);
        GcnKind kind = instruction.opcode ? instruction.opcode->kind : GCN_REFUSED;
        if (kind == GCN_END && address == block->end)
            return exports_nothing;
        if (kind == GCN_NOTHING)
            continue;
        exports_nothing = kind == GCN_EXPORT && !instruction.channels &&
                          (instruction.target != GCN_EXPORT_NULL || follows_zero);
        follows_zero = instruction.sources[0].code == GCN_ZERO;
    }
    return false;
}

static const char *name_at(Arena *arena, const GcnProgram *program, uint64_t address)
{
    const char *name = function_at(program, address);
    return name ? name : arena_format(arena, "sub_%" PRIx64, address);
}

GcnRoutines gcn_find_routines(Arena *arena, const GcnProgram *program, const GcnKernel *kernel)
{
    Explorer explorer = {.arena = arena,
                         .is_hsa = kernel->is_hsa,
                         .routines = {.program = program, .by_entry = {.arena = arena}}};
    add_routine(&explorer, kernel->entry);
    ARRAY_EACH (pointer, program->pointers)
        take_address(&explorer, pointer->target);
    for (uint32_t id = 0; id < explorer.entries.count; id++) {
        uint64_t entry = explorer.entries.items[id];
        FlowGraph graph = {.arena = arena, .name = id ? name_at(arena, program, entry) : kernel->gpu.name};
        explorer.in_kernel = id == 0;
        explorer.expected = UINT64_MAX;
        flow_block_at(&graph, entry);
        flow_explore(&graph, decode_step, &explorer);
        ARRAY_EACH (block, graph.blocks)
            if (block->exit == FLOW_RETURNS && discards(program, &graph, block))
                block->exit = FLOW_DISCARDS;
        ARRAY_PUSH(arena, explorer.routines.graphs, graph);
    }
    return explorer.routines;
}
