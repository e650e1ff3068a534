package uniformity

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A vertex stands for a value, or for the set of invocations that reach some code. Zero is no vertex.
type vertex int32

// A graph starts with its inputs: these three, and then two for each parameter.
const (
	perInvocation vertex = iota + 1 // feeds what may differ between any two invocations
	perSubgroup                     // feeds what may differ only between subgroups
	callerControl                   // decides which invocations call the function
	firstParameter
)

// valueInput is a parameter's value, and contentsInput is what it points at.
func valueInput(parameter int) vertex    { return firstParameter + 2*vertex(parameter) }
func contentsInput(parameter int) vertex { return valueInput(parameter) + 1 }
func inputCount(f *check.Symbol) vertex  { return valueInput(len(f.Parameters)) }

// maxEdges bounds the time and memory that a shader takes. One at the limit on tokens has under a
// million edges, unless it writes very many variables inside very deep nesting.
const maxEdges = 1 << 23

// A graph has an edge from each vertex to those that depend on it.
type graph struct {
	vertices []vertexData
	edges    []edge
	spent    int         // the edges of the functions before this one
	subject  syntax.Span // what to blame for too many edges
	round    int32       // counts the calls of spread
	queue    []vertex
}

type vertexData struct {
	firstEdge int32
	// joinID is set where the vertex merges a variable's values at a join, or at the top of a loop.
	joinID int32
	// at is the condition of a branch, or the expression that is a source of differences.
	at *syntax.Node
	// outer is set for a branch: it is the control flow that leads to it.
	outer vertex
	// origin is set for a source: it is at itself, or what makes a called function's result differ.
	origin *syntax.Node

	// round says which spread last reached the vertex, and the rest describes its path. branch is the
	// last vertex on it, before this one, at which invocations part.
	round          int32
	branch, source vertex
	parts          bool
}

type edge struct {
	to   vertex
	next int32
}

func (g *graph) resetGraph(inputs vertex, subject syntax.Span) {
	g.spent, g.subject = g.spent+len(g.edges), subject
	clear(g.vertices) // What lies past the end must not keep a tree alive.
	g.vertices = append(g.vertices[:0], make([]vertexData, inputs)...)
	g.edges = append(g.edges[:0], edge{})
}

func (g *graph) add() vertex {
	g.vertices = append(g.vertices, vertexData{})
	return vertex(len(g.vertices) - 1)
}

// after adds a vertex that depends on another.
func (g *graph) after(from vertex) vertex {
	v := g.add()
	g.link(from, v)
	return v
}

func (g *graph) link(from, to vertex) {
	first := &g.vertices[from].firstEdge
	if from == 0 || from == to || g.edges[*first].to == to {
		return
	}
	if g.spent+len(g.edges) > maxEdges {
		panic(syntax.Errorf(g.subject, "the shader is too large to analyze for uniformity: its values depend on each other in more than %d ways", maxEdges))
	}
	g.edges = append(g.edges, edge{to, *first})
	*first = int32(len(g.edges) - 1)
}

// linkSource makes a vertex differ between invocations or subgroups, because of an expression.
func (g *graph) linkSource(input vertex, at, origin *syntax.Node, to vertex) {
	v := g.after(input)
	g.vertices[v].at, g.vertices[v].origin = at, origin
	g.link(v, to)
}

// spread marks all that depends on an input. It goes breadth first, so each explanation is a shortest one.
func (g *graph) spread(input vertex) {
	g.round++
	g.vertices[input].round = g.round
	g.queue = append(g.queue[:0], input)
	for i := 0; i < len(g.queue); i++ {
		v := g.queue[i]
		branch, source := g.lastBranch(v), g.vertices[v].source
		for e := g.vertices[v].firstEdge; e != 0; e = g.edges[e].next {
			to := g.edges[e].to
			next := &g.vertices[to]
			if next.round == g.round {
				continue
			}
			// A branch isn't to blame if the invocations had parted before they reached it.
			next.round, next.branch, next.source, next.parts = g.round, branch, source, next.outer != 0 && next.outer != v
			if next.origin != nil {
				next.source = to
			}
			g.queue = append(g.queue, to)
		}
	}
}

// isReached reports whether the latest spread marked a vertex.
func (g *graph) isReached(v vertex) bool { return g.vertices[v].round == g.round }

// lastBranch is the last vertex at which invocations part on the way to a marked vertex, or zero.
func (g *graph) lastBranch(v vertex) vertex {
	if g.vertices[v].parts {
		return v
	}
	return g.vertices[v].branch
}
