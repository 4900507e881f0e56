/* Loops that only our own vectoriser takes, and their near misses. A loop that must be vectorised is marked "yes", and
 * one that must not "no". Each runs for counts around the number of lanes, with pointers that are apart and that overlap. */
int printf(const char *, ...);
#define KERNEL static __attribute__((noinline)) void
enum { SIDE = 24, SIZE = SIDE * SIDE };
static unsigned char bytes[SIZE], hidden[64], shown[64];
static short halves[SIZE], other[SIZE];
static int words[SIZE];
static float reals[SIZE], sums[SIZE];
static volatile int zero;
static unsigned char *volatile escaped;
static unsigned total;

static void mix(unsigned value) { total = total * 31 + value; }

KERNEL filter(float *out, const float *in, int n)
{
    for (int i = 0; i < n; i++) { /* yes */
        float sum = 0;
        for (int k = 0; k < n - 8; k++)
            sum += in[i + k] * 0.01f;
        out[i] = sum;
    }
}

KERNEL window(int n)
{
    for (int i = 0; i < 37; i++) { /* yes */
        short most = -5;
        for (int k = i; k != i + n + 1; k++)
            most = halves[k] > most ? halves[k] : most;
        other[i] = most;
    }
}

KERNEL triangle(int n)
{
    for (int i = 0; i < n; i++) { /* no */
        float sum = 0;
        for (int k = 0; k <= i; k++)
            sum += reals[k];
        sums[i] = sum;
    }
}

KERNEL columns(int *p, int pitch, int n)
{
    for (int x = 0; x < n; x++) { /* yes */
        int sum = 0;
        for (int y = 0; y < 11; y++)
            p[y * pitch + x] = sum = (sum ^ p[y * pitch + x]) >> 1;
    }
}

KERNEL diagonal(void)
{
    for (int x = 0; x < SIDE - 1; x++) /* no */
        for (int y = 0; y < SIDE - 1; y++)
            words[y * SIDE + x + 1] ^= words[(y + 1) * SIDE + x] >> 1;
}

KERNEL transpose(void)
{
    for (int y = 0; y < SIDE; y++) /* yes */
        for (int x = 0; x < SIDE; x++)
            other[x * SIDE + y] = halves[y * SIDE + x];
}

KERNEL smooth(short *restrict out, const short *restrict in, int n)
{
    for (int i = 1; i < n; i++) /* yes */
        out[i] = in[i - 1] + 2 * in[i] + in[i + 1];
}

KERNEL in_place(short *p, int n, int limit)
{
    for (int i = 0; i < n; i++) /* yes */
        if (p[i] > limit)
            p[i] -= 999;
}

KERNEL thresholds(int n, int limit)
{
    for (int i = 0; i < n; i++) /* yes */
        other[i] += (bytes[i] > limit) + 2 * ((unsigned)bytes[i] <= limit) + 4 * (halves[i] == limit) + 8 * ((unsigned)halves[i] < limit);
}

/* Its count may go beyond the array, where it stores nothing. */
KERNEL private_store(int n)
{
    for (int i = 0; i < n; i++) /* yes */
        if (bytes[i] > 99 + 3 * i)
            hidden[i] = bytes[i];
}

KERNEL public_store(int n)
{
    for (int i = 0; i < n; i++) /* no */
        if (bytes[i] > 99)
            shown[i] = bytes[i];
}

KERNEL null_store(unsigned char *p, int n, int limit)
{
    for (int i = 0; i < n; i++) /* no */
        if (bytes[i] > limit)
            p[i] = 1;
}

KERNEL quotients(int n)
{
    for (int i = 0; i < n; i++) /* no */
        if (bytes[i] & 3)
            words[i] /= bytes[i] & 3;
}

KERNEL places(int n, float least)
{
    int first = -1, last = -1, most = 0;
    for (int i = 0; i < n; i++) /* yes */
        if (reals[i] < least)
            least = reals[i], first = i;
    for (int i = 0; i < n; i++) /* yes */
        if (bytes[i] >> 6 >= most)
            most = bytes[i] >> 6, last = i;
    mix(first), mix(last), mix(most), mix(least != least ? 2 : __builtin_signbit(least) != 0);
}

KERNEL long_sums(int n, int shift)
{
    long long sum = 0;
    for (int i = 0; i < n; i++) /* yes */
        sum += halves[i] * other[i];
    for (int i = 0; i < n; i++) /* yes */
        words[i] = ((long long)words[i] * 1518500250 + (1 << 30)) >> shift;
    mix(sum), mix(sum >> 32);
}

int main(void)
{
    static const unsigned char COUNTS[] = {0, 1, 7, 8, 9, 16, 17, 31, 32, 47, 64};
    static const int LIMITS[] = {-70000, -32768, -1, 0, 100, 255, 256, 32767, 32768, 65536, 12};
    static const float REALS[] = {0.0f, 3, -0.0f, __builtin_nanf(""), 0.0f, 7, -0.0f};
    escaped = shown;
    for (int round = 0; round < 33 + zero; round++) {
        int n = COUNTS[round % 11], apart = round < 11 ? 200 : round % 5;
        for (unsigned i = 0, seed = round; i < SIZE; i++) {
            seed = seed * 1664525 + 1013904223;
            bytes[i] = seed >> 24, halves[i] = i % 9 ? seed >> 11 : 32768, words[i] = seed, sums[i] = seed >> 26, reals[i] = REALS[(seed >> 9) % 7];
        }
        places(n, REALS[round % 7]);
        filter(sums + apart, sums + zero, n), window(n), columns(words + zero, round < 11 ? 40 : round % 9, n), diagonal();
        in_place(halves + zero, n, LIMITS[round % 11] / 2), thresholds(n, LIMITS[round / 3]), long_sums(n, 2 * round - (round > 31));
        smooth(other + 99, halves + zero, n), private_store(n + 9 * (round > 21)), public_store(n), quotients(n);
        null_store(round % 2 ? escaped : 0, n, round % 2 ? 50 : 255);
        for (int i = 0; i < SIZE + zero; i++)
            mix(halves[i] + 3 * other[i] + 5u * words[i] + (int)(sums[i] * 64) + hidden[i % 64] + shown[i % 64]);
        transpose(), triangle(n * (round == 99));
        for (int i = 0; i < SIZE + zero; i++)
            mix(other[i]);
        printf("%x\n", total);
    }
}
