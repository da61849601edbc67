#!/usr/bin/env bash
# Builds the WebAssembly module of a published page: web/build.sh [OUT]
# With no OUT it replaces the committed copy.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/../tools/src/publish/page/vm.wasm}")
cd "$(dirname "$0")/.."

toolchain=$(web/toolchain.sh)
export PATH="$toolchain/bin:$PATH"

# Panic messages name their files, and the module must not depend on where it was built.
cargo fetch --locked --quiet
flags=("--remap-path-prefix=$PWD=" "--remap-path-prefix=$toolchain=rust")
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
  flags+=("--remap-path-prefix=$registry=crates")
done
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
  cargo build --locked --quiet --package zlisp-web --profile web --target wasm32-unknown-unknown --target-dir target/web
install -m 644 target/web/wasm32-unknown-unknown/web/zlisp_web.wasm "$out"
