/* Which value is in which register, and the steps that change that. */
#include "scheduler/allocate/allocator.h"

Life *web_of(const Allocator *allocator, uint32_t value)
{
    return &allocator->lives[allocator->lives[value].web];
}

Operand slot_of(Allocator *allocator, uint32_t value)
{
    Life *web = web_of(allocator, value);
    if (web->slot == NO_ID)
        web->slot = allocator->function->slot_count++;
    return (Operand){OPERAND_SLOT, web->slot, 0};
}

Operand place_of(Allocator *allocator, Operand operand)
{
    if (operand.kind != OPERAND_VALUE)
        return operand;
    const Life *life = &allocator->lives[operand.id];
    if (life->holder != NO_ID)
        return operand_register(life->holder);
    return life->constant.kind != OPERAND_UNDEFINED ? life->constant : slot_of(allocator, operand.id);
}

void hold(Allocator *allocator, uint32_t value, RegisterId holder)
{
    Life *web = web_of(allocator, value);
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
    Life *life = &allocator->lives[value];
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
    const Life *web = web_of(allocator, value);
    uint8_t loads[MACHINE_FILE_LIMIT] = {0};
    ARRAY_EACH (id, allocator->pool)
        loads[target_station_of(target, *id)] += allocator->contents[*id] != NO_ID;
    float frequency = cfg_node(allocator->cfg, allocator->node)->frequency, best_cost = 0;
    RegisterId best = NO_ID;
    ARRAY_EACH (id, allocator->pool) {
        if (allocator->contents[*id] != NO_ID || registers_have(barred, *id))
            continue;
        StationId file = target_station_of(target, *id);
        const Station *station = target_station(target, file);
        float cost = registers_have(&web->crossed, *id) ? 100 : 0;
        cost += *id == web->wish ? -50 : (registers_have(&allocator->wished, *id) ? 0.3F : 0);
        cost += 0.25F * (float)loads[file] / (float)station->output_ports.count;
        cost += web->file_costs ? MIN(web->file_costs[file] / frequency, 40) : 0;
        cost += target->is_sparse && near != NO_ID && target_station_of(target, near) != file ? 0.6F : 0;
        if (best == NO_ID || cost < best_cost) {
            best = *id;
            best_cost = cost;
        }
    }
    return best;
}

void save(Allocator *allocator, uint32_t value, TransferArray *transfers)
{
    Life *life = &allocator->lives[value];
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
        step.site = transfer.saves + 1;
        allocator->lives[transfer.saves].spill_frequency += frequency;
    }
    ARRAY_PUSH(allocator->function->arena, allocator->steps, step);
}

static Operand find_spare_place(Allocator *allocator, const RegisterSet *busy)
{
    ARRAY_EACH (id, allocator->function->compilation->pool)
        if (!registers_have(busy, *id) && allocator->contents[*id] == NO_ID)
            return operand_register(*id);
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
    ARRAY_EACH (transfer, transfers) {
        if (transfer->to.kind == OPERAND_REGISTER)
            registers_add(&busy, transfer->to.id);
        if (transfer->from.kind == OPERAND_REGISTER)
            registers_add(&busy, transfer->from.id);
        if (transfer->from.kind != OPERAND_UNDEFINED && !operands_equal(transfer->to, transfer->from))
            transfers.items[kept++] = *transfer;
    }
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
        Operand spare = find_spare_place(allocator, &busy), opened = transfers.items[0].to;
        emit_transfer(allocator, (Transfer){spare, opened, NO_ID}, frequency);
        ARRAY_EACH (transfer, transfers)
            if (operands_equal(transfer->from, opened))
                transfer->from = spare;
    }
}
