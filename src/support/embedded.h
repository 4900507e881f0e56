/* A text file that the build has put into a library, by CMake's `tta_embed`. */
#ifndef SUPPORT_EMBEDDED_H
#define SUPPORT_EMBEDDED_H

/* The last of an array has no name. */
typedef struct {
    const char *name, *text;
} EmbeddedFile;
#endif
