/* Flow recovery. A function's callees are recovered first, so that it is known which return and what they
 * change. Its computed branches are then resolved from the facts, which may reveal more code, until none
 * does.
 *
 * A branch that may lead elsewhere calls for the interpreter. That changes what each function may assume, so
 * the program is then recovered a second time. */
#include "guest/ppu/origins.h"
#include "guest/ppu/targets.h"

#include "support/bits.h"

#include <ctype.h>

enum {
    DEPTH_LIMIT = 200,
    ROUND_LIMIT = 64,
    /* Functions may share code, but only a damaged or hostile file does so without bound. */
    WORK_PER_WORD = 64,
    LEAST_WORK = 1 << 18,
};

static const uint32_t NOP_WORD = 0x60000000, RESTORE_TOC_WORD = 0xe8410028; /* ld r2,40(r1) */

typedef struct {
    PpuProgram *program;
    const PpuImage *image;
    Arena *scratch;
    PpuProbe *probe;
    ARRAY(PpuFunction *) found;
    Map by_address, names;
    uint32_t only_toc, depth;
    int64_t work_left;
    Map landing_functions; /* by address: those into which another function may jump */
} Recovery;

typedef struct {
    Recovery *recovery;
    PpuFunction *function;
    IdArray return_sites; /* of calls that stay within the function */
    IdArray made_labels;  /* of this round */
} Exploration;

static void recover_function(Recovery *recovery, PpuFunction *function);

static const char *new_name(Recovery *recovery, uint32_t address)
{
    Arena *arena = recovery->program->arena;
    const char *symbol = ppu_image_name(recovery->image, address);
    char *name = symbol ? arena_format(arena, "ppu_%.200s", symbol) : arena_format(arena, "ppu_%x", address);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    while (map_get_name(&recovery->names, name) != NO_ID)
        name = arena_format(arena, "%s_%x", name, address);
    map_put_name(&recovery->names, name, 0);
    return name;
}

static PpuFunction *function_at(Recovery *recovery, uint32_t address)
{
    uint32_t number = map_get_number(&recovery->by_address, address);
    if (number != NO_ID)
        return recovery->found.items[number];
    Arena *arena = recovery->program->arena;
    const PpuDescriptor *descriptor = ppu_image_descriptor(recovery->image, address);
    PpuFunction *function = ARENA_NEW(arena, PpuFunction, 1);
    *function = (PpuFunction){.address = address,
                              .toc = descriptor ? descriptor->toc : recovery->only_toc,
                              .name = new_name(recovery, address),
                              .returns = true,
                              .changes = PPU_VOLATILE & ~PPU_SLOT(PPU_LR)};
    function->graph = (FlowGraph){.arena = arena, .name = function->name};
    map_put_number(&recovery->by_address, address, recovery->found.count);
    ARRAY_PUSH(arena, recovery->found, function);
    return function;
}

static PpuFunction *callee_at(Recovery *recovery, uint32_t address)
{
    PpuFunction *callee = function_at(recovery, address);
    if (!callee->is_started && recovery->depth < DEPTH_LIMIT)
        recover_function(recovery, callee);
    callee->is_recursive |= !callee->blocks;
    return callee;
}

/* Whether a branch that links is no call: it reads its own address, or its target is in the same function. */
static bool links_locally(const Exploration *exploration, uint32_t address, uint32_t target)
{
    const PpuImage *image = exploration->recovery->image;
    const PpuDescriptor *own = ppu_image_descriptor(image, exploration->function->address);
    if (ppu_image_descriptor(image, target))
        return false;
    return target == address + 4 || (own && target > own->code && target - own->code < own->size_bytes);
}

/* Whether another function starts at the address, right after a call and perhaps the instruction that
 * restores the TOC. The compiler then knew that the call never returns. */
static bool follows_last_call(const Exploration *exploration, uint32_t address)
{
    const PpuImage *image = exploration->recovery->image;
    uint32_t word = ppu_image_word(image, address - 4);
    if (word == NOP_WORD || word == RESTORE_TOC_WORD)
        word = ppu_image_word(image, address - 8);
    if (!(word & 1) || address == exploration->function->address || !ppu_image_descriptor(image, address))
        return false;
    const PpuInstruction *instruction = ppu_decode(word);
    return instruction && instruction->family == FAMILY_branch;
}

