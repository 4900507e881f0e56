/* Reads images. The text formats are read as they are written: a row a line, in order. */
#include "program/image/image.h"
#include "support/bits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    ImageFormat format;
    uint32_t width_bits;
    Place place;
    Image *image;
    Diagnostics *diagnostics;
} Reader;

static bool refuse_size(const Reader *reader, size_t length)
{
    return diagnostics_error(
        reader->diagnostics, reader->place,
        "%zu bytes are no whole number of %u-bit rows; the image is cut, or for another machine", length,
        reader->width_bits);
}

static bool read_packed(const Reader *reader, const uint8_t *bytes, size_t length)
{
    if (length * 8 % reader->width_bits >= 8)
        return refuse_size(reader, length);
    if (!image_create(reader->arena, reader->width_bits, length * 8 / reader->width_bits, reader->image,
                      reader->place, reader->diagnostics))
        return false;
    size_t position = 0;
    for (uint32_t row = 0; row < reader->image->row_count; row++)
        for (uint32_t bit = reader->width_bits; bit--; position++)
            row_put(image_row(reader->image, row), bit, 1, bytes[position / 8] >> (7 - position % 8));
    return true;
}

static bool read_padded(const Reader *reader, const uint8_t *bytes, size_t length)
{
    size_t row_bytes = image_bin2n_row_bytes(reader->width_bits);
    if (length % row_bytes)
        return refuse_size(reader, length);
    if (!image_create(reader->arena, reader->width_bits, length / row_bytes, reader->image, reader->place,
                      reader->diagnostics))
        return false;
    for (uint32_t row = 0; row < reader->image->row_count; row++)
        memcpy(image_row(reader->image, row), bytes + row * row_bytes, (reader->width_bits + 7) / 8);
    return true;
}

/* Where the line's row starts, or NULL for a line that has none. A row of a MIF that is out of order starts
 * badly. */
static const char *find_row(ImageFormat format, const char *line, uint32_t row)
{
    line += strspn(line, " \t");
    if (strchr("\r\n", *line))
        return NULL;
    if (format == IMAGE_ASCII || format == IMAGE_HEX)
        return line;
    if (format == IMAGE_ARRAY || format == IMAGE_VHDL)
        return *line == '"' ? line + 1 : NULL;
    if (!isdigit((unsigned char)*line))
        return NULL;
    if (format == IMAGE_COE)
        return line;
    char *end;
    return strtoul(line, &end, 10) == row ? end + strspn(end, " \t:") : ":";
}

static bool read_row(const Reader *reader, const char *digits, uint8_t *row)
{
    uint32_t digit_bits = reader->format == IMAGE_HEX ? 4 : 1,
             count = (reader->width_bits + digit_bits - 1) / digit_bits;
    if (strspn(digits, digit_bits == 4 ? "0123456789abcdefABCDEF" : "01") != count ||
        !strchr("\r\n", digits[count + strspn(digits + count, " \t\",;)")]))
        return diagnostics_error(
            reader->diagnostics, reader->place,
            "expected the next row, of %u %s digits; is the image for this machine, and in the format '%s'?",
            count, digit_bits == 4 ? "hexadecimal" : "binary", image_format_names[reader->format]);
    for (uint32_t i = 0; row && i < count; i++) {
        uint32_t offset_bits = (count - 1 - i) * digit_bits;
        int digit = tolower((unsigned char)digits[i]);
        row_put(row, offset_bits, MIN(digit_bits, reader->width_bits - offset_bits),
                (uint64_t)(digit >= 'a' ? digit - 'a' + 10 : digit - '0'));
    }
    return true;
}

/* Only counts and checks them while the image has no rows. Returns their number, or NO_ID after an error. */
static uint32_t read_rows(Reader *reader, const char *text)
{
    uint32_t count = 0;
    for (reader->place.line = 1; *text; reader->place.line++) {
        const char *digits = find_row(reader->format, text, count);
        if (digits &&
            !read_row(reader, digits, reader->image->row_count ? image_row(reader->image, count) : NULL))
            return NO_ID;
        count += digits != NULL;
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    reader->place.line = 0;
    return count;
}

bool image_parse(Arena *arena, ImageFormat format, uint32_t width_bits, const char *path, const char *bytes,
                 size_t length, Image *image, Diagnostics *diagnostics)
{
    Reader reader = {arena, format, width_bits, {path, 0}, image, diagnostics};
    if (format == IMAGE_BINARY || format == IMAGE_BIN2N)
        return (format == IMAGE_BINARY ? read_packed : read_padded)(&reader, (const uint8_t *)bytes, length);
    if (strlen(bytes) != length)
        return diagnostics_error(
            diagnostics, reader.place,
            "this is not ASCII or UTF-8 text; save it so, or name its format with --format");
    bytes += text_mark_length(bytes);
    *image = (Image){0};
    uint32_t count = read_rows(&reader, bytes);
    if (count == 0 && format != IMAGE_ASCII)
        return diagnostics_error(diagnostics, reader.place, "there is no row in the format '%s'",
                                 image_format_names[format]);
    return count != NO_ID && image_create(arena, width_bits, count, image, reader.place, diagnostics) &&
           read_rows(&reader, bytes) == count;
}
