/* Comparisons, for the format of float_format.h. They have no branches, so a constant operand folds well. */

/* An integer in the same order as the number; both zeros give 0. */
INLINE SignedBits rank(Float a)
{
    Bits bits = to_bits(a);
    return bits & SIGN ? SIGN - bits : bits;
}

INLINE bool are_ordered(Float a, Float b)
{
    bool first = is_nan(to_bits(a)), second = is_nan(to_bits(b));
    return !(first | second);
}

/* These four give 0 or 1. */
int FLOAT_ROUTINE(__tta_eq, )(Float a, Float b)
{
    Bits x = to_bits(a), y = to_bits(b);
    bool is_number = !is_nan(y), are_zeros = magnitude(x | y) == 0;
    return ((x == y) & is_number) | are_zeros;
}

int FLOAT_ROUTINE(__tta_lt, )(Float a, Float b)
{
    bool ordered = are_ordered(a, b);
    return (rank(a) < rank(b)) & ordered;
}

int FLOAT_ROUTINE(__tta_le, )(Float a, Float b)
{
    bool ordered = are_ordered(a, b);
    return (rank(a) <= rank(b)) & ordered;
}

int FLOAT_ROUTINE(__tta_unord, )(Float a, Float b)
{
    return !are_ordered(a, b);
}

/* Those of libgcc give a number that compares with 0 as `a` does with `b`. LLVM reads it as a whole word. */
#define DEFINE_COMPARISON(name, result)                                                                      \
    SignedWord FLOAT_ROUTINE(name, 2)(Float a, Float b)                                                      \
    {                                                                                                        \
        return result;                                                                                       \
    }
DEFINE_COMPARISON(__eq, !FLOAT_ROUTINE(__tta_eq, )(a, b))
DEFINE_COMPARISON(__ne, !FLOAT_ROUTINE(__tta_eq, )(a, b))
DEFINE_COMPARISON(__lt, -FLOAT_ROUTINE(__tta_lt, )(a, b))
DEFINE_COMPARISON(__le, !FLOAT_ROUTINE(__tta_le, )(a, b))
DEFINE_COMPARISON(__gt, FLOAT_ROUTINE(__tta_lt, )(b, a))
DEFINE_COMPARISON(__ge, FLOAT_ROUTINE(__tta_le, )(b, a) - 1)
DEFINE_COMPARISON(__unord, !are_ordered(a, b))
