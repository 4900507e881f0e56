/* A scheduled program: instructions of moves, data and symbols, bound to one machine.
 * As in TPEF, it names registers, not register file ports, and no templates: see program/binding.h. */
#ifndef PROGRAM_PROGRAM_H
#define PROGRAM_PROGRAM_H
#include "machine/machine.h"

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
} Program;

/* The data words through which a program reports how it ended, before it enters `_exit`. */
#define PROGRAM_EXIT_STATUS "__tta_exit_status"
#define PROGRAM_TRAP_KIND "__tta_trap_kind"
#define PROGRAM_TRAP_ADDRESS "__tta_trap_address"
#endif
