package wgsl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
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
	offset  int32
	what    string
}

func (c *checker) limitStages(n *node, what string, allowed stages) {
	s := c.current
	if allowed != 0 && !slices.ContainsFunc(s.limits, func(l stageLimit) bool { return l.allowed == allowed }) {
		s.limits = append(s.limits, stageLimit{allowed, n.start, what})
	}
}

type builtinValue struct {
	typ           *Type // nil if it is an array
	input, output stages
	feature       Features
	extension     string
}

var builtinValues = map[string]builtinValue{
	"global_invocation_id":    {typ: vectorOf(u32Type, 3), input: computeStage},
	"local_invocation_id":     {typ: vectorOf(u32Type, 3), input: computeStage},
	"workgroup_id":            {typ: vectorOf(u32Type, 3), input: computeStage},
	"num_workgroups":          {typ: vectorOf(u32Type, 3), input: computeStage},
	"local_invocation_index":  {typ: u32Type, input: computeStage},
	"global_invocation_index": {typ: u32Type, input: computeStage, feature: LinearIndexing},
	"workgroup_index":         {typ: u32Type, input: computeStage, feature: LinearIndexing},
	"subgroup_id":             {typ: u32Type, input: computeStage, feature: Subgroups},
	"num_subgroups":           {typ: u32Type, input: computeStage, feature: Subgroups},
	"subgroup_size":           {typ: u32Type, input: computeStage | fragmentStage, feature: Subgroups},
	"subgroup_invocation_id":  {typ: u32Type, input: computeStage | fragmentStage, feature: Subgroups},
	"vertex_index":            {typ: u32Type, input: vertexStage},
	"instance_index":          {typ: u32Type, input: vertexStage},
	"view_index":              {typ: u32Type, input: vertexStage | fragmentStage},
	"position":                {typ: vectorOf(f32Type, 4), input: fragmentStage, output: vertexStage},
	"clip_distances":          {output: vertexStage, extension: "clip_distances"},
	"front_facing":            {typ: boolType, input: fragmentStage},
	"primitive_index":         {typ: u32Type, input: fragmentStage, extension: "primitive_index"},
	"sample_index":            {typ: u32Type, input: fragmentStage},
	"sample_mask":             {typ: u32Type, input: fragmentStage, output: fragmentStage},
	"frag_depth":              {typ: f32Type, output: fragmentStage},
}

// inOut is how a parameter, result or field connects to the rest of a pipeline.
type inOut struct {
	decl    *node
	builtin string
	// slot is unique within an entry point's inputs or outputs. It is empty if there is no connection.
	slot       string
	isLocation bool
	isFlat     bool
}

func (c *checker) inOut(n *node, t *Type) inOut {
	io := inOut{decl: n}
	if n.first.kind != nAttribute {
		return io
	}
	if a := n.attribute("builtin"); a != nil {
		io.builtin = c.builtinValue(a, t)
		io.slot = "@builtin(" + a.first.name.text + ")"
	}
	if a := n.attribute("location"); a != nil {
		if io.slot != "" {
			c.errorf(a, "@location and @builtin can't go together")
		}
		if (t.width() == 0 || t.has(holdsBool)) && !t.isUnknown() {
			c.errorf(a, "a @location must be a number or a vector of numbers, not %s", t)
		}
		io.slot, io.isLocation = fmt.Sprintf("@location(%d)", c.attributeNumber(a, 0)), true
	}
	if a := n.attribute("blend_src"); a != nil {
		c.needExtension(a, "@blend_src", "dual_source_blending")
		io.slot += fmt.Sprintf(" @blend_src(%d)", c.attributeNumber(a, 0))
	}
	if a := n.attribute("interpolate"); a != nil {
		io.isFlat = c.interpolation(a)
		if !io.isLocation {
			c.errorf(a, "@interpolate needs a @location")
		}
	}
	if a := n.attribute("invariant"); a != nil && io.builtin != "position" {
		c.errorf(a, "@invariant is only for @builtin(position)")
	}
	return io
}

