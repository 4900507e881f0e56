/* Vector types and loops at their edges: rare intrinsics, limits, NaNs, second exits, and joins under pressure. */
int printf(const char *, ...);
#define KERNEL static __attribute__((noinline))
#define LANES(type, count) type __attribute__((vector_size(count * sizeof(type))))
typedef LANES(float, 4) reals;
typedef LANES(int, 4) words;
typedef LANES(long long, 4) longs;
typedef LANES(unsigned long long, 4) unsigned_longs;
typedef LANES(short, 8) halves;

static volatile int zero;
static volatile reals x = {-0.0f, 2.5f, __builtin_nanf(""), -3e9f}, y = {0.0f, -1.5f, 4, __builtin_inff()};
static volatile words a = {-2147483647 - 1, 2147483647, -1, 7}, b = {-1, 2147483647, -2147483647 - 1, -7};
static volatile halves h = {-32768, 32767, -1, 0, 255, 256, -129, 128};
static volatile unsigned char port[64];
static unsigned char text[200];
static int numbers[100], results[100];
static float floats[100];

static void show_words(words v) { printf("%x %x %x %x\n", v[0], v[1], v[2], v[3]); }
static void show_reals(reals v) { show_words((words)v & (v == v)); }
static void show_longs(longs v) { show_words(__builtin_convertvector(v, words) ^ 3 * (__builtin_convertvector(v >> 33, words) & 0xfffffff)); }
KERNEL void touch(void) { zero = 0; }

KERNEL void types(void)
{
    reals p = x, q = y;
    words m = a, n = b;
    show_reals(__builtin_elementwise_floor(p)), show_reals(__builtin_elementwise_trunc(q)), show_reals(__builtin_elementwise_copysign(q, -p) * (reals){1, 1, 0, 1} * p);
    show_reals(__builtin_elementwise_min(p + 1, q)), show_reals(__builtin_elementwise_max(q, p + 1)), show_reals(0 - p), show_reals(-p);
    show_words(p < q), show_words(~(p >= q)), show_words(p != q), show_words((p < q) | (p > q));
    show_words(__builtin_elementwise_add_sat(m, n)), show_words(__builtin_elementwise_sub_sat(m, n)), show_words(m / 7), show_words(n % 16);
    show_words(__builtin_elementwise_popcount(m)), show_words(__builtin_elementwise_bitreverse(n));
    longs wide = __builtin_convertvector(m, longs) * __builtin_convertvector(n, longs);
    unsigned_longs bits = (unsigned_longs)wide;
    show_longs(wide), show_longs((longs)(bits * bits - 77)), show_longs(wide >> (zero + 32)), show_longs((longs)(bits << zero)), show_longs((longs)(bits >> 63));
    show_longs(__builtin_elementwise_min(wide, (longs){0} + 4000000000)), show_longs(bits > 5), show_longs((longs)(bits << 37));
    halves g = h;
    printf("%d %d %d %d\n", __builtin_reduce_max(g), __builtin_reduce_min(g), __builtin_reduce_xor(g), (int)(__builtin_reduce_add(bits) >> 20));
}

/* Both ways of the branch lead to one join, with vectors that live across calls. */
KERNEL words join(int which)
{
    words m = a, n = b, chosen = m;
    for (int i = 0; i < 3 + zero; i++) {
        touch();
        switch (which + i) {
        case 1: chosen = n; break;
        case 2: chosen = m; break;
        default: chosen = (words){0}; break;
        }
        touch();
        m += chosen & 255;
    }
    return m ^ chosen;
}

KERNEL void loops(int n, int wanted)
{
    int i, any = 0, last = -1;
    for (i = 0; i < 200; i++)
        if (text[i] == wanted)
            break;
    for (int k = 0; k < n; k++)
        any |= numbers[k] == wanted;
    for (int k = 0; k < n; k++)
        last = numbers[k] > wanted ? k : last;
    for (unsigned char k = 250; k != (unsigned char)(n + 250); k++)
        results[(unsigned char)(k + 6)] += k;
    for (int k = 0; k < 64; k++)
        text[k] += port[k];
    for (int k = 0; k < n; k++)
        results[k] += (numbers[k] > wanted) - (numbers[k] < wanted) + (int)__builtin_floorf(floats[k] * 1.5f - 3) + __builtin_isnan(floats[k]);
    printf("%d %d %d %d\n", i, any, last, results[n / 2]);
}

/* `previous` starts at 0, but then takes the low half of a long sum, which may be anything. */
KERNEL void carried_halves(int n)
{
    typedef int Ints __attribute__((vector_size(16)));
    typedef long long Longs __attribute__((vector_size(32)));
    static Ints steps[4] = {{100000, -5, 7, 9}, {200000, 3, 4, 5}}, lows[4], products[4], highs[4];
    Longs sum = {0};
    Ints previous = {0};
    for (int i = 0; i < n; i++) {
        Ints now = __builtin_convertvector(sum, Ints);
        lows[i] = now;
        products[i] = __builtin_convertvector(__builtin_convertvector(previous, Longs) * 1000003 >> 24, Ints);
        previous = now;
        sum += __builtin_convertvector(steps[i], Longs);
        highs[i] = __builtin_convertvector(sum >> 32, Ints);
    }
    for (int i = 0; i < n; i++)
        printf("%d %d %d\n", lows[i][zero], products[i][zero], highs[i][zero + 1]);
}

int main(void)
{
    carried_halves(4 + zero);
    types();
    for (int which = 0; which < 4; which++)
        show_words(join(which - 1 + zero));
    for (int i = 0; i < 100; i++)
        text[2 * i] = i, numbers[i] = i * 37 % 101, floats[i] = i * 0.25f, port[i % 64] = i % 2;
    for (int round = 0; round < 50 + zero; round++)
        loops(2 * round, 5 * round);
}
