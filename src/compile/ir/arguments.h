#ifndef COMPILE_IR_ARGUMENTS_H
#define COMPILE_IR_ARGUMENTS_H
/* On a call of a variadic function that was built for a target which aligns no slot beyond a word. */
#define PACKED_SLOTS_ATTRIBUTE "tta-packed-slots"
#endif
