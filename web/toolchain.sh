#!/usr/bin/env bash
# Prints the folder of a Rust toolchain that has the wasm32-unknown-unknown target. WASM_RUST names
# one; without it, micromamba installs one under target/.
set -euo pipefail
cd "$(dirname "$0")/.."

toolchain=${WASM_RUST:-$PWD/target/wasm-rust}
[[ -x $toolchain/bin/cargo ]] ||
  micromamba create -y -q -p "$toolchain" -c conda-forge rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 >&2
echo "$toolchain"
