/* What a test before a loop tells alias analysis. It holds for one entry into the loop: see shim/scopes.h. */
#ifndef COMPILE_IR_SCOPES_H
#define COMPILE_IR_SCOPES_H
#include "compile/compilation.h"
#include "compile/ir/walk.h"

/* No access of one list meets one of the other, between two passes through `entry`, which dominates them all.
 */
void declare_apart_after(Compilation *compilation, LLVMBasicBlockRef entry, ValueArray first,
                         ValueArray second);
/* Confines what LLVM's vectoriser has just declared in the same way. */
void confine_vectorisers_scopes(Compilation *compilation, IrValue function);
#endif
