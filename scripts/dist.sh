#!/usr/bin/env bash
# Packs the last commit into bin: its source, and the tool for each platform.
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p bin
out=$PWD/bin name=prewgsl-$(git describe --tags --always)
git archive --prefix="$name/" -o "$out/$name.tar.gz" HEAD

if [ "$(uname -sm)" != "Linux x86_64" ]; then
  echo "Packed only the source, since the binaries are built on Linux for x86-64." >&2
  exit
fi
if ! command -v x86_64-w64-mingw32-gcc >/dev/null || ! command -v aarch64-linux-gnu-gcc >/dev/null || ! command -v zip >/dev/null; then
  echo "Installing the cross compilers and zip" >&2
  scripts/apt-install.sh gcc-mingw-w64-x86-64-win32 gcc-aarch64-linux-gnu libc6-dev-arm64-cross zip
fi

# A clone keeps uncommitted edits out of the binaries, and lets Go stamp them with the commit.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q -c advice.detachedHead=false . "$work/source"
cd "$work"

# pack SYSTEM PROCESSOR [C_COMPILER]. Without a C compiler the tool has no devices.
pack() {
  local folder=$name-$1-$2 cgo=0
  [ $# -lt 3 ] || cgo=1
  GOOS=$1 GOARCH=$2 CC=${3:-} CGO_ENABLED=$cgo go build -C source -trimpath -ldflags='-s -w' -o "$work/$folder/" ./cmd/prewgsl
  cp -r source/{README.md,CHANGELOG.md,docs} "$folder"
  rm "$folder"/docs/*.go
  if [ "$1" = windows ]; then
    zip -qr - "$folder" >"$out/$folder.zip"
  else
    tar czf "$out/$folder.tar.gz" "$folder"
  fi
}
pack linux amd64 gcc
pack linux arm64 aarch64-linux-gnu-gcc
pack windows amd64 x86_64-w64-mingw32-gcc
pack darwin arm64
pack darwin amd64
ls "$out/$name"*
