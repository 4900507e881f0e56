/* Joins the modules into one set of operations: the first definition of a name wins, names in DAGs and in
 * lists of shared state are resolved, and DAGs that lead in a circle are dropped. */
#include "machine/osal/reader.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    const XmlElement *element;
    ARRAY(Dag) dags;
    bool is_settled;
    uint32_t step_count, depth; /* with the DAGs that it uses written out */
} Custom;

typedef struct {
    Arena *arena, *scratch;
    Machine *machine;
    Diagnostics *diagnostics;
    ARRAY(Custom) customs; /* by id, from BASE_OPERATION_COUNT */
    Map sharing_pairs;

    Refusal refusal;
    const OsalModule *module; /* being read */
    OperationId id;           /* whose DAG is being read */
    const XmlElement *semantics;
} Linker;

/* Turns a refusal into a warning. */
static void attempt(Linker *linker, void (*read)(void *context), const char *what)
{
    Diagnostics problems = {.arena = linker->scratch};
    linker->refusal.diagnostics = &problems;
    refusal_try(&linker->refusal, read, linker);
    ARRAY_EACH (problem, problems.list)
        diagnostics_add(linker->diagnostics, SEVERITY_WARNING, problem->place, "%s; the %s is left out",
                        problem->message, what);
    linker->refusal.diagnostics = NULL;
}

/* A copy of one of OpenASIP's own modules, or a mere description, leaves the built-in operation in place. */
static bool may_replace_base(const OsalModule *module, const XmlElement *element)
{
    static const char *const built_in[] = {"base.opp", "double.opp", "simple_io.opp",
                                           "implicit_load_store.opp"};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(basename(module->path), built_in[i]) == 0)
            return false;
    bool has_behaviour = module->plugin_path != NULL;
    XML_EACH (semantics, element, "trigger-semantics")
        has_behaviour |= *semantics->text != 0;
    return has_behaviour;
}

static void read_module(void *context)
{
    Linker *linker = context;
    OsalDefinitions definitions =
        osal_read_module(linker->arena, linker->scratch, linker->module, &linker->refusal);
    if (linker->customs.count + definitions.count > OSAL_OPERATION_LIMIT)
        refuse(&linker->refusal, (Place){linker->module->path, 0},
               "all modules together may have at most %d operations", OSAL_OPERATION_LIMIT);
    ARRAY_EACH (definition, definitions) {
        OperationId earlier = machine_find_operation(linker->machine, definition->operation.name);
        if (earlier != NO_ID &&
            (earlier >= BASE_OPERATION_COUNT || !may_replace_base(linker->module, definition->element)))
            continue;
        machine_add_operation(linker->arena, linker->machine, definition->operation);
        ARRAY_PUSH(linker->scratch, linker->customs, (Custom){.element = definition->element});
    }
}

static Custom *custom_of(const Linker *linker, OperationId id)
{
    return &linker->customs.items[id - BASE_OPERATION_COUNT];
}

static void read_dag(void *context)
{
    Linker *linker = context;
    Dag dag;
    if (dag_parse(linker->arena, linker->scratch, linker->machine, linker->id, linker->semantics,
                  &linker->refusal, &dag))
        ARRAY_PUSH(linker->arena, custom_of(linker, linker->id)->dags, dag);
}

static void share_state(Linker *linker, OperationId id, OperationId other)
{
    Operation *operation = &linker->machine->operations.items[id];
    uint64_t pair = (uint64_t)id << 32 | other;
    if (map_get_number(&linker->sharing_pairs, pair) == NO_ID)
        ARRAY_PUSH(linker->arena, operation->shares_state_with, other);
    map_put_number(&linker->sharing_pairs, pair, 0);
    if (id >= BASE_OPERATION_COUNT)
        operation->flags |= OPERATION_HAS_SIDE_EFFECTS;
}

/* A name that no module defines is passed over, since OpenASIP's own modules have such. */
static void read_shared_state(Linker *linker, OperationId id, const char *list_name)
{
    XML_EACH (list, custom_of(linker, id)->element, list_name)
        XML_EACH (entry, list, "operation") {
            const char *name = xml_optional_attribute(entry, "name");
            OperationId other = name ? machine_find_operation(linker->machine, name) : NO_ID;
            if (other == NO_ID)
                continue;
            share_state(linker, id, other);
            share_state(linker, other, id);
        }
}

