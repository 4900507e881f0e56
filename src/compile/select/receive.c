/* Hands what the shim sends to the builder of machine IR. */
#include "cfg/build.h"
#include "compile/ir/instructions.h"
#include "compile/ir/profile.h"
#include "compile/ir/vectors/vectors.h"
#include "compile/ir/walk.h"
#include "compile/select/selection.h"
#include "support/bits.h"

#include <assert.h>
#include <string.h>

enum { BODIES_IN_AN_ARENA = 32 };

typedef struct {
    Selection *selection;
    Compilation *compilation;
    ReceivedArray functions;
    const char *file; /* of the last place */

    /* Of the function at hand. */
    Arena *arena;
    CfgBuilder builder;
    uint32_t register_count;
    Operand *copied; /* by register: what it is a copy of */
    IdArray tables;  /* the global of each jump table */
    Place place;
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

static MachineFunction *current(const Receiver *receiver)
{
    return &receiver->selection->module->functions.items[ARRAY_LAST(receiver->functions).id];
}

static void begin_function(void *context, IrValue source, uint32_t register_count)
{
    Receiver *receiver = context;
    uint32_t id = select_symbol(receiver->selection, source).id;
    Arena *arena = receiver->functions.count % BODIES_IN_AN_ARENA ? ARRAY_LAST(receiver->functions).arena
                                                                  : arena_create();
    ARRAY_PUSH(receiver->compilation->arena, receiver->functions, (Received){id, arena});
    MachineFunction *function = current(receiver);
    function->place = value_place(receiver->compilation->arena, source);
    function->returns_twice = has_attribute(source, "returns_twice");
    function->is_cold = has_attribute(source, "cold");
    function->optimises_for_size = has_attribute(source, "optsize");
    receiver->arena = arena_create();
    receiver->builder = (CfgBuilder){.cfg = cfg_create(receiver->arena, receiver->compilation->machine,
                                                       receiver->selection->module, id, register_count)};
    receiver->register_count = register_count;
    receiver->copied = ARENA_NEW(receiver->arena, Operand, register_count);
    receiver->tables = (IdArray){0};
}

static void add_frame_object(void *context, uint64_t size_bytes, uint32_t alignment_bytes)
{
    Receiver *receiver = context;
    ARRAY_PUSH(receiver->arena, receiver->builder.cfg->frame, (FrameObject){size_bytes, alignment_bytes});
}

static void add_jump_table(void *context, const uint32_t *blocks, uint32_t count)
{
    Receiver *receiver = context;
    MachineModule *module = receiver->selection->module;
    uint32_t word_bytes = receiver->compilation->target.word_bytes;
    Global table = {.name = arena_format(receiver->arena, "%s_table", current(receiver)->name),
                    .space = receiver->compilation->target.data_space,
                    .size_bytes = count * word_bytes,
                    .alignment_bytes = word_bytes,
                    .bytes = ARENA_NEW(module->arena, uint8_t, count *word_bytes),
                    .is_constant = true};
    for (uint32_t index = 0; index < count; index++)
        ARRAY_PUSH(module->arena, table.relocations,
                   (GlobalRelocation){index * word_bytes,
                                      word_bytes,
                                      {OPERAND_BLOCK, ARRAY_LAST(receiver->functions).id, blocks[index]}});
    uint32_t global = module_add_global(module, table).id;
    ARRAY_PUSH(receiver->arena, receiver->tables, global);
}

static void add_block(void *context, LLVMBasicBlockRef origin, uint32_t trip_count, bool forbids_unrolling)
{
    Receiver *receiver = context;
    if (origin) {
        uint32_t label = select_label(receiver->selection, origin);
        receiver->selection->labels.items[label] =
            (Operand){OPERAND_BLOCK, ARRAY_LAST(receiver->functions).id, receiver->builder.blocks.count};
    }
    build_begin_block(&receiver->builder, trip_count, forbids_unrolling);
}

static void add_successor(void *context, uint32_t block, float probability)
{
    build_successor(&((Receiver *)context)->builder, block, probability);
}

/* Only a global's address can carry an offset. */
static Operand add_offset(Receiver *receiver, Operand symbol, int64_t offset)
{
    if (symbol.kind == OPERAND_GLOBAL || !offset)
        return (Operand){symbol.kind, symbol.id, offset};
    Operand sum = cfg_new_value(receiver->builder.cfg);
    build_step(&receiver->builder, step_binary(receiver->arena, receiver->compilation->target.word.add, sum,
                                               symbol, operand_number(offset)));
    return sum;
}

/* An instruction function is no symbol. Until its call is replaced, it is a function that has no id. */
static Operand convert_operand(Receiver *receiver, const ShimOperand *operand)
{
    Selection *selection = receiver->selection;
    int64_t offset = bits_sign_extend(operand->offset, receiver->compilation->target.word_bits);
    switch (operand->kind) {
    case SHIM_REGISTER:
        return operand_value(operand->id);
    case SHIM_NUMBER:
        return operand_number(offset);
    case SHIM_GLOBAL: {
        const Step *model =
            LLVMIsAFunction(operand->value) ? instruction_of(selection->compilation, operand->value) : NULL;
        if (model)
            return (Operand){OPERAND_FUNCTION, NO_ID, model - selection->compilation->instructions.items};
        return add_offset(receiver, select_symbol(selection, operand->value), offset);
    }
    case SHIM_ROUTINE:
        remark_emulation(selection->compilation, receiver->place, "an operation", operand->name);
        return module_routine(selection->module, operand->name);
    case SHIM_FRAME:
        return (Operand){OPERAND_FRAME, operand->id, 0};
    case SHIM_LABEL:
        return pending_label(select_label(selection, LLVMValueAsBasicBlock(operand->value)));
    case SHIM_TABLE:
        return (Operand){OPERAND_GLOBAL, receiver->tables.items[operand->id], 0};
    default:
        return NO_OPERAND;
    }
}

static MemoryAccess convert_access(Receiver *receiver, const ShimAccess *access)
{
    Compilation *compilation = receiver->compilation;
    MemoryAccess result = {.space = machine_data_space(compilation->machine, access->address_space),
                           .size_bytes = access->size_bytes,
                           .is_volatile = access->is_volatile};
    if (result.space == NO_ID) {
        if (!compilation->diagnostics->error_count)
            diagnostics_error(compilation->diagnostics, receiver->place,
                              "'%s' uses address_space(%u), but no address space of %s has that numerical "
                              "id; add it to one",
                              current(receiver)->name, access->address_space, compilation->machine->path);
        result.space = compilation->target.data_space;
    }
    if (compilation->enables[OPTIMISE_ALIAS_ANALYSIS]) {
        result.alias_class = access->alias_class;
        result.is_invariant = access->is_invariant;
        result.keeps_to_trip = access->keeps_to_trip;
        result.object = convert_operand(receiver, &access->object);
        if (result.object.kind == OPERAND_GLOBAL && !result.is_volatile)
            result.is_invariant |= receiver->selection->module->globals.items[result.object.id].is_constant;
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
            arena_substring(receiver->compilation->arena, instruction->file, instruction->file_length);
    return (Place){receiver->file, instruction->line};
}

static Step convert_step(Receiver *receiver, const ShimInstruction *shim, IdArray *blocks)
{
    static const MachineOpcode OPCODES[] = {
        [SHIM_COPY] = MACHINE_COPY,     [SHIM_COMPUTE] = MACHINE_OPERATION,
        [SHIM_SELECT] = MACHINE_SELECT, [SHIM_LOAD] = MACHINE_LOAD,
        [SHIM_STORE] = MACHINE_STORE,   [SHIM_ARGUMENTS] = MACHINE_ARGUMENTS,
        [SHIM_CALL] = MACHINE_CALL,     [SHIM_RETURN] = MACHINE_RETURN,
        [SHIM_BRANCH] = MACHINE_BRANCH, [SHIM_INDIRECT] = MACHINE_INDIRECT};
    static const Extension EXTENSIONS[] = {[SHIM_EXTENDS_ANYHOW] = EXTENDS_ANYHOW,
                                           [SHIM_EXTENDS_SIGN] = EXTENDS_SIGN,
                                           [SHIM_EXTENDS_ZERO] = EXTENDS_ZERO};
    Step step = {.opcode = OPCODES[shim->opcode],
                 .operation = NO_ID,
                 .unit = NO_ID,
                 .place = receiver->place,
                 .is_tail_call = shim->opcode == SHIM_CALL && shim->detail};
    for (uint32_t index = 0; index < shim->output_count + shim->input_count; index++) {
        const ShimOperand *source = &shim->operands[index];
        Operand operand = convert_operand(receiver, source);
        if (index < shim->output_count)
            ARRAY_PUSH(receiver->arena, step.outputs, operand);
        else if (source->kind == SHIM_BLOCK)
            ARRAY_PUSH(receiver->arena, *blocks, source->id);
        else if ((shim->opcode == SHIM_SELECT || shim->opcode == SHIM_BRANCH) && index == shim->output_count)
            step.guard = operand;
        else
            ARRAY_PUSH(receiver->arena, step.inputs, operand);
    }
    if (shim->opcode == SHIM_COMPUTE)
        step.operation = target_word_operation(&receiver->compilation->target, GENERIC[shim->detail]);
    if (shim->opcode == SHIM_LOAD || shim->opcode == SHIM_STORE) {
        MemoryAccess access = convert_access(receiver, &shim->access);
        access.extension = EXTENSIONS[shim->detail];
        step.memory = ARENA_COPY(receiver->arena, &access, 1);
        if (access.size_bytes > receiver->compilation->target.word_bytes) {
            step.opcode = MACHINE_OPERATION;
            step.operation = vector_access(receiver->compilation, shim->opcode == SHIM_STORE, access.space,
                                           shim->access.alignment_bytes);
            assert(step.operation != NO_ID);
        }
    }
    return step;
}

static void add_instruction(void *context, const ShimInstruction *shim)
{
    Receiver *receiver = context;
    receiver->place = convert_place(receiver, shim);
    IdArray blocks = {0};
    Step step = convert_step(receiver, shim, &blocks);
    if (shim->opcode == SHIM_COPY)
        receiver->copied[step.outputs.items[0].id] = step.inputs.items[0];
    Arena *lasting = receiver->compilation->arena;
    if (shim->opcode == SHIM_BRANCH)
        ARRAY_PUSH(lasting, current(receiver)->source_edges, name_source_edges(lasting, shim->edges));
    if (shim->opcode == SHIM_PHI)
        build_phi(&receiver->builder, step.outputs.items[0], step.inputs, blocks);
    else if (shim->opcode == SHIM_BRANCH)
        build_branch(&receiver->builder, step.guard, blocks.items[0], step.place);
    else if (shim->opcode == SHIM_JUMP)
        build_jump(&receiver->builder, blocks.items[0]);
    else
        build_step(&receiver->builder, step);
}

/* What the call stands for, if its callee is an instruction function. */
static const Step *find_model(const Receiver *receiver, const Step *call)
{
    Operand callee = call->opcode == MACHINE_CALL ? call->inputs.items[0] : NO_OPERAND;
    while (callee.kind == OPERAND_VALUE && callee.id < receiver->register_count)
        callee = receiver->copied[callee.id];
    return callee.kind == OPERAND_FUNCTION && callee.id == NO_ID
               ? &receiver->compilation->instructions.items[callee.offset]
               : NULL;
}

static void replace_instruction_calls(const Receiver *receiver, Node *node)
{
    StepArray steps = {0};
    ARRAY_EACH (call, node->steps) {
        const Step *model = find_model(receiver, call);
        Step step = model ? *model : *call;
        if (model) {
            uint32_t count = model->opcode == MACHINE_BARRIER ? 0 : call->inputs.count - 1;
            step.inputs = (OperandArray){call->inputs.items + 1, count, count};
            step.outputs = call->outputs;
            step.place = model->place.file ? model->place : call->place;
        }
        if (!model || model->opcode != MACHINE_COPY)
            ARRAY_PUSH(receiver->arena, steps, step);
        else
            for (uint32_t index = 0; index < step.outputs.count; index++)
                ARRAY_PUSH(receiver->arena, steps,
                           step_copy(receiver->arena, step.outputs.items[index], step.inputs.items[index]));
    }
    node->steps = steps;
}

static void set_alias_classes(Arena *arena, MachineFunction *function, const uint8_t *may_alias,
                              uint32_t class_count)
{
    function->own_class = class_count;
    for (uint32_t row = 0; row <= class_count; row++) {
        BitSet set = bitset_create(arena, class_count + 1);
        for (uint32_t column = 0; column <= class_count; column++)
            if (row == column || !row || !column ||
                (MAX(row, column) < class_count && may_alias[row * class_count + column]))
                bitset_add(set, column);
        ARRAY_PUSH(arena, function->may_alias, set);
    }
}

static void end_function(void *context, const uint8_t *may_alias, uint32_t class_count)
{
    Receiver *receiver = context;
    MachineFunction *function = current(receiver);
    set_alias_classes(receiver->compilation->arena, function, may_alias, class_count);
    ARRAY_EACH (node, receiver->builder.cfg->nodes)
        replace_instruction_calls(receiver, node);
    function->block_count = receiver->builder.blocks.count;
    build_finish(&receiver->builder);
    function->body = cfg_copy(ARRAY_LAST(receiver->functions).arena, receiver->builder.cfg);
    arena_destroy(receiver->arena);
}

ReceivedArray receive_functions(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    Receiver receiver = {.selection = selection, .compilation = compilation};
    ShimReceiver callbacks = {&receiver, begin_function, add_frame_object, add_jump_table,
                              add_block, add_successor,  add_instruction,  end_function};
    shim_select(compilation->generator, compilation->ir.module, &callbacks);
    return receiver.functions;
}
