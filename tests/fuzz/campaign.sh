#!/usr/bin/env bash
# campaign.sh [SECONDS [TARGET...]]: runs each fuzz target for so long (default 1800) under libFuzzer, AddressSanitizer
# and UBSan. The corpora grow from run to run, in build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-1800}
shift || true
folder=build/fuzz/tests/fuzz
CC=clang-22 CXX=clang++-22 cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DTTA_FUZZ=ON \
    -DCMAKE_C_FLAGS="-g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all" >/dev/null
(($#)) || set -- $(ls "$folder/corpus")
cmake --build build/fuzz --target "${@/#/fuzz_}" >/dev/null
for target in "$@"; do
    echo "== $target"
    "$folder/fuzz_$target" "$folder/corpus/$target" -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=1024 \
        -artifact_prefix="$folder/$target-" 2>"$folder/$target.log" || { tail -n 40 "$folder/$target.log"; exit 1; }
    tail -n 1 "$folder/$target.log"
done