typedef struct {
    bool is_ready; /* all that it uses is settled */
    uint32_t step_count, depth, flags;
} DagMeasure;

static DagMeasure measure(const Linker *linker, const Dag *dag)
{
    DagMeasure result = {.is_ready = true, .depth = 1};
    ARRAY_EACH (step, dag->steps) {
        const Custom *used =
            step->operation >= BASE_OPERATION_COUNT ? custom_of(linker, step->operation) : NULL;
        result.flags |= linker->machine->operations.items[step->operation].flags;
        result.step_count += used ? MAX(1, used->step_count) : 1;
        result.is_ready &= !used || used->is_settled;
        result.depth = MAX(result.depth, used ? used->depth + 1 : 1);
    }
    return result;
}

/* Keeps the DAGs that are ready. What the first one does counts even if the module forgets to declare it. */
static void settle(Linker *linker, OperationId id)
{
    Custom *custom = custom_of(linker, id);
    Operation *operation = &linker->machine->operations.items[id];
    operation->dags = custom->dags.items;
    ARRAY_EACH (dag, custom->dags) {
        DagMeasure size = measure(linker, dag);
        if (!size.is_ready)
            continue;
        if (size.step_count > OSAL_STEP_LIMIT || size.depth > OSAL_NESTING_LIMIT) {
            diagnostics_add(linker->diagnostics, SEVERITY_WARNING, dag->place,
                            "with the DAGs that it uses, a DAG may have at most %d steps, nested %d deep; "
                            "the DAG is left out",
                            OSAL_STEP_LIMIT, OSAL_NESTING_LIMIT);
            continue;
        }
        if (!operation->dag_count)
            operation->flags |= size.flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY |
                                              OPERATION_MAY_TRAP | OPERATION_HAS_SIDE_EFFECTS);
        custom->step_count = MAX(custom->step_count, size.step_count);
        custom->depth = MAX(custom->depth, size.depth);
        custom->dags.items[operation->dag_count++] = *dag;
    }
    custom->is_settled = true;
}

/* Settles each operation of which all DAGs, or else just one, are ready. Returns whether there was any. */
static bool settle_ready(Linker *linker, bool needs_all)
{
    bool has_settled = false;
    for (OperationId id = BASE_OPERATION_COUNT; id < linker->machine->operations.count; id++) {
        const Custom *custom = custom_of(linker, id);
        if (custom->is_settled)
            continue;
        uint32_t ready = 0;
        ARRAY_EACH (dag, custom->dags)
            ready += measure(linker, dag).is_ready;
        if (needs_all ? ready == custom->dags.count
                      : ready || linker->machine->operations.items[id].plugin_path) {
            settle(linker, id);
            has_settled = true;
        }
    }
    return has_settled;
}

static void settle_all(Linker *linker)
{
    for (uint32_t round = 0; round < 2 * OSAL_NESTING_LIMIT; round++)
        if (!settle_ready(linker, true) && !settle_ready(linker, false))
            break;
    ARRAY_EACH (custom, linker->customs)
        if (!custom->is_settled)
            diagnostics_add(linker->diagnostics, SEVERITY_WARNING, custom->dags.items[0].place,
                            "this DAG leads in a circle, or more than %d DAGs deep; the DAG is left out",
                            OSAL_NESTING_LIMIT);
}

void osal_add_operations(Arena *arena, Machine *machine, const OsalModule *modules, uint32_t count,
                         Diagnostics *diagnostics)
{
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        machine_add_operation(arena, machine, base_operations[id]);
    Linker linker = {
        .arena = arena, .scratch = arena_create(), .machine = machine, .diagnostics = diagnostics};
    linker.sharing_pairs.arena = linker.scratch;
    for (uint32_t i = 0; i < count; i++) {
        linker.module = &modules[i];
        attempt(&linker, read_module, "module");
    }
    for (linker.id = BASE_OPERATION_COUNT; linker.id < machine->operations.count; linker.id++) {
        read_shared_state(&linker, linker.id, "affects");
        read_shared_state(&linker, linker.id, "affected-by");
        XML_EACH (semantics, custom_of(&linker, linker.id)->element, "trigger-semantics") {
            linker.semantics = semantics;
            attempt(&linker, read_dag, "DAG");
        }
    }
    settle_all(&linker);
    arena_destroy(linker.scratch);
}
