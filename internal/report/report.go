// Package report writes one offline HTML page for browsing a template's variants.
package report

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Kind tells a report from any other file, so that writing one replaces nothing else.
var Kind = outfile.Kind{Name: "a report of variants", Matches: func(content []byte) bool {
	head, _, _ := bytes.Cut(content, []byte("<style>"))
	return bytes.HasPrefix(head, []byte("<!doctype html>")) &&
		bytes.Contains(head, []byte("script-src 'sha256-")) && bytes.Contains(head, []byte(": variants</title>"))
}}

// Beyond these, a browser would struggle with the page.
const (
	maxVariants = 20_000
	maxLines    = 20_000_000
)

// data is what page.js reads. Variants share most of their lines, so each line is stored once.
type data struct {
	Name     string    `json:"name"`
	Filter   string    `json:"filter"`
	Axes     []axis    `json:"axes"`
	Files    []file    `json:"files"`
	Branches []branch  `json:"branches"`
	Lines    []line    `json:"lines"`
	Variants []variant `json:"variants"`
	Findings []finding `json:"findings"`
}

type axis struct {
	Name    string   `json:"name"`
	Values  []string `json:"values"`
	Default int      `json:"default"` // -1 if there is none
}

type file struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type branch struct {
	File      int    `json:"file"`
	Line      int    `json:"line"`
	Last      int    `json:"last"` // line of its body
	Text      string `json:"text"`
	Condition string `json:"condition"` // of the variants that take it
	CutOff    int    `json:"cutOff"`    // how many variants an error stopped before they came to it

	takers []int
}

type line struct {
	Text string `json:"text"`
	File int    `json:"file"`
	Line int    `json:"line"`
}

type variant struct {
	Name     string    `json:"name"`
	Key      string    `json:"key"`
	Values   []int     `json:"values"`
	Defines  []string  `json:"defines"`
	Size     int       `json:"size"`
	Shader   int       `json:"shader"` // the same for variants with the same code
	Runs     []int     `json:"runs"`   // its lines, as pairs of a first index and a count
	Files    []int     `json:"files"`
	Taken    []int     `json:"taken"`
	Problems []problem `json:"problems"`
	Failed   bool      `json:"failed"`
}

// A problem is a diagnostic of one variant. Its file is -1 if the page doesn't hold it.
type problem struct {
	Severity diag.Severity `json:"severity"`
	Text     string        `json:"text"`
	File     int           `json:"file"`
	Line     int           `json:"line"`
}

type finding struct {
	problem
	Example string `json:"example"`
	// HasExample tells WESL's default variant, whose name is empty, from a finding of no variant.
	HasExample bool `json:"hasExample"`
}

type builder struct {
	data
	space     *inspect.Space
	files     map[*syntax.File]int
	branches  map[syntax.Directive]int
	lines     map[line]int
	shaders   map[template.Key]int
	lineCount int
}

// Page returns the report on the variants that pass the filter, each with the given defines.
// It calls step after each variant.
func Page(ctx context.Context, t *prewgsl.Template, filter string, defines []string, step func()) (string, error) {
	s, err := inspect.Select((*template.Template)(t), filter, defines)
	if err != nil {
		return "", err
	}
	if s.Exceeds(maxVariants) {
		return "", fmt.Errorf("a report holds at most %d variants: choose some with --variant", maxVariants)
	}
	b := builder{
		data:  data{Name: s.Template.Root().Name, Filter: strings.TrimSpace(filter + " " + strings.Join(defines, " "))},
		space: inspect.NewSpace(s.Template),
		files: map[*syntax.File]int{}, branches: map[syntax.Directive]int{}, lines: map[line]int{}, shaders: map[template.Key]int{},
	}
	for _, a := range s.Template.Axes() {
		b.Axes = append(b.Axes, axis{a.Name, a.Values, a.Default})
	}
	b.addFile(s.Template.Root())
	checker := inspect.Checker{ListAll: true, Each: func(v template.Variant, o *inspect.Outcome) {
		if step(); b.lineCount <= maxLines {
			b.addVariant(v, o)
		}
	}}
	if err := checker.Check(ctx, s); err != nil {
		return "", err
	}
	if b.lineCount > maxLines {
		return "", fmt.Errorf("a report holds at most %d lines of code: choose some variants with --variant", maxLines)
	}
	for _, f := range checker.Findings() {
		b.Findings = append(b.Findings, finding{b.problem(&f.Diagnostic, f.Error()), f.Example, f.Variants > 0})
	}
	for i := range b.Branches {
		if branch := &b.Branches[i]; branch.takers != nil {
			branch.Condition = b.space.Describe(branch.takers)
		}
	}
	encoded, err := json.Marshal(b.data) // which escapes <, so no text can end the element
	digest := sha256.Sum256([]byte(script))
	fill := strings.NewReplacer("{{title}}", html.EscapeString(b.Name), "{{style}}", style, "{{script}}", script,
		"{{digest}}", base64.StdEncoding.EncodeToString(digest[:]), "{{data}}", string(encoded))
	return fill.Replace(page), err
}

