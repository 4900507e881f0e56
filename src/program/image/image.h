/* The contents of a memory as rows of bits: made from a program, read back into one, and kept in the file
 * formats of OpenASIP's generatebits. */
#ifndef PROGRAM_IMAGE_IMAGE_H
#define PROGRAM_IMAGE_IMAGE_H
#include "program/image/encoding.h"
#include "program/program.h"

enum { IMAGE_LIMIT_BITS = 1 << 28 };

typedef struct {
    uint32_t width_bits, row_count;
    uint8_t *bytes; /* each row from a new byte, its rightmost bit first */
} Image;

/* image.c. Makes rows of zeros; fails, with an error at `place`, beyond IMAGE_LIMIT_BITS. */
bool image_create(Arena *arena, uint32_t width_bits, uint64_t row_count, Image *image, Place place,
                  Diagnostics *diagnostics);
uint8_t *image_row(const Image *image, uint32_t row);
/* The bits from `offset_bits` on, counted from the right. A field of more than 64 has zeros on the left. */
void row_put(uint8_t *row, uint32_t offset_bits, uint32_t width_bits, uint64_t value);
uint64_t row_get(const uint8_t *row, uint32_t offset_bits, uint32_t width_bits);

/* encode.c. The program is loadable. Each row is decoded again, so an encoding that is ambiguous for it is an
 * error. An address of code gets the instruction space's `min-address` added, here and in data. */
bool image_encode(Arena *arena, const Encoding *encoding, const Program *program, Image *image,
                  Diagnostics *diagnostics);
/* decode.c. Appends the instructions to `program`. `path` is for messages. */
bool image_decode(Arena *arena, const Encoding *encoding, const Image *image, const char *path,
                  Program *program, Diagnostics *diagnostics);
/* Overwrites `instruction`, reusing its room. Returns NULL, or why the bits are no instruction. */
const char *instruction_decode(Arena *arena, const Encoding *encoding, const uint8_t *row,
                               Instruction *instruction);

/* data.c */
typedef struct {
    SpaceId space;
    uint64_t first_address;
    uint32_t row_maus;
} DataLayout;

/* Ends with the last initialised data of the space. */
bool image_encode_data(Arena *arena, const Program *program, DataLayout layout, Image *image,
                       Diagnostics *diagnostics);
/* Appends a section to `program`, unless the image is empty. */
void image_decode_data(Arena *arena, const Image *image, DataLayout layout, Program *program);

/* image_write.c and image_read.c */
typedef enum {
    IMAGE_ASCII,
    IMAGE_BINARY,
    IMAGE_HEX,
    IMAGE_BIN2N,
    IMAGE_MIF,
    IMAGE_COE,
    IMAGE_ARRAY,
    IMAGE_VHDL,
    IMAGE_FORMAT_COUNT
} ImageFormat;
extern const char *const image_format_names[IMAGE_FORMAT_COUNT];

/* `package` names the VHDL package. Data differs from instructions in small ways, such as its last line end.
 */
void image_format(const Image *image, ImageFormat format, bool is_data, const char *package, Text *text);
/* `bytes` is followed by a NUL. */
bool image_parse(Arena *arena, ImageFormat format, uint32_t width_bits, const char *path, const char *bytes,
                 size_t length, Image *image, Diagnostics *diagnostics);
uint32_t image_bin2n_row_bytes(uint32_t width_bits);
#endif
