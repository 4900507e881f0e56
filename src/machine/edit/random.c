/* Random machines, for testing a compiler.
 *
 * However thin the wiring, C can run. Each register file has a home bus that its first read and write ports
 * reach. The first write port of each file also reaches the home buses of its neighbours. Every other port
 * reaches the home bus of some file, and those of control and of constants reach that of the first file. */
#include "machine/edit/recipe.h"

#include "machine/vector.h"
#include "support/array.h"
#include "support/bits.h"

#include <inttypes.h>

enum { MOST_FILES = 4 };
typedef enum { CONDITIONS_IN_REGISTERS, CONDITIONS_IN_PORTS, CONDITIONS_IN_BRANCHES } Conditions;

typedef struct {
    const Recipe *recipe;
    Random *random;
    Text *edits;
    uint32_t bus_count, file_count;
    uint32_t density_percent; /* of the connections that are not needed */
    uint32_t home_buses[MOST_FILES];
    bool reads_two_registers; /* in one cycle, from any file, whichever buses are wanted */
    Conditions conditions;
} Draft;

static bool chance(const Draft *draft, uint32_t percent)
{
    return random_below(draft->random, 100) < percent;
}

static uint32_t between(const Draft *draft, uint32_t least, uint32_t most)
{
    return least + random_below(draft->random, most - least + 1);
}

/* C leaves the order of a call's arguments open, so no statement draws twice. */
#define ONE_OF(draft, ...)                                                                                   \
    ((const uint32_t[]){                                                                                     \
        __VA_ARGS__}[random_below((draft)->random, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))])

static bool is_64_bit(const Draft *draft)
{
    return draft->recipe->word_bits == 64;
}

/* Each of the NULL-ended `names` with some chance, after a comma. */
static const char *some_of(const Draft *draft, uint32_t percent, const char *const *names)
{
    Text list = {.arena = draft->edits->arena};
    for (; *names; names++)
        if (chance(draft, percent))
            text_format(&list, ",%s", *names);
    return text_string(&list);
}
#define SOME_OF(draft, percent, ...) some_of(draft, percent, (const char *const[]){__VA_ARGS__, NULL})

/* The buses of the mask `needed`, and others by chance. */
static const char *some_buses(const Draft *draft, uint32_t needed, uint32_t percent)
{
    Text list = {.arena = draft->edits->arena};
    for (uint32_t bus = 0; bus < draft->bus_count; bus++)
        if (chance(draft, percent) || needed >> bus & 1)
            text_format(&list, "%sB%u", list.length ? "," : "", bus);
    return text_string(&list);
}

static void wire(const Draft *draft, const char *owner, const char *port, uint32_t needed)
{
    if (draft->density_percent < 100)
        text_format(draft->edits, "set-connections %s%s %s\n", owner, port,
                    some_buses(draft, needed, draft->density_percent));
}

static uint32_t home(const Draft *draft, uint32_t file)
{
    return 1U << draft->home_buses[file];
}

static uint32_t any_home(const Draft *draft)
{
    return home(draft, random_below(draft->random, draft->file_count));
}

static void add_buses(const Draft *draft, bool has_immediate_unit)
{
    uint32_t usual_bits = ONE_OF(draft, 6, 8, 8, 12, 16, 20, 32);
    for (uint32_t bus = 0; bus < draft->bus_count; bus++) {
        uint32_t bits = chance(draft, 70) ? usual_bits : ONE_OF(draft, 0, 0, 1, 4, 8, 16, 32);
        if (!has_immediate_unit && bus == draft->home_buses[0])
            bits = (uint32_t)draft->recipe->word_bits;
        text_format(draft->edits, "add-bus immediate=%u extension=%s\n", bits,
                    chance(draft, 65) ? "sign" : "zero");
    }
}

static void add_files(const Draft *draft)
{
    for (uint32_t file = 0; file < draft->file_count; file++) {
        const char *name = arena_format(draft->edits->arena, "RF%u", file);
        uint32_t size = ONE_OF(draft, 8, 8, 11, 16, 16, 24, 32, 64);
        uint32_t reads = between(draft, draft->reads_two_registers ? 2 : 1, 3),
                 writes = ONE_OF(draft, 1, 1, 2);
        text_format(draft->edits, "add-file %s size=%u reads=%u writes=%u\n", name,
                    draft->file_count == 1 ? MAX(size, 12) : size, reads, writes);
        uint32_t neighbours =
            home(draft, file ? file - 1 : 0) | home(draft, MIN(file + 1, draft->file_count - 1));
        for (uint32_t port = 0; port < reads; port++)
            wire(draft, name, arena_format(draft->edits->arena, ".rd%u", port),
                 port ? any_home(draft) : home(draft, file));
        for (uint32_t port = 0; port < writes; port++)
            wire(draft, name, arena_format(draft->edits->arena, ".wr%u", port),
                 port ? any_home(draft) : home(draft, file) | neighbours);
    }
}

