/* Does what each word of its command line says, and prints how that went. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int copy(FILE *from, FILE *to)
{
    char chunk[300];
    for (size_t size; from && to && (size = fread(chunk, 1, sizeof chunk, from));)
        fwrite(chunk, 1, size, to);
    return !from || !to;
}

static int patch(FILE *file)
{
    if (!file || fseek(file, -2, SEEK_END) != 0)
        return 1;
    fprintf(file, "%ld", ftell(file));
    return fclose(file);
}

static int run(char *word)
{
    char *path = word + 1, *other = strchr(word, ',');
    if (other)
        *other++ = '\0';
    int sum = 0;
    switch (*word) {
    case 'r': return copy(fopen(path, "rb"), stdout);
    case 'w': { FILE *file = fopen(path, other); return !file || fputs("new", file) < 0; }
    case 'c': { FILE *file = fopen(path, "rb"); return copy(file, fopen(other, "wb")); }
    case 'p': return patch(fopen(path, "r+"));
    case 'a': return access(path, other ? W_OK : F_OK);
    case 'd': return remove(path);
    case 'm': return rename(path, other);
    case 'i': for (int c; (c = getchar()) != EOF;) sum += c; return printf("%d ", sum) < 0;
    case 'e': return fputs(path, stderr) < 0;
    case 't': return printf("%ld ", (long)clock()) < 0;
    case 'b': return write(2, (void *)-16, 8) < 0;
    case 'n': while (fopen(path, "r")) sum++; return printf("%d ", sum);
    }
    return 0;
}

int main(int count, char **words, char **environment)
{
    for (int i = 1; i < count; i++)
        puts(!run(words[i]) ? "ok" : errno == EACCES ? "EACCES" : errno == ENOENT ? "ENOENT" : errno == EROFS ? "EROFS"
             : errno == EISDIR ? "EISDIR" : errno == EEXIST ? "EEXIST" : errno == EFAULT ? "EFAULT" : errno == EMFILE ? "EMFILE" : "other");
    return words[count] || *environment;
}
