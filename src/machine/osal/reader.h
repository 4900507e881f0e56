/* What the parts of the OSAL reader share. Operations are read first and DAGs afterwards, since a DAG may use
 * an operation of any module. */
#ifndef MACHINE_OSAL_READER_H
#define MACHINE_OSAL_READER_H
#include "machine/dag.h"
#include "machine/osal.h"
#include "machine/xml.h"

typedef struct {
    Operation operation;       /* with no DAGs or shared state yet */
    const XmlElement *element; /* which has those */
} OsalDefinition;
typedef ARRAY(OsalDefinition) OsalDefinitions;

/* opp.c. The operations' parts go into `arena`, and all else into `scratch`. */
OsalDefinitions osal_read_module(Arena *arena, Arena *scratch, const OsalModule *module, Refusal *refusal);
/* link.c. Whether a module's operation takes the place of a built-in vector one in the sense of osal.h. The
 * names of vectors of up to 64 bits are free for any module. */
bool osal_replaces_vector(Arena *arena, const Operation *operation);
/* dag_parse.c. `element` is a <trigger-semantics> of the operation. Returns false if it holds no statement.
 */
bool dag_parse(Arena *arena, Arena *scratch, const Machine *machine, OperationId operation,
               const XmlElement *element, Refusal *refusal, Dag *dag);
#endif