func lineAt(f *syntax.File, offset int) int {
	number, _ := syntax.Place{File: f, Offset: offset}.Line()
	return number
}

func (b *builder) addFile(f *syntax.File) int {
	index, known := b.files[f]
	if known {
		return index
	}
	index = len(b.Files)
	b.files[f], b.Files = index, append(b.Files, file{f.Name, f.Text})
	for d := range f.Directives() {
		if d.IsBranch() || d.Kind() == syntax.For {
			b.branches[d] = len(b.Branches)
			b.Branches = append(b.Branches, branch{
				File: index, Line: lineAt(f, d.Span().Start), Text: d.String(),
				Last: lineAt(f, d.Next().Span().Start) - 1,
			})
		}
	}
	return index
}

func (b *builder) addVariant(v template.Variant, o *inspect.Outcome) {
	number := b.space.Add(v)
	entry := variant{Name: v.Name(), Key: v.Key().String(), Defines: v.Defines(), Shader: -1, Failed: o.Failed()}
	for i := range b.Axes {
		entry.Values = append(entry.Values, v.Value(i))
	}
	for _, f := range o.Files {
		entry.Files = append(entry.Files, b.addFile(f))
	}
	for d, taken := range o.Taken {
		if i := b.branches[d]; taken {
			entry.Taken, b.Branches[i].takers = append(entry.Taken, i), append(b.Branches[i].takers, number)
		}
	}
	slices.Sort(entry.Taken)
	for _, d := range o.Diagnostics[:min(len(o.Diagnostics), 10)] {
		entry.Problems = append(entry.Problems, b.problem(d, fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, d.Message)))
	}
	if o.Expanded {
		b.addCode(&entry, &template.SourceMap{Variant: v})
	} else {
		b.countCutOff(o)
	}
	b.Variants = append(b.Variants, entry)
}

func (b *builder) problem(d *diag.Diagnostic, text string) problem {
	return problem{d.Severity, text, slices.IndexFunc(b.Files, func(f file) bool { return f.Name == d.File }), d.Line}
}

// countCutOff counts the branches on which a failed expansion came to no decision.
func (b *builder) countCutOff(o *inspect.Outcome) {
	for _, f := range o.Files {
		deadUntil := 0
		passedOver := map[syntax.Directive]bool{} // the branches after one that was taken
		for d := range f.Directives() {
			i, isBranch := b.branches[d]
			if !isBranch || d.Index < deadUntil {
				continue
			}
			taken, reached := o.Taken[d]
			passedOver[d.Next()] = taken || passedOver[d]
			if !reached && !passedOver[d] {
				b.Branches[i].CutOff++
			} else if !taken {
				deadUntil = d.Next().Index
			}
		}
	}
}

func (b *builder) addCode(entry *variant, origins *template.SourceMap) {
	code := origins.Code()
	hash := template.CodeHash(code)
	if _, known := b.shaders[hash]; !known {
		b.shaders[hash] = len(b.shaders)
	}
	entry.Size, entry.Shader = len(code), b.shaders[hash]
	offset := 0
	for text := range strings.Lines(code) {
		origin := origins.Place(offset)
		l := line{strings.TrimSuffix(text, "\n"), b.files[origin.File], lineAt(origin.File, origin.Offset)}
		index, known := b.lines[l]
		if !known {
			l.Text = strings.Clone(l.Text) // so as not to keep the code
			index = len(b.Lines)
			b.lines[l], b.Lines = index, append(b.Lines, l)
		}
		if n := len(entry.Runs); n > 0 && entry.Runs[n-2]+entry.Runs[n-1] == index {
			entry.Runs[n-1]++
		} else {
			entry.Runs = append(entry.Runs, index, 1)
		}
		offset += len(text)
		b.lineCount++
	}
}
