/* What a program leaves unsaid and the loader chooses: the template of an instruction and the ports of its
 * register accesses. The choice is OpenASIP's, so that encodings agree with it bit for bit. */
#ifndef PROGRAM_BINDING_H
#define PROGRAM_BINDING_H
#include "program/program.h"

typedef struct {
    TemplateId template_id;
    /* By position in the instruction's `moves`. An immediate source has NO_ID. */
    PortId source_ports[MACHINE_BUS_LIMIT], destination_ports[MACHINE_BUS_LIMIT];
    /* Two moves need one socket in a way that OpenASIP's loader overlooks and hardware cannot do. */
    bool overloads_socket;
} InstructionBinding;

/* Returns NULL, or a constant string that says why the instruction cannot be bound. */
const char *instruction_bind(const Machine *machine, const Instruction *instruction,
                             InstructionBinding *binding);

/* The sum of the template's slots for the immediate unit; 0 if it does not write that unit. */
uint32_t template_field_bits(const Template *layout, FileId file);
/* Whether the move's immediate source arrives whole, as far as its bus and destination are wide. */
bool short_immediate_fits(const Machine *machine, const Move *move);
#endif
