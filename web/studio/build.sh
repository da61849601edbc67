#!/usr/bin/env bash
# Makes the studio as a folder that any static host can serve: web/studio/build.sh FOLDER [PROFILE]
# The profile `dev` is much quicker to build, and is for the tests.
set -euo pipefail
[[ ${1:-} ]] || { echo "usage: $0 FOLDER" >&2 && exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd)
profile=${2:-studio}
cd "$(dirname "$0")/../.."

if [[ $(ls "$out") && ! -f $out/engine.wasm ]]; then
  echo "$out has other things in it; name an empty folder" >&2
  exit 1
fi

target=wasm32-unknown-unknown
if [[ ${WASM_RUST:-} ]] || command -v micromamba >/dev/null; then
  PATH="$(web/toolchain.sh)/bin:$PATH"
elif [[ ! -d $(rustc --print target-libdir --target $target) ]]; then
  rustup target add $target
fi

# Panic messages name their files, and the folder should not tell where it was built.
flags=("--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" "--remap-path-prefix=$PWD=")
# No other build has the tools without threads, so a warning fails the tests' one.
[[ $profile != dev ]] || flags+=(-Dwarnings)
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
  cargo build --locked --quiet --package zlisp-studio-engine --profile "$profile" --target $target --target-dir target/engine

cp src/studio/page/* "$out"
install -m 644 "target/engine/$target/${profile/#dev/debug}/zlisp_studio_engine.wasm" "$out/engine.wasm"
echo null >"$out/host.json"
# A browser takes up a new edition when this script of the old one has changed.
edition=$(cat src/studio/page/* "$out/engine.wasm" | cksum | tr ' ' -)
sed "s/@EDITION@/$edition/" src/studio/page/offline.js >"$out/offline.js"
echo "Wrote the studio in $out"
