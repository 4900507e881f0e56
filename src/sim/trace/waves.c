#include "sim/trace/waves.h"

#include "support/bits.h"
#include "support/bitset.h"

#include <inttypes.h>

/* By BusId: the position of the move that it carries, or NO_ID. */
static void find_carried_moves(const Machine *machine, const Cycle *cycle, uint32_t *positions)
{
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        positions[bus] = NO_ID;
    for (uint32_t i = 0; i < cycle->instruction->moves.count; i++)
        if (cycle->runs[i])
            positions[cycle->instruction->moves.items[i].bus] = i;
}

void bus_trace_write(const Machine *machine, const Cycle *cycle, FILE *stream)
{
    uint32_t positions[MACHINE_BUS_LIMIT];
    find_carried_moves(machine, cycle, positions);
    fprintf(stream, "%" PRIu64, cycle->number);
    for (BusId bus = 0; bus < machine->buses.count; bus++) {
        uint32_t bits = machine->buses.items[bus].width_bits;
        putc(',', stream);
        for (uint32_t word = words_for(bits); word-- > 0;)
            fprintf(stream, "%0*" PRIx64, (int)(bits_in_word(bits, word) + 3) / 4,
                    positions[bus] == NO_ID ? 0 : cycle->values[positions[bus]][word]);
    }
    putc('\n', stream);
}

typedef struct {
    Terminal terminal; /* of a port or register */
    uint32_t width_bits;
    uint64_t *words;
    bool is_driven;
} Signal;

/* Signal 0 is the address. The buses follow it, and then the rest. */
struct Vcd {
    Arena *arena;
    const Machine *machine;
    FILE *stream;
    ARRAY(Signal) signals;
    bool has_begun;
};

/* An ADF's names hold no white space, so each is one word here. */
static void declare(Vcd *vcd, const char *name, uint32_t width_bits, Terminal terminal)
{
    fprintf(vcd->stream, "$var wire %u s%x %s $end\n", width_bits, vcd->signals.count, name);
    ARRAY_PUSH(vcd->arena, vcd->signals,
               (Signal){.terminal = terminal,
                        .width_bits = width_bits,
                        .words = ARENA_NEW(vcd->arena, uint64_t, words_for(width_bits))});
}

static void note_register(Terminal terminal, FileId file, BitSet named)
{
    if (terminal.kind == TERMINAL_REGISTER && terminal.file == file)
        bitset_add(named, terminal.index);
}

static void declare_file(Vcd *vcd, const Program *program, FileId id)
{
    const RegisterFile *file = &vcd->machine->files.items[id];
    BitSet named = bitset_create(vcd->arena, file->size);
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves) {
            note_register(move->source, id, named);
            note_register(move->destination, id, named);
        }
    fprintf(vcd->stream, "$scope module %s $end\n", file->name);
    BITSET_EACH (index, named)
        declare(vcd, arena_format(vcd->arena, "r%u", index), file->width_bits,
                (Terminal){.kind = TERMINAL_REGISTER, .file = id, .index = index});
    fputs("$upscope $end\n", vcd->stream);
}

Vcd *vcd_create(Arena *arena, const Program *program, FILE *stream)
{
    const Machine *machine = program->machine;
    Vcd *vcd = ARENA_NEW(arena, Vcd, 1);
    *vcd = (Vcd){.arena = arena, .machine = machine, .stream = stream};
    fputs("$version ttasim $end\n$timescale 1 ns $end\n$scope module machine $end\n", stream);
    declare(vcd, "pc", 32, (Terminal){0});
    fputs("$scope module buses $end\n", stream);
    ARRAY_EACH (bus, machine->buses)
        declare(vcd, bus->name, bus->width_bits, (Terminal){0});
    fputs("$upscope $end\n", stream);
    ARRAY_EACH (unit, machine->units) {
        fprintf(stream, "$scope module %s $end\n", unit->name);
        ARRAY_EACH (id, unit->ports)
            declare(vcd, machine->ports.items[*id].name, machine->ports.items[*id].width_bits,
                    (Terminal){.kind = TERMINAL_PORT, .port = *id});
        fputs("$upscope $end\n", stream);
    }
    for (FileId id = 0; id < machine->files.count; id++)
        declare_file(vcd, program, id);
    fputs("$upscope $end\n$enddefinitions $end\n", stream);
    return vcd;
}

/* `words` is NULL if nothing drives the signal. */
static void show(Vcd *vcd, uint32_t number, const uint64_t *words)
{
    Signal *signal = &vcd->signals.items[number];
    bool has_changed = !vcd->has_begun || signal->is_driven != (words != NULL);
    uint32_t length = 1;
    signal->is_driven = words;
    for (uint32_t word = 0; words && word < words_for(signal->width_bits); word++) {
        uint64_t value = words[word] & bits_mask(bits_in_word(signal->width_bits, word));
        has_changed |= signal->words[word] != value;
        signal->words[word] = value;
        length = value ? 64 * word + bits_length(value) : length;
    }
    if (!has_changed)
        return;
    char digits[MACHINE_WIDTH_LIMIT + 1];
    for (uint32_t bit = 0; bit < length; bit++)
        digits[length - 1 - bit] = !words ? 'z' : words[bit / 64] >> bit % 64 & 1 ? '1' : '0';
    digits[length] = 0;
    fprintf(vcd->stream, signal->width_bits == 1 ? "%ss%x\n" : "b%s s%x\n", digits, number);
}

void vcd_write(Vcd *vcd, const Simulator *simulator, const Cycle *cycle)
{
    uint32_t positions[MACHINE_BUS_LIMIT], bus_count = vcd->machine->buses.count;
    find_carried_moves(vcd->machine, cycle, positions);
    fprintf(vcd->stream, "#%" PRIu64 "\n", cycle->number);
    show(vcd, 0, &(uint64_t){cycle->address});
    for (BusId bus = 0; bus < bus_count; bus++)
        show(vcd, 1 + bus, positions[bus] == NO_ID ? NULL : cycle->values[positions[bus]]);
    for (uint32_t number = 1 + bus_count; number < vcd->signals.count; number++) {
        uint64_t words[MACHINE_WORD_LIMIT];
        simulator_read_words(simulator, vcd->signals.items[number].terminal, words);
        show(vcd, number, words);
    }
    vcd->has_begun = true;
}

void vcd_finish(Vcd *vcd, uint64_t cycles)
{
    fprintf(vcd->stream, "#%" PRIu64 "\n", cycles);
}
