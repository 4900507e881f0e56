/* Builds each MachineFunction from what the shim sends. */
#include "compile/ir/instructions.h"
#include "compile/ir/walk.h"
#include "compile/select/selection.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    Emitter emitter;
    MachineFunction function;
    uint32_t function_id;
    IdArray tables; /* the global of each jump table */
    InstructionList instructions;
    const char *file;
} Receiver;

static const OperationId GENERIC[SHIM_OPERATION_COUNT] = {
#define SAME(NAME) [SHIM_##NAME] = OPERATION_##NAME
    SAME(ADD),
    SAME(SUB),
    SAME(MUL),
    SAME(AND),
    SAME(IOR),
    SAME(XOR),
    SAME(SHL),
    SAME(SHR),
    SAME(SHRU),
    SAME(DIV),
    SAME(DIVU),
    SAME(EQ),
    SAME(NE),
    SAME(GT),
    SAME(GE),
    SAME(LT),
    SAME(LE),
    SAME(GTU),
    SAME(GEU),
    SAME(LTU),
    SAME(LEU),
    SAME(MIN),
    SAME(MAX),
    SAME(MINU),
    SAME(MAXU),
    SAME(ABS),
    SAME(MOD),
    SAME(MODU),
    SAME(MULHI),
    SAME(MULHIU),
    SAME(ROTL),
    SAME(ROTR),
    [SHIM_EXTEND_8] = OPERATION_SXQW,
    [SHIM_EXTEND_16] = OPERATION_SXHW,
    [SHIM_EXTEND_32] = OPERATION_SXW64,
#undef SAME
};

static void begin_function(void *context, IrValue function, uint32_t register_count)
{
    Receiver *receiver = context;
    Selection *selection = receiver->emitter.selection;
    receiver->function_id = select_symbol(selection, function).id;
    receiver->function = (MachineFunction){
        .name = selection->module->functions.items[receiver->function_id].name,
        .place = value_place(receiver->emitter.arena, function),
        .value_count = register_count,
        .returns_twice = has_attribute(function, "returns_twice"),
        .is_cold = has_attribute(function, "cold"),
        .optimises_for_size = has_attribute(function, "optsize"),
    };
    receiver->tables.count = 0;
}

static void add_frame_object(void *context, uint64_t size_bytes, uint32_t alignment_bytes)
{
    Receiver *receiver = context;
    ARRAY_PUSH(receiver->emitter.arena, receiver->function.frame, (FrameObject){size_bytes, alignment_bytes});
}

static void add_jump_table(void *context, const uint32_t *blocks, uint32_t count)
{
    Receiver *receiver = context;
    Emitter *emitter = &receiver->emitter;
    uint32_t word_bytes = emitter->target->machine->word_bits / 8;
    Global table = {.name = arena_format(emitter->arena, "%s_table", receiver->function.name),
                    .space = emitter->target->default_space,
                    .size_bytes = count * word_bytes,
                    .alignment_bytes = word_bytes,
                    .bytes = ARENA_NEW(emitter->arena, uint8_t, count *word_bytes),
                    .is_constant = true};
    for (uint32_t index = 0; index < count; index++)
        ARRAY_PUSH(emitter->arena, table.relocations,
                   (GlobalRelocation){index * word_bytes,
                                      word_bytes,
                                      {OPERAND_BLOCK, receiver->function_id, blocks[index]}});
    uint32_t global = add_global(emitter->selection, table).id;
    ARRAY_PUSH(emitter->arena, receiver->tables, global);
}

static void finish_block(Receiver *receiver)
{
    if (receiver->function.blocks.count)
        ARRAY_MOVE(ARRAY_LAST(receiver->function.blocks).instructions, receiver->instructions);
}

static void add_block(void *context, LLVMBasicBlockRef origin, uint32_t trip_count, bool forbids_unrolling)
{
    Receiver *receiver = context;
    Selection *selection = receiver->emitter.selection;
    finish_block(receiver);
    if (origin) {
        uint32_t label = select_label(selection, origin);
        selection->labels.items[label] =
            (Operand){OPERAND_BLOCK, receiver->function_id, receiver->function.blocks.count};
    }
    ARRAY_PUSH(receiver->emitter.arena, receiver->function.blocks,
               (MachineBlock){.trip_count = trip_count, .forbids_unrolling = forbids_unrolling});
}

static void add_successor(void *context, uint32_t id, float probability)
{
    Receiver *receiver = context;
    MachineBlock *block = &ARRAY_LAST(receiver->function.blocks);
    ARRAY_EACH (known, block->successors)
        if (known->block == id) {
            known->probability += probability;
            return;
        }
    ARRAY_PUSH(receiver->emitter.arena, block->successors, (MachineSuccessor){id, probability});
}

