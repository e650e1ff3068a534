package lsp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
)

// The commands. Each takes the URI of a file, and acts on the template that the file is shown in.
const (
	listVariants  = "prewgsl.variants"
	chooseVariant = "prewgsl.chooseVariant" // It also takes a spec, and may take a list of defines.
	expand        = "prewgsl.expand"
	showExpansion = "prewgsl.showExpansion"
)

type commandParams struct {
	Command   string
	Arguments []json.RawMessage
}

func executeCommand(c *call, params *commandParams) (any, error) {
	var uri string
	var choice workspace.Choice
	for i, target := range []any{&uri, &choice.Spec, &choice.Defines} {
		if i < len(params.Arguments) && json.Unmarshal(params.Arguments[i], target) != nil || len(params.Arguments) == 0 {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "expected a URI and, to choose a variant, a spec and a list of defines"}
		}
	}
	p, err := c.program(uri)
	if err != nil {
		return nil, err
	}
	switch params.Command {
	case listVariants:
		return c.describe(p), nil
	case chooseVariant:
		if len(params.Arguments) < 3 {
			choice.Defines = p.Choice.Defines
		}
		if _, err := p.Find(choice); err != nil {
			return nil, err
		}
		c.advance(c.WithChoice(p.Root, choice))
		return c.describe(c.snapshot.Program(p.Root)), nil
	case expand:
		return expansion(p)
	case showExpansion:
		return c.showExpansion(p)
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "prewgsl has no command " + params.Command}
}

// program returns the template that a file is shown in.
func (c *call) program(uri string) (*workspace.Program, error) {
	roots := c.Roots(c.pathOf(uri))
	if len(roots) == 0 {
		return nil, fmt.Errorf("no template uses %s", uri)
	}
	p := c.Program(roots[0])
	if p.Template == nil {
		return nil, p.Err
	}
	return p, nil
}

// variants is the answer to listVariants and chooseVariant.
type variants struct {
	Template string   `json:"template"`
	Variant  string   `json:"variant"`
	Defines  []string `json:"defines"`
	Axes     []axis   `json:"axes"`
}

type axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	Chosen string   `json:"chosen"`
}

func (c *call) describe(p *workspace.Program) variants {
	v := variants{uriOf(c.Snapshot, p.Root), p.Variant.Name(), append([]string{}, p.Choice.Defines...), []axis{}}
	for _, a := range p.Template.Axes() {
		chosen, _ := p.Variant.AxisValue(a.Name)
		v.Axes = append(v.Axes, axis{a.Name, a.Values, chosen})
	}
	return v
}

func expansion(p *workspace.Program) (string, error) {
	if p.Err != nil {
		return "", p.Err
	}
	code, _, err := p.Variant.Expand(nil)
	return code, err
}

// expansions is a private folder, for editors that can only show a file.
type expansions struct {
	mu  sync.Mutex
	dir string
}

func (e *expansions) write(name, code string) (path string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dir == "" {
		if e.dir, err = os.MkdirTemp("", "prewgsl-"); err != nil {
			return "", err
		}
	}
	// An editor that still shows an earlier expansion would not read its file again.
	f, err := os.CreateTemp(e.dir, strings.TrimSuffix(name, filepath.Ext(name))+"-*.wgsl")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(code)
	return f.Name(), cmp.Or(err, f.Close())
}

func (e *expansions) remove() {
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = os.RemoveAll(e.dir) // The session is over, so there is nobody to tell.
}

func (c *call) showExpansion(p *workspace.Program) (uri string, err error) {
	code, err := expansion(p)
	if err != nil {
		return "", err
	}
	path, err := c.expansions.write(filepath.Base(p.Root), code)
	if err != nil {
		return "", err
	}
	if uri = document.URIOf(path); c.client.showsDocument {
		c.ask(protocol.ServerWindowShowDocument, protocol.ShowDocumentParams{URI: uri, TakeFocus: new(true)})
	} else {
		c.tell(protocol.MessageTypeInfo, "the expansion is in "+path)
	}
	return uri, nil
}

// codeActionParams has only what the server reads, with the type of what it put in its diagnostics.
type codeActionParams struct {
	TextDocument protocol.TextDocumentIdentifier
	Range        protocol.Range
	Context      struct {
		Diagnostics []struct {
			Source string
			Data   json.RawMessage
		}
		Only []string
	}
}

// codeActions offers the commands, which makes a variant picker of any editor's menu. They edit nothing,
// so they are of the kind "source", for which editors light no bulb.
func codeActions(c *call, params *codeActionParams) ([]protocol.CodeAction, error) {
	const mostSwitches = 64
	actions := []protocol.CodeAction{}
	offer := func(kind, title, command string, arguments ...any) {
		isWanted := params.Context.Only == nil || slices.Contains(params.Context.Only, kind)
		if isWanted && !slices.ContainsFunc(actions, func(a protocol.CodeAction) bool { return a.Title == title }) {
			actions = append(actions, protocol.CodeAction{Title: title, Kind: &kind, Command: &protocol.Command{Title: title, Command: command, Arguments: arguments}})
		}
	}
	p, _ := c.program(params.TextDocument.URI)
	if p == nil {
		return actions, nil // The diagnostics say what is wrong.
	}
	for _, d := range params.Context.Diagnostics {
		var e example
		if d.Source == source && json.Unmarshal(d.Data, &e) == nil && e.Template != "" && e.Variant != c.Program(c.pathOf(e.Template)).Name() {
			offer(protocol.CodeActionKindQuickFix, "Show "+cmp.Or(e.Variant, defaultVariant)+", which has this problem", chooseVariant, e.Template, e.Variant)
		}
	}
	root := uriOf(c.Snapshot, p.Root)
	offer(protocol.CodeActionKindSource, "Show the expansion of "+describeVariant(p, c.pathOf(params.TextDocument.URI)), showExpansion, root)
	tried := 0
	for _, a := range p.Template.Axes() {
		chosen, _ := p.Variant.AxisValue(a.Name)
		for _, value := range a.Values {
			if value == chosen || tried == mostSwitches {
				continue
			}
			tried++
			// Where the other axes rule the value out, they give way.
			v, err := p.Variant.Switch(a.Name + "=" + value)
			if err != nil {
				v, err = p.Find(workspace.Choice{Spec: a.Name + "=" + value, Defines: p.Choice.Defines})
			}
			if err == nil {
				offer(protocol.CodeActionKindSource, "Switch to "+a.Name+"="+value, chooseVariant, root, v.Name())
			}
		}
	}
	return actions, nil
}
