#!/usr/bin/env bash
# Builds the library and the thread tests with ThreadSanitizer, and runs them. Arguments go to the tests.
# usage: ./dev run tests/cpp/thread_sanitizer.sh
set -euo pipefail
cd "$(dirname "$0")/../.."

build=build/thread-sanitizer
cmake --log-level=WARNING -G Ninja -S . -B "$build" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=thread" \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DINLOOP_BUILD_TESTS=ON -DINLOOP_BUILD_CLI=OFF
cmake --build "$build" --target inloop_thread_tests

export TSAN_OPTIONS="halt_on_error=1 suppressions=tests/cpp/thread_sanitizer.supp ${TSAN_OPTIONS:-}"
LD_LIBRARY_PATH=$build/lib "$build/tests/cpp/inloop_thread_tests" "$@"
