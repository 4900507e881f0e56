/* Usage: program FAMILY OPERATIONS GROUPS < inputs > results. Build with -DFAMILIES='F(first) F(second)'. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ttaguest.h>

enum { GROUP_ITEMS = 64, INPUTS = 3 };

#define F(name) extern const tta_kernel name;
FAMILIES
#undef F

int main(int count, char **words)
{
    const tta_kernel *kernel = NULL;
#define F(name) kernel = strcmp(words[1], #name) == 0 ? &name : kernel;
    FAMILIES
    size_t operations = strtoul(words[2], NULL, 10), groups = strtoul(words[3], NULL, 10), items = groups * GROUP_ITEMS;
    uint64_t *inputs = calloc(items * INPUTS, 8), *results = calloc(items * operations, 8);
    uint64_t arguments[] = {(uintptr_t)inputs, (uintptr_t)results, items};
    return fread(inputs, 8 * INPUTS, items, stdin) != items ||
           tta_launch(kernel, (tta_dim3){groups, 1, 1}, (tta_dim3){GROUP_ITEMS, 1, 1}, arguments, sizeof arguments) ||
           fwrite(results, 8 * operations, items, stdout) != items;
}
