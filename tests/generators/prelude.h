/* What every generated program starts with. It includes no header: those are slow to compile. */
#ifndef PRELUDE_H
#define PRELUDE_H
typedef __UINT8_TYPE__ u8;
typedef __INT8_TYPE__ i8;
typedef __UINT16_TYPE__ u16;
typedef __INT16_TYPE__ i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef __UINTPTR_TYPE__ address;
int putchar(int);

#define NOINLINE __attribute__((noinline))
#define HELPER static __attribute__((noinline, cold))
#define MIX(sum, value) ((sum) = ((sum) << 5 | (sum) >> 27) + (u32)(value))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Adding it hides a value from the optimiser. */
static volatile int zero;

/* Memory that is read in several sizes. The host mimics a big-endian machine by swapping. */
#ifdef SWAP_BYTES
#define ORDER(bits, value) __builtin_bswap##bits(value)
#else
#define ORDER(bits, value) (value)
#endif
#define ALIGNED(bits)                                                                                        \
    struct __attribute__((may_alias)) aligned##bits {                                                        \
        u##bits value;                                                                                       \
    }
#define PACKED(bits)                                                                                         \
    struct __attribute__((may_alias, packed)) packed##bits {                                                 \
        u##bits value;                                                                                       \
    }
ALIGNED(16);
ALIGNED(32);
ALIGNED(64);
PACKED(16);
PACKED(32);
PACKED(64);
#define LOAD(kind, bits, at) ORDER(bits, ((struct kind##bits *)(at))->value)
#define STORE(kind, bits, at, number) (((struct kind##bits *)(at))->value = ORDER(bits, (u##bits)(number)))

#ifdef __TCE__
#define SPACE(number) __attribute__((address_space(number)))
#else
#define SPACE(number)
#endif

static inline u32 fold(u64 value)
{
    return (u32)value + ((u32)(value >> 32) ^ 0x55);
}

/* All NaNs count as one. */
static inline u32 float_bits(float value)
{
    u32 bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits << 1 > 0xffu << 24 ? 1 : bits;
}

static inline u32 double_bits(double value)
{
    u64 bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits << 1 > 0x7ffull << 53 ? 1 : fold(bits);
}

#define DIGEST(bits)                                                                                         \
    HELPER u32 digest##bits(const void *items, int count)                                                    \
    {                                                                                                        \
        u32 sum = 0;                                                                                         \
        for (const u##bits *item = items; count--; item++)                                                   \
            MIX(sum, bits == 64 ? fold(*item) : (u32)item[0]);                                               \
        return sum;                                                                                          \
    }
DIGEST(8)
DIGEST(16)
DIGEST(32)
DIGEST(64)

/* Where the stack stands: the same on each trip of a loop, unless something leaks. */
HELPER address stack_depth(void)
{
    char probe[zero + 1];
    volatile address depth = (address)probe;
    return depth;
}

HELPER void show(u32 sum)
{
    for (; sum; sum >>= 4)
        putchar('a' + (sum & 15));
    putchar('\n');
}
#endif
