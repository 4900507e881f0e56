/* Conversions between numbers and text, as compiled for a machine. All of it holds with a 32-bit double too. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    double real = 0;
    long long whole = 0;
    char word[8], *end, *made;
    int count = sscanf("0x1.8p1 -123456789012 tail", "%lf %lli %3[a-t]", &real, &whole, word);
    printf("%3$s %1$d %4$a %2$lld [%5$ls] %4$10.3e\n", count, whole, word, real, L"wide");
    printf("%.9g %g %.30f\n", strtof("1.00000005960464477539062500001", NULL), strtod("-nan", NULL), strtof("0.1", NULL));
    strtof("1e39", NULL);
    fprintf(stdout, "%d %70s\n", errno == ERANGE, "longer than a chunk");
    printf("%ld ", strtol("0xg", &end, 0)), puts(end);
    printf("%ju ", strtoumax("-0X", &end, 16)), puts(end);
    count = asprintf(&made, "%s-%.0f", word, real - 0.5);
    printf("%d %s\n", count, made);
}
