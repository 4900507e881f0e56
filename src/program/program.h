/* A scheduled program: instructions of moves, data and symbols, bound to one machine.
 * As in TPEF, it names registers, not register file ports, and no templates: see program/binding.h. */
#ifndef PROGRAM_PROGRAM_H
#define PROGRAM_PROGRAM_H
#include "machine/machine.h"
#include "program/debug_info.h"

/* A number that may be an address. */
typedef struct {
    uint64_t bits; /* two's complement; a field keeps as many of the low bits as it has room for */
    SpaceId space; /* that it is an address in, or NO_ID */
} Immediate;

typedef enum { TERMINAL_IMMEDIATE, TERMINAL_REGISTER, TERMINAL_PORT } TerminalKind;

typedef struct {
    TerminalKind kind;
    union {
        Immediate immediate;
        struct { /* TERMINAL_REGISTER, of a register file or an immediate unit */
            FileId file;
            uint32_t index;
        };
        struct { /* TERMINAL_PORT */
            PortId port;
            OperationId operation; /* that a move to a trigger port starts; else NO_ID */
        };
    };
} Terminal;

typedef struct {
    uint32_t id; /* 24 bits */
    uint32_t length;
    const uint8_t *bytes;
} Annotation;
typedef ARRAY(Annotation) AnnotationArray;

typedef struct {
    BusId bus;
    GuardId guard; /* NO_ID: always */
    Terminal source, destination;
    Place place;                 /* in the source, or NOWHERE */
    AnnotationArray annotations; /* other than those that hold `place` */
} Move;

typedef struct {
    FileId file;
    uint32_t index;
    Immediate value;
    AnnotationArray annotations;
} LongImmediate;

typedef struct {
    ARRAY(Move) moves; /* in bus order */
    ARRAY(LongImmediate) long_immediates;
} Instruction;
typedef ARRAY(Instruction) InstructionArray;

typedef struct {
    uint64_t offset_maus; /* in its section */
    uint32_t size_maus;
    SpaceId space; /* that the stored address is in */
} DataRelocation;

typedef struct {
    SpaceId space;
    uint64_t address, size_maus;
    uint8_t
        *bytes; /* ceil(MAU bits / 8) for each MAU, high byte first; NULL if uninitialised, that is, zero */
    ARRAY(DataRelocation) relocations;
} DataSection;

typedef enum { SYMBOL_PROCEDURE, SYMBOL_CODE, SYMBOL_DATA } SymbolKind;

/* A procedure lasts until the next. The compiler gives each block a local SYMBOL_CODE. */
typedef struct {
    const char *name;
    SymbolKind kind;
    bool is_global;
    SpaceId space; /* SYMBOL_DATA */
    uint64_t address;
} Symbol;

/* Lets the simulator see a stack that runs into the data. */
typedef struct {
    bool is_known;
    FileId file; /* the stack pointer */
    uint32_t index;
    uint64_t lowest_address; /* that it may hold */
} StackBounds;

typedef struct {
    const Machine *machine;
    InstructionArray instructions;
    ARRAY(DataSection) data; /* of one space: by rising address */
    ARRAY(Symbol) symbols;
    StackBounds stack;
    DebugInfo debug;
} Program;

/* The most that a reader takes. */
enum {
    PROGRAM_INSTRUCTION_LIMIT = 1 << 22,
    PROGRAM_ITEM_LIMIT = 1 << 22, /* moves and long immediates; annotations; symbols and relocations */
    PROGRAM_DATA_LIMIT_BYTES = 128 << 20, /* initialised */
};

static inline uint32_t space_mau_bytes(const AddressSpace *space)
{
    return (space->mau_bits + 7) / 8;
}

/* A value of `size_maus` MAUs, in the machine's byte order, in an initialised section. Reading gives its low
 * 64 bits. Writing fills what is above those with ones if `is_negative`. */
uint64_t section_read(const Machine *machine, const DataSection *section, uint64_t offset_maus,
                      uint64_t size_maus);
void section_write(const Machine *machine, DataSection *section, uint64_t offset_maus, uint64_t size_maus,
                   uint64_t value, bool is_negative);

/* Copies the two arrays, with no room to spare. */
Instruction instruction_copy(Arena *arena, const Instruction *instruction);
/* The guard that tests the terminal with that polarity, or NO_ID. */
GuardId bus_find_guard(const Machine *machine, BusId bus, Terminal tested, bool inverted);
/* What a register guard or port guard tests. */
Terminal guard_terminal(const Guard *guard);
/* Whether they test the same thing, once plain and once inverted. Either may be NO_ID. */
static inline bool guards_are_opposite(const Machine *machine, GuardId first, GuardId second)
{
    return first != NO_ID && second != NO_ID && machine->guards.items[first].opposite == second;
}
/* Whether they are the same register or port. */
bool terminals_coincide(Terminal first, Terminal second);
/* Of a register or port. */
uint32_t terminal_width_bits(const Machine *machine, Terminal terminal);

/* The data words through which a program reports how it ended, before it enters `_exit`. */
#define PROGRAM_EXIT_STATUS "__tta_exit_status"
#define PROGRAM_TRAP_KIND "__tta_trap_kind"
#define PROGRAM_TRAP_ADDRESS "__tta_trap_address"
#endif
