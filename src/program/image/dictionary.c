#include "program/image/dictionary.h"

#include "program/checker.h"
#include "support/bits.h"
#include "support/bitset.h"

/* Wider pieces seldom repeat, and the search grows with the square of their fields. */
enum { PIECE_FIELD_LIMIT = 24 };

static IdArray list_borders(Arena *arena, const Encoding *encoding)
{
    const Machine *machine = encoding->machine;
    BitSet set = bitset_create(arena, encoding->width_bits + 1);
    bitset_add(set, 0);
    bitset_add(set, encoding->width_bits);
    bitset_add(set, encoding->selector.offset_bits);
    ARRAY_EACH (field, encoding->register_fields)
        bitset_add(set, field->field.offset_bits);
    for (uint32_t slot = 0; slot < machine->immediate_slots.count; slot++)
        bitset_add(set, encoding->immediate_slots[slot].offset_bits);
    for (BusId bus = 0; bus < machine->buses.count; bus++) {
        bitset_add(set, encoding->slots[bus].guard_field.offset_bits);
        bitset_add(set, encoding->slots[bus].source.field.offset_bits);
        bitset_add(set, encoding->slots[bus].destination.field.offset_bits);
    }
    IdArray borders = {0};
    BITSET_EACH (border, set)
        ARRAY_PUSH(arena, borders, border);
    return borders;
}

static void copy_bits(uint8_t *to, uint32_t to_offset, const uint8_t *from, uint32_t from_offset,
                      uint32_t bits)
{
    for (uint32_t done = 0; done < bits; done += 64)
        row_put(to, to_offset + done, MIN(bits - done, 64),
                row_get(from, from_offset + done, MIN(bits - done, 64)));
}

/* Rows that have the same number agree in some bits. Renumbers them, in the order of first use, so that they
 * also agree in these. Returns how many numbers there are. */
static uint32_t refine(Arena *scratch, const Image *image, uint32_t offset_bits, uint32_t bits,
                       uint32_t *numbers)
{
    uint32_t count = 0;
    for (uint32_t done = 0; done < bits; done += 32) {
        ArenaMark start = arena_mark(scratch);
        Map seen = {.arena = scratch};
        count = 0;
        for (uint32_t row = 0; row < image->row_count; row++) {
            uint64_t key = (uint64_t)numbers[row] << 32 |
                           row_get(image_row(image, row), offset_bits + done, MIN(bits - done, 32));
            if ((numbers[row] = map_get_number(&seen, key)) == NO_ID)
                map_put_number(&seen, key, numbers[row] = count++);
        }
        arena_release(scratch, start);
    }
    return count;
}

typedef struct {
    uint64_t total_bits;
    uint32_t start; /* the border at which the last piece starts */
    bool has_values;
} Cut;

/* By border: the best way to cut the bits on its right. */
static Cut *find_cuts(Arena *scratch, const Image *image, IdArray borders)
{
    Cut *best = ARENA_NEW(scratch, Cut, borders.count);
    for (uint32_t end = 1; end < borders.count; end++)
        best[end].total_bits = UINT64_MAX;
    for (uint32_t start = 0; start + 1 < borders.count; start++) {
        ArenaMark mark = arena_mark(scratch);
        uint32_t *numbers = ARENA_NEW(scratch, uint32_t, image->row_count);
        for (uint32_t end = start + 1; end < borders.count && end - start <= PIECE_FIELD_LIMIT; end++) {
            uint64_t bits = borders.items[end] - borders.items[start], rows = image->row_count;
            uint64_t count = refine(scratch, image, borders.items[end - 1],
                                    borders.items[end] - borders.items[end - 1], numbers);
            uint64_t plain = rows * bits,
                     packed = count ? rows * bits_length(count - 1) + count * bits : plain;
            if (best[start].total_bits + MIN(plain, packed) < best[end].total_bits)
                best[end] = (Cut){best[start].total_bits + MIN(plain, packed), start, packed < plain};
        }
        arena_release(scratch, mark);
    }
    return best;
}

static Image empty_image(Arena *arena, uint32_t width_bits, uint32_t row_count)
{
    return (Image){width_bits, row_count, arena_allocate(arena, row_count, (width_bits + 7) / 8)};
}

