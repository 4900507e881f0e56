/* Loops that our own vectoriser takes, and whose copies could claim more than is true. For a little-endian machine. */
int printf(const char *, ...);
#define KERNEL static __attribute__((noinline)) void
#ifndef __clang__
#define __builtin_assume(holds)
#endif
enum { SIZE = 1024, ROW = 17, PITCH = 64 };
typedef int __attribute__((may_alias)) Word;
static _Alignas(int) unsigned char bytes[SIZE];
static unsigned in[SIZE], out[SIZE];
static unsigned char *volatile anywhere = bytes;
static volatile int zero;

static int word_at(const void *place) { return *(const Word *)place; }

/* Only the words that are read are aligned. */
KERNEL some_words(int n)
{
    for (int i = 0; i < n; i++) { /* yes */
        unsigned value = in[i] * in[i] + (in[i] >> 3) * 77;
        value = value * value ^ value >> 5, value = value * value ^ value >> 5, value = value * value ^ value >> 5;
        if (i % 4 == 0)
            value += word_at(bytes + 3 * i);
        out[i] = value;
    }
}

KERNEL no_word(int n, int offset)
{
    for (int i = 0; i < n; i++) /* yes */
        out[i] = in[i] > SIZE ? in[i] + word_at(bytes + offset) : in[i];
}

/* Each row is made from the last. The test for overlap is the same for all three. */
KERNEL few_rows(unsigned char *from, unsigned char *to)
{
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < ROW; x++) /* yes */
            to[y * PITCH + x] = from[y * PITCH + ROW - 1 - x] + 1;
}

/* The same, with a test that folds once the first loop is unrolled. */
KERNEL many_rows(unsigned char *image, int height)
{
    unsigned char *rows[40];
    for (int k = 0, offset = 0; k < 40; k++)
        rows[k] = image + offset, offset += k % 2 ? k : PITCH;
    unsigned char *from = rows[0], *to = rows[1];
    for (int y = 0; y < height; y++)
        for (int x = 0; x < ROW; x++) /* yes */
            to[y * PITCH + x] = from[y * PITCH + ROW - 1 - x] * 3 + 1;
}

/* The divisor is known late, when no phi stands between the loop and the assumption. */
KERNEL assumed(int n)
{
    int divisors[40], i = 0;
    _Bool is_small;
    for (int k = 0, sum = 0; k < 40; k++)
        divisors[k] = sum, sum += k % 2 ? 16 * k : 7;
    do {
        is_small = in[i] < SIZE;
        out[i] = is_small ? in[i] / divisors[1] : 7;
    } while (++i < n); /* yes */
    __builtin_assume(is_small);
}

/* The second store never runs, so neither its type nor its `restrict` says anything of those bytes. */
static inline unsigned fill_row(unsigned *row, float *restrict marks, int wanted)
{
    for (int i = 0; i < 16; i++) { /* yes */
        row[i] = in[i] * 3;
        if (in[i + 16] == ~0u)
            marks[i] = 1.5f;
    }
    return row[wanted];
}

static __attribute__((noinline)) unsigned written_back(void *restrict row, int wanted)
{
    return fill_row(row, row, wanted);
}

/* Each entry overwrites the byte that the next one starts from. No call could reach `row` unless it is given it. */
KERNEL next_entry(unsigned char *restrict row, int entries, unsigned length)
{
    out[0] = row[0];
    int start = 0;
    do {
        int next = start + ((zero & 7) | 1);
        row[next] = entries;
        for (int i = (length & 255) + 64; i > 0; i--) /* yes */
            row[start + i] += row[start] ^ 5;
        start = next;
    } while (--entries);
}

KERNEL show(void)
{
    unsigned total = 0;
    for (int i = 0; i < SIZE + zero; i++)
        total = total * 31 + bytes[i] + 7 * out[i], bytes[i] = 5 * i, in[i] = i;
    printf("%x\n", total);
}

int main(void)
{
    show();
    for (int round = 0; round < 99; round++)
        some_words(203 + zero);
    show();
    for (int round = 0; round < 99; round++)
        no_word(203 + zero, 1 + zero);
    show();
    for (int round = 0; round < 9999; round++)
        bytes[round % ROW] += round, few_rows(anywhere, anywhere + PITCH);
    show();
    for (int round = 0; round < 99; round++)
        bytes[round % ROW] += round, many_rows(anywhere, 12 + zero), assumed(203 + zero);
    show();
    for (int round = 0; round < 999; round++)
        in[round % 16] += round, in[40] += written_back(out + zero, round % 16 + zero);
    printf("%x\n", in[40]);
    next_entry(anywhere, 100 + zero, zero);
    show();
}
