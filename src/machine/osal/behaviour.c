#include "machine/behaviour.h"

#include "machine/dag.h"
#include "machine/evaluate.h"
#include "machine/osal/include/ttaplugin.h"
#include "machine/osal/plugin.h"
#include "machine/vector_meaning.h"
#include "support/bits.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const char *path;
    void *handle;
} Library;

typedef struct {
    const TtaStateType *type;
    void *contents;
} State;

typedef struct {
    bool is_prepared, is_running;
    const TtaOperation *plugin; /* NULL: the first DAG runs */
    void *state;
    uint32_t *operand_bits;
    uint32_t *first_result; /* by step of that DAG: a position in `results` */
    uint64_t *results;
} Runner;

struct UnitBehaviour {
    TtaUnit unit; /* first, so that a plug-in's calls find the rest */
    Arena *arena;
    const Machine *machine;
    BehaviourHost host;
    Runner *runners; /* by id, from BASE_OPERATION_COUNT */
    ARRAY(Library) libraries;
    ARRAY(State) states;
    bool is_clocked, is_closing;
    char fault[256]; /* the first since the last one was returned, or "" */
    char returned_fault[256];
};

static void run_operation(UnitBehaviour *behaviour, OperationId id, const uint64_t *inputs,
                          const uint32_t *port_bits, uint64_t *outputs);

static void fail(TtaUnit *unit, const char *message)
{
    UnitBehaviour *behaviour = (UnitBehaviour *)unit;
    if (message && !*behaviour->fault)
        snprintf(behaviour->fault, sizeof behaviour->fault, "%s",
                 *message ? message : "the operation failed");
}

static uint64_t ask_host(TtaUnit *unit, OperationId id, uint64_t first, uint64_t second)
{
    UnitBehaviour *behaviour = (UnitBehaviour *)unit;
    uint64_t result = 0;
    if (!behaviour->is_closing && !*behaviour->fault)
        fail(unit, behaviour->host.execute(behaviour->host.context, id, (const uint64_t[]){first, second},
                                           &result));
    return result;
}

static bool may_access(TtaUnit *unit, uint32_t size_maus)
{
    if (!unit->mau_bits)
        fail(unit, "the operation accesses memory, so its unit needs an <address-space>");
    else if ((uint64_t)size_maus * unit->mau_bits > 64)
        fail(unit, "one access to memory may have at most 64 bits");
    return !*((UnitBehaviour *)unit)->fault;
}

static uint64_t load(TtaUnit *unit, uint64_t address, uint32_t size_maus, bool little_endian)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size_maus && may_access(unit, size_maus); i++)
        value |= ask_host(unit, OPERATION_LDQU, address + i, 0)
                 << (little_endian ? i : size_maus - 1 - i) * unit->mau_bits;
    return value;
}

static void store(TtaUnit *unit, uint64_t address, uint32_t size_maus, bool little_endian, uint64_t value)
{
    for (uint32_t i = 0; i < size_maus && may_access(unit, size_maus); i++)
        ask_host(unit, OPERATION_STQ, address + i,
                 value >> (little_endian ? i : size_maus - 1 - i) * unit->mau_bits &
                     bits_mask(unit->mau_bits));
}

/* What a state prints as it is finalised is no output of the program, which has ended. */
static void print(TtaUnit *unit, const char *bytes, size_t length)
{
    if (((UnitBehaviour *)unit)->is_closing)
        fwrite(bytes, 1, length, stderr);
    for (size_t i = 0; i < length; i++)
        ask_host(unit, OPERATION_STDOUT, (unsigned char)bytes[i], 0);
}

static uint32_t execute_with_widths(TtaUnit *unit, const char *name, uint64_t *operands, uint32_t *widths,
                                    uint32_t operand_count)
{
    UnitBehaviour *behaviour = (UnitBehaviour *)unit;
    OperationId id = machine_find_operation(behaviour->machine, name);
    const Operation *operation = id == NO_ID ? NULL : &behaviour->machine->operations.items[id];
    Diagnostics problems = {.arena = behaviour->arena};
    if (!operation || operation->input_count + operation->output_count != operand_count)
        diagnostics_error(&problems, NOWHERE, "no module defines an operation '%s' of %u operands", name,
                          operand_count);
    else if (operation_is_wide(operation))
        diagnostics_error(&problems, NOWHERE,
                          "a plug-in cannot run '%s', which has an operand of more than 64 bits; use a DAG",
                          name);
    if (problems.error_count || !behaviour_prepare(behaviour, id, &problems)) {
        fail(unit, ARRAY_LAST(problems.list).message);
        return operand_count;
    }
    for (uint32_t operand = 0; operand < operand_count; operand++) {
        uint32_t usual = dag_operand_bits(operation, operand);
        widths[operand] = operand < operation->input_count ? MIN(widths[operand], usual) : usual;
        operands[operand] &= bits_mask(widths[operand]);
    }
    run_operation(behaviour, id, operands, widths, operands + operation->input_count);
    return operation->input_count;
}

