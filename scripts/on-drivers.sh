#!/usr/bin/env bash
# Runs one suite (tests, selftest or stress) on each driver that is installed, and says which it
# left out. With REQUIRE_DRIVERS=1, leaving one out is a failure, unless it is Dawn.
set -euo pipefail
cd "$(dirname "$0")/.."
suite=$1

# What was tuned on this machine must not change the tests, nor they it.
PREWGSL_CACHE=$(mktemp -d)
export PREWGSL_CACHE
trap 'rm -rf "$PREWGSL_CACHE"' EXIT

chromium=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
swiftshader=/usr/lib/chromium/vk_swiftshader_icd.json

wasm() { GOOS=js GOARCH=wasm "$@"; }
in_chromium() { wasm go "$1" -exec "'$PWD/scripts/wasm/chromium.js'" "${@:2}"; }
for_dawn() {
  # Dawn refuses an older lavapipe, so offer it Chromium's software driver where there is one.
  if [ -f $swiftshader ]; then local -x VK_ICD_FILENAMES=${VK_ICD_FILENAMES:-$swiftshader}; fi
  "$@"
}
in_node() { for_dawn wasm go "$1" -exec "'$PWD/scripts/wasm/node.js'" "${@:2}"; }

# Without the other driver's library, as on a new machine.
tests_builtin() {
  env -u PREWGSL_WGPU_NATIVE go test ./...
  go -C examples/llama test . # It is a module of its own.
}
tests_native() { go test ./jit/... ./kernels/...; }
tests_dawn() { for_dawn tests_native; }
tests_browser() {
  go test ./internal/wgsl -run Tint -tint
  in_chromium test ./jit/internal/browser
  in_node test -short ./jit/internal/browser ./jit ./jit/internal/{checked,jittest}
  make -s page
  node examples/browser/page.test.mjs bin/page
  go build -o bin/ ./cmd/prewgsl
  node internal/report/page.test.mjs bin/prewgsl
}

# A line a case is too much here.
failures_only() { grep -v ': OK$' || true; }
selftest_builtin() {
  go run ./cmd/prewgsl selftest | failures_only
  go run ./cmd/prewgsl selftest --checked --quick --sample 3 | failures_only
}
selftest_native() { selftest_builtin; }
selftest_dawn() { for_dawn selftest_builtin; }
# The large cases take minutes in WebAssembly on a software adapter.
selftest_browser() { in_chromium run ./cmd/prewgsl selftest --quick | failures_only; }

stress_builtin() { go test -tags stress -run Stress ./...; }
stress_native() { go test -tags stress -run Stress ./jit ./jit/internal/jittest ./kernels; }
stress_dawn() { for_dawn go test -tags stress -run Stress ./jit ./jit/internal/jittest; }
stress_browser() { in_node test -tags stress -run Stress ./jit ./jit/internal/jittest; }

has_builtin() { true; }
has_native() { [ -n "${PREWGSL_WGPU_NATIVE:-}" ] || go run ./cmd/prewgsl devices --driver native >/dev/null 2>&1; }
has_dawn() { [ -n "${PREWGSL_DAWN:-}" ] || for_dawn go run ./cmd/prewgsl devices --driver dawn >/dev/null 2>&1; }
has_browser() { [ -n "$chromium" ] && [ -d scripts/wasm/node_modules ]; }

left_out=()
for driver in ${DRIVERS:-builtin native dawn browser}; do
  if "has_$driver"; then
    echo "== $suite on the $driver driver"
    PREWGSL_DRIVER=$driver "${suite}_$driver"
  elif [ "$driver" = dawn ]; then
    echo "== $suite left out the dawn driver: its library is not installed, and no package has it. See docs/drivers.md."
  else
    left_out+=("$driver")
  fi
done

if [ ${#left_out[@]} -gt 0 ]; then
  echo "Left out, since they are not installed: ${left_out[*]}. \`make tools\` installs them."
  [ -z "${REQUIRE_DRIVERS:-}" ]
fi
