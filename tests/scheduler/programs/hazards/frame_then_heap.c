/* A large local array gives its memory back to the heap. */
#include <stdio.h>
#include <stdlib.h>
#ifndef N
#define N 40000
#endif
volatile int k;
__attribute__((noinline)) int setup(void) { char b[N]; for (int i = 0; i < N; i++) b[i] = i + k; return b[k]; }
int main(void) { int r = setup(); char *volatile p = malloc(N); puts(p ? "ok" : "malloc failed"); return r; }
