package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall/js"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

var (
	wantedFeatures = []string{
		"timestamp-query", "shader-f16", "subgroups", subgroupMatrix,
		"float32-filterable", "bgra8unorm-storage", "texture-formats-tier1", "texture-formats-tier2",
	}
	raisedLimits = []string{
		"maxBufferSize", "maxStorageBufferBindingSize", "maxUniformBufferBindingSize",
		"minStorageBufferOffsetAlignment", "minUniformBufferOffsetAlignment",
		"maxStorageBuffersPerShaderStage", "maxUniformBuffersPerShaderStage",
		"maxComputeWorkgroupStorageSize", "maxComputeInvocationsPerWorkgroup", "maxComputeWorkgroupsPerDimension",
		"maxComputeWorkgroupSizeX", "maxComputeWorkgroupSizeY", "maxComputeWorkgroupSizeZ",
		"maxTextureDimension1D", "maxTextureDimension2D", "maxTextureDimension3D", "maxTextureArrayLayers",
		"maxSampledTexturesPerShaderStage", "maxStorageTexturesPerShaderStage", "maxSamplersPerShaderStage",
	}
)

const subgroupMatrix = "chromium-experimental-subgroup-matrix"

// runtime offers one adapter, since WebGPU has no list of them.
type runtime struct{ gpu js.Value }

// Load returns the runtime behind navigator.gpu.
func Load() (driver.Runtime, error) {
	navigator := js.Global().Get("navigator")
	if !navigator.Truthy() || !navigator.Get("gpu").Truthy() {
		return nil, fmt.Errorf("%w: there is no navigator.gpu: a page needs a browser with WebGPU and "+
			"https or localhost, and Node needs npm's webgpu", driver.ErrNoAdapter)
	}
	return runtime{navigator.Get("gpu")}, nil
}

func (r runtime) adapter() (js.Value, error) {
	for _, options := range []object{{"powerPreference": "high-performance"}, {"forceFallbackAdapter": true}} {
		adapter, err := watch(r.gpu.Call("requestAdapter", options)).wait(context.Background())
		if err == nil && adapter.Truthy() {
			return adapter, nil
		}
	}
	return js.Undefined(), fmt.Errorf("%w: WebGPU is off or refuses this GPU "+
		"(Chromium on Linux may need --enable-unsafe-webgpu)", driver.ErrNoAdapter)
}

// nameOf makes do with what a browser reveals.
func nameOf(info js.Value) string {
	family := strings.TrimSpace(text(info, "vendor") + " " + text(info, "architecture"))
	if device := text(info, "device"); !strings.HasPrefix(device, "0x") {
		family = cmp.Or(device, family)
	}
	return cmp.Or(family, "WebGPU adapter")
}

// Adapters implements [driver.Runtime].
func (r runtime) Adapters() (names []string, err error) {
	defer catch(&err)
	adapter, err := r.adapter()
	if err != nil {
		return nil, err
	}
	return []string{nameOf(adapter.Get("info"))}, nil
}

// Open implements [driver.Runtime].
func (r runtime) Open(part string) (_ driver.Device, err error) {
	defer catch(&err)
	adapter, err := r.adapter()
	if err != nil {
		return nil, err
	}
	info := describe(adapter)
	if _, err := driver.PickAdapter([]string{info.Adapter}, part); err != nil {
		return nil, err
	}
	var features []any
	for _, name := range info.Features {
		features = append(features, name)
	}
	limits := object{}
	for _, name := range raisedLimits {
		limits[name] = adapter.Get("limits").Get(name)
	}
	request := adapter.Call("requestDevice", object{"requiredFeatures": features, "requiredLimits": limits})
	gpuDevice, err := watch(request).wait(context.Background())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", info.Adapter, err)
	}
	info.Limits = limitsOf(gpuDevice.Get("limits"))
	return newDevice(gpuDevice, info), nil
}

func describe(adapter js.Value) driver.Info {
	about := adapter.Get("info")
	info := driver.Info{
		Driver:          "browser",
		Adapter:         nameOf(about),
		Backend:         "webgpu",
		Version:         text(js.Global().Get("navigator"), "userAgent"),
		Software:        about.Get("isFallbackAdapter").Truthy(),
		MinSubgroupSize: number(about, "subgroupMinSize"),
		MaxSubgroupSize: number(about, "subgroupMaxSize"),
	}
	if description := text(about, "description"); description != "" {
		info.Version += ", " + description
	}
	for _, name := range wantedFeatures {
		if adapter.Get("features").Call("has", name).Bool() {
			info.Features = append(info.Features, name)
		}
	}
	info.Timestamps = slices.Contains(info.Features, "timestamp-query")
	if !slices.Contains(info.Features, subgroupMatrix) {
		return info
	}
	for _, config := range elements(about.Get("subgroupMatrixConfigs")) {
		info.SubgroupMatrices = append(info.SubgroupMatrices, driver.MatrixConfig{
			Component: text(config, "componentType"), Result: text(config, "resultComponentType"),
			M: number(config, "M"), N: number(config, "N"), K: number(config, "K"),
		})
	}
	return info
}

func limitsOf(limits js.Value) driver.Limits {
	get := func(name string) int { return number(limits, name) }
	return driver.Limits{
		BufferSize:         int64(get("maxBufferSize")) &^ 255,
		StorageBindingSize: int64(min(get("maxStorageBufferBindingSize"), get("maxBufferSize"))) &^ 255,
		UniformBindingSize: int64(get("maxUniformBufferBindingSize")) &^ 255,
		StorageAlignment:   int64(get("minStorageBufferOffsetAlignment")),
		UniformAlignment:   int64(get("minUniformBufferOffsetAlignment")),
		StorageBuffers:     get("maxStorageBuffersPerShaderStage"),
		UniformBuffers:     get("maxUniformBuffersPerShaderStage"),
		BindGroups:         driver.MaxGroups,
		WorkgroupMemory:    get("maxComputeWorkgroupStorageSize"),
		WorkgroupThreads:   get("maxComputeInvocationsPerWorkgroup"),
		WorkgroupSize:      [3]int{get("maxComputeWorkgroupSizeX"), get("maxComputeWorkgroupSizeY"), get("maxComputeWorkgroupSizeZ")},
		WorkgroupsPerAxis:  get("maxComputeWorkgroupsPerDimension"),
		TextureSize:        [3]int{get("maxTextureDimension1D"), get("maxTextureDimension2D"), get("maxTextureDimension3D")},
		TextureLayers:      get("maxTextureArrayLayers"),
		SampledTextures:    get("maxSampledTexturesPerShaderStage"),
		StorageTextures:    get("maxStorageTexturesPerShaderStage"),
		Samplers:           get("maxSamplersPerShaderStage"),
	}
}
