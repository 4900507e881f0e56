/* Finds the targets of a BRX. Its register comes from a table in a constant bank:
 *
 *     IMNMX.U32 Ri, Rx, LAST, PT        or        ISETP.GT.U32 P, Ri, LAST;  @P BRA default
 *     SHL Ro, Ri, 2;  LDC Rt, c[bank][Ro + table];  BRX Rt
 *
 * Failing that, the file may list the targets, and failing that they are the known subroutines. Any other
 * value traps at run time, so a table that is taken as too short cannot give a wrong result. */
#include "guest/maxwell/graph.h"

enum { ENTRY_BYTES = 4, LOOK_BACK = 24 };

static bool writes(const MaxwellInstruction *instruction, unsigned number)
{
    const MaxwellOperand *result = &instruction->operands[ROLE_D];
    bool is_load = instruction->opcode == MAXWELL_LD || instruction->opcode == MAXWELL_LDC;
    bool may_be_pair = instruction->flavour == MAXWELL_DOUBLE || instruction->opcode >= MAXWELL_I2F;
    unsigned count = is_load                                  ? (maxwell_access_bytes(instruction) + 3) / 4
                     : may_be_pair && result->number % 2 == 0 ? 2
                                                              : 1;
    return instruction->opcode == MAXWELL_CAL || (result->kind && number - result->number < count);
}

/* Steps back to the instruction before `at` in the code. */
static bool step_back(const MaxwellCode *code, MaxwellInstruction *at)
{
    if (at->address == maxwell_skip_control(0))
        return false;
    *at = maxwell_fetch(code, maxwell_previous(at->address));
    return true;
}

/* Steps back to where the register was written, which must be by an unguarded `opcode`. */
static bool find_writer(const MaxwellCode *code, MaxwellInstruction *at, unsigned number,
                        MaxwellOpcode opcode)
{
    for (unsigned i = 0; i < LOOK_BACK && step_back(code, at); i++)
        if (writes(at, number))
            return at->opcode == opcode && !maxwell_is_conditional(at);
    return false;
}

/* How many values the index, which `at` reads, can have; or 0. */
static uint32_t find_bound(const MaxwellCode *code, MaxwellInstruction at, unsigned index)
{
    enum { LESS = 1, GREATER_OR_EQUAL = 6 };
    for (unsigned i = 0; i < LOOK_BACK && step_back(code, &at); i++) {
        const MaxwellOperand *limit = &at.operands[ROLE_B];
        bool has_limit = limit->kind == OPERAND_INTEGER && limit->value >= 0;
        if (writes(&at, index))
            return has_limit && at.opcode == MAXWELL_IMNMX && !at.operands[ROLE_PREDICATE].invert
                       ? limit->value + 1
                       : 0;
        unsigned comparison = at.modifiers[MODIFIER_COMPARE];
        if (has_limit && at.opcode == MAXWELL_ISET && at.operands[ROLE_A].number == index)
            return limit->value + (comparison != LESS && comparison != GREATER_OR_EQUAL);
    }
    return 0;
}

static IdArray listed_targets(const MaxwellCode *code, uint32_t address)
{
    ARRAY_EACH (indirect, code->kernel->indirects)
        if (maxwell_skip_control(indirect->address) == address)
            return indirect->targets;
    return (IdArray){0};
}

/* Returns no targets unless all are instructions. Leaves `load` at the LDC. */
static IdArray read_table(const MaxwellCode *code, MaxwellInstruction *load, uint32_t listed_count)
{
    int64_t base = maxwell_table_base(load);
    if (!find_writer(code, load, load->operands[ROLE_A].number, MAXWELL_LDC) ||
        maxwell_access_bytes(load) != ENTRY_BYTES)
        return (IdArray){0};
    const MaxwellOperand *table = &load->operands[ROLE_A];
    MaxwellInstruction shift = *load;
    uint32_t section = code->kernel->banks[table->bank];
    if (section == NO_ID || !find_writer(code, &shift, table->number, MAXWELL_SHL) ||
        shift.operands[ROLE_B].kind != OPERAND_INTEGER || shift.operands[ROLE_B].value != 2)
        return (IdArray){0};
    const MaxwellData *bank = &code->container->data.items[section];
    uint32_t count = listed_count ? listed_count : find_bound(code, shift, shift.operands[ROLE_A].number);
    if (!bank->bytes || table->value < 0 || table->value + (int64_t)count * ENTRY_BYTES > bank->size_bytes)
        return (IdArray){0};
    IdArray targets = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = base + bytes_read(bank->bytes + table->value + i * ENTRY_BYTES, ENTRY_BYTES, false);
        if (maxwell_target(code, target) == NO_ID)
            return (IdArray){0};
        ARRAY_PUSH(code->arena, targets, target);
    }
    return targets;
}

static bool holds_all(IdArray table, IdArray listed)
{
    ARRAY_EACH (target, listed)
        if (ids_find(table, *target) == NO_ID)
            return false;
    return true;
}

uint32_t maxwell_resolve_table(const MaxwellCode *code, FlowGraph *graph, uint32_t address)
{
    MaxwellInstruction branch = maxwell_fetch(code, address), load = branch;
    IdArray listed = listed_targets(code, address), targets = read_table(code, &load, listed.count);
    bool has_table = targets.count && holds_all(targets, listed);
    if (!has_table)
        targets = listed;
    if (!targets.count) {
        targets = (IdArray){0};
        ARRAY_EACH (subroutine, code->kernel->subroutines)
            ARRAY_PUSH(code->arena, targets, subroutine->address);
    }
    bool is_sound = targets.count > 0;
    for (uint32_t i = 0; i < targets.count; i++) {
        uint32_t target = maxwell_target(code, targets.items[i]);
        if (target == NO_ID)
            is_sound = false;
        else
            flow_link(graph, address, target, FLOW_CASE, i, NULL);
    }
    if (!is_sound) {
        graph->blocks.items[flow_find(graph, address)].exit = FLOW_UNKNOWN;
        maxwell_report(code, &branch,
                       code->container->kind == MAXWELL_CUBIN
                           ? "its targets are neither in a table nor listed in the cubin"
                           : "its table is not in the file; name each target with --guest-entry");
    }
    return has_table ? load.address : 0;
}
