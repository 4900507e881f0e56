/* Joins the modules into one set of operations: the first definition of a name wins, names in DAGs and in
 * lists of shared state are resolved, and DAGs that lead in a circle are dropped. */
#include "machine/osal/reader.h"
#include "machine/vector.h"
#include "support/bits.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const XmlElement *element; /* NULL for a built-in vector operation that a DAG names */
    ARRAY(Dag) dags;
    bool is_settled;
    bool replaces_built_in;
    const char *stray_plugin;   /* that it or its DAGs run, of a module that was not chosen; or NULL */
    uint32_t step_count, depth; /* with the DAGs that it uses written out */
} Custom;

/* By the name of a built-in operation: the plug-in that an earlier attempt found its replacement to run. */
typedef struct {
    Map positions;
    StringArray plugins;
} Forbidden;

typedef struct {
    Arena *arena, *scratch;
    Machine *machine;
    Diagnostics *diagnostics;
    ARRAY(Custom) customs; /* by id, from BASE_OPERATION_COUNT */
    Map sharing_pairs;
    Forbidden *forbidden;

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

static bool has_behaviour(const OsalModule *module, const XmlElement *element)
{
    bool has_dag = false;
    XML_EACH (semantics, element, "trigger-semantics")
        has_dag |= *semantics->text != 0;
    return has_dag || module->plugin_path;
}

static bool is_like_vector(Arena *arena, const Operation *operation, Operation *built_in)
{
    return vector_describe(arena, operation->name, true, built_in) &&
           built_in->input_count == operation->input_count &&
           built_in->output_count == operation->output_count;
}

bool osal_replaces_vector(Arena *arena, const Operation *operation)
{
    Operation built_in;
    return is_like_vector(arena, operation, &built_in) && vector_bits(built_in.vector) > 64;
}

static bool merely_describes_vector(const Linker *linker, const OsalDefinition *definition)
{
    return !has_behaviour(linker->module, definition->element) &&
           is_like_vector(linker->scratch, &definition->operation, &(Operation){0});
}

/* A copy of one of OpenASIP's own modules, or a mere description, leaves the built-in operation in place. */
static bool may_replace_base(const OsalModule *module, const XmlElement *element)
{
    static const char *const built_in[] = {"base.opp", "double.opp", "simple_io.opp",
                                           "implicit_load_store.opp"};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(basename(module->path), built_in[i]) == 0)
            return false;
    return has_behaviour(module, element);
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
        if (merely_describes_vector(linker, definition))
            continue;
        OperationId earlier = machine_find_operation(linker->machine, definition->operation.name);
        if (earlier != NO_ID &&
            (earlier >= BASE_OPERATION_COUNT || !may_replace_base(linker->module, definition->element)))
            continue;
        const char *stray = linker->module->is_chosen ? NULL : definition->operation.plugin_path;
        bool replaces = earlier != NO_ID || osal_replaces_vector(linker->scratch, &definition->operation);
        uint32_t position = map_get_name(&linker->forbidden->positions, definition->operation.name);
        const char *forbidden = replaces && stray   ? stray
                                : position == NO_ID ? NULL
                                                    : linker->forbidden->plugins.items[position];
        if (forbidden) {
            diagnostics_add(
                linker->diagnostics, SEVERITY_WARNING, definition->operation.place,
                "'%s' stays built in, since this definition would run the native code of %s; if you "
                "trust that, name its folder in TCE_OSAL_PATH",
                definition->operation.name, forbidden);
            continue;
        }
        machine_add_operation(linker->arena, linker->machine, definition->operation);
        ARRAY_PUSH(
            linker->scratch, linker->customs,
            (Custom){.element = definition->element, .replaces_built_in = replaces, .stray_plugin = stray});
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
    const char *stray_plugin;
} DagMeasure;