static uint32_t execute_by_name(TtaUnit *unit, const char *name, uint64_t *operands, uint32_t operand_count)
{
    uint32_t widths[OPERATION_OPERAND_LIMIT];
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        widths[i] = 64;
    return execute_with_widths(unit, name, operands, widths, operand_count);
}

UnitBehaviour *behaviour_create(const Machine *machine, BehaviourHost host)
{
    Arena *arena = arena_create();
    UnitBehaviour *behaviour = ARENA_NEW(arena, UnitBehaviour, 1);
    SpaceId space = host.unit->space;
    behaviour->unit = (TtaUnit){.name = host.unit->name,
                                .mau_bits = space == NO_ID || space == machine_code_space(machine)
                                                ? 0
                                                : machine->spaces.items[space].mau_bits,
                                .little_endian = machine->little_endian,
                                .load = load,
                                .store = store,
                                .print = print,
                                .fail = fail,
                                .execute = execute_by_name,
                                .execute_with_widths = execute_with_widths,
                                .id = host.unit - machine->units.items};
    behaviour->arena = arena;
    behaviour->machine = machine;
    behaviour->host = host;
    behaviour->runners = ARENA_NEW(arena, Runner, machine->operations.count - BASE_OPERATION_COUNT);
    return behaviour;
}

void behaviour_destroy(UnitBehaviour *behaviour)
{
    if (!behaviour)
        return;
    behaviour->is_closing = true;
    ARRAY_EACH (state, behaviour->states)
        if (state->type->finalise)
            state->type->finalise(state->contents, &behaviour->unit);
    ARRAY_EACH (library, behaviour->libraries)
        dlclose(library->handle);
    arena_destroy(behaviour->arena);
}

static void *open_library(UnitBehaviour *behaviour, const char *path, Diagnostics *diagnostics)
{
    ARRAY_EACH (library, behaviour->libraries)
        if (strcmp(library->path, path) == 0)
            return library->handle;
    void *handle = plugin_open(path, diagnostics);
    if (handle)
        ARRAY_PUSH(behaviour->arena, behaviour->libraries, (Library){path, handle});
    return handle;
}

static void *find_state(UnitBehaviour *behaviour, const TtaStateType *type)
{
    ARRAY_EACH (state, behaviour->states)
        if (state->type == type)
            return state->contents;
    void *contents = arena_allocate(behaviour->arena, 1, type->size_bytes);
    ARRAY_PUSH(behaviour->arena, behaviour->states, (State){type, contents});
    behaviour->is_clocked |= type->advance != NULL;
    if (type->initialise)
        type->initialise(contents, &behaviour->unit);
    return contents;
}

static bool declares_state(const Machine *machine, const char *plugin_path)
{
    ARRAY_EACH (operation, machine->operations)
        if (operation->plugin_path && !strcmp(operation->plugin_path, plugin_path) &&
            (operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED) ||
             operation->shares_state_with.count))
            return true;
    return false;
}

/* A plug-in that lacks the operation is no error: its DAG runs then. */
static bool prepare_plugin(UnitBehaviour *behaviour, const Operation *operation, Runner *runner,
                           Diagnostics *diagnostics)
{
    void *library = open_library(behaviour, operation->plugin_path, diagnostics);
    if (!library)
        return false;
    if (!(runner->plugin = plugin_find(behaviour->arena, library, operation->name)))
        return true;
    if (runner->plugin->version != TTA_PLUGIN_VERSION)
        return diagnostics_error(
            diagnostics, (Place){operation->plugin_path, 0},
            "this plug-in was built with another version of ttaplugin.h; build it again");
    if (!runner->plugin->state_type)
        return true;
    runner->state = find_state(behaviour, runner->plugin->state_type);
    if (!declares_state(behaviour->machine, operation->plugin_path))
        diagnostics_add(diagnostics, SEVERITY_WARNING, operation->place,
                        "'%s' has state in its plug-in, so compiled code that merges or reorders it goes "
                        "wrong; add <side-effects/> to it, and compile again",
                        operation->name);
    return true;
}