/* An instruction function is no symbol. Until its call is replaced, it is a function that has no id. */
static Operand convert_operand(Receiver *receiver, const ShimOperand *operand)
{
    Emitter *emitter = &receiver->emitter;
    Selection *selection = emitter->selection;
    int64_t offset = bits_sign_extend(operand->offset, emitter->target->machine->word_bits);
    switch (operand->kind) {
    case SHIM_REGISTER:
        return value_operand(operand->id);
    case SHIM_NUMBER:
        return number_operand(offset);
    case SHIM_GLOBAL: {
        const MachineInstruction *model =
            LLVMIsAFunction(operand->value) ? instruction_of(selection->compilation, operand->value) : NULL;
        if (model)
            return (Operand){OPERAND_FUNCTION, NO_ID, model - selection->compilation->instructions.items};
        Operand symbol = select_symbol(selection, operand->value);
        if (symbol.kind == OPERAND_FUNCTION && offset)
            return emit(emitter, OPERATION_ADD, OPERANDS(symbol, number_operand(offset)));
        symbol.offset = offset;
        return symbol;
    }
    case SHIM_ROUTINE:
        remark_emulation(selection->compilation, emitter->place, "an operation", operand->name);
        return select_routine(selection, operand->name);
    case SHIM_FRAME:
        return (Operand){OPERAND_FRAME, operand->id, 0};
    case SHIM_LABEL:
        return pending_label(select_label(selection, LLVMValueAsBasicBlock(operand->value)));
    case SHIM_TABLE:
        return (Operand){OPERAND_GLOBAL, receiver->tables.items[operand->id], 0};
    default:
        return (Operand){OPERAND_UNDEFINED, 0, 0};
    }
}

static MemoryAccess convert_access(Receiver *receiver, const ShimAccess *access)
{
    Compilation *compilation = receiver->emitter.selection->compilation;
    MemoryAccess result = {.space = machine_data_space(compilation->machine, access->address_space),
                           .size_bytes = access->size_bytes,
                           .is_volatile = access->is_volatile};
    if (result.space == NO_ID) {
        if (!compilation->diagnostics->error_count)
            diagnostics_error(compilation->diagnostics, receiver->emitter.place,
                              "'%s' uses address_space(%u), but no address space of %s has that numerical "
                              "id; add it to one",
                              receiver->function.name, access->address_space, compilation->machine->path);
        result.space = compilation->target.default_space;
    }
    if (compilation->enables[OPTIMISE_ALIAS_ANALYSIS]) {
        result.alias_class = access->alias_class;
        result.is_invariant = access->is_invariant;
        result.keeps_to_trip = access->keeps_to_trip;
        result.object = convert_operand(receiver, &access->object);
        if (result.object.kind == OPERAND_GLOBAL && !result.is_volatile)
            result.is_invariant |=
                receiver->emitter.selection->module->globals.items[result.object.id].is_constant;
    }
    return result;
}

static Place convert_place(Receiver *receiver, const ShimInstruction *instruction)
{
    if (!instruction->line)
        return NOWHERE;
    if (!receiver->file || strlen(receiver->file) != instruction->file_length ||
        memcmp(receiver->file, instruction->file, instruction->file_length) != 0)
        receiver->file =
            arena_substring(receiver->emitter.arena, instruction->file, instruction->file_length);
    return (Place){receiver->file, instruction->line};
}

static void add_instruction(void *context, const ShimInstruction *shim)
{
    static const MachineOpcode OPCODES[] = {
        [SHIM_COPY] = MACHINE_COPY,           [SHIM_PHI] = MACHINE_PHI,
        [SHIM_COMPUTE] = MACHINE_OPERATION,   [SHIM_SELECT] = MACHINE_SELECT,
        [SHIM_ARGUMENTS] = MACHINE_ARGUMENTS, [SHIM_CALL] = MACHINE_CALL,
        [SHIM_RETURN] = MACHINE_RETURN,       [SHIM_BRANCH] = MACHINE_BRANCH,
        [SHIM_JUMP] = MACHINE_JUMP,           [SHIM_INDIRECT] = MACHINE_INDIRECT};
    Receiver *receiver = context;
    Emitter *emitter = &receiver->emitter;
    emitter->place = convert_place(receiver, shim);
    MachineInstruction result = {.opcode = OPCODES[shim->opcode],
                                 .operation = NO_ID,
                                 .unit = NO_ID,
                                 .place = emitter->place,
                                 .is_tail_call = shim->opcode == SHIM_CALL && shim->detail};
    for (uint32_t index = 0; index < shim->output_count + shim->input_count; index++) {
        const ShimOperand *operand = &shim->operands[index];
        if (index < shim->output_count) {
            ARRAY_PUSH(emitter->arena, result.outputs, operand->id);
        } else if (operand->kind == SHIM_BLOCK) {
            ARRAY_PUSH(emitter->arena, result.blocks, operand->id);
        } else {
            Operand input = convert_operand(receiver, operand);
            ARRAY_PUSH(emitter->arena, result.inputs, input);
        }
    }
    if (shim->opcode == SHIM_COMPUTE)
        result.operation = target_word_operation(emitter->target, GENERIC[shim->detail]);
    if (shim->opcode == SHIM_LOAD)
        emit_copy(emitter, result.outputs.items[0],
                  emit_load(emitter, result.inputs.items[0], convert_access(receiver, &shim->access),
                            shim->detail));
    else if (shim->opcode == SHIM_STORE)
        emit_store(emitter, result.inputs.items[0], result.inputs.items[1],
                   convert_access(receiver, &shim->access));
    else
        ARRAY_PUSH(emitter->arena, receiver->instructions, result);
}