static void pack_piece(Arena *arena, Arena *scratch, const Image *image, bool has_values,
                       DictionaryPiece *piece, Image *packed)
{
    uint32_t *numbers = ARENA_NEW(scratch, uint32_t, image->row_count), offset_bits = packed->width_bits;
    uint32_t count = has_values ? refine(scratch, image, piece->offset_bits, piece->width_bits, numbers) : 0;
    piece->values = empty_image(arena, piece->width_bits, count);
    piece->packed_bits = has_values ? bits_length(count - 1) : piece->width_bits;
    Image wider = empty_image(arena, offset_bits + piece->packed_bits, image->row_count);
    for (uint32_t row = 0; row < image->row_count; row++) {
        copy_bits(image_row(&wider, row), 0, image_row(packed, row), 0, offset_bits);
        if (has_values)
            row_put(image_row(&wider, row), offset_bits, piece->packed_bits, numbers[row]);
        copy_bits(has_values ? image_row(&piece->values, numbers[row]) : image_row(&wider, row),
                  has_values ? 0 : offset_bits, image_row(image, row), piece->offset_bits, piece->width_bits);
    }
    *packed = wider;
}

const Dictionary *dictionary_create(Arena *arena, const Encoding *encoding, const Image *image)
{
    Arena *scratch = arena_create();
    IdArray borders = list_borders(scratch, encoding), ends = {0};
    const Cut *cuts = find_cuts(scratch, image, borders);
    for (uint32_t end = borders.count - 1; end; end = cuts[end].start)
        ARRAY_PUSH(scratch, ends, end);
    Dictionary *dictionary = ARENA_NEW(arena, Dictionary, 1);
    dictionary->packed = empty_image(arena, 0, image->row_count);
    for (uint32_t i = ends.count; i--;) {
        Cut cut = cuts[ends.items[i]];
        DictionaryPiece piece = {.offset_bits = borders.items[cut.start],
                                 .width_bits = borders.items[ends.items[i]] - borders.items[cut.start]};
        pack_piece(arena, scratch, image, cut.has_values, &piece, &dictionary->packed);
        dictionary->table_bits += (uint64_t)piece.values.row_count * piece.width_bits;
        ARRAY_PUSH(arena, dictionary->pieces, piece);
    }
    if (!dictionary->packed.width_bits)
        dictionary->packed = empty_image(arena, 1, image->row_count);
    arena_destroy(scratch);
    return dictionary;
}

const Dictionary *dictionary_of_program(Arena *arena, const Program *program, Diagnostics *diagnostics)
{
    const Encoding *encoding = encoding_default(arena, program->machine, diagnostics);
    Image image;
    if (!encoding || !program_check_loadable(program, diagnostics) ||
        !image_encode(arena, encoding, program, &image, diagnostics))
        return NULL;
    return dictionary_create(arena, encoding, &image);
}

bool dictionary_expand(Arena *arena, const Dictionary *dictionary, const Image *packed, const char *path,
                       Image *image, Diagnostics *diagnostics)
{
    const DictionaryPiece *last = &ARRAY_LAST(dictionary->pieces);
    if (!image_create(arena, last->offset_bits + last->width_bits, packed->row_count, image, (Place){path, 0},
                      diagnostics))
        return false;
    for (uint32_t row = 0; row < packed->row_count; row++) {
        uint32_t offset_bits = 0;
        ARRAY_EACH (piece, dictionary->pieces) {
            const uint8_t *from = image_row(packed, row);
            if (piece->values.row_count) {
                uint64_t number = row_get(from, offset_bits, piece->packed_bits);
                if (number >= piece->values.row_count)
                    return diagnostics_error(diagnostics, (Place){path, 0},
                                             "instruction %u is not in the dictionary; name the program that "
                                             "the image was made from",
                                             row);
                from = image_row(&piece->values, (uint32_t)number);
            }
            copy_bits(image_row(image, row), piece->offset_bits, from,
                      piece->values.row_count ? 0 : offset_bits, piece->width_bits);
            offset_bits += piece->packed_bits;
        }
    }
    return true;
}