static bool prepare_dag(UnitBehaviour *behaviour, const Dag *dag, Runner *runner, Diagnostics *diagnostics)
{
    runner->first_result = ARENA_NEW(behaviour->arena, uint32_t, dag->steps.count);
    uint32_t result_count = 0;
    for (uint32_t step = 0; step < dag->steps.count; step++) {
        OperationId id = dag->steps.items[step].operation;
        if (!behaviour_prepare(behaviour, id, diagnostics))
            return false;
        runner->first_result[step] = result_count;
        result_count += operation_output_words(&behaviour->machine->operations.items[id]);
    }
    runner->results = ARENA_NEW(behaviour->arena, uint64_t, result_count);
    return true;
}

static bool report_no_behaviour(const Machine *machine, const Operation *operation, Diagnostics *diagnostics)
{
    if (operation->flags & OPERATION_IS_UNDEFINED)
        return diagnostics_error(
            diagnostics, (Place){machine->path, 0},
            "no module defines '%s'; put its .opp file in the current folder or in $TCE_OSAL_PATH",
            operation->name);
    if (operation->plugin_path)
        return diagnostics_error(diagnostics, operation->place,
                                 "'%s' has no behaviour; give it a DAG, or define it in %s", operation->name,
                                 operation->plugin_path);
    return diagnostics_error(diagnostics, operation->place,
                             "'%s' has no behaviour; give it a DAG, or put the module's .osal.c or .cc "
                             "source beside this file (an .opb cannot be loaded)",
                             operation->name);
}

bool behaviour_prepare(UnitBehaviour *behaviour, OperationId id, Diagnostics *diagnostics)
{
    const Operation *operation = &behaviour->machine->operations.items[id];
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) || id == OPERATION_HWLOOP ||
        id == OPERATION_APC)
        return diagnostics_error(diagnostics, operation->place,
                                 "'%s' controls the flow, which the behaviour of a custom operation cannot",
                                 operation->name);
    if (id < BASE_OPERATION_COUNT || operation_is_vector(operation))
        return !(operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY)) ||
               behaviour->unit.mau_bits ||
               diagnostics_error(diagnostics, NOWHERE,
                                 "'%s' accesses memory, so unit '%s' needs an <address-space>",
                                 operation->name, behaviour->unit.name);
    Runner *runner = &behaviour->runners[id - BASE_OPERATION_COUNT];
    if (runner->is_prepared)
        return true;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        if (operation->operands[operand].width_bits > VECTOR_MOST_BITS)
            return diagnostics_error(diagnostics, operation->place,
                                     "'%s' cannot be simulated, since operand %u has more than %d bits",
                                     operation->name, operand + 1, VECTOR_MOST_BITS);
    runner->operand_bits =
        ARENA_NEW(behaviour->arena, uint32_t, operation->input_count + operation->output_count);
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        runner->operand_bits[operand] = operation->operands[operand].width_bits;
    if (operation->plugin_path && !prepare_plugin(behaviour, operation, runner, diagnostics))
        return false;
    if (!runner->plugin && !operation->dag_count)
        return report_no_behaviour(behaviour->machine, operation, diagnostics);
    runner->is_prepared = runner->plugin || prepare_dag(behaviour, operation->dags, runner, diagnostics);
    return runner->is_prepared;
}

static uint64_t word_of(const UnitBehaviour *behaviour, const Operation *operation, const Runner *runner,
                        const uint64_t *inputs, DagValue value, uint32_t word)
{
    if (value.kind == DAG_CONSTANT)
        return dag_constant_word(value, word);
    uint32_t position = dag_word_position(behaviour->machine, operation, value, word);
    if (position == NO_ID)
        return 0;
    return value.kind == DAG_INPUT ? inputs[position]
                                   : runner->results[runner->first_result[value.index] + position];
}

