/* A load that may fault must wait until the branches before it are decided. In a loop that its data ends,
 * such as a search, that wait is most of each trip. A mask that keeps the address aligned and inside the
 * address space changes no real address, and lets the load go ahead. It costs a cycle, so a load gets one
 * only if a model of the loop's dependences then runs faster. */
#include "compile/select/values.h"
#include "support/bits.h"

#include <math.h>

enum {
    BLOCK_LIMIT = 8,
    SIZE_LIMIT = 60,
    LOAD_LIMIT = 12,
    GUARD_CYCLES = 2,
    TRIPS = 6,
    LEAST_WIDTH_MOVES = 5
};

typedef struct {
    const Values *values;
    const IdArray *predecessors;
    uint32_t blocks[BLOCK_LIMIT], block_count; /* the header first, and each after its predecessors */
    uint32_t latch, size;
    MachineInstruction *loads[LOAD_LIMIT];
    uint32_t load_count;
    uint32_t *ready_cycles; /* by value */
    bool *is_strided;       /* by value, so that the scheduler can tell such addresses apart */
} Loop;

static MachineBlock *block_at(const Loop *loop, uint32_t position)
{
    return &loop->values->emitter->function->blocks.items[loop->blocks[position]];
}

static uint32_t find_in(uint32_t *ids, uint32_t count, uint32_t id)
{
    return ids_find((IdArray){ids, count, count}, id);
}

/* Returns false unless the edge is the only back edge of a small loop with no inner one. */
static bool find_blocks(Loop *loop, uint32_t header)
{
    uint32_t members[BLOCK_LIMIT] = {header, loop->latch}, count = 1 + (header != loop->latch);
    for (uint32_t next = 1; next < count; next++)
        ARRAY_EACH (from, loop->predecessors[members[next]]) {
            if (find_in(members, count, *from) != NO_ID)
                continue;
            if (count == BLOCK_LIMIT)
                return false;
            members[count++] = *from;
        }
    loop->blocks[loop->block_count++] = header;
    for (uint32_t round = 1; round < count; round++)
        for (uint32_t index = 1; index < count; index++) {
            bool is_next =
                members[index] && find_in(loop->blocks, loop->block_count, members[index]) == NO_ID;
            ARRAY_EACH (from, loop->predecessors[members[index]])
                is_next &= find_in(loop->blocks, loop->block_count, *from) != NO_ID;
            if (is_next)
                loop->blocks[loop->block_count++] = members[index];
        }
    return loop->block_count == count && loop->predecessors[header].count == 2;
}

static bool is_inside(Loop *loop, Operand operand)
{
    return operand.kind == OPERAND_VALUE &&
           find_in(loop->blocks, loop->block_count, loop->values->homes[operand.id]) != NO_ID;
}

static bool grows_evenly(Loop *loop, const MachineInstruction *instruction)
{
    OperationId name = name_of(loop->values, instruction);
    if (instruction->opcode == MACHINE_PHI) {
        uint32_t way = ids_find(instruction->blocks, loop->latch);
        const MachineInstruction *next =
            way == NO_ID ? NULL : definition_of(loop->values, instruction->inputs.items[way]);
        name = name_of(loop->values, next);
        return (name == OPERATION_ADD || name == OPERATION_SUB) &&
               next->inputs.items[1].kind == OPERAND_NUMBER &&
               definition_of(loop->values, next->inputs.items[0]) == instruction;
    }
    ARRAY_EACH (input, instruction->inputs)
        if (is_inside(loop, *input) && !loop->is_strided[input->id])
            return false;
    return name == OPERATION_ADD || name == OPERATION_SUB || name == OPERATION_SHL ||
           name == OPERATION_SHL1ADD || name == OPERATION_SHL2ADD;
}

static bool can_mask(const Loop *loop, const MachineInstruction *load)
{
    const MemoryAccess *access = load->memory;
    return access && load->inputs.count == 1 && load->inputs.items[0].kind == OPERAND_VALUE &&
           load->outputs.count == 1 && access->size_bytes && !access->is_volatile && !access->is_safe &&
           access->space == loop->values->emitter->target->default_space;
}

