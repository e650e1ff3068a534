#!/usr/bin/env bash
# Installs Debian or Ubuntu packages, with sudo unless this is root.
set -euo pipefail

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
  echo "This needs apt-get, as root or with sudo. Install these packages, or their equivalents: $*" >&2
  exit 1
fi

# One unreachable source needn't stop the install.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
