/* The allocator, built for the host, on a heap that it shares with another user of _sbrk. */
#include "subject.h"

#include <malloc.h>

#define malloc our_malloc
#define free our_free
#define realloc our_realloc
#define calloc our_calloc
#define memalign our_memalign
#define aligned_alloc our_aligned_alloc
#define posix_memalign our_posix_memalign
#define malloc_usable_size our_malloc_usable_size
#define _malloc_r(...) NULL
#define _realloc_r(...) NULL
#define _calloc_r(...) NULL
#define _memalign_r(...) NULL
#define _free_r(...) (void)0
#include "runtime/libc/heap.c" /* NOLINT(bugprone-suspicious-include) */

enum { HEAP_BYTES = 1 << 17, SLOT_COUNT = 300, STEPS = 60000 };
static _Alignas(64) char heap[HEAP_BYTES];
static size_t heap_top;

void *_sbrk(ptrdiff_t change)
{
    if ((size_t)change > HEAP_BYTES - heap_top)
        return (void *)-1; /* NOLINT(performance-no-int-to-ptr) */
    heap_top += change;
    return heap + heap_top - change;
}

static void empty_heap(void)
{
    memset(bins, 0, sizeof bins);
    memset(heap, 0xff, sizeof heap);
    last_header = NULL, used_bins = 0, heap_top = 3;
}

typedef struct {
    unsigned char *bytes, mark;
    size_t size;
} Slot;

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char mark)
{
    return !size || (bytes[0] == mark && !memcmp(bytes, bytes + 1, size - 1));
}

/* Returns how many requests failed. */
static int use_at_random(Random *random, bool shares_heap)
{
    Slot slots[SLOT_COUNT] = {0}, foreign = {0};
    int failures = 0;
    for (int step = 0; step < STEPS; step++) {
        Slot *slot = &slots[random_next(random) % SLOT_COUNT];
        size_t size = 1 + random_next(random) % (2U << random_next(random) % 13), alignment = UNIT;
        CU_ASSERT_FATAL(is_filled(slot->bytes, slot->size, slot->mark));
        CU_ASSERT_FATAL(is_filled(foreign.bytes, foreign.size, 0));
        if (shares_heap && step % 37 == 0 && heap_top < HEAP_BYTES / 2)
            foreign = (Slot){.bytes = memset(_sbrk(step % 11), 0, step % 11), .size = step % 11};
        unsigned char *bytes;
        if (step % 4 == 0) {
            if ((bytes = realloc(slot->bytes, size)))
                CU_ASSERT_FATAL(is_filled(bytes, size < slot->size ? size : slot->size, slot->mark));
        } else {
            free(slot->bytes);
            *slot = (Slot){0};
            alignment <<= step % 4 == 1 ? step / 4 % 6 : 0;
            bytes = step % 4 == 2 ? calloc(size, 1) : memalign(alignment, size);
            CU_ASSERT_FATAL(!bytes || step % 4 != 2 || is_filled(bytes, size, 0));
        }
        failures += !bytes;
        if (!bytes)
            continue;
        CU_ASSERT_FATAL((uintptr_t)bytes % alignment == 0 && malloc_usable_size(bytes) >= size);
        *slot = (Slot){bytes, (unsigned char)step, malloc_usable_size(bytes)};
        memset(bytes, slot->mark, slot->size);
    }
    for (Slot *slot = slots; slot < slots + SLOT_COUNT; slot++)
        free(slot->bytes);
    return failures;
}

static void blocks_stay_apart_and_all_join_again(void)
{
    Random random = {1};
    empty_heap();
    CU_ASSERT(use_at_random(&random, false) > 0);
    CU_ASSERT_PTR_NOT_NULL(malloc(HEAP_BYTES - 2 * SMALLEST));
    empty_heap();
    use_at_random(&random, true);
}

static void last_block_grows_in_place(void)
{
    empty_heap();
    void *first = malloc(1);
    for (size_t size = 2; size < HEAP_BYTES - 2 * SMALLEST; size += size / 8 + 1)
        CU_ASSERT_PTR_EQUAL(realloc(first, size), first);
}

static void full_heap_gives_any_block_that_fits(void)
{
    empty_heap();
    void *holes[3 * SHORT_SEARCH];
    for (int index = 0; index < 3 * SHORT_SEARCH; index++)
        holes[index] = malloc(index ? 600 : 900), malloc(1);
    while (malloc(1))
        ;
    for (int index = 0; index < 3 * SHORT_SEARCH; index++)
        free(holes[index]);
    CU_ASSERT_PTR_EQUAL(malloc(900), holes[0]);
}

static void absurd_sizes_fail(void)
{
    empty_heap();
    void *block = malloc(8);
    for (size_t less = 0; less < 64; less++)
        for (size_t size = SIZE_MAX - less; size > SIZE_MAX / 4; size /= 2)
            CU_ASSERT(!malloc(size) && !realloc(block, size) && !memalign(SIZE_MAX / 2 + 1, size) &&
                      !calloc(size, 8));
    CU_ASSERT_EQUAL(errno, ENOMEM);
}

int main(void)
{
    return UNIT_RUN(UNIT(blocks_stay_apart_and_all_join_again), UNIT(last_block_grows_in_place),
                    UNIT(full_heap_gives_any_block_that_fits), UNIT(absurd_sizes_fail));
}
