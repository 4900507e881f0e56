#ifndef COMPILE_DEBUG_TYPES_H
#define COMPILE_DEBUG_TYPES_H
#include "compile/debug/describe.h"

/* Returns its id, and describes all that it leads to. NULL is void. */
uint32_t describe_type(Description *description, LLVMMetadataRef node);
#endif
