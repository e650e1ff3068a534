#!/usr/bin/env bash
# Installs what stands in for other platforms on Debian for x86-64: Wine, qemu with an arm64 Mesa, zig and Firefox.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=()
need() { command -v "$1" >/dev/null || packages+=("${@:2}"); }
need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
need wine wine wine64
need xvfb-run xvfb xauth
need qemu-aarch64 qemu-user
need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
need firefox-esr firefox-esr
if [ ${#packages[@]} -gt 0 ]; then
  echo "Installing ${packages[*]}" >&2
  scripts/apt-install.sh "${packages[@]}"
fi

# zig gets a prefix of its own, since it brings a compiler's tools that would hide the system's.
[ -x .tools/zig/bin/zig ] || micromamba create -q -y -p "$PWD/.tools/zig" -c conda-forge zig=0.13.0

# The arm64 packages are only unpacked, so the system keeps its one architecture.
if [ ! -d .tools/arm64 ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work"/{lists,archives}/partial
  options=(-qq -y -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User="$(id -un)" -oDebug::NoLocking=1
    -oDir::State::Lists="$work/lists" -oDir::State::status=/dev/null -oDir::Cache="$work")
  apt-get "${options[@]}" update || true # One unreachable source needn't stop the install.
  apt-get "${options[@]}" install --download-only --no-install-recommends mesa-vulkan-drivers libvulkan1
  for package in "$work"/archives/*.deb; do dpkg -x "$package" "$work/root"; done
  mv "$work/root" .tools/arm64
fi
