/* GCN's formatted buffer accesses. `format` is the last word of a buffer descriptor: three bits for each
 * component's source, then the number format from bit 12 and the data format from bit 15. */
#include <stdbool.h>
#include <stdint.h>

enum { UNORM, SNORM, USCALED, SSCALED, UINT, SINT, SNORM_OPENGL, FLOAT };
enum { SELECT_ONE = 1, SELECT_X = 4, SELECT_W = 7 };

uint32_t __tta_gcn_load_component(const uint8_t *element, uint32_t format, uint32_t component);
void __tta_gcn_store_component(uint8_t *element, uint32_t format, uint32_t component, uint32_t value);

typedef union {
    uint32_t bits;
    float real;
} Word;

typedef struct {
    uint32_t low_bit, width_bits; /* no width if the element has no such component */
    uint32_t mask, number_format, select;
} Field;

static Field find_field(uint32_t format, uint32_t component)
{
    static const uint8_t widths[16][4] = {{0},
                                          {8},
                                          {16},
                                          {8, 8},
                                          {32},
                                          {16, 16},
                                          {11, 11, 10},
                                          {10, 11, 11},
                                          {2, 10, 10, 10},
                                          {10, 10, 10, 2},
                                          {8, 8, 8, 8},
                                          {32, 32},
                                          {16, 16, 16, 16},
                                          {32, 32, 32},
                                          {32, 32, 32, 32}};
    const uint8_t *width = widths[format >> 15 & 15];
    Field field = {.number_format = format >> 12 & 7, .select = format >> 3 * component & 7};
    for (uint32_t select = SELECT_X; select <= field.select; select++) {
        field.low_bit += field.width_bits;
        field.width_bits = width[select - SELECT_X];
    }
    field.mask = field.width_bits ? UINT32_MAX >> (32 - field.width_bits) : 0;
    return field;
}

/* The small floats have five bits of exponent, and only the half has a sign. */
static uint32_t fraction_bits(Field field)
{
    return field.width_bits == 16 ? 10 : field.width_bits - 5;
}

static uint32_t widen_float(Field field, uint32_t small)
{
    uint32_t size = (small & 0x7fff) << (23 - fraction_bits(field)), sign = (small & 0x8000) << 16;
    return sign | (size >= 31 << 23 ? size | 0x7f800000 : (Word){.real = (Word){size}.real * 0x1p112f}.bits);
}

static uint32_t narrow_float(Field field, uint32_t wide)
{
    uint32_t dropped = 23 - fraction_bits(field), size = wide & 0x7fffffff, infinity = 31 << 23;
    if (size > 0x7f800000)
        return (infinity | 1 << 22) >> dropped;
    if (size != wide && field.width_bits != 16)
        return 0;
    size = (Word){.real = (Word){size}.real * 0x1p-112f}.bits;
    size += (1 << (dropped - 1)) - 1 + (size >> dropped & 1);
    return (size < infinity ? size : infinity) >> dropped | (wide >> 16 & 0x8000);
}

static uint32_t unpack(Field field, uint32_t raw)
{
    int32_t extended = (int32_t)(raw << (32 - field.width_bits)) >> (32 - field.width_bits);
    switch (field.number_format) {
    case UNORM:
        return (Word){.real = (float)raw / (float)field.mask}.bits;
    case SNORM:
        return (Word){.real = raw == field.mask / 2 + 1 ? -1 : (float)extended / (float)(field.mask / 2)}
            .bits;
    case SNORM_OPENGL:
        return (Word){.real = (2 * (float)extended + 1) / (float)field.mask}.bits;
    case USCALED:
        return (Word){.real = (float)raw}.bits;
    case SSCALED:
        return (Word){.real = (float)extended}.bits;
    case SINT:
        return extended;
    default:
        return field.number_format == UINT || field.width_bits == 32 || field.width_bits < 10
                   ? raw
                   : widen_float(field, raw);
    }
}

static uint32_t round_into(Field field, float value, bool is_signed)
{
    uint32_t most = field.mask >> is_signed, least = !is_signed                     ? 0
                                                     : field.number_format == SNORM ? -most
                                                                                    : ~most;
    if (value != value)
        return 0;
    if (value >= (float)most || value <= (float)(int32_t)least)
        return value > 0 ? most : least;
    return value < 0 ? -(uint32_t)(0.5f - value) : (uint32_t)(value + 0.5f);
}

static uint32_t pack(Field field, uint32_t value)
{
    float real = (Word){value}.real;
    int32_t most = (int32_t)(field.mask / 2);
    switch (field.number_format) {
    case UNORM:
        return round_into(field, real * (float)field.mask, false);
    case SNORM:
        return round_into(field, real * (float)most, true);
    case SNORM_OPENGL:
        return round_into(field, (real * (float)field.mask - 1) / 2, true);
    case USCALED:
    case SSCALED:
        return round_into(field, real, field.number_format == SSCALED);
    case UINT:
        return value < field.mask ? value : field.mask;
    case SINT:
        return (int32_t)value > most ? most : (int32_t)value < ~most ? ~most : (int32_t)value;
    default:
        return field.width_bits == 32 || field.width_bits < 10 ? value : narrow_float(field, value);
    }
}

/* No field starts within a byte and spans more than four. */
static uint32_t read_bytes(const uint8_t *element, Field field)
{
    uint32_t bytes = 0;
    for (uint32_t i = (field.low_bit + field.width_bits + 7) / 8; i-- > field.low_bit / 8;)
        bytes = bytes << 8 | element[i];
    return bytes;
}

uint32_t __tta_gcn_load_component(const uint8_t *element, uint32_t format, uint32_t component)
{
    Field field = find_field(format, component);
    if (field.width_bits)
        return unpack(field, read_bytes(element, field) >> field.low_bit % 8 & field.mask);
    if (field.select != SELECT_ONE && field.select != SELECT_W)
        return 0;
    return field.number_format == UINT || field.number_format == SINT ? 1 : (Word){.real = 1}.bits;
}

void __tta_gcn_store_component(uint8_t *element, uint32_t format, uint32_t component, uint32_t value)
{
    Field field = find_field(format, component);
    if (!field.width_bits)
        return;
    uint32_t shift = field.low_bit % 8;
    uint32_t bytes = (read_bytes(element, field) & ~(field.mask << shift)) | (pack(field, value) & field.mask)
                                                                                 << shift;
    for (uint32_t i = field.low_bit / 8; 8 * i < field.low_bit + field.width_bits; i++, bytes >>= 8)
        element[i] = (uint8_t)bytes;
}
