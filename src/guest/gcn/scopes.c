/* Divergence scopes, for dumps. A write that narrows EXEC opens a scope, named by the register that holds the
 * lanes left out, and a write that brings that register back closes it and all within it. The lifter needs
 * none of this: it follows the value of EXEC itself, whatever the idiom. */
#include "guest/gcn/routines.h"
#include "guest/shape.h"

#include <string.h>

static const GcnScope *find_scope(const GcnScope *scope, unsigned saved_in)
{
    while (scope && scope->saved_in != saved_in)
        scope = scope->outer;
    return scope;
}

static const GcnScope *open_scope(Arena *arena, const GcnScope *outer, uint64_t address, unsigned saved_in)
{
    GcnScope *scope = ARENA_NEW(arena, GcnScope, 1);
    *scope = (GcnScope){outer, address, outer ? outer->depth + 1 : 1, saved_in};
    return scope;
}

static bool is_named(const GcnInstruction *instruction, const char *start)
{
    return strncmp(instruction->opcode->name, start, strlen(start)) == 0;
}

/* `copy` is the register that EXEC was last moved to. */
static const GcnScope *after_write(Arena *arena, const GcnScope *scope, const GcnInstruction *write,
                                   unsigned copy)
{
    unsigned other = write->sources[write->sources[0].code == GCN_EXEC].code;
    const GcnScope *named = find_scope(scope, other);
    if (write->opcode->kind == GCN_SAVE_EXEC) {
        bool turns_to_else = named && !is_named(write, "s_and_");
        return open_scope(arena, turns_to_else ? named->outer : scope, write->address,
                          write->destination.code);
    }
    if (write->opcode->kind == GCN_WHOLE_QUADS || (named && is_named(write, "s_xor_")))
        return scope;
    if (is_named(write, "s_or_") || (is_named(write, "s_mov_") && named))
        return named ? named->outer : scope && scope->saved_in == GCN_EXEC ? scope->outer : scope;
    if (is_named(write, "s_mov_") && other == GCN_MINUS_ONE)
        return NULL;
    if (is_named(write, "s_andn2_") && copy == GCN_EXEC)
        return named ? scope : open_scope(arena, scope, write->address, other);
    return open_scope(arena, scope, write->address, copy);
}

static const GcnScope *after_block(Arena *arena, const GcnProgram *program, const FlowBlock *block,
                                   const GcnScope *scope)
{
    unsigned copy = GCN_EXEC;
    for (uint64_t address = block->start; address < block->end;) {
        GcnInstruction instruction = gcn_fetch(program, address);
        address = gcn_next_address(&instruction);
        if (!instruction.opcode)
            break;
        const GcnOperand *sources = instruction.sources;
        if (gcn_writes_exec(&instruction))
            scope = after_write(arena, scope, &instruction, copy);
        else if (is_named(&instruction, "s_mov_b64") && sources[0].code == GCN_EXEC)
            copy = instruction.destination.code;
        else if (scope && is_named(&instruction, "s_xor_b64") && sources[0].code == GCN_EXEC &&
                 sources[1].code == scope->saved_in)
            scope = open_scope(arena, scope->outer, scope->opened_at, instruction.destination.code);
    }
    return scope;
}

/* A loop drops the lanes that are done on its way back, so its scope starts at its header. */
static const GcnScope *enter_loop(Arena *arena, const GcnProgram *program, const FlowGraph *graph,
                                  const FlowShape *shape, uint32_t header, const GcnScope *scope)
{
    ARRAY_EACH (latch, shape->sources[header]) {
        if (!shape_dominates(shape, header, *latch))
            continue;
        const FlowBlock *block = &graph->blocks.items[shape->dominator[*latch]];
        for (uint64_t address = block->start; address < block->end;) {
            GcnInstruction write = gcn_fetch(program, address);
            address = gcn_next_address(&write);
            if (write.opcode && gcn_writes_exec(&write) && is_named(&write, "s_andn2_b64"))
                return open_scope(arena, scope, write.address, write.sources[1].code);
        }
    }
    return scope;
}

const GcnScope **gcn_find_scopes(Arena *arena, const GcnProgram *program, const FlowGraph *graph)
{
    FlowShape shape = shape_find(arena, graph);
    const GcnScope **scopes = ARENA_NEW(arena, const GcnScope *, graph->blocks.count);
    ARRAY_EACH (id, shape.order) {
        const FlowBlock *block = &graph->blocks.items[*id];
        scopes[*id] = enter_loop(arena, program, graph, &shape, *id, scopes[*id]);
        const GcnScope *scope = after_block(arena, program, block, scopes[*id]);
        ARRAY_EACH (edge, block->successors) {
            uint32_t to = graph->edges.items[*edge].to;
            if (shape.position[to] > shape.position[*id])
                scopes[to] = scope;
        }
    }
    return scopes;
}
