/* Which value is in which register, and the steps that change that. */
#include "scheduler/allocate/allocator.h"

#include <assert.h>

Lifetime *web_of(const Allocator *allocator, uint32_t value)
{
    return &allocator->lives[allocator->lives[value].web];
}

bool is_vector(const Allocator *allocator, uint32_t value)
{
    return cfg_is_vector(allocator->cfg, operand_value(value));
}

IdArray bank_of(const Allocator *allocator, uint32_t value)
{
    return is_vector(allocator, value) ? allocator->target->vector_registers : allocator->pool;
}

Operand slot_of(Allocator *allocator, uint32_t value)
{
    assert(!is_vector(allocator, value));
    Lifetime *web = web_of(allocator, value);
    if (web->slot == NO_ID)
        web->slot = allocator->function->slot_count++;
    return (Operand){OPERAND_SLOT, web->slot, 0};
}

Operand place_of(Allocator *allocator, Operand operand)
{
    if (operand.kind != OPERAND_VALUE)
        return operand;
    const Lifetime *life = &allocator->lives[operand.id];
    if (life->holder != NO_ID)
        return operand_register(life->holder);
    return life->constant.kind != OPERAND_UNDEFINED ? life->constant : slot_of(allocator, operand.id);
}

void hold(Allocator *allocator, uint32_t value, RegisterId holder)
{
    Lifetime *web = web_of(allocator, value);
    assert(allocator->contents[holder] == NO_ID && allocator->lives[value].holder == NO_ID);
    allocator->contents[holder] = value;
    allocator->lives[value].holder = holder;
    registers_remove(&allocator->wished, holder);
    if (web->is_joined) {
        web->wish = holder;
        registers_add(&allocator->wished, holder);
    }
}

void release(Allocator *allocator, uint32_t value)
{
    Lifetime *life = &allocator->lives[value];
    assert(life->holder == NO_ID || allocator->contents[life->holder] == value);
    if (life->holder != NO_ID)
        allocator->contents[life->holder] = NO_ID;
    life->holder = NO_ID;
}

void state_load(Allocator *allocator, HoldingArray state)
{
    for (RegisterId id = 0; id < allocator->target->register_count; id++)
        if (allocator->contents[id] != NO_ID)
            release(allocator, allocator->contents[id]);
    ARRAY_EACH (holding, state) {
        allocator->contents[holding->holder] = holding->value;
        allocator->lives[holding->value].holder = holding->holder;
        allocator->lives[holding->value].is_saved = holding->is_saved;
    }
}

HoldingArray state_store(const Allocator *allocator)
{
    HoldingArray state = {0};
    for (RegisterId id = 0; id < allocator->target->register_count; id++) {
        uint32_t value = allocator->contents[id];
        if (value != NO_ID)
            ARRAY_PUSH(allocator->arena, state, (Holding){value, id, allocator->lives[value].is_saved});
    }
    return state;
}

RegisterId choose_register(const Allocator *allocator, uint32_t value, const RegisterSet *barred,
                           RegisterId near)
{
    const Target *target = allocator->target;
    const Lifetime *web = web_of(allocator, value);
    uint8_t loads[MACHINE_FILE_LIMIT] = {0};
    IdArray bank = bank_of(allocator, value);
    ARRAY_EACH (id, bank)
        loads[target_storage_of(target, *id)] += allocator->contents[*id] != NO_ID;
    float frequency = cfg_node(allocator->cfg, allocator->node)->frequency, best_cost = 0;
    RegisterId best = NO_ID;
    ARRAY_EACH (id, bank) {
        if (allocator->contents[*id] != NO_ID || registers_have(barred, *id))
            continue;
        StorageId file = target_storage_of(target, *id);
        const Storage *storage = target_storage(target, file);
        float cost = registers_have(&web->crossed, *id) ? 100 : 0;
        cost += *id == web->wish ? -50 : (registers_have(&allocator->wished, *id) ? 0.3F : 0);
        cost += 0.25F * (float)loads[file] / (float)storage->output_ports.count;
        cost += web->file_costs ? MIN(web->file_costs[file] / frequency, 40) : 0;
        cost += target->is_sparse && near != NO_ID && target_storage_of(target, near) != file ? 0.6F : 0;
        if (best == NO_ID || cost < best_cost) {
            best = *id;
            best_cost = cost;
        }
    }
    return best;
}