static PpuEnd end_at(const Exploration *exploration, uint32_t address)
{
    Recovery *recovery = exploration->recovery;
    uint32_t word = ppu_image_word(recovery->image, address), options = ppu_field(word, FIELD_T);
    const PpuInstruction *instruction = ppu_probe(recovery->probe, word)->instruction;
    if (!instruction || (instruction->family == FAMILY_trap && options == 31) ||
        follows_last_call(exploration, address))
        return (PpuEnd){.kind = END_STOP};
    if (instruction->family != FAMILY_branch)
        return (PpuEnd){.kind = END_NONE};
    unsigned variant = instruction->variant;
    uint32_t always = variant == TO_FAR   ? 0
                      : variant == TO_CTR ? BRANCH_IGNORES_CR
                                          : BRANCH_IGNORES_CR | BRANCH_KEEPS_CTR;
    PpuEnd end = {.is_conditional = (options & always) != always, .links = word & 1};
    if (variant == TO_LR || variant == TO_CTR) {
        end.source = variant == TO_LR ? PPU_LR : PPU_CTR;
        end.kind = end.links ? END_COMPUTED_CALL : variant == TO_LR ? END_RETURN : END_COMPUTED_JUMP;
        return end;
    }
    end.target = ppu_branch_target(word, address);
    if (end.links)
        end.kind = links_locally(exploration, address, end.target) ? END_JUMP : END_CALL;
    else if (end.target != exploration->function->address &&
             ppu_image_descriptor(recovery->image, end.target))
        end.kind = END_TAIL_CALL;
    else
        end.kind = END_JUMP;
    if (end.kind != END_JUMP)
        end.callee = callee_at(recovery, end.target);
    return end;
}

static bool decode_step(void *context, const FlowGraph *graph, uint64_t address, FlowStep *step)
{
    static const FlowExit exits[] = {[END_STOP] = FLOW_TRAPS,
                                     [END_TAIL_CALL] = FLOW_TAIL_CALLS,
                                     [END_COMPUTED_JUMP] = FLOW_UNKNOWN,
                                     [END_RETURN] = FLOW_RETURNS};
    Exploration *exploration = context;
    PpuEnd end = exploration->recovery->work_left-- > 0 ? end_at(exploration, (uint32_t)address)
                                                        : (PpuEnd){.kind = END_STOP};
    *step = (FlowStep){.next = address + 4, .ends_block = end.kind != END_NONE, .exit = exits[end.kind]};
    if (end.kind == END_JUMP)
        ARRAY_PUSH(graph->arena, step->targets,
                   (FlowTarget){end.target, end.is_conditional ? FLOW_TAKEN : FLOW_JUMP, 0, NULL});
    if (end.kind == END_JUMP && end.links && end.target != step->next)
        ARRAY_PUSH(graph->arena, exploration->return_sites, (uint32_t)step->next);
    if (end.is_conditional || end.kind == END_COMPUTED_CALL || (end.kind == END_CALL && end.callee->returns))
        ARRAY_PUSH(graph->arena, step->targets, (FlowTarget){.address = step->next, .kind = FLOW_FALL});
    return true;
}

static PpuBlock *describe_blocks(const Exploration *exploration, Arena *arena)
{
    Recovery *recovery = exploration->recovery;
    const FlowGraph *graph = &exploration->function->graph;
    PpuBlock *blocks = ARENA_NEW(arena, PpuBlock, graph->blocks.count);
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const FlowBlock *extent = &graph->blocks.items[id];
        PpuBlock *block = &blocks[id];
        block->step_count = (uint32_t)(extent->end - extent->start) / 4;
        block->steps = ARENA_NEW(arena, PpuStep, block->step_count);
        for (uint32_t i = 0; i < block->step_count; i++)
            block->steps[i].effects =
                ppu_probe(recovery->probe, ppu_image_word(recovery->image, (uint32_t)extent->start + 4 * i));
        block->end = extent->exit == FLOW_TRAPS ? (PpuEnd){.kind = END_STOP}
                                                : end_at(exploration, (uint32_t)extent->end - 4);
        recovery->work_left -= block->step_count;
    }
    return blocks;
}

typedef struct {
    uint32_t branch, target;
    uint32_t number; /* in the table, or NO_ID */
} Case;
typedef ARRAY(Case) Cases;

static void add_table(Arena *arena, const PpuImage *image, const PpuTable *table, uint32_t branch,
                      Cases *cases)
{
    for (uint32_t i = 0; i < table->count; i++)
        ARRAY_PUSH(arena, *cases, (Case){branch, ppu_table_target(image, table, i), i});
}