static bool survey(Loop *loop)
{
    for (uint32_t position = 0; position < loop->block_count; position++)
        ARRAY_EACH (instruction, block_at(loop, position)->instructions) {
            MachineOpcode opcode = instruction->opcode;
            if (opcode != MACHINE_OPERATION && opcode != MACHINE_SELECT && opcode != MACHINE_PHI &&
                opcode != MACHINE_BRANCH && opcode != MACHINE_JUMP)
                return false;
            loop->size += opcode == MACHINE_OPERATION || opcode == MACHINE_SELECT;
            if (can_mask(loop, instruction) && loop->load_count < LOAD_LIMIT)
                loop->loads[loop->load_count++] = instruction;
            ARRAY_EACH (output, instruction->outputs)
                loop->is_strided[*output] = grows_evenly(loop, instruction);
        }
    return loop->load_count && loop->size <= SIZE_LIMIT;
}

/* The earliest cycles, with units and buses to spare. */
typedef struct {
    uint32_t masked;               /* a bit for each load */
    uint32_t decided;              /* whether this trip is real */
    uint32_t entered[BLOCK_LIMIT]; /* whether a block runs */
    const MachineInstruction *stores[SIZE_LIMIT];
    uint32_t stored[SIZE_LIMIT], store_count, store_position;
} Model;

static uint32_t ready_cycle(Loop *loop, Operand operand)
{
    return is_inside(loop, operand) ? loop->ready_cycles[operand.id] : 0;
}

static bool has_strided_address(const Loop *loop, const MachineInstruction *access)
{
    return access->inputs.count && access->inputs.items[0].kind == OPERAND_VALUE &&
           loop->is_strided[access->inputs.items[0].id];
}

static uint32_t run_access(Loop *loop, Model *model, const MachineInstruction *access, uint32_t cycle,
                           uint32_t allowed)
{
    if (!access->outputs.count) {
        model->stores[model->store_position] = access;
        model->stored[model->store_position++] = MAX(cycle, allowed) + 1;
        model->store_count = MAX(model->store_count, model->store_position);
        return cycle;
    }
    bool is_masked = false;
    for (uint32_t index = 0; index < loop->load_count; index++)
        is_masked |= loop->loads[index] == access && model->masked >> index & 1;
    cycle = is_masked ? cycle + 1 : access->memory->is_safe ? cycle : MAX(cycle, allowed);
    BitSet meets = loop->values->emitter->function->may_alias.items[access->memory->alias_class];
    for (uint32_t index = 0; index < model->store_count && !access->memory->is_invariant; index++)
        if (bitset_has(meets, model->stores[index]->memory->alias_class) &&
            !(has_strided_address(loop, access) && has_strided_address(loop, model->stores[index])))
            cycle = MAX(cycle, model->stored[index]);
    return cycle;
}

static void run_block(Loop *loop, Model *model, uint32_t position)
{
    const Target *target = loop->values->emitter->target;
    const MachineBlock *block = block_at(loop, position);
    bool is_join = loop->predecessors[loop->blocks[position]].count > 1;
    uint32_t guard = is_join ? 0 : model->entered[position];
    ARRAY_EACH (instruction, block->instructions) {
        bool is_phi = instruction->opcode == MACHINE_PHI;
        uint32_t cycle = is_phi && position ? model->entered[position] : 0;
        for (uint32_t index = 0; index < instruction->inputs.count; index++)
            cycle = MAX(cycle, ready_cycle(loop, instruction->inputs.items[index]) +
                                   (!index && (instruction->opcode == MACHINE_SELECT ||
                                               instruction->opcode == MACHINE_BRANCH)
                                        ? GUARD_CYCLES
                                        : 0));
        if (instruction->opcode == MACHINE_BRANCH)
            guard = MAX(guard, cycle);
        if (instruction->memory)
            cycle = run_access(loop, model, instruction, cycle, MAX(model->decided, guard) + (guard > 0));
        ARRAY_EACH (output, instruction->outputs)
            loop->ready_cycles[*output] = cycle + (instruction->opcode == MACHINE_OPERATION &&
                                                           target_can_use(target, instruction->operation)
                                                       ? target_latency_cycles(target, instruction->operation)
                                                       : !is_phi || position);
    }
    ARRAY_EACH (successor, block->successors) {
        uint32_t next = find_in(loop->blocks, loop->block_count, successor->block);
        uint32_t *known = next == NO_ID ? &model->decided : &model->entered[next];
        *known = MAX(*known, guard);
    }
}