void save(Allocator *allocator, uint32_t value, TransferArray *transfers)
{
    Lifetime *life = &allocator->lives[value];
    if (life->holder == NO_ID || life->is_saved || life->constant.kind != OPERAND_UNDEFINED)
        return;
    life->is_saved = true;
    Transfer transfer = {slot_of(allocator, value), operand_register(life->holder), value};
    ARRAY_PUSH(allocator->arena, *transfers, transfer);
}

static void emit_transfer(Allocator *allocator, Transfer transfer, float frequency)
{
    Step step = step_copy(allocator->function->arena, transfer.to, transfer.from);
    if (transfer.saves != NO_ID) {
        step.is_spill = true;
        step.spilled_value = transfer.saves;
        allocator->lives[transfer.saves].spill_frequency += frequency;
    }
    ARRAY_PUSH(allocator->function->arena, allocator->steps, step);
}

/* Vectors are only transferred on edges, all at once, so a register that gets none is free by the time of
 * cycles. */
static Operand find_spare_place(Allocator *allocator, const RegisterSet *busy, const RegisterSet *written,
                                Operand opened)
{
    bool is_wide = opened.kind == OPERAND_REGISTER && target_is_vector_register(allocator->target, opened.id);
    IdArray bank = is_wide ? allocator->target->vector_registers : allocator->function->backend->pool;
    ARRAY_EACH (id, bank)
        if (!registers_have(busy, *id) && allocator->contents[*id] == NO_ID)
            return operand_register(*id);
    ARRAY_EACH (id, bank)
        if (is_wide && !registers_have(written, *id))
            return operand_register(*id);
    assert(!is_wide);
    if (allocator->scratch_slot == NO_ID)
        allocator->scratch_slot = allocator->function->slot_count++;
    return (Operand){OPERAND_SLOT, allocator->scratch_slot, 0};
}

static bool is_still_read(TransferArray transfers, Operand place)
{
    ARRAY_EACH (transfer, transfers)
        if (operands_equal(transfer->from, place))
            return true;
    return false;
}

void emit_transfers(Allocator *allocator, TransferArray transfers, RegisterSet busy, float frequency)
{
    uint32_t kept = 0;
    RegisterSet written = {0};
    ARRAY_EACH (transfer, transfers) {
        if (transfer->to.kind == OPERAND_REGISTER)
            registers_add(&written, transfer->to.id);
        if (transfer->from.kind == OPERAND_REGISTER)
            registers_add(&busy, transfer->from.id);
        if (transfer->from.kind != OPERAND_UNDEFINED && !operands_equal(transfer->to, transfer->from))
            transfers.items[kept++] = *transfer;
    }
    registers_unite(&busy, &written);
    for (transfers.count = kept; transfers.count; transfers.count = kept) {
        kept = 0;
        ARRAY_EACH (transfer, transfers) {
            if (is_still_read(transfers, transfer->to))
                continue;
            emit_transfer(allocator, *transfer, frequency);
            transfer->from = NO_OPERAND;
        }
        ARRAY_EACH (transfer, transfers)
            if (transfer->from.kind != OPERAND_UNDEFINED)
                transfers.items[kept++] = *transfer;
        if (kept < transfers.count)
            continue;
        /* Only cycles are left. One is opened, and unwinds before the spare place is needed again. */
        Operand opened = transfers.items[0].to, spare = find_spare_place(allocator, &busy, &written, opened);
        emit_transfer(allocator, (Transfer){spare, opened, NO_ID}, frequency);
        ARRAY_EACH (transfer, transfers)
            if (operands_equal(transfer->from, opened))
                transfer->from = spare;
    }
}
