package workspace

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Program is a template with all the files that it can read. It never changes.
type Program struct {
	Root string
	// Err is why the template cannot be checked as it stands, or nil.
	Err error
	// Template is nil only if nothing could be made of the text. After an Err it lacks the lines at
	// fault, and serves only for a [template.Sketch].
	Template *template.Template
	// IsRepaired says that it does lack some lines.
	IsRepaired bool
	// Variant is the chosen one. Choice is what chose it, and is zero if that no longer names a variant.
	Variant template.Variant
	Choice  Choice
	// Defines are those of the settings and of the choice.
	Defines []string

	texts  map[string]*document.Text // every path that was asked for, with nil for a missing file
	config *config
	chosen *Choice
}

// Program returns the template at a path.
func (s *Snapshot) Program(root string) *Program {
	p, ok := s.programs.Get(root)
	if !ok || !s.IsCurrent(p) {
		p = s.load(root)
		s.programs.Add(root, p)
	}
	return p
}

// IsCurrent reports whether a program would be the same if it were loaded from this snapshot.
func (s *Snapshot) IsCurrent(p *Program) bool {
	for path, text := range p.texts {
		if s.Text(path) != text {
			return false
		}
	}
	return p.config == s.config && p.chosen == s.choices[p.Root]
}

// Text returns the text of one of the program's files, or nil.
func (p *Program) Text(path string) *document.Text { return p.texts[path] }

// Locate returns the location of a range in one of the template's files. A built-in include has none.
func (p *Program) Locate(f *syntax.File, start, end int) (document.Location, bool) {
	if f == nil || f.BuiltIn || p.texts[f.Name] == nil {
		return document.Location{}, false
	}
	text := p.texts[f.Name]
	return text.At(min(start, len(text.Code)), min(end, len(text.Code))), true
}

func (s *Snapshot) load(root string) *Program {
	l := newLoader(s)
	// The template keeps its reader, which must not keep the snapshot and all that it has read.
	defer func() { l.snapshot = nil }()
	p := &Program{Root: root, texts: l.texts, config: s.config, chosen: s.choices[root]}
	dirs := s.SearchDirs(root)
	if p.Template, p.Err = template.Reader(l.read).Load(root, dirs); p.Err != nil {
		p.Template = l.loadRepaired(root, dirs)
		p.IsRepaired = len(l.patched) > 0
	}
	if p.Template == nil {
		return p
	}
	_, _ = p.Template.Files() // This reads the includes of every branch. Past its limit, the rest count as missing.
	if p.chosen != nil && p.choose(*p.chosen) == nil {
		return p
	}
	if err := p.choose(Choice{}); err != nil {
		if p.Err == nil {
			p.Err = err
		}
		if p.Variant, err = p.Template.Variant(""); err != nil {
			p.Template = nil
		}
	}
	return p
}

func (p *Program) choose(choice Choice) (err error) {
	p.Choice, p.Defines = choice, slices.Concat(p.config.Defines, choice.Defines)
	p.Variant, err = p.Find(choice)
	return err
}

// Find returns the plainest variant that fits a choice.
func (p *Program) Find(choice Choice) (template.Variant, error) {
	defines := slices.Concat(p.config.Defines, choice.Defines)
	choices, err := p.Template.Choose(choice.Spec, defines...)
	if err != nil {
		return template.Variant{}, err
	}
	if v, ok := choices.Plainest(); ok {
		return v, nil
	}
	if _, err = inspect.Select(p.Template, choice.Spec, defines); err == nil {
		err = errors.New("cannot find a variant that the //#exclude lines allow")
	}
	return template.Variant{}, err
}

// A loader reads files for one template, and remembers which.
type loader struct {
	snapshot *Snapshot
	texts    map[string]*document.Text
	patched  map[string]string
	// only, if set, is the one file that is really read. Any other that exists seems to be empty.
	only string
}

func newLoader(s *Snapshot) *loader {
	return &loader{snapshot: s, texts: map[string]*document.Text{}, patched: map[string]string{}}
}

func (l *loader) read(path string) (string, error) {
	if l.snapshot == nil {
		return "", fs.ErrNotExist
	}
	r := l.snapshot.read(path)
	if l.texts[path] = r.text; r.err != nil || l.only != "" && path != l.only {
		return "", r.err
	}
	if patched, ok := l.patched[path]; ok {
		return patched, nil
	}
	return r.text.Bytes, nil
}

// loadRepaired blanks each line that keeps a template from loading, such as an #if whose #endif has
// not been typed yet. Every offset stays as it was. The result is nil if that does not help.
func (l *loader) loadRepaired(root string, dirs []string) *template.Template {
	const mostRepairs = 32
	for range mostRepairs {
		t, err := template.Reader(l.read).LoadLeniently(root, dirs)
		d, ok := errors.AsType[*diag.Diagnostic](err)
		if !ok || d.Line == 0 || l.texts[d.File] == nil {
			return t
		}
		text := l.texts[d.File]
		code, ok := l.patched[d.File]
		if !ok {
			code = text.Code
		}
		start := text.OffsetOf(d.Line, 1)
		end := syntax.LineEnd(code, start)
		if strings.TrimSpace(code[start:end]) == "" {
			return nil
		}
		l.patched[d.File] = code[:start] + strings.Repeat(" ", end-start) + code[end:]
	}
	return nil
}

// Dead returns the branches and loops of a file that the chosen variant passes over, without their directives.
func (p *Program) Dead(path string) (dead []document.Location) {
	if p.Template == nil {
		return nil
	}
	var trace inspect.Trace
	(&template.Sketch{Variant: p.Variant, Observer: &trace}).Run()
	i := slices.IndexFunc(trace.Files, func(f *syntax.File) bool { return f.Name == path })
	if i < 0 {
		return nil
	}
	f, outline := trace.Files[i], inspect.OutlineOf(trace.Files[i])
	for d := range f.Directives() {
		if _, isReached := trace.Taken[syntax.Directive{File: f, Index: outline.Head[d.Index]}]; !isReached || trace.Taken[d] {
			continue
		}
		start := min(d.Span().End, d.Next().Place().Offset)
		body := strings.TrimRight(f.Text[start:d.Next().Place().Offset], " \t\n")
		if at, ok := p.Locate(f, start+len(body)-len(strings.TrimLeft(body, " \t\n")), start+len(body)); ok && body != "" {
			dead = append(dead, at)
		}
	}
	return dead
}

// Name returns the name of the chosen variant, or "" if there is none.
func (p *Program) Name() string {
	if p.Template == nil {
		return ""
	}
	return p.Variant.Name()
}

// Describe names a variant for a reader. It leaves out the macros of the settings, which all variants have.
func (p *Program) Describe(v template.Variant) string {
	label := " " + v.Label() + " "
	for _, define := range p.config.Defines {
		label = strings.Replace(label, " -D "+define+" ", " ", 1)
	}
	return strings.TrimSpace(label)
}
