#!/usr/bin/env bash
# Installs what the optional drivers and the checks need. Debian's packages go on the system,
# conda-forge's in .tools, and npm's in scripts/wasm and npm.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=()
need() { command -v "$1" >/dev/null || packages+=("$2"); }
need "${CHROMIUM:-chromium}" chromium
need npm npm
need g++ g++
need ninja ninja-build
if [ ${#packages[@]} -gt 0 ]; then
  echo "Installing ${packages[*]}" >&2
  scripts/apt-install.sh "${packages[@]}"
fi

if ! command -v micromamba >/dev/null; then
  echo "micromamba is needed to install wgpu-native and golangci-lint from conda-forge." >&2
  exit 1
fi
action=create
[ ! -d .tools/conda-meta ] || action=install
# Debian's Rust and Node are older than the generated code and Vite need.
more=()
command -v clippy-driver >/dev/null && command -v rustfmt >/dev/null || more+=(rust=1.96)
node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || a == 22 && b >= 12 || a == 20 && b >= 19 ? 0 : 1)' ||
  more+=(nodejs=22)
micromamba "$action" -q -y -p "$PWD/.tools" -c conda-forge wgpu-native=27.0.4.0 golangci-lint=2.12.2 \
  nvim=0.12.2 lua-language-server=3.17.1 ${more[@]+"${more[@]}"}

npm ci --prefix scripts/wasm --no-audit --no-fund --loglevel=error
npm ci --prefix npm --no-audit --no-fund --loglevel=error
npm ci --prefix editors/vscode --ignore-scripts --no-audit --no-fund --loglevel=error
