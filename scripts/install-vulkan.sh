#!/usr/bin/env bash
# Installs Mesa's software Vulkan driver on a Linux machine where no GPU adapter can be opened.
set -euo pipefail
cd "$(dirname "$0")/.."

[ "$(uname)" = Linux ] || exit 0

# Ask the runtime: a driver's files prove nothing when its GPU or the Vulkan loader is missing.
go build -o bin/prewgsl ./cmd/prewgsl
if report=$(bin/prewgsl devices --driver builtin 2>&1); then
  exit 0
elif [[ $report != *"no GPU adapter"* ]]; then
  echo "$report" >&2
  exit 1
fi

echo "No Vulkan driver works here, so Mesa's software one (mesa-vulkan-drivers) is being installed." >&2
scripts/apt-install.sh mesa-vulkan-drivers libvulkan1
