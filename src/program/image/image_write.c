/* Writes images in the file formats of OpenASIP's generatebits. */
#include "program/image/image.h"
#include "support/bits.h"

const char *const image_format_names[IMAGE_FORMAT_COUNT] = {"ascii", "binary", "hex",   "bin2n",
                                                            "mif",   "coe",    "array", "vhdl"};

uint32_t image_bin2n_row_bytes(uint32_t width_bits)
{
    return MAX(8, UINT32_C(1) << bits_length(width_bits - 1)) / 8;
}

/* A row past the last is zero. */
static void write_digits(const Image *image, uint32_t row, uint32_t digit_bits, Text *text)
{
    for (uint32_t digit = (image->width_bits + digit_bits - 1) / digit_bits; digit--;) {
        uint32_t offset_bits = digit * digit_bits;
        uint64_t value = row < image->row_count ? row_get(image_row(image, row), offset_bits,
                                                          MIN(digit_bits, image->width_bits - offset_bits))
                                                : 0;
        text_append_bytes(text, &"0123456789abcdef"[value], 1);
    }
}

static void write_rows(const Image *image, uint32_t count, uint32_t digit_bits, const char *first,
                       const char *between, const char *last, Text *text)
{
    for (uint32_t row = 0; row < count; row++) {
        text_append(text, row ? between : first);
        write_digits(image, row, digit_bits, text);
    }
    text_append(text, count ? last : "");
}

static void write_packed(const Image *image, Text *text)
{
    uint8_t byte = 0;
    uint32_t filled_bits = 0;
    for (uint32_t row = 0; row < image->row_count; row++)
        for (uint32_t bit = image->width_bits; bit--;) {
            byte |= (uint8_t)(row_get(image_row(image, row), bit, 1) << (7 - filled_bits));
            if (++filled_bits < 8)
                continue;
            text_append_bytes(text, &byte, 1);
            filled_bits = byte = 0;
        }
    text_append_bytes(text, &byte, filled_bits != 0);
}

static void write_padded(const Image *image, Text *text)
{
    uint32_t used_bytes = (image->width_bits + 7) / 8;
    for (uint32_t row = 0; row < image->row_count; row++) {
        text_append_bytes(text, image_row(image, row), used_bytes);
        for (uint32_t i = used_bytes; i < image_bin2n_row_bytes(image->width_bits); i++)
            text_append_bytes(text, "", 1);
    }
}

static void write_mif(const Image *image, uint32_t count, Text *text)
{
    text_format(text,
                "-- Memory initialization file\nWIDTH = %u;\nDEPTH = %u;\nADDRESS_RADIX = DEC;\nDATA_RADIX = "
                "BIN;\n\nCONTENT BEGIN\n",
                image->width_bits, count);
    for (uint32_t row = 0; row < count; row++) {
        text_format(text, "%u   :   ", row);
        write_digits(image, row, 1, text);
        text_append(text, ";\n");
    }
    text_append(text, "END;\n");
}

/* An aggregate of one element must name its index. */
static void write_vhdl(const Image *image, uint32_t count, const char *memory, const char *package,
                       Text *text)
{
    text_format(text,
                "library ieee;\nuse ieee.std_logic_1164.all;\n\npackage %s is\n"
                "  type std_logic_%s_matrix is array (natural range <>) of std_logic_vector(%u downto 0);\n"
                "  constant %s_array : std_logic_%s_matrix := (%s\n",
                package, memory, image->width_bits - 1, memory, memory, count == 1 ? "0 =>" : "");
    write_rows(image, count, 1, "\"", "\",\n\"", "\");\n", text);
    text_format(text, "end %s;\n", package);
}

void image_format(const Image *image, ImageFormat format, bool is_data, const char *package, Text *text)
{
    uint32_t count = MAX(image->row_count, 1); /* for the formats that cannot be empty */
    switch (format) {
    case IMAGE_ASCII:
        write_rows(image, image->row_count, 1, "", "\n", is_data ? "" : "\n", text);
        break;
    case IMAGE_BINARY:
        write_packed(image, text);
        break;
    case IMAGE_HEX:
        write_rows(image, count, 4, "", "\n", "\n", text);
        break;
    case IMAGE_BIN2N:
        write_padded(image, text);
        break;
    case IMAGE_MIF:
        write_mif(image, count, text);
        break;
    case IMAGE_COE:
        write_rows(
            image, count, 1,
            "; Created by generatebits\nmemory_initialization_radix=2;\nmemory_initialization_vector=\n",
            ",\n", ";\n", text);
        break;
    case IMAGE_ARRAY:
        write_rows(image, count, 1, "\"", "\",\n\"", "\"", text);
        break;
    default:
        write_vhdl(image, count, is_data ? "dmem" : "imem", package, text);
    }
}
