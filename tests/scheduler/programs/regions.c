// RUN: no_guards -O1 --print-after=regions
// RUN: no_guards -O1 --print-after=regions --disable=tail-duplication => SINGLE
// RUN: no_guards -Os --print-after=regions => SINGLE
// RUN: no_guards -O1 --print-after=regions --disable=superblocks => BLOCKS
// RUN: no_guards -O1 --print-after=regions --disable=tail-duplication,block-order => UNORDERED
volatile int port;

// The likely arm joins the entry's region, and both arms take a copy of the end.
// CHECK-LABEL: function fork
// CHECK-NEXT: region n0 n{{[0-9]+}} [[END:n[0-9]+]]: jumps
// CHECK-NEXT: region n{{[0-9]+}} [[END]]: jumps
// Without copies, the likely path falls through to the end, and the other comes last.
// SINGLE-LABEL: function fork
// SINGLE-NEXT: region n0 n{{[0-9]+}}: falls through
// SINGLE-NEXT: region n{{[0-9]+}}: jumps
// SINGLE-NEXT: region n{{[0-9]+}}: jumps
// BLOCKS-LABEL: function fork
// BLOCKS-NEXT: region n0:
// UNORDERED-LABEL: function fork
// UNORDERED-NEXT: region n0 n{{[0-9]+}}: jumps
// UNORDERED-NEXT: region n{{[0-9]+}}: falls through
void fork(int value, int *place)
{
    if (__builtin_expect(value > 3, 1)) {
        port = value;
    } else {
        *place = port;
        place[1] = port;
    }
    port = 1;
}

// A region ends at a call, and the code after a call is never copied.
// CHECK-LABEL: function caller
// CHECK-NEXT: region n0: calls
// CHECK-NEXT: region n{{[0-9]+}}: jumps
void caller(int *place)
{
    fork(port, place);
    port = 2;
}
