// RUN: dsp6
// RUN: dsp6 --disable=unroll,state-machines => OFF
unsigned words[16], counts[5];

// The counter decides every branch, so unrolling leaves none.
// CHECK-LABEL: function rounds
// CHECK-NOT: branch
// OFF-LABEL: function rounds
// OFF: branch
unsigned rounds(unsigned a, unsigned b)
{
    for (int i = 0; i < 48; i++) {
        unsigned mixed = i < 16 ? (a & b) + words[i] : i < 32 ? (a | b) ^ words[5 * i & 15] : (a ^ b) - words[3 * i & 15];
        a = b, b += mixed << 3 | mixed >> 28;
    }
    return b;
}

// Each case jumps straight to the next.
// CHECK-LABEL: function states
// CHECK-NOT: indirect
// OFF-LABEL: function states
// OFF: indirect
void states(const char *text)
{
    for (int state = 0; *text; text++)
        switch (state) {
        case 0: counts[0]++, state = *text == 'a' ? 1 : 2; break;
        case 1: counts[1] += *text, state = 3; break;
        case 2: counts[2] ^= *text, state = *text == 'b' ? 4 : 0; break;
        case 3: counts[3] |= *text, state = 4; break;
        case 4: counts[4] -= 3, state = 0; break;
        }
}
