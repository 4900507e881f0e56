/* Runs the GPU kernels and pixel shaders that were named on ttacc's command line:
 *
 *     extern const tta_kernel saxpy;
 *     struct { uint64_t in, out; uint32_t n; } arguments = {(uintptr_t)in, (uintptr_t)out, 500};
 *     int status = tta_launch(&saxpy, (tta_dim3){4, 1, 1}, (tta_dim3){128, 1, 1}, &arguments, sizeof
 * arguments);
 *
 * The arguments and the buffers are in the guest's layout and byte order: pointers take 64 bits, and all is
 * little-endian. tta_le32 and its kin convert, in either direction, on a machine of either order. */
#ifndef TTAGUEST_H
#define TTAGUEST_H
#include <stddef.h>
#include <stdint.h>

typedef struct tta_kernel tta_kernel;

typedef struct {
    uint32_t x, y, z;
} tta_dim3;

enum {
    TTA_LAUNCH_OK,
    TTA_LAUNCH_BAD_SIZE,      /* a group that is empty, too large or not of the size that the kernel demands;
                                 a rectangle that is not inside the image */
    TTA_LAUNCH_BAD_ARGUMENTS, /* fewer arguments or inputs than the kernel reads, or more than 4096 bytes */
    TTA_LAUNCH_NO_MEMORY,     /* no room on the heap for a group's shared memory and waiting work-items */
    TTA_LAUNCH_WRONG_KIND,    /* a pixel shader given to tta_launch, or a compute kernel to tta_draw */
};

/* Runs every work-item of `groups` groups, and returns when all have ended. A group has at most 1024. */
int tta_launch(const tta_kernel *kernel, tta_dim3 groups, tta_dim3 group_size, const void *arguments,
               size_t argument_bytes);
/* The same, with shared memory beyond what the kernel declares. */
int tta_launch_shared(const tta_kernel *kernel, tta_dim3 groups, tta_dim3 group_size, const void *arguments,
                      size_t argument_bytes, uint32_t shared_bytes);

/* Rows from the top. A pixel is four bytes: red, green, blue, alpha. */
typedef struct {
    uint8_t *pixels;
    uint32_t width, height;
} tta_image;

typedef struct {
    uint32_t x, y, width, height;
} tta_rectangle;

/* A shader input of four components, by its values at three corners of the rectangle. These are the
 * machine's own floats. */
typedef struct {
    float top_left[4], top_right[4], bottom_left[4];
} tta_input;

/* Runs a pixel shader at the centre of each pixel of the rectangle. A discarded pixel keeps its colour. */
int tta_draw(const tta_kernel *shader, tta_image image, tta_rectangle rectangle, const tta_input *inputs,
             uint32_t input_count, const void *arguments, size_t argument_bytes);

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define tta_le16(value) __builtin_bswap16(value)
#define tta_le32(value) __builtin_bswap32(value)
#define tta_le64(value) __builtin_bswap64(value)
#else
#define tta_le16(value) ((uint16_t)(value))
#define tta_le32(value) ((uint32_t)(value))
#define tta_le64(value) ((uint64_t)(value))
#endif
#endif
