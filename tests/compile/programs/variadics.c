/* Every kind of type through `...`: after fixed arguments of each parity, twice in a row, and between words.
 * The status is 0, or the number of the first type that comes out wrong. */
#define NOINLINE __attribute__((noinline))
#define STRUCT(name, members) typedef struct { members } name
STRUCT(Byte, char a;);
STRUCT(Three, char a[3];);
STRUCT(Six, short a[3];);
STRUCT(Floats, float a; float b; float c;);
STRUCT(Float, float a;);
STRUCT(Mixed, double a; long long b;);
STRUCT(Doubles, double a; double b; double c;);
STRUCT(Large, int a[40];);
STRUCT(LargePairs, long long a[10];);
typedef struct __attribute__((aligned(16))) { int a[4]; } Aligned;
typedef union { double a; int b[2]; } Either;
typedef short Vector4 __attribute__((vector_size(4)));
typedef float Vector8 __attribute__((vector_size(8)));
typedef int Vector16 __attribute__((vector_size(16)));
typedef int Vector32 __attribute__((vector_size(32)));
#ifdef __SIZEOF_INT128__
typedef __int128 Widest;
#else
typedef long long Widest;
#endif

#define COMMON(X) \
    X(1, int) X(2, long long) X(3, double) X(4, char *) X(5, Byte) X(6, Three) X(7, Six) X(8, Floats) X(9, Float) \
    X(10, Mixed) X(11, Doubles) X(12, Large) X(13, LargePairs) X(14, Either) X(15, _Complex float) \
    X(16, _Complex double) X(17, _Complex char) X(18, _Complex int) X(19, Aligned)
#ifdef FOREIGN
#define TYPES(X) COMMON(X)
#else
#define TYPES(X) COMMON(X) X(20, long double) X(21, Vector4) X(22, Vector8) X(23, Vector16) X(24, Vector32) \
    X(25, _BitInt(7)) X(26, unsigned _BitInt(40)) X(27, _BitInt(100)) X(28, Widest) X(29, _BitInt(128))
#endif

static NOINLINE int differ(const void *a, const void *b, int size)
{
    while (size--)
        if (((const char *)a)[size] != ((const char *)b)[size])
            return 1;
    return 0;
}

/* A _BitInt has bits that are no part of its value, so it is made as a number. */
#define FILL(value, seed) \
    for (int i = 0; i < (int)sizeof value; i++) \
        ((volatile char *)&value)[i] = (char)(seed + i % 32); \
    AS_NUMBER(value, _BitInt(7), -seed) AS_NUMBER(value, unsigned _BitInt(40), 0x8877665500 + seed) \
    AS_NUMBER(value, _BitInt(100), (_BitInt(100))0x1122334455667788 * -999 * seed)
#ifdef FOREIGN
#define AS_NUMBER(value, Type, number)
#else
#define AS_NUMBER(value, Type, number) if (__builtin_types_compatible_p(__typeof__(value), Type)) *(Type *)&value = number;
#endif

#define READER(name, Type, ...) \
    NOINLINE int name(const Type *expected, __VA_ARGS__, ...) \
    { \
        __builtin_va_list list; \
        __builtin_va_start(list, last); \
        Type first = __builtin_va_arg(list, Type), second = __builtin_va_arg(list, Type); \
        int word = __builtin_va_arg(list, int); \
        Type third = __builtin_va_arg(list, Type); \
        return word != -7 || __builtin_va_arg(list, int) != 9 || differ(&first, expected, sizeof first) || \
               differ(&second, expected + 1, sizeof first) || differ(&third, expected, sizeof first); \
    }
#define DEFINE(id, Any) \
    typedef Any Type##id; \
    READER(even##id, Type##id, int last) \
    READER(odd##id, Type##id, _Complex float fixed, int last) \
    static NOINLINE int try##id(void) \
    { \
        Type##id values[2]; \
        FILL(values[0], 1) FILL(values[1], 33) \
        int (*volatile pointer)(const Type##id *, int, ...) = even##id; \
        return pointer(values, 0, values[0], values[1], -7, values[0], 9) || \
               odd##id(values, 1, 0, values[0], values[1], -7, values[0], 9); \
    }
TYPES(DEFINE)

int main(void)
{
#define TRY(id, Any) if (try##id()) return id;
    TYPES(TRY)
    return 0;
}