/* Adds a unit whose first operation has two inputs and an output, and wires it. */
static void add_unit(const Draft *draft, const char *name, const char *operations, uint32_t latency_cycles,
                     const char *settings, bool keeps_registers)
{
    text_format(draft->edits, "add-unit %s %s latency=%u trigger=%u %s\n", name, operations, latency_cycles,
                ONE_OF(draft, 1, 1, 2), settings);
    uint32_t needed = keeps_registers ? home(draft, 0) : any_home(draft);
    wire(draft, name, "", needed);
    wire(draft, name, ".in2", needed);
    wire(draft, name, ".out1", keeps_registers ? needed : any_home(draft));
    if (!keeps_registers && chance(draft, 10))
        text_format(draft->edits, "set-port %s.out1 register=no\n", name);
    if (draft->reads_two_registers && chance(draft, 25))
        text_format(draft->edits, "set-port %s.in2 register=no\n", name);
}

static const char *alu_operations(const Draft *draft, bool is_first)
{
    uint32_t percent = ONE_OF(draft, 0, 30, 80);
    if (is_64_bit(draft))
        return arena_format(draft->edits->arena, "alu%s",
                            SOME_OF(draft, percent, "ne64", "ge64", "ltu64", "min64", "maxu64", "abs64",
                                    "neg64", "shl2add64"));
    const char *basic = "add,sub,and,ior,xor,eq,gt,gtu";
    if (!is_first && chance(draft, 40))
        basic = "add,sub,and";
    const char *shifts = is_first && chance(draft, 12) ? "shr1_32,shru1_32" : "shl,shr,shru";
    const char *extensions = chance(draft, 70) ? ",sxqw,sxhw" : "";
    return arena_format(draft->edits->arena, "%s,%s%s%s", basic, shifts, extensions,
                        SOME_OF(draft, percent, "ne", "ge", "geu", "lt", "leu", "min", "max", "minu", "maxu",
                                "abs", "neg", "not", "andn", "rotl", "rotr", "shl1add", "shl2add"));
}

static void add_arithmetic(const Draft *draft)
{
    uint32_t alu_count = between(draft, 1, MIN(3, (draft->bus_count + 1) / 2));
    for (uint32_t alu = 0; alu < alu_count; alu++) {
        const char *operations = alu_operations(draft, alu == 0);
        add_unit(draft, arena_format(draft->edits->arena, "ALU%u", alu), operations,
                 ONE_OF(draft, 1, 1, 1, 2), "", alu == 0 && draft->conditions == CONDITIONS_IN_PORTS);
    }
    if (!is_64_bit(draft) && chance(draft, 20))
        text_format(draft->edits, "add-unit SELECT select buses=%s\n",
                    some_buses(draft, home(draft, 0), draft->density_percent));
    if (chance(draft, 70)) {
        const char *more =
            is_64_bit(draft) ? SOME_OF(draft, 40, "mac64") : SOME_OF(draft, 35, "mac", "mulhi", "mulhiu");
        const char *settings = chance(draft, 20) ? "interval=2" : "";
        add_unit(draft, "MUL", arena_format(draft->edits->arena, "multiplier%s", more), between(draft, 1, 5),
                 settings, false);
    }
    if (chance(draft, 35)) {
        uint32_t cycles = between(draft, 3, 12);
        add_unit(draft, "DIV", "divider", cycles,
                 arena_format(draft->edits->arena, "interval=%u", cycles - 1), false);
    }
    if (chance(draft, 30)) {
        const char *more = SOME_OF(draft, 65, "subf", "mulf", "divf", "negf", "absf", "eqf", "nef", "gtf",
                                   "gef", "ltf", "lef", "cif", "cifu", "cfi", "cfiu", "sqrtf");
        add_unit(draft, "FPU", arena_format(draft->edits->arena, "addf%s", more), between(draft, 2, 6), "",
                 false);
    }
}

static const char *memory_operations(const Draft *draft)
{
    bool little = draft->recipe->little_endian;
    if (is_64_bit(draft) || chance(draft, 70))
        return "lsu";
    if (chance(draft, 50))
        return little ? "st32,st16,st8,ld32" : "stw,sth,stq,ldw";
    return little ? "st32,st16,st8,ld32,ldu16,ld8" : "stw,sth,stq,ldw,ldhu,ldq";
}

