/* Other programs, run in a folder with their output in files there. */
#ifndef SUITE_PROCESS_H
#define SUITE_PROCESS_H
#include "support/array.h"

#include <sys/types.h>

#define PUSH_WORDS(arena, words, ...) push_words(arena, &(words), (const char *const[]){__VA_ARGS__, NULL})
void push_words(Arena *arena, StringArray *words, const char *const *more);

/* Its standard output and standard error are appended to the named files, which may be one. It starts with no
 * signal blocked. Returns 0, or the number of the error. */
int process_start(Arena *arena, StringArray words, const char *folder, const char *output,
                  const char *messages, pid_t *process);
#endif
