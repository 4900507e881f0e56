/* Tells newlib how floats are stored. */
#ifndef MACHINE_IEEEFP_H
#define MACHINE_IEEEFP_H
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define __IEEE_BIG_ENDIAN
#else
#define __IEEE_LITTLE_ENDIAN
#endif
#if __SIZEOF_DOUBLE__ == 4
#define _DOUBLE_IS_32BITS
#endif
/* The newer float functions compute in double, which most machines emulate. */
#define __OBSOLETE_MATH 1
#endif
