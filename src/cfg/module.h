/* A whole program in machine IR: its functions and its globals. */
#ifndef CFG_MODULE_H
#define CFG_MODULE_H
#include "cfg/step.h"
#include "support/bitset.h"
#include "support/map.h"

typedef struct Cfg Cfg;

/* The edge that a branch follows if it is taken, and then the other; NULL if the source has no such branch.
 */
typedef struct {
    const char *names[2];
} SourceEdges;

typedef struct {
    const char *name;
    Place place;
    Cfg *body;            /* NULL if undefined. The passes after selection work on copies */
    uint32_t block_count; /* as LLVM handed it over */
    /* may_alias[a] has b if an access of class a can touch a byte that a LATER one of class b touches, at any
     * two times in one call: in different iterations too. It need not be symmetric. Class 0 is any memory. */
    ARRAY(BitSet) may_alias;
    uint32_t own_class; /* of the words that selection adds; it meets only itself and class 0 */
    /* By the number of a branch, less one: what profiles call its edges in the source. */
    ARRAY(SourceEdges) source_edges;
    bool returns_twice; /* setjmp */
    bool is_kept;       /* code outside the program may call it */
    bool is_cold;
    bool optimises_for_size;
} MachineFunction;

typedef struct {
    uint64_t offset_bytes;
    uint32_t size_bytes;
    Operand target; /* a global, a function or a block */
} GlobalRelocation;

/* A variable, a constant or a jump table. */
typedef struct {
    const char *name; /* unique in the module */
    SpaceId space;
    uint64_t size_bytes;
    uint32_t alignment_bytes;
    const uint8_t *bytes; /* in memory order; NULL if all zero */
    ARRAY(GlobalRelocation) relocations;
    bool is_constant;
    bool is_heap_start; /* `_end`: placed after everything else in its space */
} Global;

typedef struct {
    Arena *arena;
    ARRAY(MachineFunction) functions;
    ARRAY(Global) globals;
    uint32_t entry; /* the function at address 0. It never returns */
    uint32_t stack_alignment_bytes;
    Map names; /* that are taken */
    Map shared_functions, shared_globals;
    StringArray missing_routines; /* that selection has asked for, and nothing defines yet */
} MachineModule;

MachineModule module_create(Arena *arena, uint32_t stack_alignment_bytes);
/* Each gives the symbol a name that assembly can hold, and that no other has. */
Operand module_add_global(MachineModule *module, Global global);
Operand module_add_function(MachineModule *module, const char *name);
/* The symbol that all parts of the program know by that name, or OPERAND_UNDEFINED. */
Operand module_find_shared(const MachineModule *module, const char *name);
void module_share(MachineModule *module, const char *name, Operand symbol);
/* A routine of the runtime. If it is new, it joins `missing_routines`. */
Operand module_routine(MachineModule *module, const char *name);
#endif
