/* TCE parallel assembly, in and out. */
#ifndef PROGRAM_ASSEMBLY_H
#define PROGRAM_ASSEMBLY_H
#include "program/program.h"
#include "support/text.h"

/* Assembles a whole program. It passes `program_check_loadable`. Returns NULL after an error. */
Program *assembly_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics);
/* The same, from memory. `path` is for messages. */
Program *assembly_parse(Arena *arena, const Machine *machine, const char *path, const char *bytes,
                        size_t length, Diagnostics *diagnostics);

/* Instruction lines with no CODE, DATA or directive: the body of an inline asm, after `%N` were replaced.
 * Addresses count from its first instruction, and a label may follow its last. A use of a label is an
 * immediate whose `space` is the instruction space, and no other immediate has a space: add the fragment's
 * address to those. */
typedef struct {
    InstructionArray instructions;
    ARRAY(Symbol) labels; /* local SYMBOL_CODE */
} AssemblyFragment;

/* Every error is reported at `place`, which each move gets too. */
bool assembly_parse_fragment(Arena *arena, const Machine *machine, const char *text, Place place,
                             AssemblyFragment *fragment, Diagnostics *diagnostics);

/* Appends the program, with its labels and procedures, as text that assembles to the same program.
 * `with_addresses` adds a comment with its address to each instruction. */
void assembly_format(const Program *program, bool with_addresses, Text *text);
/* One instruction, with no label, annotation or line end. Immediates are numbers. */
void assembly_format_instruction(const Machine *machine, const Instruction *instruction, Text *text);
/* Such as "!bool.0 rf.1 -> alu.add.2". */
void assembly_format_move(const Machine *machine, const Move *move, Text *text);
#endif
