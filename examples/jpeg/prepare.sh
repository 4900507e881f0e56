#!/bin/sh
# Paints picture.jpg and decodes it on the host, for the output that the suite expects. Needs Debian's libstb-dev.
set -e
cd "$(dirname "$0")"
mkdir -p host decode.outputs
${CC:-cc} -I/usr/include/stb -o host/paint paint.c -lm
${CC:-cc} -I/usr/include/stb -DSTBI_NO_SIMD -o host/decode decode.c -lm
host/paint picture.jpg
host/decode picture.jpg decode.outputs/picture.ppm >decode.expected
