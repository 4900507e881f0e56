/* What joins newlib's streams to the runtime: printf to a stream, a descriptor or the heap, and the flush at
 * the end. */
#define _GNU_SOURCE
#include "../core/format.h"
#include "../core/hooks.h"
#include <stdio.h>
#include <stdlib.h>

int _write(int descriptor, const void *bytes, size_t size);

enum { CHUNK_BYTES = 64 };

typedef struct ChunkSink {
    Sink sink;
    FILE *stream; /* or else the descriptor */
    int descriptor;
    bool has_failed;
    char chunk[CHUNK_BYTES];
} ChunkSink;

/* A hook, so that printing to a descriptor needs none of newlib's streams. */
static size_t (*write_to_stream)(const void *bytes, size_t size, size_t count, FILE *stream);

static void drain(Sink *sink)
{
    ChunkSink *chunks = (ChunkSink *)sink;
    size_t size = CHUNK_BYTES - sink->room;
    if (size && write_to_stream && chunks->stream)
        chunks->has_failed |= write_to_stream(chunks->chunk, 1, size, chunks->stream) != size;
    else if (size)
        chunks->has_failed |= (size_t)_write(chunks->descriptor, chunks->chunk, size) != size;
    sink->buffer = chunks->chunk;
    sink->room = CHUNK_BYTES;
}

static int print_in_chunks(FILE *stream, int descriptor, const char *format, va_list arguments)
{
    ChunkSink chunks;
    chunks.sink = (Sink){.buffer = chunks.chunk, .room = CHUNK_BYTES, .drains = true};
    chunks.stream = stream, chunks.descriptor = descriptor, chunks.has_failed = false;
    __tta_drain_sink = drain;
    int count = __tta_format(&chunks.sink, format, arguments);
    drain(&chunks.sink);
    return chunks.has_failed ? -1 : count;
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    write_to_stream = fwrite;
    return print_in_chunks(stream, -1, format, arguments);
}

int vdprintf(int descriptor, const char *format, va_list arguments)
{
    return print_in_chunks(NULL, descriptor, format, arguments);
}

/* newlib's: into the buffer if the text fits in `*size`, else into a new block. `*size` gets its length. */
char *vasnprintf(char *buffer, size_t *size, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t room = buffer ? *size : 0;
    int count = vsnprintf(buffer, room, format, arguments);
    if (count >= 0 && (size_t)count >= room && (buffer = malloc((size_t)count + 1)))
        vsprintf(buffer, format, again);
    va_end(again);
    if (count < 0 || !buffer)
        return NULL;
    *size = (size_t)count;
    return buffer;
}

int vasprintf(char **result, const char *format, va_list arguments)
{
    size_t size = 0;
    *result = vasnprintf(NULL, &size, format, arguments);
    return *result ? (int)size : -1;
}

DEFINE_FAMILY(int, f, printf, (FILE * stream, ), (stream, ))
DEFINE_FAMILY(int, d, printf, (int descriptor, ), (descriptor, ))
DEFINE_FAMILY(int, as, printf, (char **text, ), (text, ))
DEFINE_FAMILY(char *, asn, printf, (char *buffer, size_t *size, ), (buffer, size, ))

static void flush_all(void)
{
    fflush(NULL);
}

static int put_to_stdout(int character)
{
    return fputc(character, stdout);
}

/* newlib calls these: the first as it opens any stream, the second as it opens one again. */
void __tta_stream_opens(void)
{
    __tta_flush_streams = flush_all;
}

void __tta_stream_reopens(FILE *stream)
{
    __tta_stream_opens();
    if (stream == stdout)
        __tta_put_redirected = put_to_stdout;
}

int newlib_setvbuf(FILE *stream, char *buffer, int mode, size_t size);

/* The console stays unbuffered, since putchar and printf write to it directly. */
int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    return stream == stdout || stream == stderr ? 0 : newlib_setvbuf(stream, buffer, mode, size);
}