static double trip_cycles(Loop *loop, uint32_t masked)
{
    const Target *target = loop->values->emitter->target;
    Model model = {.masked = masked};
    for (uint32_t position = 0; position < loop->block_count; position++)
        ARRAY_EACH (instruction, block_at(loop, position)->instructions)
            ARRAY_EACH (output, instruction->outputs)
                loop->ready_cycles[*output] = 0;
    for (int trip = 0; trip < TRIPS; trip++) {
        model.store_position = 0;
        for (uint32_t position = 0; position < loop->block_count; position++)
            run_block(loop, &model, position);
    }
    double busy = (loop->size + 2 + __builtin_popcount(masked)) / target_work_in(target, 1);
    return fmax(fmax((double)model.decided / TRIPS, target->machine->delay_slots + 1), busy) +
           0.01 * __builtin_popcount(masked);
}

/* A bit for each load that is worth a mask. */
static uint32_t choose_loads(Loop *loop)
{
    const double LEAST_SAVED_CYCLES = 1.5;
    uint32_t masked = bits_mask(loop->load_count);
    double best = trip_cycles(loop, masked);
    for (uint32_t index = 0; index < loop->load_count; index++) {
        double cycles = trip_cycles(loop, masked ^ 1U << index);
        if (cycles < best)
            best = cycles, masked ^= 1U << index;
    }
    return best + LEAST_SAVED_CYCLES <= trip_cycles(loop, 0) ? masked : 0;
}

static void mark_loads(Loop *loop)
{
    uint32_t masked = choose_loads(loop);
    for (uint32_t index = 0; index < loop->load_count; index++)
        if (masked >> index & 1) {
            MemoryAccess *access = ARENA_COPY(loop->values->emitter->arena, loop->loads[index]->memory, 1);
            access->is_safe = access->is_masked = true;
            loop->loads[index]->memory = access;
        }
}

static void insert_masks(Emitter *emitter, uint64_t last_address)
{
    ARRAY_EACH (block, emitter->function->blocks) {
        ARRAY_EACH (instruction, block->instructions) {
            emitter->place = instruction->place;
            if (instruction->memory && instruction->memory->is_masked)
                instruction->inputs.items[0] =
                    emit(emitter, OPERATION_AND,
                         OPERANDS(instruction->inputs.items[0],
                                  number_operand(bits_sign_extend(
                                      last_address & -(uint64_t)instruction->memory->size_bytes,
                                      emitter->target->machine->word_bits))));
            ARRAY_PUSH(emitter->arena, *emitter->list, *instruction);
        }
        ARRAY_MOVE(block->instructions, *emitter->list);
    }
}

void free_waiting_loads(Emitter *emitter)
{
    const MachineFunction *function = emitter->function;
    const AddressSpace *space = &emitter->target->machine->spaces.items[emitter->target->default_space];
    if (space->min_address || space->max_address & (space->max_address + 1) || function->optimises_for_size ||
        emitter->target->width_moves < LEAST_WIDTH_MOVES)
        return;
    Values values = index_values(emitter);
    IdArray *predecessors = ARENA_NEW(emitter->arena, IdArray, function->blocks.count);
    ARRAY_EACH (block, function->blocks)
        ARRAY_EACH (successor, block->successors)
            ARRAY_PUSH(emitter->arena, predecessors[successor->block], block - function->blocks.items);
    Loop blank = {.values = &values,
                  .predecessors = predecessors,
                  .ready_cycles = ARENA_NEW(emitter->arena, uint32_t, function->value_count),
                  .is_strided = ARENA_NEW(emitter->arena, bool, function->value_count)};
    for (uint32_t header = 0; header < function->blocks.count; header++)
        ARRAY_EACH (latch, predecessors[header]) {
            Loop loop = blank;
            loop.latch = *latch;
            if (find_blocks(&loop, header) && survey(&loop))
                mark_loads(&loop);
        }
    insert_masks(emitter, space->max_address);
}