func (c *checker) builtinValue(a *node, t *Type) string {
	name := a.first.name.text
	b, isKnown := builtinValues[name]
	switch {
	case !isKnown:
		if !c.hasVendorExtension {
			c.errorf(a.first, "there is no built-in value %s%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(builtinValues))))
		}
		return ""
	case b.typ != nil && !converts(t, b.typ):
		c.errorf(a, "@builtin(%s) must be %s, not %s", name, b.typ, t)
	case a.second() != nil && name != "frag_depth":
		c.errorf(a, "@builtin(%s) takes no second argument", name)
	case b.extension != "":
		c.needExtension(a, name, b.extension)
	}
	c.useFeature(a, name, b.feature)
	return name
}

func (c *checker) interpolation(a *node) (isFlat bool) {
	kind := c.enumerant(a.first, "a kind of interpolation", []string{"", "flat", "perspective", "linear"})
	switch sampling := a.second(); {
	case sampling == nil || kind == 0:
	case kind == 1:
		c.enumerant(sampling, "a sampling for flat", []string{"", "first", "either"})
	default:
		c.enumerant(sampling, "a sampling for "+a.first.name.text, []string{"", "center", "centroid", "sample"})
	}
	return kind == 1
}

// entryPoint checks what a function's stage, or its lack of one, asks of its signature.
func (c *checker) entryPoint(f *symbol) {
	n := f.decl
	for a := n.first; a.kind == nAttribute; a = a.next {
		if stageNamed(a.name.text) == 0 {
			continue
		}
		if f.entry != nil {
			c.errorf(a, "%s can have only one stage", f.name.text)
		}
		f.entry = &EntryPoint{Name: f.name.text, Offset: int(f.offset), Stage: a.name.text, symbol: f}
	}
	size := n.attribute("workgroup_size")
	switch isCompute := f.entry != nil && f.entry.Stage == "compute"; {
	case isCompute && size != nil:
		c.workgroupSize(f.entry, size)
	case isCompute:
		c.errorf(n, "the compute entry point %s needs a @workgroup_size", f.name.text)
	case size != nil:
		c.errorf(size, "@workgroup_size needs @compute")
	}
	if a := n.attribute("subgroup_size"); a != nil {
		c.needExtension(a, "@subgroup_size", "subgroup_size_control")
		c.integerArgument(a.first, "@subgroup_size", 1, overridePhase)
	}
	if f.entry != nil {
		c.entrySignature(f)
		return
	}
	for part := range n.first.onwards() {
		if (part.kind == nParameter || part.kind == nResult) && part.first.kind == nAttribute {
			c.errorf(part, "@%s is only for entry points", part.first.name.text)
		}
	}
}

func (c *checker) workgroupSize(entry *EntryPoint, a *node) {
	entry.WorkgroupSize = [3]int{1, 1, 1}
	t, axis := abstractInt, 0
	for size := range a.first.onwards() {
		entry.WorkgroupSize[axis] = max(c.integerArgument(size, "@workgroup_size", 1, overridePhase), 0)
		axis++
		if size.kind != nLiteral {
			c.note(Constants)
		}
		if !size.typ.isInteger() {
			continue
		}
		if t = common(t, size.typ); t == nil {
			c.errorf(size, "the sizes in @workgroup_size must be all i32 or all u32")
			return
		}
	}
}

func (c *checker) entrySignature(f *symbol) {
	inputs := ports{checker: c, entry: f.entry, seen: map[string]bool{}}
	for _, p := range f.parameters {
		inputs.add(c.inOut(p.decl, p.typ), p.typ)
	}
	hasSubgroupIDs := inputs.seen["@builtin(subgroup_id)"] || inputs.seen["@builtin(subgroup_invocation_id)"]
	if size := f.entry.WorkgroupSize; hasSubgroupIDs && f.entry.Stage == "compute" && size[1]*size[2] != 1 {
		c.note(SubgroupsIn2D)
	}
	outputs := ports{checker: c, entry: f.entry, seen: map[string]bool{}, isOutput: true}
	if result := f.decl.child(nResult); result != nil {
		outputs.add(c.inOut(result, f.typ), f.typ)
	}
	if f.entry.Stage == "vertex" && !outputs.seen["@builtin(position)"] && (f.typ == nil || !f.typ.isUnknown()) {
		c.errorf(f.decl, "the vertex entry point %s must return @builtin(position)", f.name.text)
	}
}

// ports are the inputs or the outputs of an entry point.
type ports struct {
	*checker
	entry    *EntryPoint
	isOutput bool
	seen     map[string]bool
}

func (p ports) add(io inOut, t *Type) {
	if t.Kind != Struct || io.slot != "" {
		p.connect(io, t)
		return
	}
	for _, f := range t.Fields {
		p.connect(f.io, f.Type)
	}
}

func (p ports) connect(io inOut, t *Type) {
	stage, direction, allowed := stageNamed(p.entry.Stage), "input", builtinValues[io.builtin].input
	isInterpolated := stage == fragmentStage
	if p.isOutput {
		direction, allowed, isInterpolated = "output", builtinValues[io.builtin].output, stage == vertexStage
	}
	switch {
	case t.isUnknown() || io.slot == "" && p.hasVendorExtension:
	case io.slot == "":
		p.errorf(io.decl, "each %s of the entry point %s needs @builtin or @location", direction, p.entry.Name)
	case p.seen[io.slot]:
		p.errorf(io.decl, "%s comes twice among the %ss of %s", io.slot, direction, p.entry.Name)
	case io.builtin != "" && allowed&stage == 0, io.isLocation && stage == computeStage:
		p.errorf(io.decl, "%s is no %s of a %s shader", io.slot, direction, p.entry.Stage)
	case io.isLocation && isInterpolated && !io.isFlat && t.width() > 0 && t.scalar.isInteger():
		p.errorf(io.decl, "an integer %s of a %s shader needs @interpolate(flat)", direction, p.entry.Stage)
	}
	p.seen[io.slot] = true
}