static void replace_call(Emitter *emitter, const MachineInstruction *call)
{
    MachineInstruction result =
        emitter->selection->compilation->instructions.items[call->inputs.items[0].offset];
    if (result.opcode == MACHINE_COPY) {
        for (uint32_t index = 0; index < call->outputs.count; index++)
            emit_copy(emitter, call->outputs.items[index], call->inputs.items[index + 1]);
        return;
    }
    result.outputs = call->outputs;
    for (uint32_t index = 1; index < call->inputs.count && result.opcode != MACHINE_BARRIER; index++)
        ARRAY_PUSH(emitter->arena, result.inputs, call->inputs.items[index]);
    if (!result.place.file)
        result.place = call->place;
    ARRAY_PUSH(emitter->arena, *emitter->list, result);
}

static void replace_instruction_functions(Emitter *emitter)
{
    ARRAY_EACH (block, emitter->function->blocks) {
        ARRAY_EACH (instruction, block->instructions) {
            const Operand *callee = instruction->inputs.items;
            if (instruction->opcode == MACHINE_CALL && callee->kind == OPERAND_FUNCTION &&
                callee->id == NO_ID)
                replace_call(emitter, instruction);
            else
                ARRAY_PUSH(emitter->arena, *emitter->list, *instruction);
            if (emitter->list->count && ARRAY_LAST(*emitter->list).opcode == MACHINE_LONG_JUMP &&
                !block->successors.count)
                break;
        }
        ARRAY_MOVE(block->instructions, *emitter->list);
    }
}

static void set_alias_classes(Emitter *emitter, const uint8_t *may_alias, uint32_t class_count)
{
    emitter->scratch_class = class_count;
    for (uint32_t row = 0; row <= class_count; row++) {
        BitSet set = bitset_create(emitter->arena, class_count + 1);
        for (uint32_t column = 0; column <= class_count; column++)
            if (row == column || !row || !column ||
                (MAX(row, column) < class_count && may_alias[row * class_count + column]))
                bitset_add(set, column);
        ARRAY_PUSH(emitter->arena, emitter->function->may_alias, set);
    }
}

static void end_function(void *context, const uint8_t *may_alias, uint32_t class_count)
{
    Receiver *receiver = context;
    Emitter *emitter = &receiver->emitter;
    const Compilation *compilation = emitter->selection->compilation;
    finish_block(receiver);
    set_alias_classes(emitter, may_alias, class_count);
    propagate_operands(emitter);
    replace_instruction_functions(emitter);
    propagate_operands(emitter);
    if (compilation->enables[OPTIMISE_MASKS]) {
        drop_idle_masks(emitter);
        propagate_operands(emitter);
        drop_needless_extensions(emitter);
        propagate_operands(emitter);
        test_sign_bits(emitter);
    }
    if (compilation->enables[OPTIMISE_ADDRESSES]) {
        share_scaled_indices(emitter);
        propagate_operands(emitter);
    }
    if (compilation->enables[OPTIMISE_BALANCE]) {
        balance_chains(emitter);
        propagate_operands(emitter);
    }
    if (compilation->enables[OPTIMISE_FUSE])
        fuse_operations(emitter);
    expand_function(emitter);
    if (compilation->enables[OPTIMISE_MASKS])
        drop_idle_masks(emitter);
    propagate_operands(emitter);
    mark_safe_accesses(emitter);
    if (compilation->enables[OPTIMISE_EARLY_LOADS] && !emitter->selection->may_have_devices)
        free_waiting_loads(emitter);
    if (compilation->enables[OPTIMISE_ADDRESSES])
        choose_short_constants(emitter);
    if (compilation->enables[OPTIMISE_CUSTOM_OPERATIONS])
        match_custom_operations(emitter);
    emitter->selection->module->functions.items[receiver->function_id] = receiver->function;
}

void select_functions(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    Receiver receiver = {
        .emitter = {.selection = selection, .target = selection->target, .arena = compilation->arena}};
    receiver.emitter.function = &receiver.function;
    receiver.emitter.list = &receiver.instructions;
    ShimReceiver callbacks = {&receiver, begin_function, add_frame_object, add_jump_table,
                              add_block, add_successor,  add_instruction,  end_function};
    shim_select(compilation->target.generator, compilation->ir.module, &callbacks);
}
