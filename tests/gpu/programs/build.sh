#!/bin/sh
# Rebuilds the expected output and the guest binaries of every kernel here.
# Usage: ./build.sh [NAME...]
#   DEST=dir   write there instead of next to the sources
#   OPT=-O1    clang optimisation level (default -O2)
#   PTXAS_OPT  ptxas optimisation level (default -O3)
#   GCN_LIST=1 also write NAME.gcn.lst: assembly with encodings
# builds/ keeps a few at other levels, as NAME.OPT.gcn.elf and NAME.OPT.PTXAS_OPT.maxwell.cubin.
# ptxas and nvdisasm must come from CUDA 12; CUDA 13 has no Maxwell target.
set -eu

: "${CC:=clang-22}" "${CLANG:=clang-22}" "${LLD:=ld.lld-22}" "${LLVM_MC:=llvm-mc-22}"
: "${PTXAS:=ptxas}" "${NVDISASM:=nvdisasm}" "${OPT:=-O2}" "${PTXAS_OPT:=-O3}"

src=$(dirname "$0")
dest=${DEST:-$src}
if ! "$PTXAS" --version | grep -q 'release 12\.'; then
    echo "build.sh: set PTXAS and NVDISASM to the CUDA 12 programs" >&2
    exit 1
fi
mkdir -p "$dest"
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

if [ $# -eq 0 ]; then
    for file in "$src"/*.c; do
        name=$(basename "$file" .c)
        if grep -q "^KERNEL($name)" "$file"; then
            set -- "$@" "$name"
        fi
    done
fi

# Contraction is off so that all three targets round identically.
common="-ffp-contract=off -fno-strict-aliasing -Wall"

for name in "$@"; do
    file=$src/$name.c

    "$CC" -std=c11 -O2 $common -Wno-unknown-pragmas -pthread -DNAME="$name" \
        "$src/reference.c" "$file" -lm -o "$tmp/reference"
    "$tmp/reference" < "$src/input.bin" > "$dest/$name.expected.bin"

    # -flat-for-global selects buffer instructions, as console shaders use.
    # Internalizing drops the callable second copy of the kernel body.
    "$CLANG" -x cl -cl-std=CL1.2 -cl-no-stdinc --target=amdgcn-amd-amdhsa \
        -mcpu=bonaire -nogpulib "$OPT" $common -fno-ident \
        -cl-fp32-correctly-rounded-divide-sqrt \
        -Xclang -target-feature -Xclang -flat-for-global \
        -mllvm -amdgpu-internalize-symbols -S "$file" -o "$tmp/k.s"
    mc="-triple=amdgcn-amd-amdhsa -mcpu=bonaire"
    "$LLVM_MC" $mc -filetype=obj "$tmp/k.s" -o "$tmp/k.o"
    "$LLD" -shared --no-undefined "$tmp/k.o" -o "$dest/$name.gcn.elf"
    if [ -n "${GCN_LIST:-}" ]; then
        "$LLVM_MC" $mc -show-encoding "$tmp/k.s" -o "$dest/$name.gcn.lst"
    fi

    "$CLANG" -x cuda --cuda-device-only --cuda-gpu-arch=sm_53 -nocudainc \
        -nocudalib --cuda-feature=+ptx63 -Wno-unknown-cuda-version \
        "$OPT" $common -S "$file" -o "$tmp/k.ptx"
    "$PTXAS" -arch=sm_53 "$PTXAS_OPT" "$tmp/k.ptx" -o "$dest/$name.maxwell.cubin"
    "$NVDISASM" -c -hex "$dest/$name.maxwell.cubin" > "$dest/$name.maxwell.lst"

    chmod a-x "$dest/$name.gcn.elf"
done
