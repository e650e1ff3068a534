// Package driver is the compute-only interface between jit and a WebGPU runtime.
//
// A driver translates and nothing more. jit checks every handle, range, size and limit before it
// calls one, because the native runtimes answer misuse by aborting the process.
package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/texel"
)

// Runtime is a driver that is ready to open adapters.
type Runtime interface {
	// Adapters returns their names, best first.
	Adapters() ([]string, error)
	// Open opens the best adapter whose name contains part, in any case.
	Open(part string) (Device, error)
}

// PickAdapter returns the index of the first name that contains part, in any case.
func PickAdapter(names []string, part string) (int, error) {
	for i, name := range names {
		if strings.Contains(strings.ToLower(name), strings.ToLower(part)) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("no adapter's name contains %q: there are %q", part, names)
}

// Handle names a buffer, texture, sampler, pipeline or bind group of one Device. Zero is no object.
// Handles are plain numbers so that a list of commands can cross into C in one call.
// A released object's number may come up again.
type Handle uint64

// Device is an open adapter. Its methods are safe for concurrent use, except that nothing may
// run during or after Close. Writes, submits and reads take effect in the order of their calls.
type Device interface {
	Info() Info

	// NewBuffer returns a zeroed buffer that can be bound as storage or uniform, copied both
	// ways, and give a dispatch its grid. Size is a positive multiple of 4.
	NewBuffer(size int64) (Handle, error)
	// NewTexture returns a zeroed texture. A format or a use that the adapter lacks is an error.
	NewTexture(desc TextureDesc) (Handle, error)
	NewSampler(desc SamplerDesc) (Handle, error)
	// NewPipeline reports a shader that the runtime rejects as a *CompileError.
	// It holds up no other method.
	NewPipeline(ctx context.Context, desc PipelineDesc) (Handle, error)
	// Validate only parses and checks a shader, which is much cheaper. It reports like NewPipeline.
	Validate(ctx context.Context, source string) error
	NewBindGroup(pipeline Handle, group int, entries []Entry) (Handle, error)
	// Release drops an object, once. Work already submitted may still use it.
	Release(object Handle)

	// Write and Read take an offset and a positive length that are multiples of 4.
	// Neither keeps data, and both bound the staging memory that they hold.
	Write(buffer Handle, offset int64, data []byte) error
	// WriteFrom is Write of bytes that are made in the staging memory, if the driver has any.
	WriteFrom(buffer Handle, offset int64, from Source) error
	// Read fills the further transfers in the same trip to the GPU.
	Read(ctx context.Context, buffer Handle, offset int64, data []byte, more ...Transfer) error

	// Submit queues the commands, and doesn't keep the slice.
	Submit(commands []Command) error
	// CopyTexture queues one copy, as Submit does.
	CopyTexture(c TextureCopy) error
	// Profile runs the commands and returns the GPU time of each. It needs Info.Timestamps.
	Profile(ctx context.Context, commands []Command) ([]time.Duration, error)
	// Wait returns once all submitted work is done.
	Wait(ctx context.Context) error

	// Close releases every object that is left, and the device.
	Close()
}

// Encoder is a Device that can encode commands before they are needed.
type Encoder interface {
	// Encode returns commands in a form that can be submitted once, or released. What they use must last until then.
	Encode(commands []Command) (Handle, error)
	// SubmitEncoded queues them, and then a few more, which need no submission of their own.
	SubmitEncoded(encoded Handle, after []Command) error
}

// Lender is a Device that can show data where it arrives on the host.
type Lender interface {
	// Lend is Read of size bytes into the driver's own memory, which stays as it is until EndLoan.
	// It gives no data, and needs no EndLoan, if it fails, if size is too large or if the memory is on loan already.
	Lend(ctx context.Context, buffer Handle, offset int64, size int, more Transfer) ([]byte, error)
	// EndLoan may be called after Close.
	EndLoan()
}

// Errors that a driver wraps, so that callers can tell them apart.
var (
	ErrClosed       = errors.New("the device is closed")
	ErrLost         = errors.New("the device was lost")
	ErrOutOfMemory  = errors.New("the device is out of memory")
	ErrOverLimit    = errors.New("over the device's limits")
	ErrNoAdapter    = errors.New("no GPU adapter was found")
	ErrNoCgo        = errors.New("this program was built without cgo, so it has no GPU driver: build it with CGO_ENABLED=1 and a C compiler")
	ErrNoTimestamps = errors.New("this device has no GPU timestamps")
)

// Info describes an adapter and what its device was granted.
type Info struct {
	Driver   string // builtin, native, dawn or browser
	Adapter  string
	Backend  string // vulkan, metal, d3d12 or webgpu
	Version  string // of the runtime and the vendor's driver
	Software bool
	Limits   Limits

	// Features are WebGPU's names for what the runtime claims. Only a compile shows what works.
	Features   []string
	Timestamps bool
	// The bounds of the subgroup size, or zero if unknown.
	MinSubgroupSize, MaxSubgroupSize int
	// SubgroupMatrices are the shapes of subgroup matrix product that the device has.
	SubgroupMatrices []MatrixConfig
}

// MatrixConfig is an M×K by K×N subgroup matrix product. Its types are WGSL's names, such as f16.
type MatrixConfig struct {
	Component, Result string
	M, N, K           int
}

// Limits are the WebGPU limits that matter to compute work.
type Limits = limits.Limits

// MaxGroups is the most bind groups that a pipeline may have.
const MaxGroups = 4

// PipelineDesc is a compute shader with an explicit layout.
type PipelineDesc struct {
	Label  string
	Source string
	Entry  string
	// Groups has an element for each bind group up to the last one used. Some may be empty.
	Groups [][]Slot
}

// Slot is one binding in a layout. At most one slot of a pipeline is dynamic.
type Slot struct {
	Binding uint32
	Kind    SlotKind
	Dynamic bool

	// A texture has a Dimension. A sampled one has the next two fields, and a storage one a Format.
	Dimension    Dimension
	SampleType   SampleType
	Multisampled bool
	Format       *texel.Format
}

// SlotKind is how a shader sees a resource.
type SlotKind uint32

// The kinds of slot: for buffers, for textures, and for samplers. Storage textures and samplers are
// in the order of every webgpu.h.
const (
	Uniform SlotKind = iota
	ReadOnly
	ReadWrite
	SampledTexture
	WriteOnlyTexture
	ReadOnlyTexture
	ReadWriteTexture
	FilteringSampler
	NonFilteringSampler
	ComparisonSampler
)

// IsBuffer reports whether the slot takes a buffer.
func (k SlotKind) IsBuffer() bool { return k < SampledTexture }

// IsSampler reports whether the slot takes a sampler.
func (k SlotKind) IsSampler() bool { return k >= FilteringSampler }

// Entry binds one of three things to a slot: a range of a buffer, a sampler, or a view of a texture.
type Entry struct {
	Binding      uint32
	Buffer       Handle
	Offset, Size int64
	Sampler      Handle
	Texture      Handle
	View         View
}

// Command is a dispatch, or a copy between two different buffers if Pipeline is zero.
// A dispatch that has a From takes its grid from the three words at FromOffset in that buffer.
type Command struct {
	Pipeline Handle
	Groups   [MaxGroups]Handle // a zero ends the list
	Grid     [3]uint32
	// DynamicGroup is the group that takes DynamicOffset, or -1.
	DynamicGroup  int32
	DynamicOffset uint32

	From, To                   Handle
	FromOffset, ToOffset, Size int64
}

// CompileError is a runtime's verdict on a shader.
type CompileError struct {
	Message string
	// Offset is the byte in PipelineDesc.Source that the message points at, or -1.
	Offset int
}

func (e *CompileError) Error() string { return e.Message }
