#!/usr/bin/env bash
# Builds for other platforms and runs what an x86-64 Linux machine can, after scripts/install-platforms.sh.
#
#   scripts/on-platforms.sh [windows] [arm64] [macos] [firefox] [linking]
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PREWGSL_CACHE=$work/cache CGO_ENABLED=1
unset PREWGSL_DRIVER PREWGSL_WGPU_NATIVE

# sample RUNNER... runs a few cases of each kernel family. Emulation is too slow for more.
sample() {
  "$@" selftest --quick --sample "${SAMPLE:-2}" | { grep -v ': OK$' || true; }
}

windows() {
  local -x GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml='
  go build -o "$work/" ./cmd/prewgsl
  go test -c -o "$work/conformance.exe" ./jit/internal/builtin
  in_wine() { xvfb-run -a bash -c 'wine "$@"; status=$?; wineserver -k; exit $status' - "$@"; }
  xvfb-run -a bash -c 'wineboot --init && wineserver -w' 2>/dev/null
  $CC -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" scripts/wine/bcryptprimitives.c
  in_wine "$work/conformance.exe" -test.run '^TestConformance$'
  in_wine "$work/prewgsl.exe" check examples/quickstart/*.wgsl
  sample in_wine "$work/prewgsl.exe"
}

arm64() {
  local -x GOARCH=arm64 CC=aarch64-linux-gnu-gcc QEMU_LD_PREFIX=$PWD/.tools/arm64
  local -x VK_ICD_FILENAMES=$QEMU_LD_PREFIX/usr/share/vulkan/icd.d/lvp_icd.aarch64.json
  go test -exec qemu-aarch64 -short -run '^TestConformance$' ./jit/internal/builtin
  sample go run -exec qemu-aarch64 ./cmd/prewgsl
}

# Linking needs Apple's SDK, so the packages are only compiled.
macos() {
  GOOS=darwin GOARCH=arm64 CC="$PWD/.tools/zig/bin/zig cc -target aarch64-macos" go vet ./jit/internal/{wgpu,library,native,dawn}
}

firefox() {
  local -x GOOS=js GOARCH=wasm CGO_ENABLED=0
  sample go run -exec "'$PWD/scripts/wasm/firefox.js'" ./cmd/prewgsl
}

# A vendored program must link on arm64 too, and a static one must say why it has no device.
linking() {
  go build -ldflags '-linkmode external -extldflags -static' -o "$work/static" ./cmd/prewgsl 2>/dev/null
  { "$work/static" devices --driver builtin 2>&1 || true; } | grep 'linked statically'
  mkdir "$work/vendored"
  git ls-files -z | xargs -0 cp --parents -t "$work/vendored"
  (cd "$work/vendored" && go mod vendor && GOARCH=arm64 CC=aarch64-linux-gnu-gcc go build -o /dev/null ./examples/quickstart)
}

[ $# -gt 0 ] || set -- windows arm64 macos firefox linking
for platform; do
  echo "== $platform"
  "$platform"
done
