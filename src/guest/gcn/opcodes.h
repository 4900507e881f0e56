/* Every opcode of GCN 1.1 (Sea Islands), numbered as in AMD's manual: its name, its operands and its meaning.
 */
#ifndef GUEST_GCN_OPCODES_H
#define GUEST_GCN_OPCODES_H
#include <stdint.h>

typedef enum {
    GCN_SOP2,
    GCN_SOPK,
    GCN_SOP1,
    GCN_SOPC,
    GCN_SOPP,
    GCN_SMRD,
    GCN_VOP2,
    GCN_VOP1,
    GCN_VOPC,
    GCN_VOP3,
    GCN_VINTRP,
    GCN_DS,
    GCN_MUBUF,
    GCN_MTBUF,
    GCN_FLAT,
    GCN_MIMG,
    GCN_EXP,
    GCN_ENCODING_COUNT,
} GcnEncoding;

/* Where the short vector encodings lie among the opcodes of VOP3. */
enum { GCN_FIRST_VOP2 = 256, GCN_FIRST_VOP3 = 320, GCN_FIRST_VOP1 = 384 };

typedef enum {
    GCN_COMPUTE, /* the formula */
    GCN_REFUSED, /* no translation; `formula` names what is missing */
    GCN_NOTHING, /* no effect where instructions run one after another */
    /* Scalar */
    GCN_BITWISE,   /* a 64-bit formula that treats each bit alone, and so works on masks */
    GCN_SAVE_EXEC, /* the same with EXEC as `b` and as the result; the destination gets the old EXEC */
    GCN_WHOLE_QUADS,
    GCN_GET_PC,
    GCN_SET_PC,
    GCN_CALL,
    GCN_BRANCH, /* `formula` names the condition; NULL for always */
    GCN_END,
    GCN_TRAP,
    GCN_BARRIER,
    GCN_GET_MODE,
    GCN_SET_MODE,
    /* Vector */
    GCN_READ_LANE,
    GCN_READ_FIRST_LANE,
    GCN_WRITE_LANE,
    GCN_DIVIDE_STEP,  /* computes; the last step of a division but one */
    GCN_DIVIDE_FIXUP, /* computes; the last step */
    GCN_INTERPOLATE,
    GCN_EXPORT,
    /* Memory */
    GCN_LOAD,
    GCN_STORE,
    GCN_ATOMIC, /* the formula gives the new value from the old one, `a`, and the data, `b` and `c` */
    GCN_SWIZZLE,
    GCN_COUNT_LANES, /* an atomic whose `b` is the number of live lanes */
} GcnKind;

enum {
    GCN_SETS_SCC = 1 << 0,        /* to whether the result is not zero */
    GCN_CARRIES = 1 << 1,         /* writes the formula's `carry` to a mask */
    GCN_WRITES_EXEC = 1 << 2,     /* as well as its destination */
    GCN_RELATIVE_SOURCE = 1 << 3, /* M0 is added to the register's number */
    GCN_RELATIVE_DESTINATION = 1 << 4,
    GCN_LITERAL_SECOND = 1 << 5, /* that source is the word after the instruction */
    GCN_LITERAL_THIRD = 1 << 6,
    GCN_UNSIGNED = 1 << 7,     /* a 16-bit immediate is not sign-extended */
    GCN_DESCRIPTOR = 1 << 8,   /* a scalar load from a buffer */
    GCN_FORMATTED = 1 << 9,    /* converts between a buffer's format and 32-bit components */
    GCN_TWO_PLACES = 1 << 10,  /* in shared memory, each with its own offset */
    GCN_STRIDE_64 = 1 << 11,   /* those offsets count 64 elements */
    GCN_FROM_MEMORY = 1 << 12, /* the data come from a second place in shared memory */
    GCN_NO_ADDRESS = 1 << 13,
    GCN_SAMPLER = 1 << 14,
    GCN_GATHERS = 1 << 15,
};

/* `types` has a letter for the destination, then one for each source:
 *     -  none          i  32 bits        l  64 bits        t, q, o, x  3, 4, 8 and 16 words
 *     f  float         d  double         h  half           r  a float that is not flushed
 *     m  a lane mask   k  the 16-bit immediate             b, s  byte and short; B, S sign-extended
 * formula.h describes formulas. The sources are `a`, `b` and `c`, and `old` is the destination's value. */
typedef struct {
    const char *name; /* NULL where there is no such opcode */
    const char *types, *formula;
    GcnKind kind;
    uint32_t flags;
} GcnOpcode;

typedef struct {
    const GcnOpcode *opcodes;
    uint32_t count;
} GcnTable;

extern const GcnTable gcn_sop2, gcn_sopk, gcn_sop1, gcn_sopc, gcn_sopp, gcn_smrd;
extern const GcnTable gcn_vector, gcn_vintrp, gcn_exp;
extern const GcnTable gcn_ds, gcn_mubuf, gcn_mtbuf, gcn_flat, gcn_mimg;

/* Rows of the tables. */
#define GCN_ROW(number, ...) [number] = {__VA_ARGS__}
#define GCN_FORMULA(number, name, types, formula) GCN_ROW(number, name, types, formula, GCN_COMPUTE, 0)
#define GCN_SPECIAL(number, name, types, kind) GCN_ROW(number, name, types, NULL, kind, 0)
#define GCN_MISSING(number, name, types, what) GCN_ROW(number, name, types, what, GCN_REFUSED, 0)
#endif