/* For a branch whose target is not understood: a table right after it, and the function's labels. */
static void add_guesses(const Exploration *exploration, uint32_t id, uint32_t branch, Cases *cases)
{
    Arena *arena = exploration->recovery->scratch;
    const PpuImage *image = exploration->recovery->image;
    PpuTable table = {.start = branch + 4, .base = branch + 4};
    table.count = ppu_measure_table(image, exploration->function, id, &table);
    add_table(arena, image, &table, branch, cases);
    IdArray labels = ppu_find_labels(arena, image, branch, (IdArray){0});
    ARRAY_EACH (label, exploration->made_labels)
        ARRAY_PUSH(arena, labels, *label);
    ARRAY_EACH (label, labels)
        ARRAY_PUSH(arena, *cases, (Case){branch, *label, NO_ID});
}

/* As __builtin_longjmp does, and a goto out of a nested function. */
static bool switches_stacks(const PpuBlock *block, const PpuFacts *facts)
{
    for (uint32_t i = 0; i < block->step_count; i++)
        if (block->steps[i].effects->writes >> PPU_SP & 1 &&
            block->steps[i].effects->instruction->family != FAMILY_store)
            return facts->values[PPU_SP].kind != VALUE_STACK;
    return false;
}

/* Returns whether it is a branch to an entry that the user has named. */
static bool add_entries(const Recovery *recovery, uint32_t branch, Cases *cases)
{
    uint32_t known_count = cases->count;
    PpuRange extent = ppu_image_extent(recovery->image, branch);
    const GuestOptions *options = recovery->program->options;
    for (uint32_t i = 0; i < options->entry_count; i++)
        if (options->entries[i] > extent.start && options->entries[i] < extent.end)
            ARRAY_PUSH(recovery->scratch, *cases, (Case){branch, (uint32_t)options->entries[i], NO_ID});
    return cases->count > known_count;
}

static PpuDoubt resolve_jump(const Exploration *exploration, uint32_t id, const PpuFacts *facts,
                             uint32_t branch, Cases *cases)
{
    Recovery *recovery = exploration->recovery;
    const PpuImage *image = recovery->image;
    PpuFunction *function = exploration->function;
    PpuBlock *block = &function->blocks[id];
    PpuValue target = facts->values[VALUE_OF_CTR];
    uint32_t known_count = cases->count;
    if (target.kind == VALUE_TABLE) {
        block->table =
            (PpuTable){.start = (uint32_t)target.most, .base = (uint32_t)target.least, .load = target.origin};
        block->table.count = ppu_measure_table(image, function, id, &block->table);
        add_table(recovery->scratch, image, &block->table, branch, cases);
    }
    /* A jump by a descriptor, as in the stub of an import, leads to a function and not to a label. */
    PpuDescriptorUse use = ppu_descriptor_use(recovery->scratch, image, function, id);
    if (use != DESCRIPTOR_NONE && block->is_regular && !block->table.count)
        return use == DESCRIPTOR_PLAIN ? DOUBT_NONE : DOUBT_CALLEE;
    if (switches_stacks(block, facts) && !block->table.count)
        return DOUBT_FRAME;
    bool is_constant = ppu_value_is_constant(target) && ppu_image_is_code(image, (uint64_t)target.least);
    if (is_constant)
        ARRAY_PUSH(recovery->scratch, *cases, (Case){branch, (uint32_t)target.least, NO_ID});
    bool has_left_frame = block->is_regular && facts->saved[PPU_LR];
    if (!is_constant && !block->table.count && !has_left_frame)
        add_guesses(exploration, id, branch, cases);
    if ((!has_left_frame && add_entries(recovery, branch, cases)) || is_constant || block->table.count)
        return DOUBT_NONE;
    bool is_known =
        cases->count > known_count && (cases->items[known_count].number != NO_ID ||
                                       !ppu_is_calculated(recovery->scratch, image, function, id, PPU_CTR));
    return is_known ? DOUBT_NONE : DOUBT_TARGET;
}

static PpuDoubt judge_call(const Exploration *exploration, uint32_t id, const PpuFacts *facts)
{
    Recovery *recovery = exploration->recovery;
    PpuDescriptorUse use = ppu_descriptor_use(recovery->scratch, recovery->image, exploration->function, id);
    if (use != DESCRIPTOR_NONE)
        return use == DESCRIPTOR_PLAIN ? DOUBT_NONE : DOUBT_CALLEE;
    if (exploration->function->blocks[id].end.source == PPU_LR && ppu_facts_is_intact(facts, PPU_LR))
        return DOUBT_RETURN;
    return recovery->program->options->entry_count ? DOUBT_CALLEE : DOUBT_TARGET;
}

