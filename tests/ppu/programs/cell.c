/* The instructions for which QEMU is no oracle, against models. Prints a letter for each failure, and a full stop. */
#include <stdint.h>
#include <stdio.h>

typedef unsigned char Vector __attribute__((vector_size(16)));

static unsigned char memory[48] __attribute__((aligned(16)));

static void expect(int holds, char letter)
{
    if (!holds)
        putchar(letter);
}

static void fill(void)
{
    for (int i = 0; i < 48; i++)
        memory[i] = (unsigned char)(100 + i);
}

/* The left part is the vector's first 16 - offset bytes, and the right part the others. */
static void check_load(Vector got, int offset, int is_left)
{
    for (int i = 0; i < 16; i++) {
        int is_in_left = i < 16 - offset;
        expect(got[i] == (is_in_left != is_left ? 0 : is_left ? memory[16 + offset + i] : memory[offset + i]), 'l');
    }
}

static void check_store(Vector stored, int offset, int is_left)
{
    for (int i = 0; i < 48; i++) {
        int is_written = is_left ? i >= 16 + offset && i < 32 : i >= 16 && i < 16 + offset;
        expect(memory[i] == (!is_written ? 100 + i : stored[is_left ? i - 16 - offset : i - offset]), 's');
    }
    fill();
}

#define TRY(suffix, is_left)                                                                           \
    __asm__ volatile("lv" suffix " %0,%1,%2" : "=v"(got) : "b"(memory + 16), "r"(offset) : "memory"); \
    check_load(got, (int)offset, is_left);                                                             \
    __asm__ volatile("stv" suffix " %0,0,%1" ::"v"(stored), "r"(memory + 16 + offset) : "memory");    \
    check_store(stored, (int)offset, is_left)

static void check_parts(void)
{
    Vector got, stored = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    fill();
    for (long offset = 0; offset < 16; offset++) {
        TRY("lx", 1);
        TRY("lxl", 1);
        TRY("rx", 0);
        TRY("rxl", 0);
    }
}

/* The negated forms round first. */
static void check_negation(void)
{
    static volatile double third = 1.0 / 3, tenth = 0.1;
    double plain, negated;
    __asm__ volatile("mtfsfi 7,2\n fmadd %0,%2,%2,%3\n fnmadd %1,%2,%2,%3" : "=&f"(plain), "=&f"(negated) : "f"(third), "f"(tenth));
    expect(negated == -plain, 'n');
    __asm__ volatile("mtfsfi 7,3\n fmsubs %0,%2,%2,%3\n fnmsubs %1,%2,%2,%3\n mtfsfi 7,0" : "=&f"(plain), "=&f"(negated) : "f"(third), "f"(tenth));
    expect(negated == -plain, 'n');
}

/* FR says whether rounding made the fraction larger. 1/3 rounds up as a float and down as a double. */
static void check_rounded_up(void)
{
    static volatile double one = 1, three = 3;
    union { double real; uint64_t bits; } status;
    __asm__ volatile("fdivs %0,%1,%2\n mffs %0" : "=&f"(status.real) : "f"(one), "f"(three));
    expect((status.bits >> 17 & 3) == 3, 'r');
    __asm__ volatile("fdiv %0,%1,%2\n mffs %0" : "=&f"(status.real) : "f"(one), "f"(three));
    expect((status.bits >> 17 & 3) == 1, 'r');
}

static void check_others(void)
{
    double estimate;
    __asm__ volatile("fres %0,%1" : "=f"(estimate) : "f"(-0.0));
    expect(estimate == -__builtin_inf(), 'e');
    uint64_t before, after, upper, version;
    __asm__ volatile("mftb %0\n dst %4,%4,0\n dstst %4,%4,0\n mfspr %1,268\n mftbu %2\n mfpvr %3"
                     : "=&r"(before), "=&r"(after), "=&r"(upper), "=&r"(version) : "b"(memory));
    expect(after > before && upper == 0, 't');
    expect(version >> 16 == 0x70, 'v');
}

int main(void)
{
    check_parts();
    check_negation();
    check_rounded_up();
    check_others();
    putchar('.');
    return 0;
}
