#!/usr/bin/env bash
# usage: tests/fuzz/fuzz.sh [SECONDS [TARGET...]]
# Builds the targets with libFuzzer, ASan and UBSan in build-fuzz/, and runs each in turn.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/corpus)

[[ -x configure ]] || autoreconf -i
mkdir -p build-fuzz
cd build-fuzz
[[ -f Makefile ]] || ../configure -q CC=clang-22 \
    CFLAGS="-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"

status=0
for target in "${targets[@]}"; do
    make -s -j"$(nproc)" AM_LDFLAGS=-fsanitize=fuzzer "tests/fuzz/$target" >/dev/null
    mkdir -p "corpus/$target" findings
    # Leaks are looked for at the end: a search after each input would take most of the time.
    if "tests/fuzz/$target" -max_total_time="$seconds" -max_len=8192 -timeout=60 -detect_leaks=0 \
        -print_final_stats=1 -artifact_prefix="findings/$target-" \
        "corpus/$target" "../tests/fuzz/corpus/$target" >"$target.log" 2>&1; then
        echo "$target: nothing found in $(awk '/executed_units/ {print $2}' "$target.log") runs"
    else
        echo "$target: FAILED; see build-fuzz/$target.log and build-fuzz/findings/"
        status=1
    fi
done
exit $status
