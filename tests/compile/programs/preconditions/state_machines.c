/* States that come from constants, from data and from no case at all; ways out from the middle. */
#include <stdio.h>
unsigned visits[5];

__attribute__((noinline)) int scan(const char *text, int state)
{
    for (; *text; text++) {
        char c = *text;
        switch (state) {
        case 0:
            state = c == '-' ? 1 : c >= '0' && c <= '9' ? 2 : 7;
            visits[0]++;
            break;
        case 1:
            state = c == '.' ? 3 : 2;
            visits[1] += c;
            break;
        case 2:
            if (c == ',')
                return 100;
            if (c == '.')
                state = 3;
            visits[2]++;
            break;
        case 3:
            state = c == 'e' ? 1 : c == '#' ? text[-1] & 3 : 3;
            visits[3]++;
            /* falls through */
        default:
            visits[4] += state;
            if (c == ' ')
                state = 0;
        }
    }
    return state;
}

const char *volatile texts[] = {"", "-", "-.5e3.2#1", "12,5", "x 3.1#-.0#7 9", "1.e.e,"};
int main(void)
{
    for (int i = 0; i < 6 * 6; i++)
        printf("%d ", scan(texts[i % 6], i / 6 - 1));
    printf("%u %u %u %u %u\n", visits[0], visits[1], visits[2], visits[3], visits[4]);
}
