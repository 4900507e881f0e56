/* What clang calls for complex products and quotients (C11, annex G), and for powers with integer exponents.
 */

#define DEFINE_ROUTINES(Real, letter, suffix, moderate)                                                      \
    /* 1 for an infinity, else 0, with the value's sign. */                                                  \
    static Real direction_##letter(Real value)                                                               \
    {                                                                                                        \
        return (Real)__builtin_isinf(value) * (__builtin_signbit(value) ? -1 : 1);                           \
    }                                                                                                        \
    /* Keeps only the direction of an infinite number, and clears the NaNs of any other. */                  \
    static void simplify_##letter(Real *real, Real *imaginary)                                               \
    {                                                                                                        \
        int is_infinite = __builtin_isinf(*real) || __builtin_isinf(*imaginary);                             \
        if (is_infinite || *real != *real)                                                                   \
            *real = direction_##letter(*real);                                                               \
        if (is_infinite || *imaginary != *imaginary)                                                         \
            *imaginary = direction_##letter(*imaginary);                                                     \
    }                                                                                                        \
    Real _Complex __mul##letter##c3(Real a, Real b, Real c, Real d)                                          \
    {                                                                                                        \
        Real x = a * c - b * d, y = a * d + b * c;                                                           \
        if (x != x && y != y) {                                                                              \
            int is_infinite = __builtin_isinf(a) || __builtin_isinf(b) || __builtin_isinf(c) ||              \
                              __builtin_isinf(d) || __builtin_isinf(a * c) || __builtin_isinf(b * d) ||      \
                              __builtin_isinf(a * d) || __builtin_isinf(b * c);                              \
            if (is_infinite) {                                                                               \
                simplify_##letter(&a, &b);                                                                   \
                simplify_##letter(&c, &d);                                                                   \
                x = __builtin_inff() * (a * c - b * d), y = __builtin_inff() * (a * d + b * c);              \
            }                                                                                                \
        }                                                                                                    \
        return __builtin_complex(x, y);                                                                      \
    }                                                                                                        \
    /* Whether products and quotients of three such values stay normal. */                                   \
    static int is_moderate_##letter(Real value)                                                              \
    {                                                                                                        \
        return value == 0 ||                                                                                 \
               (__builtin_fabs##suffix(value) < moderate && __builtin_fabs##suffix(value) > 1 / moderate);   \
    }                                                                                                        \
    /* a * b + c * d, divided by 2 to the `*exponent`, for any finite values. */                             \
    static Real scaled_dot_##letter(Real a, Real b, Real c, Real d, int *exponent)                           \
    {                                                                                                        \
        int of_a, of_b, of_c, of_d;                                                                          \
        Real left = __builtin_frexp##suffix(a, &of_a) * __builtin_frexp##suffix(b, &of_b);                   \
        Real right = __builtin_frexp##suffix(c, &of_c) * __builtin_frexp##suffix(d, &of_d);                  \
        *exponent = right == 0 || (left != 0 && of_a + of_b > of_c + of_d) ? of_a + of_b : of_c + of_d;      \
        return __builtin_ldexp##suffix(left, of_a + of_b - *exponent) +                                      \
               __builtin_ldexp##suffix(right, of_c + of_d - *exponent);                                      \
    }                                                                                                        \
    __attribute__((cold, noinline)) static Real _Complex divide_extremes_##letter(Real a, Real b, Real c,    \
                                                                                  Real d)                    \
    {                                                                                                        \
        int of_x, of_y, of_norm;                                                                             \
        Real norm = scaled_dot_##letter(c, c, d, d, &of_norm);                                               \
        Real x = scaled_dot_##letter(a, c, b, d, &of_x) / norm,                                              \
             y = scaled_dot_##letter(b, c, -a, d, &of_y) / norm;                                             \
        return __builtin_complex(__builtin_ldexp##suffix(x, of_x - of_norm),                                 \
                                 __builtin_ldexp##suffix(y, of_y - of_norm));                                \
    }                                                                                                        \
    /* Smith's method, unless its steps could leave the range where the result does not. */                  \
    Real _Complex __div##letter##c3(Real a, Real b, Real c, Real d)                                          \
    {                                                                                                        \
        if (!(is_moderate_##letter(a) && is_moderate_##letter(b) && is_moderate_##letter(c) &&               \
              is_moderate_##letter(d)) &&                                                                    \
            __builtin_isfinite(a) && __builtin_isfinite(b) && __builtin_isfinite(c) &&                       \
            __builtin_isfinite(d) && (c != 0 || d != 0))                                                     \
            return divide_extremes_##letter(a, b, c, d);                                                     \
        Real x, y;                                                                                           \
        if ((c < 0 ? -c : c) < (d < 0 ? -d : d)) {                                                           \
            Real ratio = c / d, scale = c * ratio + d;                                                       \
            x = (a * ratio + b) / scale, y = (b * ratio - a) / scale;                                        \
        } else {                                                                                             \
            Real ratio = d / c, scale = d * ratio + c;                                                       \
            x = (b * ratio + a) / scale, y = (b - a * ratio) / scale;                                        \
        }                                                                                                    \
        if (x == x || y == y)                                                                                \
            return __builtin_complex(x, y);                                                                  \
        if (c == 0 && d == 0)                                                                                \
            return __builtin_complex(a / c, b / c);                                                          \
        Real scale = __builtin_inff();                                                                       \
        if ((__builtin_isinf(a) || __builtin_isinf(b)) && __builtin_isfinite(c) && __builtin_isfinite(d))    \
            simplify_##letter(&a, &b);                                                                       \
        else if ((__builtin_isinf(c) || __builtin_isinf(d)) && __builtin_isfinite(a) &&                      \
                 __builtin_isfinite(b))                                                                      \
            simplify_##letter(&c, &d), scale = 0;                                                            \
        else                                                                                                 \
            return __builtin_complex(x, y);                                                                  \
        return __builtin_complex(scale * (a * c + b * d), scale * (b * c - a * d));                          \
    }                                                                                                        \
    Real __powi##letter##f2(Real base, int exponent)                                                         \
    {                                                                                                        \
        Real power = 1;                                                                                      \
        for (unsigned rest = exponent < 0 ? -(unsigned)exponent : (unsigned)exponent; rest; rest >>= 1) {    \
            if (rest & 1)                                                                                    \
                power *= base;                                                                               \
            base *= base;                                                                                    \
        }                                                                                                    \
        return exponent < 0 ? 1 / power : power;                                                             \
    }
DEFINE_ROUTINES(float, s, f, 0x1p40F)
#if __SIZEOF_DOUBLE__ == 8
DEFINE_ROUTINES(double, d, , 0x1p320)
#endif
