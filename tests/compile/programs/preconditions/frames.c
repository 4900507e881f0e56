/* What lives in a frame, through long jumps, variable arrays and arguments; and loops of odd counts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <alloca.h>
#define APART __attribute__((noinline))
typedef uint32_t u32;
volatile int one = 1, zero, many = 37;
static jmp_buf env;
APART void bang(int k) { if (k) longjmp(env, k); }
APART u32 opaque(u32 x) { return x * 3 + one; }
/* Values that have not changed since setjmp keep their places, though nothing before the jump needs them. */
APART u32 kept(u32 a)
{
    u32 b = opaque(a), c = opaque(b), d = opaque(c);
    if (setjmp(env)) return a + 3 * b + 5 * c + 7 * d;
    u32 e = opaque(a + 1), f = opaque(e + b), g = opaque(f + c), h = opaque(g + d), i = opaque(h);
    bang(one);
    return e + f + g + h + i;
}
APART void fill(volatile u32 *p, u32 x) { for (int i = 0; i < 8; i++) p[i] = x + i; }
APART u32 scopes(void)
{
    u32 outer[8];
    fill(outer, 5);
    if (setjmp(env)) return outer[3] + outer[7];
    { u32 inner[8]; fill(inner, 900); bang(inner[0] + one); }
    return 0;
}
static u32 counter;
APART u32 global_in_loop(int n)
{
    counter = 0;
    if (setjmp(env)) return counter;
    for (int i = 0; i < n; i++) { counter += i; if (i == 20) bang(1); }
    return 0;
}
static u32 grab(int n, u32 k) { volatile u32 *p = alloca(4 * n); p[n - 1] = k; return p[n - 1]; }
static inline __attribute__((always_inline)) u32 grab2(int n, u32 k) { volatile u32 *p = alloca(4 * n); p[n - 1] = k; return p[n - 1]; }
APART u32 grabs(int n) { u32 s = 0; for (int i = 0; i < 20000; i++) s += grab(n, i) + grab(100, i); return s + grab2(n, 1); }
APART u32 many_args(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l) { return a + 2*b + 3*c + d + e + f + g + h + 5*i + 7*j + 9*k + 11*l; }
APART u32 vla_calls(int n, int d)
{
    u32 s = 0;
    for (int i = 1; i < 4; i++) {
        volatile char v[n + i]; v[0] = i; v[n + i - 1] = 9;
        s += many_args(i, n, d, i, n, d, i, n, d, i + 1, n + 1, d + 1) + (d ? vla_calls(n + 1, d - 1) : 0);
        s += v[0] + v[n + i - 1];
    }
    return s;
}
struct big { u32 w[200]; }; struct mid { short a; long long b; char c; }; struct ch { char c[3]; };
APART u32 by_value(struct big b, u32 *p) { *p += 1; b.w[7] += 5; return b.w[7] + b.w[199] + b.w[0]; }
APART u32 var(int n, ...)
{
    va_list l, m; va_start(l, n); u32 s = 0;
    s += va_arg(l, struct ch).c[2]; va_copy(m, l);
    s += va_arg(l, long long) >> 33; struct mid x = va_arg(l, struct mid); s += x.a + (x.b >> 32) + x.c;
    s += (int)va_arg(l, double); s += va_arg(l, struct big).w[150]; s += va_arg(l, int); s += (int)va_arg(l, long double);
    s += va_arg(m, long long); va_end(m); va_end(l);
    return s;
}
u32 (*volatile through)(int, ...) = var;
APART u32 machine(const unsigned char *s, int n)
{
    int state = 0; u32 h = 0;
    for (int i = 0; i < n; i++) {
        volatile char v[state + 1];
        v[state] = s[i];
        switch (state) {
        case 0: state = s[i] & 1 ? 1 : 2; h += 3; break;
        case 1: state = s[i] & 2 ? 3 : 0; h ^= h << 3; break;
        case 2: state = s[i] & 4 ? 2 : 3; h += v[2]; break;
        default: state = s[i] & 8 ? s[i] & 3 : 0; h = h * 5;
        }
    }
    return h;
}
struct node { struct node *next; int key; struct node *other; };
APART int last(struct node *p, int k) { while (p && p->key != k) p = p->key < k ? p->next : p->other; return p ? p->key : -1; }
APART u32 duff(u32 *to, const u32 *from, int c)
{
    int n = (c + 3) / 4;
    switch (c % 4) { case 0: do { *to++ = *from++ + 1; case 3: *to++ = *from++ + 2; case 2: *to++ = *from++ * 3; case 1: *to++ = *from++ ^ 4; } while (--n > 0); }
    return to[-1];
}
APART u32 counts(unsigned char n, signed char m, unsigned short k)
{
    u32 s = 0;
    do s += opaque(n); while (--n);
    for (signed char i = m; i != 100; i += 3) s = s * 3 + i;
    for (unsigned short j = k; j > 7; j += 4099) s ^= s * 2 + j;
    for (unsigned long long w = 0xfffffff0u + one; w < 0x100000005ull; w++) s += w >> 4;
    for (u32 u = -5 * one; u != 4; u++) s = s * 5 + (u > 9);
    return s;
}
static struct big B; static unsigned char text[200]; static u32 w[100];
int main(void)
{
    int n = many;
    for (int i = 0; i < 200; i++) B.w[i] = i * n, text[i] = i * i * 7 >> 2;
    printf("%x %x %x\n", kept(n), scopes(), global_in_loop(n));
    printf("%x %x\n", grabs(n), vla_calls(n, 2));
    u32 r = by_value(B, &B.w[0]); printf("%x %x\n", r, B.w[7]);
    struct mid m = {-3, 77LL << 32, 5}; struct ch c = {{1, 2, 3}};
    printf("%x %x\n", var(1, c, 5LL << 34 | 3, m, 2.5, B, (signed char)-2, 7.5L), through(1, c, 5LL << 34, m, 9.5f, B, (short)-9, 1.5L));
    u32 h = 0; for (int i = 0; i < 50; i++) h += machine(text + i, n * 3); printf("%x\n", h);
    struct node a = {0, 5, 0}, b = {&a, 2, 0}; printf("%d %d %d\n", last(&b + zero, 5), last(&b + zero, 9), last(&b + zero, 1));
    for (int i = 1; i < 9; i++) h += duff(w + one, w, n + i); printf("%x\n", h);
    printf("%x\n", counts(zero, 101 * one, 65000 + one));
}