/* Notes each instruction's role, and collects the targets of a computed branch. */
static void inspect_block(const Exploration *exploration, uint32_t id, PpuFacts *facts, Cases *cases)
{
    Recovery *recovery = exploration->recovery;
    PpuFunction *function = exploration->function;
    PpuBlock *block = &function->blocks[id];
    uint32_t start = (uint32_t)function->graph.blocks.items[id].start,
             branch = start + 4 * (block->step_count - 1);
    for (uint32_t i = 0; i < block->step_count; i++)
        block->steps[i].role =
            ppu_facts_step(facts, recovery->image, block->steps[i].effects, start + 4 * i, function->toc);
    block->is_regular = ppu_facts_is_intact(facts, PPU_LR) &&
                        ppu_value_equal(facts->values[PPU_SP], (PpuValue){.kind = VALUE_STACK});
    uint32_t known_count = cases->count;
    if (block->end.kind == END_COMPUTED_JUMP)
        block->doubt = resolve_jump(exploration, id, facts, branch, cases);
    if (block->end.kind == END_COMPUTED_CALL)
        block->doubt = judge_call(exploration, id, facts);
    if (block->end.kind == END_RETURN && !block->is_regular) {
        ARRAY_EACH (site, exploration->return_sites)
            ARRAY_PUSH(recovery->scratch, *cases, (Case){branch, *site, NO_ID});
        if (ppu_is_calculated(recovery->scratch, recovery->image, function, id, PPU_LR))
            block->doubt = DOUBT_RETURN;
    }
    block->has_cases = cases->count > known_count;
}

static bool link_case(FlowGraph *graph, Case added)
{
    ARRAY_EACH (id, graph->blocks.items[flow_find(graph, added.branch)].successors) {
        const FlowEdge *edge = &graph->edges.items[*id];
        if (edge->kind == FLOW_CASE && graph->blocks.items[edge->to].start == added.target)
            return false;
    }
    bool is_numbered = added.number != NO_ID;
    flow_link(graph, added.branch, added.target, FLOW_CASE, is_numbered ? added.number : added.target,
              is_numbered ? NULL : "by address");
    return true;
}

static bool has_computed_jump(const PpuFunction *function)
{
    for (uint32_t id = 0; id < function->graph.blocks.count; id++)
        if (function->blocks[id].end.kind == END_COMPUTED_JUMP)
            return true;
    return false;
}

/* Returns whether the graph grew. If not, the function is complete. */
static bool resolve_round(Exploration *exploration, bool may_grow)
{
    Recovery *recovery = exploration->recovery;
    PpuFunction *function = exploration->function;
    function->blocks = describe_blocks(exploration, recovery->program->arena);
    ArenaMark mark = arena_mark(recovery->scratch);
    PpuFacts at_entry = ppu_facts_at_entry(function->toc);
    PpuFacts *facts = ppu_find_facts(recovery->scratch, recovery->image, function, &at_entry);
    Cases cases = {0};
    exploration->made_labels = (IdArray){0};
    if (has_computed_jump(function))
        ppu_list_made_labels(recovery->scratch, recovery->image, function, &exploration->made_labels);
    for (uint32_t id = 0; id < function->graph.blocks.count; id++)
        inspect_block(exploration, id, &facts[id], &cases);
    recovery->work_left -= cases.count;
    bool grew = false;
    ARRAY_EACH (added, cases)
        grew |= link_case(&function->graph, *added);
    if (grew && !may_grow)
        recovery->work_left = 0;
    if (grew)
        function->blocks = NULL;
    else
        ppu_summarise(recovery->program, function, facts);
    arena_release(recovery->scratch, mark);
    return grew && recovery->work_left > 0;
}

static void recover_function(Recovery *recovery, PpuFunction *function)
{
    Exploration exploration = {.recovery = recovery, .function = function};
    function->is_started = true;
    function->is_opaque = map_get_number(&recovery->landing_functions, function->address) != NO_ID;
    recovery->depth++;
    flow_block_at(&function->graph, function->address);
    unsigned round = 0;
    do
        flow_explore(&function->graph, decode_step, &exploration);
    while (recovery->work_left > 0 && resolve_round(&exploration, ++round < ROUND_LIMIT));
    recovery->depth--;
    ARRAY_PUSH(recovery->program->arena, recovery->program->functions, function);
}

