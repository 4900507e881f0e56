#!/usr/bin/env bash
# Runs the simulator under ThreadSanitizer, with translations arriving from the other thread: on random programs, and
# on the benchmarks that are named (default: vm and sort). It builds into build/races/, and needs build/bin/ttacc.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=build/races
machine=machine-defs/dsp6.adf
export TSAN_OPTIONS=halt_on_error=1
cmake -S . -B $folder -G Ninja --log-level=WARNING -DCMAKE_{C,CXX}_FLAGS="-g1 -fsanitize=thread" >/dev/null
cmake --build $folder --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target test_sim_engines ttasim >/dev/null
$folder/tests/bin/test_sim_engines
(($#)) || set -- vm sort
for name in "$@"; do
    build/bin/ttacc -a $machine -o $folder/a.tpef -DPROGRAM="\"programs/$name.c\"" -DREPEATS=300 -DPROGRAM_VARIABLES= bench/repeat.c
    $folder/bin/ttasim -a $machine -p $folder/a.tpef --translate-threshold 2000 --log-translations \
        --stats-json /dev/null >/dev/null 2>$folder/log || { cat $folder/log; exit 1; }
    count=$(grep -c ': done' $folder/log)
    echo "$name: $count translations, and no race"
done
