/* Random programs on random machines keep their meaning as TPEF, as assembly and as bits. */
#include "../unit.h"
#include "machine/edit/edit.h"
#include "machine/edit/recipe.h"
#include "program/assembly.h"
#include "program/checker.h"
#include "program/image/image.h"
#include "program/tpef.h"
#include "support/bits.h"

#include <glob.h>
#include <string.h>

enum { RANDOM_MACHINES = 25, INSTRUCTIONS = 150 };

#define PICK(random, array) ((array).items[random_below(random, (array).count)])

/* Of any socket on the bus, so it may not suit its role. */
static Terminal draw_terminal(Random *random, const Machine *machine, const Bus *bus, bool is_destination)
{
    const Socket *socket = &machine->sockets.items[PICK(random, bus->sockets)];
    if (!socket->ports.count)
        return (Terminal){.kind = TERMINAL_PORT, .port = NO_ID};
    PortId id = PICK(random, socket->ports);
    /* The encoding is ambiguous for a unit that shares a socket with a register file. */
    ARRAY_EACH (other, socket->ports)
        id = machine->ports.items[id].file == NO_ID && machine->ports.items[*other].file != NO_ID ? *other
                                                                                                  : id;
    const Port *port = &machine->ports.items[id];
    if (port->file != NO_ID)
        return (Terminal){.kind = TERMINAL_REGISTER,
                          .file = port->file,
                          .index = random_below(random, machine->files.items[port->file].size)};
    const Unit *unit = &machine->units.items[port->unit];
    bool starts = is_destination && port->triggers && unit->operations.count;
    return (Terminal){.kind = TERMINAL_PORT,
                      .port = id,
                      .operation = starts ? PICK(random, unit->operations).operation : NO_ID};
}

static Move draw_move(Random *random, const Machine *machine, BusId id)
{
    const Bus *bus = &machine->buses.items[id];
    Move move = {.bus = id, .guard = bus->guards.count ? PICK(random, bus->guards) : NO_ID};
    if (move.guard != NO_ID && machine->guards.items[move.guard].kind < GUARD_REGISTER)
        move.guard = NO_ID;
    move.source = draw_terminal(random, machine, bus, false);
    move.destination = draw_terminal(random, machine, bus, true);
    if (bus->immediate_bits && random_below(random, 4) == 0)
        move.source = (Terminal){
            .kind = TERMINAL_IMMEDIATE,
            .immediate = {bits_extend(random_next(random), bus->immediate_bits, bus->immediate_sign_extends),
                          NO_ID}};
    return move;
}

static Instruction draw_instruction(Arena *arena, Random *random, const Machine *machine)
{
    Instruction instruction = {0};
    const Template *layout = &PICK(random, machine->templates);
    if (layout->slots.count) {
        TemplateSlot slot = layout->slots.items[0];
        const RegisterFile *unit = &machine->files.items[slot.file];
        uint32_t value_bits = slot.width_bits + random_below(random, 40);
        uint64_t value =
            bits_extend(random_next(random), MIN(value_bits, unit->width_bits), unit->sign_extends);
        ARRAY_PUSH(arena, instruction.long_immediates,
                   (LongImmediate){.file = slot.file,
                                   .index = random_below(random, unit->size),
                                   .value = {value, NO_ID}});
        instruction.long_immediates.count -= instruction_check_loadable(arena, machine, &instruction) != NULL;
    }
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        for (int tries = 0; tries < 5 && machine->buses.items[bus].sockets.count; tries++) {
            ARRAY_PUSH(arena, instruction.moves, draw_move(random, machine, bus));
            if (!instruction_check_loadable(arena, machine, &instruction))
                break;
            instruction.moves.count--;
        }
    return instruction;
}

static const char *listing(Arena *arena, const Program *program)
{
    Text text = {.arena = arena};
    for (uint32_t address = 0; program && address < program->instructions.count; address++)
        assembly_format_instruction(program->machine, &program->instructions.items[address], &text);
    return text_string(&text);
}

static void check_machine(Arena *arena, const Machine *machine, Diagnostics *diagnostics)
{
    Random random = {machine->ports.count};
    Program program = {.machine = machine}, decoded = program;
    for (int i = 0; i < INSTRUCTIONS; i++)
        ARRAY_PUSH(arena, program.instructions, draw_instruction(arena, &random, machine));
    const char *expected = listing(arena, &program);
    CU_ASSERT_PTR_NOT_NULL(strstr(expected, "->"));

    Text file = {.arena = arena}, text = {.arena = arena}, bem = {.arena = arena};
    CU_ASSERT(tpef_format(&program, &file, diagnostics));
    CU_ASSERT_STRING_EQUAL(
        listing(arena, tpef_parse(arena, machine, machine->path, file.bytes, file.length, diagnostics)),
        expected);
    assembly_format(&program, false, &text);
    CU_ASSERT_STRING_EQUAL(
        listing(arena, assembly_parse(arena, machine, machine->path, text.bytes, text.length, diagnostics)),
        expected);
    if (machine->is_operation_triggered)
        return;

    const Encoding *encoding = encoding_default(arena, machine, diagnostics);
    bem_format(encoding, &bem);
    const Encoding *reread = bem_parse(arena, machine, machine->path, bem.bytes, bem.length, diagnostics);
    Image image;
    CU_ASSERT(reread && image_encode(arena, encoding, &program, &image, diagnostics) &&
              image_decode(arena, reread, &image, machine->path, &decoded, diagnostics));
    CU_ASSERT_STRING_EQUAL(listing(arena, &decoded), expected);
}

static const Machine *draw_machine(Arena *arena, uint64_t seed, Diagnostics *diagnostics)
{
    Random random = {seed};
    Recipe recipe = recipe_draw(&random);
    Text edits = {.arena = arena};
    recipe_random_edits(&recipe, &random, &edits);
    Adf adf;
    return adf_create(arena, recipe.little_endian, (uint32_t)recipe.word_bits, NULL, edits.bytes, &adf,
                      diagnostics)
               ? adf.machine
               : NULL;
}

/* Of the file, or if there is none, of the seed. */
static void check_one(const char *path, uint64_t seed)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    const Machine *machine =
        path ? machine_load(arena, path, &diagnostics) : draw_machine(arena, seed, &diagnostics);
    CU_ASSERT_PTR_NOT_NULL(machine);
    if (machine)
        check_machine(arena, machine, &diagnostics);
    diagnostics_flush(&diagnostics, path ? path : arena_format(arena, "seed %u", (unsigned)seed), stdout);
    arena_destroy(arena);
}

static void random_machines(void)
{
    for (uint64_t seed = 1; seed <= RANDOM_MACHINES; seed++)
        check_one(NULL, seed);
}

static void stored_machines(void)
{
    glob_t found;
    CU_ASSERT_FATAL(glob("{machine-defs,tests/conformance/timing,../shared/machines/*}/*.adf", GLOB_BRACE,
                         NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_one(found.gl_pathv[i], 0);
    globfree(&found);
}

int main(void)
{
    return UNIT_RUN(UNIT(random_machines), UNIT(stored_machines));
}