static void add_memory(const Draft *draft)
{
    const char *operations = memory_operations(draft);
    uint32_t unit_count = ONE_OF(draft, 1, 1, 2);
    for (uint32_t unit = 0; unit < unit_count; unit++) {
        const char *name = arena_format(draft->edits->arena, "LSU%u", unit);
        add_unit(draft, name, operations, between(draft, 1, 4), "", false);
        if (chance(draft, 20))
            text_format(draft->edits, "set-operation %s %s interval=2\n", name,
                        draft->recipe->little_endian ? "st32,st16,st8" : "stw,sth,stq");
    }
    if (chance(draft, 20)) {
        text_append(draft->edits, "set-space data id=0 add-space scratch bytes=65536 id=1\n");
        add_unit(draft, "SCRATCH", "lsu", between(draft, 1, 2), "space=scratch", false);
    }
}

static const char *control_operations(const Draft *draft)
{
    static const char *const jumps[] = {"jump,call", "jump", "jump,call,jumpr,callr", "jumpr,callr"};
    uint32_t kind = ONE_OF(draft, 0, 0, 0, 0, 0, 1, 2, 3);
    const char *branches = "";
    if (draft->conditions == CONDITIONS_IN_BRANCHES && kind == 3)
        branches = ",bnzr,beqr,bner,bgtr,bgtur";
    else if (draft->conditions == CONDITIONS_IN_BRANCHES)
        branches = chance(draft, 50) ? ",bnz1,bz1" : ",bnz,beq,bne,bgt,bge,bgtu,bgeu";
    return arena_format(draft->edits->arena, "%s%s%s", jumps[kind], branches,
                        chance(draft, 15) ? ",hwloop" : "");
}

static void add_control(const Draft *draft)
{
    const char *operations = control_operations(draft);
    uint32_t delay_slots = ONE_OF(draft, 0, 1, 2, 2, 3, 3, 5),
             guard_latency = ONE_OF(draft, 0, 1, 1, 1, 1, 2, 3);
    text_format(draft->edits, "add-control gcu %s delay-slots=%u guard-latency=%u\n", operations, delay_slots,
                guard_latency);
    wire(draft, "gcu", "", home(draft, 0));
    if (draft->conditions == CONDITIONS_IN_BRANCHES)
        return;
    const char *buses = some_buses(draft, home(draft, 0), ONE_OF(draft, 40, 100, 100));
    if (draft->conditions == CONDITIONS_IN_PORTS) {
        text_format(draft->edits, "add-guard ALU0.out1 buses=%s\n", buses);
        return;
    }
    uint32_t size = ONE_OF(draft, 1, 2, 2, 2, 3, 4);
    text_format(draft->edits, "add-file BOOL width=1 size=%u guard-latency=%u add-guard BOOL buses=%s\n",
                size, guard_latency == 0 || chance(draft, 15), buses);
    wire(draft, "BOOL", "", home(draft, 0));
}

/* One template is as wide as a word, in one slot or two; a second may be narrower. */
static void add_immediate_unit(const Draft *draft)
{
    uint32_t word_bits = (uint32_t)draft->recipe->word_bits,
             bus = random_below(draft->random, draft->bus_count);
    const char *slots = arena_format(draft->edits->arena, "B%u:%u", bus, word_bits);
    if (chance(draft, 15))
        slots = arena_format(draft->edits->arena, "immediate0:%u", word_bits);
    else if (draft->bus_count > 1 && chance(draft, 50))
        slots = arena_format(draft->edits->arena, "B%u:%u,B%u:%u", bus, word_bits / 2,
                             (bus + 1) % draft->bus_count, word_bits / 2);
    uint32_t size = ONE_OF(draft, 1, 1, 2, 4);
    text_format(draft->edits, "add-immediate-unit IU %s size=%u extension=%s\n", slots, size,
                chance(draft, 50) ? "sign" : "zero");
    if (chance(draft, 30))
        text_format(draft->edits, "add-template IU B%u:%u\n", (bus + 2) % draft->bus_count,
                    ONE_OF(draft, 12, 16, 20));
    wire(draft, "IU", "", home(draft, 0));
}

static void set_flags(const Draft *draft)
{
    if (chance(draft, 10))
        text_append(draft->edits, "set-machine always-write-back-results=yes\n");
    if (chance(draft, 10))
        text_append(draft->edits, "set-machine trigger-invalidates-old-results=yes\n");
    if (chance(draft, 10))
        text_append(draft->edits, "set-machine fu-ordered=yes\n");
    for (uint32_t file = 0; file < draft->file_count; file++)
        if (chance(draft, 10))
            text_format(draft->edits, "set-file RF%u zero-register=yes\n", file);
}