static void run_dag(UnitBehaviour *behaviour, const Operation *operation, const Runner *runner,
                    const uint64_t *inputs, const uint32_t *port_bits, uint64_t *outputs)
{
    const Dag *dag = operation->dags;
    for (uint32_t position = 0; position < dag->steps.count && !*behaviour->fault; position++) {
        const DagStep *step = &dag->steps.items[position];
        const Operation *used = &behaviour->machine->operations.items[step->operation];
        uint64_t arguments[OPERATION_WORD_LIMIT], *argument = arguments;
        uint32_t widths[OPERATION_OPERAND_LIMIT];
        for (uint32_t operand = 0; operand < used->input_count + used->output_count; operand++)
            widths[operand] = MAX(dag_operand_bits(used, operand), used->operands[operand].width_bits);
        for (uint32_t operand = 0; operand < used->input_count; operand++) {
            DagValue value = step->inputs[operand];
            if (value.kind == DAG_INPUT)
                widths[operand] = MIN(widths[operand], port_bits[value.index]);
            for (uint32_t word = 0; word < operand_words(used, operand); word++)
                *argument++ = word_of(behaviour, operation, runner, inputs, value, word) &
                              bits_mask(bits_in_word(widths[operand], word));
        }
        run_operation(behaviour, step->operation, arguments, widths,
                      runner->results + runner->first_result[position]);
    }
    for (uint32_t output = 0; output < operation->output_count; output++)
        for (uint32_t word = 0; word < operand_words(operation, operation->input_count + output); word++)
            *outputs++ = word_of(behaviour, operation, runner, inputs, dag->outputs[output], word);
}

static void run_plugin(UnitBehaviour *behaviour, const Operation *operation, const Runner *runner,
                       const uint64_t *inputs, const uint32_t *port_bits, uint64_t *outputs)
{
    TtaUnit *unit = &behaviour->unit, caller = *unit;
    unit->port_bits = port_bits;
    unit->input_count = operation->input_count;
    unit->output_count = operation->output_count;
    unit->operand_bits = runner->operand_bits;
    memset(outputs, 0, operation_output_words(operation) * sizeof *outputs);
    runner->plugin->run(inputs, outputs, runner->state, unit);
    *unit = caller;
}

static void run_operation(UnitBehaviour *behaviour, OperationId id, const uint64_t *inputs,
                          const uint32_t *port_bits, uint64_t *outputs)
{
    if (id < BASE_OPERATION_COUNT) {
        fail(&behaviour->unit, operation_is_evaluable(id)
                                   ? operation_evaluate(id, inputs, port_bits, outputs)
                                   : behaviour->host.execute(behaviour->host.context, id, inputs, outputs));
        return;
    }
    const Operation *operation = &behaviour->machine->operations.items[id];
    if (operation_is_vector(operation)) {
        if (operation->access_maus)
            fail(&behaviour->unit, behaviour->host.execute(behaviour->host.context, id, inputs, outputs));
        else
            vector_evaluate(operation, inputs, outputs);
        return;
    }
    Runner *runner = &behaviour->runners[id - BASE_OPERATION_COUNT];
    if (runner->is_running) {
        fail(&behaviour->unit, "the behaviour of the operation runs the operation itself");
        return;
    }
    runner->is_running = true;
    (runner->plugin ? run_plugin : run_dag)(behaviour, operation, runner, inputs, port_bits, outputs);
    runner->is_running = false;
}

const char *behaviour_execute(UnitBehaviour *behaviour, OperationId operation, const uint64_t *inputs,
                              const uint32_t *port_bits, uint64_t *outputs)
{
    run_operation(behaviour, operation, inputs, port_bits, outputs);
    if (!*behaviour->fault)
        return NULL;
    memcpy(behaviour->returned_fault, behaviour->fault, sizeof behaviour->fault);
    *behaviour->fault = 0;
    return behaviour->returned_fault;
}

void behaviour_advance(UnitBehaviour *behaviour, uint64_t cycles)
{
    uint64_t end = behaviour->unit.cycle + cycles;
    for (; behaviour->is_clocked && behaviour->unit.cycle < end; behaviour->unit.cycle++)
        for (uint32_t i = 0; i < behaviour->states.count; i++) {
            State state = behaviour->states.items[i];
            if (state.type->advance)
                state.type->advance(state.contents, &behaviour->unit);
        }
    behaviour->unit.cycle = end;
}
