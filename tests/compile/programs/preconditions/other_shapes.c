/* The known kinds of wrong programs, each in shapes other than those in which it was first seen. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline)) static
typedef uint32_t u32;
typedef u32 __attribute__((may_alias)) any32;
typedef uint16_t __attribute__((may_alias)) any16;

static volatile int zero, one = 1, three = 3, many = 41;
static u32 words[160];
static uint8_t bytes[300];

static void show(const char *name, u32 value)
{
    for (int i = 0; i < 160; i++)
        value = (value << 5) + value + words[i], words[i] = (u32)i << 9 ^ i;
    for (int i = 0; i < 300; i++)
        value = (value << 5) + value + bytes[i], bytes[i] = i ^ 0x5a;
    printf("%s %x\n", name, (unsigned)value);
}

/* Memory order across trips */

APART void lag_down(u32 *t, int n) { for (int i = n; i >= 0; i--) t[i] = t[i + 2] ^ t[i + 7] >> 1; }
APART void unlike_strides(u32 *t, int n) { for (int i = 1; i < n; i++) t[2 * i] = t[i] * 3 + t[3 * i]; }
APART void mirror(u32 *t, int n) { for (int i = 0; i < n; i++) t[i] += t[n - i] * 5; }
APART void ring(u32 *t, int n) { for (int i = 0; i < n; i++) t[i & 3] = t[(i + 3) & 3] * 7 + i; }
APART void two_stores(u32 *t, int n) { for (int i = 0; i < n; i++) t[i] = t[100 + i] * t[99 + i], t[i + 1] = i; }
APART void fixed_cell(u32 *t, int n) { for (int i = 0; i < n; i++) t[i] = t[9] * 3 + 1; }
APART void narrow_index(uint8_t *t, int n) { uint8_t k = 250; while (n--) t[k] = t[(uint8_t)(k - 127)] + 3, k += 127; }
APART u32 sizes(u32 *t, int n)
{
    u32 sum = 0;
    for (int i = 0; i < n; i++)
        sum += t[i], ((any16 *)t)[2 * i + 4] = ((any16 *)t)[2 * i + 5] = sum * 3;
    return sum;
}
APART void rows(u32 *t, int width, int height)
{
    for (int y = 1; y < height; y++)
        for (int x = 0; x < width; x++)
            t[y * width + x] = t[(y - 1) * width + x] * 3 + 1;
}
APART void histogram(u32 *t, const uint8_t *keys, int n) { for (int i = 0; i < n; i++) t[keys[i] >> 6] += t[1] + i; }

/* Aliases */

static inline void step(u32 *restrict to, const u32 *restrict from) { *to = *from * 3 + 1; }
APART void restricted_steps(u32 *t, u32 *u, int n) { for (int i = 0; i < n; i++) step(t + i + 1, u + i); }
APART void restricted_block(u32 *t, u32 *u, int n)
{
    for (int i = 0; i < n; i++) {
        u32 *restrict to = t + i + 1, *restrict from = u + i;
        *to = *from * 5;
    }
}
static u32 hidden[8], *volatile leaked;
APART u32 *either(int which) { return which ? hidden : words; }
APART u32 through_result(int n)
{
    u32 *p = either(one), sum = 0;
    for (int i = 0; i < n; i++)
        hidden[i & 7] = sum + i, sum += p[i & 7] * 3;
    return sum;
}
APART u32 through_number(uintptr_t gap, int n)
{
    u32 local[4] = {1, 2, 3, 4}, *p = (u32 *)((uintptr_t)local + gap), sum = 0;
    for (int i = 0; i < n; i++)
        p[i & 1] = sum + i, sum += local[i & 3] * 3;
    return sum;
}
APART u32 retyped(void *a, void *b, int n)
{
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        ((u32 *)a)[i & 1] = sum + i, sum += ((u32 *)b)[i & 1] * 3;
        ((float *)b)[i & 1] = 2, ((short *)a)[0] = i, sum += ((short *)b)[0];
    }
    return sum;
}

/* Copied code */

static u32 plus(u32 x) { return x + 9; }
static u32 fold(const u32 *t, int n, u32 (*first)(u32), u32 (*second)(u32))
{
    if (n == 1)
        return first ? first(*t) : *t + 1;
    return fold(t, n / 2, second, first) * 3 + fold(t + n / 2, n - n / 2, first, first);
}
APART void threaded(u32 *to, const u32 *from, int n)
{
    static const int ways[] = {0, 1};
    void *labels[] = {&&even, &&odd};
    for (int i = 0; i < n; i++) {
        goto *labels[ways[from[i] & 1]];
    even: to[i] = from[i] + 3; continue;
    odd: to[i] = from[i] * 5;
    }
}
APART u32 label_offsets(int n)
{
    static const int offsets[] = {&&a - &&a, &&b - &&a, &&c - &&a};
    u32 sum = 1;
    for (int i = 0; i < 6; i++) {
        goto *(&&a + offsets[(i + n) % 3]);
    a: sum += 7;
    b: sum ^= sum << 3;
    c: sum += i;
    }
    return sum;
}

/* Arithmetic that wraps */