static DagMeasure measure(const Linker *linker, const Dag *dag)
{
    DagMeasure result = {.is_ready = true, .depth = 1};
    ARRAY_EACH (step, dag->steps) {
        const Custom *used =
            step->operation >= BASE_OPERATION_COUNT ? custom_of(linker, step->operation) : NULL;
        result.flags |= linker->machine->operations.items[step->operation].flags;
        result.step_count += used ? MAX(1, used->step_count) : 1;
        result.stray_plugin = used && used->stray_plugin ? used->stray_plugin : result.stray_plugin;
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
        custom->stray_plugin = size.stray_plugin ? size.stray_plugin : custom->stray_plugin;
        custom->depth = MAX(custom->depth, size.depth);
        custom->dags.items[operation->dag_count++] = *dag;
    }
    /* Native code may fault on inputs that the source never gives it, whatever its module declares. */
    if (operation->plugin_path && !operation->dag_count)
        operation->flags |= OPERATION_MAY_TRAP;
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

/* Adds the vector operations whose names stand in a DAG's text, so that none is added while it is parsed. */
static void add_named_vectors(Linker *linker, const char *text)
{
    while (*text) {
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || text[length] == '_')
            length++;
        uint32_t count = linker->machine->operations.count;
        if (length && isdigit((unsigned char)text[length - 1]) &&
            machine_want_operation(linker->arena, linker->machine,
                                   arena_substring(linker->scratch, text, length)) == count)
            ARRAY_PUSH(linker->scratch, linker->customs, (Custom){.is_settled = true});
        text += MAX(length, 1);
    }
}

static void link_modules(Linker *linker, const OsalModule *modules, uint32_t count)
{
    Machine *machine = linker->machine;
    machine->operations.count = 0;
    machine->operation_ids = (Map){.arena = linker->arena};
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        machine_add_operation(linker->arena, machine, base_operations[id]);
    for (uint32_t i = 0; i < count; i++) {
        linker->module = &modules[i];
        attempt(linker, read_module, "module");
    }
    OperationId end = machine->operations.count;
    for (OperationId id = BASE_OPERATION_COUNT; id < end; id++)
        XML_EACH (semantics, custom_of(linker, id)->element, "trigger-semantics")
            add_named_vectors(linker, semantics->text);
    for (linker->id = BASE_OPERATION_COUNT; linker->id < end; linker->id++) {
        read_shared_state(linker, linker->id, "affects");
        read_shared_state(linker, linker->id, "affected-by");
        XML_EACH (semantics, custom_of(linker, linker->id)->element, "trigger-semantics") {
            linker->semantics = semantics;
            attempt(linker, read_dag, "DAG");
        }
    }
    settle_all(linker);
}

/* Returns whether there was a replacement to forbid. */
static bool forbid_stray_plugins(Linker *linker)
{
    bool has_found = false;
    Forbidden *forbidden = linker->forbidden;
    for (OperationId id = BASE_OPERATION_COUNT; id < linker->machine->operations.count; id++) {
        const Custom *custom = custom_of(linker, id);
        if (custom->replaces_built_in && custom->stray_plugin) {
            map_put_name(&forbidden->positions, linker->machine->operations.items[id].name,
                         forbidden->plugins.count);
            ARRAY_PUSH(linker->arena, forbidden->plugins, custom->stray_plugin);
            has_found = true;
        }
    }
    return has_found;
}

/* What a DAG runs is known only once all are linked, and by then other DAGs may use it. So they are linked
 * again. */
void osal_add_operations(Arena *arena, Machine *machine, const OsalModule *modules, uint32_t count,
                         Diagnostics *diagnostics)
{
    Forbidden forbidden = {.positions = {.arena = arena}};
    for (bool is_done = false; !is_done;) {
        Arena *scratch = arena_create();
        Diagnostics warnings = {.arena = scratch};
        Linker linker = {.arena = arena,
                         .scratch = scratch,
                         .machine = machine,
                         .diagnostics = &warnings,
                         .sharing_pairs = {.arena = scratch},
                         .forbidden = &forbidden};
        link_modules(&linker, modules, count);
        is_done = !forbid_stray_plugins(&linker);
        if (is_done)
            diagnostics_merge(diagnostics, &warnings);
        arena_destroy(scratch);
    }
}
