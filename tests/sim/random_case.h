/* Random machines, and programs of random moves for them. The programs load, but obey no other rule. */
#ifndef TESTS_SIM_RANDOM_CASE_H
#define TESTS_SIM_RANDOM_CASE_H
#include "program/program.h"
#include "support/random.h"

enum { RANDOM_DATA_FIRST = 16, RANDOM_DATA_END = 118 };
enum { RANDOM_WORD_FILE, RANDOM_FLAG_FILE, RANDOM_IMMEDIATE_UNIT };

const Machine *random_machine(Arena *arena, Random *random);
const Program *random_program(Arena *arena, const Machine *machine, Random *random);
/* A number that is often an edge case, as an integer or a float. */
uint64_t random_operand(Random *random);
#endif
