package check

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// stages is a set of shader stages.
type stages uint8

const (
	computeStage stages = 1 << iota
	vertexStage
	fragmentStage
)

var stageNames = []string{"compute", "vertex", "fragment"}

func stageNamed(name string) stages {
	if i := slices.Index(stageNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// A stageLimit is something in a declaration that only some stages allow.
type stageLimit struct {
	allowed stages
	at      syntax.Span
	what    string
}

func (c *checker) limitStages(n *syntax.Node, what string, allowed stages) {
	s := c.current
	if allowed != 0 && !slices.ContainsFunc(s.limits, func(l stageLimit) bool { return l.allowed == allowed }) {
		s.limits = append(s.limits, stageLimit{allowed, n.Span, what})
	}
}

const maxClipDistances = 8

type builtinValue struct {
	typ           *types.Type // nil if it is an array
	input, output stages
	extension     string
}

var builtinValues = map[string]builtinValue{
	"global_invocation_id":    {typ: types.VectorOf(types.U32Type, 3), input: computeStage},
	"local_invocation_id":     {typ: types.VectorOf(types.U32Type, 3), input: computeStage},
	"workgroup_id":            {typ: types.VectorOf(types.U32Type, 3), input: computeStage},
	"num_workgroups":          {typ: types.VectorOf(types.U32Type, 3), input: computeStage},
	"local_invocation_index":  {typ: types.U32Type, input: computeStage},
	"global_invocation_index": {typ: types.U32Type, input: computeStage},
	"workgroup_index":         {typ: types.U32Type, input: computeStage},
	"subgroup_id":             {typ: types.U32Type, input: computeStage, extension: "subgroups"},
	"num_subgroups":           {typ: types.U32Type, input: computeStage, extension: "subgroups"},
	"subgroup_size":           {typ: types.U32Type, input: computeStage | fragmentStage, extension: "subgroups"},
	"subgroup_invocation_id":  {typ: types.U32Type, input: computeStage | fragmentStage, extension: "subgroups"},
	"vertex_index":            {typ: types.U32Type, input: vertexStage},
	"instance_index":          {typ: types.U32Type, input: vertexStage},
	"view_index":              {typ: types.U32Type, input: vertexStage | fragmentStage, extension: "view_instancing"},
	"position":                {typ: types.VectorOf(types.F32Type, 4), input: fragmentStage, output: vertexStage},
	"clip_distances":          {output: vertexStage, extension: "clip_distances"},
	"front_facing":            {typ: types.BoolType, input: fragmentStage},
	"primitive_index":         {typ: types.U32Type, input: fragmentStage, extension: "primitive_index"},
	"sample_index":            {typ: types.U32Type, input: fragmentStage},
	"sample_mask":             {typ: types.U32Type, input: fragmentStage, output: fragmentStage},
	"frag_depth":              {typ: types.F32Type, output: fragmentStage},
}

// A Port is a parameter, result or struct member, seen as an input or output of an entry point.
type Port struct {
	// Name is empty for a function's result.
	Name string
	Type *types.Type
	// Builtin is the name of its built-in value, or empty.
	Builtin string
	// Location is its @location, and BlendSource its @blend_src. Each is -1 if it has none.
	Location, BlendSource int
	// Interpolation is "perspective", "linear" or "flat", and Sampling is "center", "centroid",
	// "sample", "first" or "either". Defaults are filled in. Both are empty unless the port is a
	// location that passes from the vertex stage to the fragment stage.
	Interpolation, Sampling string
	Invariant               bool
	// Offset is where its declaration starts in the source.
	Offset int

	decl *syntax.Node
	// slot is unique within an entry point's inputs or outputs. It is empty if there is no connection.
	slot string
}

// FieldPorts describes each member of a declared struct as an input or output. It is nil for other types.
func (m *Module) FieldPorts(t *types.Type) []Port {
	if s := m.Global(t.Name); t.Kind == types.Struct && s != nil {
		return s.ports
	}
	return nil
}

// port checks the attributes that connect a parameter, result or member to the rest of a pipeline.
func (c *checker) port(n *syntax.Node, t *types.Type) Port {
	io := Port{Type: t, Location: -1, BlendSource: -1, Offset: int(n.Start), decl: n}
	if name := n.Child(syntax.DeclaredName); name != nil {
		io.Name = name.Name.Text
	}
	if n.First.Kind != syntax.Attribute {
		return io
	}
	if a := n.Attribute("builtin"); a != nil && a.First == nil {
		io.Type = types.UnknownType
	} else if a != nil {
		io.Builtin = c.builtinValue(a, t)
		io.slot = "@builtin(" + a.First.Name.Text + ")"
	}
	if a := n.Attribute("location"); a != nil {
		if io.slot != "" {
			c.errorf(a, "@location and @builtin can't go together")
		}
		if (t.Width() == 0 || t.Has(types.HoldsBool)) && !t.IsUnknown() {
			c.errorf(a, "a @location must be a number or a vector of numbers, not %s", t)
		}
		io.Location = c.attributeNumber(a, 0)
		io.slot = fmt.Sprintf("@location(%d)", io.Location)
	}
	if a := n.Attribute("blend_src"); a != nil {
		c.needExtension(a, "@blend_src", "dual_source_blending")
		if io.BlendSource = c.attributeNumber(a, 0); io.BlendSource > 1 {
			c.errorf(a, "@blend_src must be 0 or 1")
		} else if io.Location != 0 {
			c.errorf(a, "@blend_src needs @location(0)")
		}
		io.slot += fmt.Sprintf(" @blend_src(%d)", io.BlendSource)
	}
	if a := n.Attribute("interpolate"); a != nil && a.First != nil {
		io.Interpolation, io.Sampling = c.interpolation(a)
		if n.Attribute("location") == nil {
			c.errorf(a, "@interpolate needs a @location")
		} else if io.Interpolation != "flat" && io.Interpolation != "" && t.Width() > 0 && t.Scalar.IsInteger() {
			c.errorf(a, "an integer can only have @interpolate(flat)")
		}
	}
	if a := n.Attribute("invariant"); a != nil {
		if io.Invariant = true; io.Builtin != "position" {
			c.errorf(a, "@invariant is only for @builtin(position)")
		}
	}
	return io
}

func (c *checker) builtinValue(a *syntax.Node, t *types.Type) string {
	name := c.Text(a.First)
	b, isKnown := builtinValues[name]
	switch {
	case !isKnown:
		if !c.hasVendorExtension {
			c.errorf(a.First, "there is no built-in value %s%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(builtinValues))))
		}
		return ""
	case b.typ != nil && !types.Converts(t, b.typ):
		c.errorf(a, "@builtin(%s) must be %s, not %s", name, b.typ, t)
	case b.typ == nil && !t.IsUnknown() && (t.Kind != types.Array || t.Elem != types.F32Type || t.Count == 0 || t.Count > maxClipDistances):
		c.errorf(a, "@builtin(%s) must be an array of at most %d f32, not %s", name, maxClipDistances, t)
	case a.Second() != nil && name == "frag_depth":
		c.enumerant(a.Second(), "a depth mode", []string{"", "less", "greater"})
	case a.Second() != nil:
		c.errorf(a, "@builtin(%s) takes no second argument", name)
	case b.extension != "":
		c.needExtension(a, name, b.extension)
	}
	return name
}

// locations checks that a struct's members have different locations, and that one with a @blend_src
// has both sources, of one type, and no other location.
func (c *checker) locations(decl *syntax.Node, ports []Port) {
	seen := map[string]bool{}
	for i, p := range ports {
		if p.Location >= 0 && seen[p.slot] {
			ports[i].Type = c.errorf(p.decl, "%s comes twice in the struct %s", p.slot, c.current.Name.Text)
		} else if p.Location >= 0 {
			seen[p.slot] = true
		}
	}
	if !slices.ContainsFunc(ports, func(p Port) bool { return p.BlendSource >= 0 }) || c.current.hasError {
		return
	}
	located := slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return p.Location < 0 })
	if len(located) != 2 || located[0].BlendSource*located[1].BlendSource != 0 || located[0].BlendSource+located[1].BlendSource != 1 ||
		located[0].Type != located[1].Type {
		c.errorf(decl, "a struct with @blend_src needs sources 0 and 1, of one type, and no other @location")
	}
}

// entryPoint checks what a function's stage, or its lack of one, asks of its signature.
func (c *checker) entryPoint(f *Symbol) {
	n := f.Decl
	for a := n.First; a.Kind == syntax.Attribute; a = a.Next {
		if stageNamed(a.Name.Text) == 0 {
			continue
		}
		if f.Entry != nil {
			c.errorf(a, "%s can have only one stage", f.Name.Text)
		}
		f.Entry = &EntryPoint{Name: f.Name.Text, Offset: int(f.Start), Stage: a.Name.Text, Symbol: f}
	}
	size := n.Attribute("workgroup_size")
	switch isCompute := f.Entry != nil && f.Entry.Stage == "compute"; {
	case isCompute && size != nil:
		c.workgroupSize(f.Entry, size)
	case isCompute:
		c.errorf(n, "the compute entry point %s needs a @workgroup_size", f.Name.Text)
	case size != nil:
		c.errorf(size, "@workgroup_size needs @compute")
	}
	if a := n.Attribute("subgroup_size"); a != nil && a.First != nil {
		c.needExtension(a, "@subgroup_size", "subgroup_size_control")
		if f.Entry == nil || f.Entry.Stage != "compute" {
			c.errorf(a, "@subgroup_size needs @compute")
		} else if lanes := c.integerArgument(a.First, "@subgroup_size", 1, OverridePhase); lanes > 0 && lanes&(lanes-1) != 0 && c.finalValue(a.First) != nil {
			c.errorf(a.First, "@subgroup_size must be a power of two, not %d", lanes)
		}
	}
	if f.Entry != nil {
		c.entrySignature(f)
		return
	}
	if c.IsDamaged(syntax.Span{Start: n.Start - 1, End: n.Start}) {
		// The text that was skipped before the function may have held its stage.
		return
	}
	for part := range n.First.Onwards() {
		if (part.Kind == syntax.Parameter || part.Kind == syntax.Result) && part.First.Kind == syntax.Attribute {
			c.errorf(part, "@%s is only for entry points", part.First.Name.Text)
		}
	}
}

func (c *checker) workgroupSize(entry *EntryPoint, a *syntax.Node) {
	entry.WorkgroupSize = [3]int{1, 1, 1}
	t, axis := types.AbstractIntType, 0
	for size := a.First; size != nil && axis < 3; size = size.Next {
		entry.WorkgroupSize[axis] = max(c.integerArgument(size, "@workgroup_size", 1, OverridePhase), 0)
		axis++
		if !c.TypeOf(size).IsInteger() {
			continue
		}
		if t = types.Common(t, c.TypeOf(size)); t == nil {
			c.errorf(size, "the sizes in @workgroup_size must be all i32 or all u32")
			return
		}
	}
	for size := a.First; size != nil && c.TypeOf(size) != nil; size = size.Next {
		c.convert(size, c.types.Concrete(t))
	}
	if s := entry.WorkgroupSize; float64(s[0])*float64(s[1])*float64(s[2]) > math.MaxUint32 {
		c.errorf(a, "a workgroup can't have more than %d invocations", uint32(math.MaxUint32))
	}
}

func (c *checker) entrySignature(f *Symbol) {
	inputs := portList{checker: c, entry: f.Entry, seen: map[string]bool{}}
	for _, p := range f.Parameters {
		inputs.add(c.port(p.Decl, p.Type))
	}
	outputs := portList{checker: c, entry: f.Entry, seen: map[string]bool{}, isOutput: true}
	if result := f.Decl.Child(syntax.Result); result != nil {
		outputs.add(c.port(result, f.Type))
	}
	if f.Entry.Stage == "vertex" && !outputs.seen["@builtin(position)"] && (f.Type == nil || !f.Type.IsUnknown()) {
		c.errorf(f.Decl, "the vertex entry point %s must return @builtin(position)", f.Name.Text)
	}
}

// A portList gathers and checks the inputs or the outputs of an entry point.
type portList struct {
	*checker
	entry    *EntryPoint
	isOutput bool
	seen     map[string]bool
}

func (p portList) add(io Port) {
	t := io.Type
	if t.Kind != types.Struct || io.slot != "" {
		p.connect(io)
		return
	}
	for _, field := range p.FieldPorts(t) {
		p.connect(field)
	}
}

func (p portList) connect(io Port) {
	t, list := io.Type, &p.entry.Inputs
	stage, direction, allowed := stageNamed(p.entry.Stage), "input", builtinValues[io.Builtin].input
	isInterpolated := stage == fragmentStage
	if p.isOutput {
		direction, allowed, isInterpolated = "output", builtinValues[io.Builtin].output, stage == vertexStage
		list = &p.entry.Outputs
	}
	switch {
	case t.IsUnknown() || io.slot == "" && p.hasVendorExtension:
	case io.slot == "":
		p.errorf(io.decl, "each %s of the entry point %s needs @builtin or @location", direction, p.entry.Name)
	case p.seen[io.slot]:
		p.errorf(io.decl, "%s comes twice among the %ss of %s", io.slot, direction, p.entry.Name)
	case io.Builtin != "" && allowed&stage == 0, io.Location >= 0 && stage == computeStage:
		p.errorf(io.decl, "%s is no %s of a %s shader", io.slot, direction, p.entry.Stage)
	case io.BlendSource >= 0 && (stage != fragmentStage || !p.isOutput):
		p.errorf(io.decl, "@blend_src is only for the outputs of a fragment shader")
	case io.Location >= 0 && isInterpolated && io.decl.Attribute("interpolate") == nil && t.Width() > 0 && t.Scalar.IsInteger():
		p.errorf(io.decl, "an integer %s of a %s shader needs @interpolate(flat)", direction, p.entry.Stage)
	}
	p.seen[io.slot] = true
	if io.Location < 0 || !isInterpolated {
		io.Interpolation, io.Sampling = "", ""
	} else if io.Interpolation == "" {
		io.Interpolation, io.Sampling = "perspective", "center"
	}
	*list = append(*list, io)
}

// BuiltinValue gives the type of a @builtin value and the extension that it needs, if any.
// The type is nil for an array and for a name that WGSL doesn't have.
func BuiltinValue(name string) (t *types.Type, extension string) {
	b := builtinValues[name]
	return b.typ, b.extension
}

// interpolation checks an @interpolate, and fills in the sampling if the shader leaves it out.
func (c *checker) interpolation(a *syntax.Node) (kind, sampling string) {
	kinds, samplings := []string{"", "flat", "perspective", "linear"}, []string{"", "center", "centroid", "sample"}
	if kind = kinds[c.enumerant(a.First, "a kind of interpolation", kinds)]; kind == "flat" {
		samplings = []string{"", "first", "either"}
	}
	if a.Second() == nil || kind == "" {
		return kind, samplings[1]
	}
	return kind, samplings[c.enumerant(a.Second(), "a sampling for "+kind, samplings)]
}