APART u32 bounded(const u32 *t, size_t limit, u32 key) { size_t i = 0; while (i < limit && t[2 * i] != key) i++; return i; }
APART u32 wide_steps(u32 n) { u32 sum = 0; for (u32 i = 0, x = 0; i < n; i++, x += 1u << 30) sum = sum * 3 + (x >> 29); return sum; }
APART void wrapping_gap(u32 *t, u32 gap, int n) { for (u32 at = 0; n--; at += gap << 4) t[at] = t[at] * 3 + 1; }
APART void two_ways(u32 *t, int stride, int n) { for (int i = 0; i < n; i++) t[i * stride] = t[i * stride] * 3 + t[i * stride + 1]; }
APART u32 guarded(const uint8_t *t, u32 count, u32 divisor, u32 level, int n)
{
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        sum += t[i] * t[i + 1];
        if (count < 32 && t[i] & 1) sum += (level << count) + (level >> count) + (u32)((uint64_t)level << count >> 7);
        if (divisor && t[i] & 2) sum += level / divisor;
        if (count <= 100 && t[i] & 4) sum += (100 - count) * (uint8_t)level + (100 - count) / 7;
    }
    return sum;
}
static u32 bits_of(float x) { u32 bits; memcpy(&bits, &x, sizeof bits); return bits; }
APART u32 scaled(float x) { return bits_of(x * 0x1p-140f) + 3 * bits_of(x * -0x1p127f) + 5 * bits_of(x * 0x1p-126f) + 7 * bits_of(x * -0.5f); }

/* Trip counts */

APART u32 sometimes(const u32 *t, int n)
{
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        if (t[i] & 1) for (int j = 0; j < 19; j++) sum += t[j] ^ sum >> 3;
        for (int j = 0; j < (t[i] & 2 ? 1 : 17); j++) sum += t[j + i];
    }
    return sum;
}

/* The stack */

static jmp_buf back;
APART u32 sum_of(int n, ...)
{
    va_list list;
    va_start(list, n);
    u32 sum = 0;
    while (n--) sum = sum * 3 + va_arg(list, u32);
    va_end(list);
    return sum;
}
static u32 tail_sum(u32 a) { return sum_of(2, a, a + 1); }
APART void leave(volatile u32 *p, int n) { volatile u32 more[n]; more[0] = ++*p; if (more[0] & 1) longjmp(back, 1); }
APART u32 jumps(int n)
{
    volatile u32 outer[n], i;
    outer[0] = 0;
    for (i = 0; i < 600; i++) {
        volatile u32 inner[n * 4];
        inner[0] = i;
        if (!setjmp(back)) leave(outer, n);
        outer[0] += 2 * inner[0];
    }
    return outer[0];
}
APART u32 chain(int n)
{
    struct link { struct link *next; u32 value; } *head = NULL;
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        struct link *link = __builtin_alloca(sizeof *link);
        *link = (struct link){head, tail_sum(i)}, head = link;
    }
    for (; head; head = head->next) sum = sum * 3 + head->value;
    return sum;
}
static u32 scratch(int n, u32 k) { _Alignas(64) volatile u32 v[n]; v[n - 1] = k; return v[n - 1] + ((uintptr_t)v & 63); }
APART u32 array_again(int n)
{
    u32 sum = 0, i = 0;
again:;
    volatile u32 v[n];
    v[0] = scratch(n, i) + scratch(50, i), sum += v[0];
    if (++i < 600) goto again;
    return sum;
}

int main(void)
{
    int n = many;
    show("start", 0);
    lag_down(words, n), show("lag_down", 0);
    unlike_strides(words, n), show("unlike_strides", 0);
    mirror(words, n), mirror(words, n + 1), show("mirror", 0);
    ring(words, n), show("ring", 0);
    two_stores(words, n), show("two_stores", 0);
    fixed_cell(words, n), show("fixed_cell", 0);
    narrow_index(bytes, n), show("narrow_index", 0);
    show("sizes", sizes(words, n));
    for (int width = zero; width < 10; width++) rows(words + width, width, three * 4);
    show("rows", 0);
    histogram(words, bytes + 40, n), show("histogram", 0);
    restricted_steps(words, words + zero, n), show("restricted_steps", 0);
    restricted_block(words, words + zero, n), show("restricted_block", 0);
    show("through_result", through_result(n) + *either(zero));
    show("through_number", through_number(4 * one, n));
    void *block = malloc(8);
    leaked = block;
    show("retyped", retyped(block, leaked, n));
    u32 sum = 0;
    for (int i = 0; i < 30; i++) sum += fold(words, i + 1, one ? plus : NULL, zero ? plus : NULL);
    show("fold", sum);
    threaded(words + one, words, n), show("threaded", label_offsets(n));
    show("bounded", bounded(words, SIZE_MAX / 8 + 2 * one, words[30]) + 64 * bounded(words, zero, 1) + bounded(words, -one, words[8]));
    show("wide_steps", wide_steps(n) + wide_steps(zero));
    wrapping_gap(words, (u32)one << 28, n), show("wrapping_gap", 0);
    for (int stride = -2 * one; stride < 3; stride++) two_ways(words + 80, stride, n - 10);
    show("two_ways", 0);
    show("guarded", guarded(bytes, 0x7ffffff0 + one, zero, n, n) + guarded(bytes, three, three, 0x12345 * n, 4 * n));
    show("scaled", scaled(n) + scaled(n * 0x1p-149f) + scaled(n * 0x1.234p100f) + scaled(zero) + scaled(n * 0x1.fffp-8f));
    show("sometimes", sometimes(words, n) + sometimes(words, zero));
    show("jumps", jumps(n));
    show("chain", chain(n));
    show("array_again", array_again(n));
}
