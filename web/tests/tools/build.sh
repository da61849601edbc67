#!/usr/bin/env bash
# Builds the module that web/tests/tools.test.js runs: web/tests/tools/build.sh OUT
set -euo pipefail
out=$(realpath -m "$1")
cd "$(dirname "$0")/../../.."

toolchain=$(web/toolchain.sh)
export PATH="$toolchain/bin:$PATH"

# No other build has the tools without threads, so a warning fails this one. The profile is the tests'
# own, whose checks catch a sum that overflows 32 bits.
RUSTFLAGS="-D warnings" cargo build --locked --quiet --package zlisp-tools-test-module \
  --target wasm32-unknown-unknown --target-dir target/web
install -m 644 target/web/wasm32-unknown-unknown/debug/zlisp_tools_test_module.wasm "$out"
