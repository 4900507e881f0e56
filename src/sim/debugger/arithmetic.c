/* C's conversions and binary operators. */
#include "sim/debugger/values.h"
#include "support/bits.h"

#include <string.h>

double real_of_bits(uint64_t bits, uint64_t size_bytes)
{
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double real;
    } wide = {bits};
    return size_bytes == sizeof(float) ? narrow.real : wide.real;
}

uint64_t bits_of_real(double real, uint64_t size_bytes)
{
    union {
        float real;
        uint32_t bits;
    } narrow = {(float)real};
    union {
        double real;
        uint64_t bits;
    } wide = {real};
    return size_bytes == sizeof(float) ? narrow.bits : wide.bits;
}

bool arithmetic_convert(Call *call, const Value *value, SourceType type, uint64_t *bits)
{
    if (!value_load(call, value, bits))
        return false;
    bool is_real = value->type.kind == SOURCE_FLOAT;
    double real = is_real                             ? real_of_bits(*bits, value->type.size_bytes)
                  : value->type.kind == SOURCE_SIGNED ? (double)(int64_t)*bits
                                                      : (double)*bits;
    if (type.kind == SOURCE_FLOAT) {
        *bits = bits_of_real(real, type.size_bytes);
        return true;
    }
    if (is_real && !(real >= -0x1p63 && real < 0x1p64))
        return CALL_ERROR(call, "no integer holds %g", real);
    if (is_real)
        *bits = real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
    *bits = bits_extend(*bits, 8 * type.size_bytes, type.kind == SOURCE_SIGNED);
    return true;
}

static SourceType promoted(const Value *value)
{
    bool is_small =
        value->type.size_bytes < INT_BYTES || (value->width_bits && value->width_bits < 8 * INT_BYTES);
    return is_small ? (SourceType){.kind = SOURCE_SIGNED, .size_bytes = INT_BYTES} : value->type;
}

/* A pointer counts as unsigned. */
static SourceType common_type(SourceType first, SourceType second)
{
    if ((first.kind == SOURCE_FLOAT) != (second.kind == SOURCE_FLOAT))
        return first.kind == SOURCE_FLOAT ? first : second;
    if (first.size_bytes != second.size_bytes)
        return first.size_bytes > second.size_bytes ? first : second;
    return first.kind == SOURCE_SIGNED ? second : first;
}

static bool is_comparison(const char *symbol)
{
    return symbol[1] == '=' || (strchr("<>", symbol[0]) && !symbol[1]);
}

static bool compare(const char *symbol, SourceType type, uint64_t a, uint64_t b)
{
    bool is_less = type.kind == SOURCE_SIGNED ? (int64_t)a < (int64_t)b : a < b, is_equal = a == b;
    bool is_greater = !is_less && !is_equal;
    if (type.kind == SOURCE_FLOAT) {
        double x = real_of_bits(a, type.size_bytes), y = real_of_bits(b, type.size_bytes);
        is_less = x<y, is_equal = x == y, is_greater = x> y;
    }
    if (symbol[0] == '!')
        return !is_equal;
    return (symbol[0] == '<' && is_less) || (symbol[0] == '>' && is_greater) ||
           (symbol[1] == '=' && is_equal);
}

static bool calculate_real(Call *call, const char *symbol, uint64_t a, uint64_t b, Value *result)
{
    double x = real_of_bits(a, result->type.size_bytes), y = real_of_bits(b, result->type.size_bytes);
    result->bits = bits_of_real(*symbol == '+'   ? x + y
                                : *symbol == '-' ? x - y
                                : *symbol == '*' ? x * y
                                                 : x / y,
                                result->type.size_bytes);
    return strchr("+-*/", *symbol) || CALL_ERROR(call, "'%s' takes integers", symbol);
}

static bool calculate_integer(Call *call, const char *symbol, uint64_t a, uint64_t b, Value *result)
{
    bool is_signed = result->type.kind == SOURCE_SIGNED;
    __int128 x = is_signed ? (__int128)(int64_t)a : (__int128)a,
             y = is_signed ? (__int128)(int64_t)b : (__int128)b;
    if (strchr("/%", *symbol) && !b)
        return CALL_ERROR(call, "division by zero");
    if (strchr("<>", *symbol) && b >= 8 * result->type.size_bytes)
        return CALL_ERROR(call, "a shift must be by less than the width of its type");
    switch (*symbol) {
    case '+':
        result->bits = a + b;
        break;
    case '-':
        result->bits = a - b;
        break;
    case '*':
        result->bits = a * b;
        break;
    case '/':
        result->bits = (uint64_t)(x / y);
        break;
    case '%':
        result->bits = (uint64_t)(x % y);
        break;
    case '<':
        result->bits = a << b;
        break;
    case '>':
        result->bits = (uint64_t)(x >> b);
        break;
    case '&':
        result->bits = a & b;
        break;
    case '|':
        result->bits = a | b;
        break;
    default:
        result->bits = a ^ b;
    }
    return true;
}

static bool move_pointer(Call *call, const char *symbol, const Value *pointer, const Value *other,
                         Value *result)
{
    uint64_t address, number;
    if (!value_load(call, pointer, &address) || !value_load(call, other, &number))
        return false;
    uint64_t stride = MAX(value_of_type(call, pointer->type.target).type.size_bytes, 1);
    if (other->type.kind == SOURCE_POINTER && *symbol == '-') {
        *result = value_of_bits(SOURCE_SIGNED, sizeof(int64_t),
                                (uint64_t)((__int128)(int64_t)(address - number) / stride));
        return true;
    }
    *result = *pointer;
    result->home = HOME_NONE;
    result->bits = *symbol == '+' ? address + number * stride : address - number * stride;
    return other->type.kind == SOURCE_SIGNED || other->type.kind == SOURCE_UNSIGNED ||
           CALL_ERROR(call, "only an integer can be added to a pointer");
}

bool arithmetic_apply(Call *call, const char *symbol, Value left, Value right, Value *result)
{
    if (left.type.kind == SOURCE_POINTER && strchr("+-", *symbol))
        return move_pointer(call, symbol, &left, &right, result);
    if (right.type.kind == SOURCE_POINTER && *symbol == '+')
        return move_pointer(call, symbol, &right, &left, result);
    bool is_shift = strchr("<>", *symbol) && !is_comparison(symbol);
    SourceType type = is_shift ? promoted(&left) : common_type(promoted(&left), promoted(&right));
    uint64_t a, b;
    if (!value_load(call, &left, &a) || !value_load(call, &right, &b) ||
        !arithmetic_convert(call, &left, type, &a) || !arithmetic_convert(call, &right, type, &b))
        return false;
    if (is_comparison(symbol)) {
        *result = value_of_bits(SOURCE_SIGNED, INT_BYTES, compare(symbol, type, a, b));
        return true;
    }
    *result = value_of_bits(type.kind == SOURCE_POINTER ? SOURCE_UNSIGNED : type.kind, type.size_bytes, 0);
    return type.kind == SOURCE_FLOAT ? calculate_real(call, symbol, a, b, result)
                                     : calculate_integer(call, symbol, a, b, result);
}