/* Any subset of the operations, with any timing. */
static void add_vector_unit(const Draft *draft, const char *name, VectorUnit kind, uint32_t percent,
                            uint32_t most_latency)
{
    const Recipe *recipe = draft->recipe;
    StringArray all = vector_unit_operations(draft->edits->arena, kind, (uint32_t)recipe->vector_bits,
                                             (uint32_t)recipe->word_bits);
    ARRAY_PUSH(draft->edits->arena, all, NULL);
    const char *chosen = some_of(draft, percent, all.items);
    if (*chosen)
        text_format(draft->edits, "add-unit %s %s latency=%u\n", name, chosen + 1,
                    between(draft, 1, most_latency));
}

/* The vector side is fully connected, and always has the aligned load and store. */
static void add_vectors(const Draft *draft)
{
    Arena *arena = draft->edits->arena;
    uint32_t bits = (uint32_t)draft->recipe->vector_bits, percent = ONE_OF(draft, 100, 90, 60, 25);
    uint32_t size = ONE_OF(draft, 4, 8, 16, 32), bus_count = between(draft, 1, 4),
             reads = between(draft, 1, 3);
    text_format(draft->edits, "add-vectors %u units=no size=%u reads=%u bus-count=%u\n", bits, size, reads,
                bus_count);
    const char *load = vector_name(arena, VECTOR_LD, 8, bits / 8),
               *store = vector_name(arena, VECTOR_ST, 8, bits / 8);
    const char *unaligned = SOME_OF(draft, 70, vector_name(arena, VECTOR_ULD, 8, bits / 8),
                                    vector_name(arena, VECTOR_UST, 8, bits / 8));
    text_format(draft->edits, "add-unit VLSU %s,%s%s latency=%u\n", load, store, unaligned,
                between(draft, 2, 4));
    add_vector_unit(draft, "VALU", VECTOR_UNIT_ALU, percent, 2);
    if (chance(draft, 30))
        add_vector_unit(draft, "VALU1", VECTOR_UNIT_ALU, percent / 2, 2);
    if (chance(draft, 80))
        add_vector_unit(draft, "VMUL", VECTOR_UNIT_MUL, percent, 4);
    if (chance(draft, 50))
        add_vector_unit(draft, "VFPU", VECTOR_UNIT_FPU, percent, 5);
}

Recipe recipe_draw(Random *random)
{
    Recipe recipe = recipe_default();
    uint32_t kind = random_below(random, 8);
    recipe.word_bits = kind == 0 ? 64 : 32;
    recipe.little_endian = kind < 6;
    recipe.memory_bytes = UINT64_C(1) << (22 + random_below(random, 3));
    return recipe;
}

void recipe_random_edits(const Recipe *recipe, Random *random, Text *edits)
{
    Draft whole = {.recipe = recipe, .random = random, .edits = edits}, *draft = &whole;
    draft->bus_count = ONE_OF(draft, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12);
    draft->file_count = ONE_OF(draft, 1, 1, 1, 2, 2, 3, MOST_FILES);
    draft->density_percent = draft->bus_count == 1 ? 100 : ONE_OF(draft, 100, 100, 70, 40, 15);
    draft->conditions = ONE_OF(draft, CONDITIONS_IN_REGISTERS, CONDITIONS_IN_REGISTERS,
                               CONDITIONS_IN_REGISTERS, CONDITIONS_IN_PORTS, CONDITIONS_IN_BRANCHES);
    draft->reads_two_registers = draft->bus_count > 2 && draft->density_percent == 100 && chance(draft, 40);
    for (uint32_t file = 0; file < draft->file_count; file++)
        draft->home_buses[file] = random_below(random, draft->bus_count);
    bool has_immediate_unit = chance(draft, 75);

    text_format(edits, "add-space data bytes=%" PRIu64 " add-space instructions bytes=%d\n",
                recipe->memory_bytes, 1 << 22);
    add_buses(draft, has_immediate_unit);
    add_arithmetic(draft);
    add_memory(draft);
    text_append(edits, "add-unit IO stdout\n");
    wire(draft, "IO", "", any_home(draft));
    add_files(draft);
    add_control(draft);
    if (has_immediate_unit)
        add_immediate_unit(draft);
    /* New draws go last, so that a seed keeps the parts and the wiring that it has always had. */
    set_flags(draft);
    if (recipe->vector_bits)
        add_vectors(draft);
}
