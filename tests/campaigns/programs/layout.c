/* Bit-fields, packed and unaligned data, initialised data, and block moves at every alignment. */
#include "check.h"

typedef struct { int a : 3; unsigned b : 11; int c : 17; _Bool d : 1; long long e : 41; unsigned f : 7; } Fields;
typedef struct __attribute__((packed)) { char a; int32_t b; int16_t c; int64_t d; double e; unsigned f : 19; } Packed;
typedef struct Node { const struct Node *next; const char *name; short weight; } Node;

static Fields fields[3] = {{-1, 2000, -60000, 1, -(1LL << 39), 100}};
static Packed packed[3] = {{1, -2, -3, 1LL << 45, 6.5, 400000}};
static const Node nodes[3] = {{&nodes[2], "first", -1}, {0, "the second" + 4, 2}, {nodes + 1, "third", -300}};
static const Node *volatile first = nodes;
static _Alignas(64) char aligned[3];
static unsigned char bytes[80];

static NOINLINE void mix_fields(const Fields *f, const Packed *p)
{
    mix(f->a), mix(f->b), mix(f->c), mix(f->d), mix(f->e), mix(f->f);
    mix(p->a), mix(p->b), mix(p->c), mix(p->d), mix((int)p->e), mix(p->f);
}

static NOINLINE void change(Fields *f, Packed *p, int by)
{
    f->a ^= by, f->b += by, f->c -= by, f->d = !f->d, f->e += 1000000007LL * by, f->f *= 3;
    p->a ^= by, p->b -= by * 70001, p->c += by, p->d = p->d * 3 + by, p->e += by, p->f += by;
}

static NOINLINE void mix_all(void)
{
    uint32_t sum = 0;
    for (int i = 0; i < COUNT(bytes); i++)
        sum = (sum << 1 | sum >> 31) + bytes[i];
    mix(sum);
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        if (i)
            fields[i] = fields[i - 1], packed[i] = packed[i - 1];
        change(&fields[i], &packed[i], unknown(37 * i + 5));
    }
    for (int i = 0; i < 3; i++)
        mix_fields(&fields[i], &packed[i]);
    report("fields");

    for (const Node *node = first; node; node = node->next)
        mix(node->name[1]), mix(node->weight);
    char *volatile address = aligned;
    mix((uintptr_t)address % 64);
    report("data");

    for (int i = 0; i < COUNT(bytes); i++)
        bytes[i] = random32();
    for (int i = 0; i < 48; i++) {
        uint32_t shape = random32(), step = i % 3 ? 15 : 8;
        unsigned to = shape & step, from = shape >> 4 & step, size = shape >> 8 & (i % 2 ? 31 : 24);
        memmove(bytes + to, bytes + from, size), mix_all();
        memcpy(bytes + 48, bytes + from, size), mix_all();
        bytes[48 + (shape >> 16 & 31)] += shape >> 24;
        int order = memcmp(bytes + 48, bytes + from, size);
        mix((order > 0) - (order < 0));
        memset(bytes + 40 + to, i % 4 ? shape >> 20 : 0, size * 3 / 4), mix_all();
        memcpy(bytes + from, bytes + 50 + to, 11), bytes[to] = shape >> 13;
    }
    report("blocks");
    return 0;
}
