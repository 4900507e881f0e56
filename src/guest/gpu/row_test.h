/* What the GPU guests tell the compiler about their loops. */
#ifndef GUEST_GPU_ROW_TEST_H
#define GUEST_GPU_ROW_TEST_H

/* Metadata on the comparison that ends a loop over work-items, if none of them relies on another's stores.
 * The loop counts an i32 up by one. The node holds the most that the count can reach, or 0. */
#define GPU_ROW_TEST "tta.row_test"
#endif
