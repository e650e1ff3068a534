#!/usr/bin/env bash
# Builds what the package carries besides its source: the tool as WebAssembly, Go's loader, and the plugin's types.
set -euo pipefail
cd "$(dirname "$0")"
rm -rf dist
GOOS=js GOARCH=wasm go build -trimpath -ldflags='-s -w' -o dist/prewgsl.wasm ./tool
install -m 644 "$(go env GOROOT)/lib/wasm/wasm_exec.js" dist
node_modules/.bin/tsc --ignoreConfig --allowJs --declaration --emitDeclarationOnly --skipLibCheck --module nodenext --types node --rootDir src --outDir dist src/index.js
