/* The numbers of the TPEF format. Every integer in a file is big-endian, and nothing is padded. */
#ifndef PROGRAM_TPEF_LAYOUT_H
#define PROGRAM_TPEF_LAYOUT_H

#define TPEF_MAGIC "\x7fTTA-PF"
/* Starts the name of an untyped symbol, which goes on with " FILE INDEX LOWEST_ADDRESS". */
#define TPEF_STACK_SYMBOL "__tta_stack_bounds_v1"
/* Likewise; a sentence of program/timing.h follows. */
#define TPEF_TIMING_SYMBOL "__tta_timing_v1 "
/* Likewise; a row of program/debug_info.h follows. */
#define TPEF_DEBUG_SYMBOL "__tta_debug_v1 "

enum {
    TPEF_HEADER_BYTES = 26,
    TPEF_SECTION_HEADER_BYTES = 32,
    TPEF_SPACE_BYTES = 8,
    TPEF_RESOURCE_BYTES = 11,
    TPEF_SYMBOL_BYTES = 16,
    TPEF_RELOCATION_BYTES = 12,
    TPEF_ARCHITECTURE = 2,
    TPEF_FILE_PARALLEL = 0x0d,
};

enum {
    TPEF_SECTION_NULL = 0x00,
    TPEF_SECTION_STRINGS = 0x01,
    TPEF_SECTION_SYMBOLS = 0x02,
    TPEF_SECTION_DEBUG = 0x03,
    TPEF_SECTION_RELOCATIONS = 0x04,
    TPEF_SECTION_LINES = 0x05,
    TPEF_SECTION_SPACES = 0x07,
    TPEF_SECTION_RESOURCES = 0x0a,
    TPEF_SECTION_CODE = 0x81,
    TPEF_SECTION_BIG_DATA = 0x82,
    TPEF_SECTION_UNINITIALISED = 0x83,
    TPEF_SECTION_LITTLE_DATA = 0x84,
    TPEF_FLAG_VARIABLE_ENTRIES = 0x40,
    TPEF_FLAG_NO_BODY = 0x80,
};

enum {
    TPEF_RESOURCE_BUS = 1,
    TPEF_RESOURCE_UNIT = 2,
    TPEF_RESOURCE_REGISTER_FILE = 3,
    TPEF_RESOURCE_OPERAND = 4,
    TPEF_RESOURCE_IMMEDIATE_UNIT = 5,
    TPEF_RESOURCE_SPECIAL_PORT = 6,
    TPEF_RESOURCE_PORT = 7,
    TPEF_FIRST_UNIVERSAL_FILE = 0x80, /* three ids that stand for unallocated registers */
    TPEF_UNIVERSAL_FILE_COUNT = 3,
};

/* The first byte of a record of the code section. */
enum {
    TPEF_RECORD_IMMEDIATE = 0x01,
    TPEF_RECORD_LAST = 0x02,
    TPEF_RECORD_ANNOTATED = 0x04,
    TPEF_RECORD_EMPTY = 0x08,
    TPEF_RECORD_GUARDED = 0x10,
    TPEF_RECORD_SIZE_SHIFT = 4, /* of an immediate: its bytes */
    TPEF_ANNOTATION_CONTINUES = 0x80,
};

/* The `kinds` byte of a move: two bits for each terminal, and two flags for the guard. */
enum {
    TPEF_TERMINAL_REGISTER = 1,
    TPEF_TERMINAL_IMMEDIATE = 2,
    TPEF_TERMINAL_PORT = 3,
    TPEF_SOURCE_SHIFT = 2,
    TPEF_DESTINATION_SHIFT = 4,
    TPEF_GUARD_INVERTED = 0x40,
    TPEF_GUARD_REGISTER = 0x80,
};

enum {
    TPEF_SYMBOL_UNTYPED = 0,
    TPEF_SYMBOL_DATA = 1,
    TPEF_SYMBOL_CODE = 2,
    TPEF_SYMBOL_PROCEDURE = 5,
    TPEF_SYMBOL_GLOBAL = 0x10,
    TPEF_SYMBOL_ABSOLUTE = 0x80,
    TPEF_RELOCATION_ADDRESS = 1,
};
#endif
