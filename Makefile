# `make run` and `make test` need only Go and a C compiler. `make tools` adds the rest.

TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

# Use the wgpu-native that `make tools` installed, unless another is named.
LIBRARY := $(firstword $(wildcard .tools/lib/libwgpu_native.so .tools/lib/libwgpu_native.dylib))
ifneq ($(LIBRARY),)
export PREWGSL_WGPU_NATIVE ?= $(CURDIR)/$(LIBRARY)
endif

.PHONY: run test selftest stress race lint lint-scripts runtime plugin vite extension editors cross platforms page dist tools vulkan clean

run: vulkan ## Expand a variant, compile it, run it and show the result
	@go run ./examples/quickstart

test: vulkan ## Run the tests on every driver that is installed
	@scripts/on-drivers.sh tests

selftest: vulkan ## Check every kernel against the CPU on every driver that is installed
	@scripts/on-drivers.sh selftest

stress: vulkan ## Run the long tests: slow jobs, memory, killed processes
	@scripts/on-drivers.sh stress

race: vulkan ## Run the tests under the race detector, less the sweep of kernel shapes
	PREWGSL_DRIVER=builtin go test -race -short -skip '^TestKernels$$' ./...
	go test -race -tags stress -run StressCompile ./jit

# The shader in examples/checker has a mistake for that example to find.
lint: lint-scripts ## Lint the native and the browser builds, and check every variant of our kernels
	golangci-lint run --build-tags stress
	GOOS=js GOARCH=wasm golangci-lint run --build-tags stress
	go vet -tags stress ./...
	cd examples/llama && golangci-lint run && go vet .
	grep -rl --include='*.wgsl' --exclude-dir=checker '^//#variant' kernels internal/bench examples | xargs go run ./cmd/prewgsl check --strict \
		-I kernels/internal/formats/shaders -I kernels/internal/launch/shaders -I kernels/internal/elementwise/shaders

RUNTIME := internal/gen/emit/runtime
NPM := npm/node_modules/.bin

lint-scripts: ## Lint and type-check the JavaScript, TypeScript and Lua, and check the layout of the Rust
	$(NPM)/oxlint --deny-warnings
	$(NPM)/tsc -p .
	$(NPM)/tsc -p $(RUNTIME) --outDir bin/runtime && diff -r bin/runtime $(RUNTIME)/js
	$(NPM)/tsc -p editors/vscode
	lua-language-server --check editors/neovim --checklevel Warning --logpath bin/lua
	rustfmt --check --edition 2021 $(RUNTIME)/machine.rs

runtime: ## Compile the JavaScript that gen emits from its TypeScript
	$(NPM)/tsc -p $(RUNTIME)

plugin: ## Pack the Vite plugin into bin/vite-plugin-prewgsl-VERSION.tgz
	mkdir -p bin
	cd npm && { [ -d node_modules ] || npm ci --no-audit --no-fund; } && npm pack --silent --pack-destination ../bin

vite: plugin ## Test the packed plugin on a Vite project, in Chromium
	node --test npm/test/vite.test.js

extension: ## Pack the VS Code extension into bin/prewgsl.vsix
	mkdir -p bin
	cd editors/vscode && { [ -d node_modules ] || npm ci --ignore-scripts --no-audit --no-fund; } && \
		npx vsce package --no-dependencies --skip-license --allow-missing-repository -o ../../bin/prewgsl.vsix

editors: extension ## Drive the language server with Neovim, and with the extension's code
	go build -o bin/prewgsl ./cmd/prewgsl
	PATH="$(CURDIR)/bin:$$PATH" XDG_STATE_HOME="$(CURDIR)/bin" nvim --clean -n -l editors/neovim/test.lua
	node --test editors/vscode/test/extension.test.mjs

cross: ## Build for other systems, and without cgo
	CGO_ENABLED=0 go build ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build ./...
	GOOS=js GOARCH=wasm go build ./...

platforms: vulkan ## Run under Wine, qemu and Firefox, and compile the macOS drivers
	@scripts/install-platforms.sh
	@scripts/on-platforms.sh

page: ## Build the example page into bin/page
	mkdir -p bin/page
	GOOS=js GOARCH=wasm go build -ldflags=-s -o bin/page/main.wasm ./examples/browser
	install -m 644 examples/browser/index.html "$$(go env GOROOT)/lib/wasm/wasm_exec.js" bin/page

dist: ## Pack the last commit into bin, as source and as ready binaries
	@scripts/dist.sh

tools: ## Install wgpu-native, Chromium, Dawn for Node, golangci-lint, Rust, TypeScript and Neovim
	@scripts/install-tools.sh

vulkan:
	@scripts/install-vulkan.sh

clean:
	rm -rf bin .tools scripts/wasm/node_modules npm/node_modules npm/dist editors/vscode/node_modules editors/vscode/dist