static void recover_found(Recovery *recovery)
{
    for (uint32_t i = 0; i < recovery->found.count; i++)
        if (!recovery->found.items[i]->is_started)
            recover_function(recovery, recovery->found.items[i]);
}

static void find_dispatched(Recovery *recovery, bool finds_all)
{
    const PpuProgram *program = recovery->program;
    ARRAY_EACH (descriptor, recovery->image->descriptors)
        if (finds_all || (descriptor->is_taken && program->has_computed_branch))
            function_at(recovery, descriptor->code)->is_dispatched = descriptor->is_taken;
    for (uint32_t i = 0; i < program->options->entry_count; i++)
        function_at(recovery, (uint32_t)program->options->entries[i])->is_dispatched = true;
}

static void choose_interpreted(PpuProgram *program)
{
    const GuestOptions *options = program->options;
    ARRAY_EACH (each, program->functions) {
        PpuFunction *function = *each;
        function->is_interpreted =
            function->is_opaque ||
            (options->interpreter && options->is_cold && options->is_cold(options->profile, function->name));
        for (uint32_t id = 0; function->is_interpreted && id < function->graph.blocks.count; id++)
            if (function->blocks[id].end.callee)
                function->blocks[id].end.callee->is_dispatched = true;
    }
}

static uint32_t only_toc(const PpuImage *image)
{
    ARRAY_EACH (descriptor, image->descriptors)
        if (descriptor->toc && descriptor->toc != image->layout.toc)
            return 0;
    return image->layout.toc;
}

/* Returns NULL if the work has no end. */
static PpuProgram *recover_program(const PpuProgram *model, bool finds_all, Map landing_functions)
{
    Arena *arena = model->arena;
    const PpuImage *image = model->image;
    PpuProgram *program = ARENA_COPY(arena, model, 1);
    program->has_computed_branch = program->has_interpreter;
    Recovery recovery = {.program = program,
                         .image = image,
                         .scratch = arena_create(),
                         .probe = ppu_probe_open(arena, image),
                         .by_address.arena = arena,
                         .names.arena = arena,
                         .only_toc = only_toc(image),
                         .work_left = LEAST_WORK,
                         .landing_functions = landing_functions};
    ARRAY_EACH (range, image->code)
        recovery.work_left += (int64_t)(range->end - range->start) / 4 * WORK_PER_WORD;
    program->entry = function_at(&recovery, image->entry);
    recover_found(&recovery);
    find_dispatched(&recovery, finds_all);
    recover_found(&recovery);
    ppu_probe_close(recovery.probe);
    arena_destroy(recovery.scratch);
    return recovery.work_left > 0 ? program : NULL;
}

static bool jumps_to(const PpuFunction *function, uint32_t label)
{
    ARRAY_EACH (edge, function->graph.edges)
        if (edge->kind == FLOW_CASE && function->graph.blocks.items[edge->to].start == label)
            return true;
    return false;
}

/* Another function may land on a label whose address code makes, or to which its own function never jumps. */
static void find_landing_functions(const PpuProgram *program, Map *functions)
{
    IdArray made = {0};
    ARRAY_EACH (function, program->functions)
        ppu_list_made_labels(program->arena, program->image, *function, &made);
    ARRAY_EACH (function, program->functions) {
        IdArray labels = ppu_find_labels(program->arena, program->image, (*function)->address, made);
        ARRAY_EACH (label, labels)
            if (!jumps_to(*function, *label) || ids_find(made, *label) != NO_ID)
                map_put_number(functions, (*function)->address, 0);
    }
}

PpuProgram *ppu_recover(Arena *arena, const PpuImage *image, const GuestOptions *options, bool finds_all,
                        Place place, Diagnostics *diagnostics)
{
    PpuProgram model = {
        .arena = arena, .image = image, .options = options, .has_interpreter = options->interpreter};
    Map landing_functions = {.arena = arena};
    PpuProgram *program = recover_program(&model, finds_all, landing_functions);
    if (program && program->jumps_across_frames)
        find_landing_functions(program, &landing_functions);
    if (program && program->has_doubt && (!model.has_interpreter || landing_functions.count)) {
        model.has_interpreter = true;
        program = recover_program(&model, finds_all, landing_functions);
    }
    if (!program)
        diagnostics_error(diagnostics, place,
                          "the branches of this file do not divide it into functions: its code is damaged, "
                          "packed or obfuscated");
    else if (program->has_interpreter)
        choose_interpreted(program);
    return program;
}
