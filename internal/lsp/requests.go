package lsp

import (
	"fmt"
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/format"
	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/query"
)

// This file has the requests that change nothing, and so run side by side.

func requestHandler(method string) handler {
	switch method {
	case protocol.MethodTextDocumentFormatting:
		return typed(formatting)
	case protocol.MethodTextDocumentCodeAction:
		return typed(codeActions)
	case protocol.MethodTextDocumentDefinition:
		return atCursor(definition)
	case protocol.MethodTextDocumentReferences:
		return atCursor(references)
	case protocol.MethodTextDocumentDocumentHighlight:
		return atCursor(highlights)
	case protocol.MethodTextDocumentPrepareRename:
		return atCursor(prepareRename)
	case protocol.MethodTextDocumentRename:
		return atCursor(rename)
	case protocol.MethodTextDocumentHover:
		return atCursor(hover)
	case protocol.MethodTextDocumentCompletion:
		return atCursor(complete)
	case protocol.MethodTextDocumentSignatureHelp:
		return atCursor(signatures)
	case protocol.MethodTextDocumentDocumentSymbol:
		return typed(documentSymbols)
	case protocol.MethodWorkspaceSymbol:
		return typed(workspaceSymbols)
	case protocol.MethodTextDocumentFoldingRange:
		return typed(folds)
	}
	return nil
}

func requestCapabilities() protocol.ServerCapabilities {
	return protocol.ServerCapabilities{
		DocumentFormattingProvider: true,
		CodeActionProvider:         true,
		DefinitionProvider:         true,
		ReferencesProvider:         true,
		DocumentHighlightProvider:  true,
		RenameProvider:             protocol.RenameOptions{PrepareProvider: new(true)},
		HoverProvider:              true,
		CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{".", "#", "@", ":", "\"", "/"}},
		SignatureHelpProvider:      &protocol.SignatureHelpOptions{TriggerCharacters: []string{"(", ","}},
		DocumentSymbolProvider:     true,
		WorkspaceSymbolProvider:    true,
		FoldingRangeProvider:       true,
	}
}

// formatting edits only the lines that change, so that the editor keeps its cursor and marks.
func formatting(c *call, params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	text, err := c.text(params.TextDocument)
	if err != nil {
		return nil, err
	}
	edits := []protocol.TextEdit{}
	formatted, err := format.Source(text.Path, text.Code)
	if err != nil {
		return edits, nil //nolint:nilerr // The diagnostics say what is wrong, and saving half-typed text is no failure.
	}
	for _, edit := range udiff.Lines(text.Code, formatted) {
		edits = append(edits, protocol.TextEdit{Range: text.At(edit.Start, edit.End).Range(c.client.encoding), NewText: text.WithOwnLineEnds(edit.New)})
	}
	return edits, nil
}

// cursorParams are the parameters of every request about a position.
type cursorParams struct {
	protocol.TextDocumentPositionParams
	Context protocol.ReferenceContext
	NewName string

	text   *document.Text
	offset int
}

func atCursor[R any](handle func(*call, *cursorParams) (R, error)) handler {
	return typed(func(c *call, at *cursorParams) (result R, err error) {
		if at.text, err = c.text(at.TextDocument); err != nil {
			return result, err
		}
		at.offset = at.text.Offset(at.Position, c.client.encoding)
		return handle(c, at)
	})
}

// each converts a list. The result is never nil, which would be null in JSON.
func each[A, B any](all []A, convert func(A) B) []B {
	converted := make([]B, len(all))
	for i, a := range all {
		converted[i] = convert(a)
	}
	return converted
}

// optional leaves an empty string out of the JSON.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func definition(c *call, at *cursorParams) ([]protocol.Location, error) {
	return each(query.Definition(c.ctx, c.Snapshot, at.text, at.offset), c.location), nil
}

func references(c *call, at *cursorParams) ([]protocol.Location, error) {
	return each(query.References(c.ctx, c.Snapshot, at.text, at.offset, at.Context.IncludeDeclaration), c.location), nil
}

func highlights(c *call, at *cursorParams) ([]protocol.DocumentHighlight, error) {
	return each(query.Highlights(c.ctx, c.Snapshot, at.text, at.offset), func(l document.Location) protocol.DocumentHighlight {
		return protocol.DocumentHighlight{Range: l.Range(c.client.encoding)}
	}), nil
}

func prepareRename(c *call, at *cursorParams) (protocol.Range, error) {
	word, err := query.Renamable(c.ctx, c.Snapshot, at.text, at.offset)
	return word.Range(c.client.encoding), err
}

func rename(c *call, at *cursorParams) (protocol.WorkspaceEdit, error) {
	words, err := query.Rename(c.ctx, c.Snapshot, at.text, at.offset, at.NewName)
	changes := map[string][]protocol.TextEdit{}
	for _, l := range each(words, c.location) {
		changes[l.URI] = append(changes[l.URI], protocol.TextEdit{Range: l.Range, NewText: at.NewName})
	}
	return protocol.WorkspaceEdit{Changes: changes}, err
}

func hover(c *call, at *cursorParams) (*protocol.Hover, error) {
	text, word := query.Hover(c.ctx, c.Snapshot, at.text, at.offset)
	if text == "" {
		return nil, nil
	}
	return &protocol.Hover{Contents: protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}, Range: new(word.Range(c.client.encoding))}, nil
}

func complete(c *call, at *cursorParams) (protocol.CompletionList, error) {
	items, typed := query.Complete(c.ctx, c.Snapshot, at.text, at.offset)
	rank, replaced := 0, typed.Range(c.client.encoding)
	return protocol.CompletionList{Items: each(items, func(item query.Item) protocol.CompletionItem {
		rank++
		return protocol.CompletionItem{
			Label: item.Label, Kind: &item.Kind, Detail: optional(item.Detail), SortText: new(fmt.Sprintf("%06d", rank)),
			TextEdit: protocol.TextEdit{Range: replaced, NewText: item.Label},
		}
	})}, nil
}

func signatures(c *call, at *cursorParams) (*protocol.SignatureHelp, error) {
	all, argument := query.Signatures(c.ctx, c.Snapshot, at.text, at.offset)
	if all == nil {
		return nil, nil
	}
	fitting := slices.IndexFunc(all, func(s query.Signature) bool { return len(s.Parameters) > argument })
	return &protocol.SignatureHelp{
		ActiveSignature: new(uint32(max(fitting, 0))), ActiveParameter: new(uint32(argument)),
		Signatures: each(all, func(s query.Signature) protocol.SignatureInformation {
			information := protocol.SignatureInformation{Label: s.Label}
			if s.Note != "" {
				information.Documentation = s.Note
			}
			// Offsets tell apart the parameters of min(T, T), which their text cannot.
			for _, p := range s.Parameters {
				var label any = s.Label[p.Start:p.End]
				if c.client.takesOffsets {
					label = [2]int{c.client.encoding.Columns(s.Label[:p.Start]), c.client.encoding.Columns(s.Label[:p.End])}
				}
				information.Parameters = append(information.Parameters, protocol.ParameterInformation{Label: label})
			}
			return information
		}),
	}, nil
}

func documentSymbols(c *call, params *protocol.DocumentSymbolParams) (any, error) {
	text, err := c.text(params.TextDocument)
	if err != nil {
		return nil, err
	}
	if !c.client.nestsSymbols {
		return c.flatSymbols([]protocol.SymbolInformation{}, query.Outline(text).Symbols, "", ""), nil
	}
	return each(query.Outline(text).Symbols, c.nestedSymbol), nil
}

func (c *call) nestedSymbol(s query.Symbol) protocol.DocumentSymbol {
	return protocol.DocumentSymbol{
		Name: s.Name.String(), Detail: optional(s.Detail), Kind: s.Kind, Children: each(s.Children, c.nestedSymbol),
		Range: s.Whole.Range(c.client.encoding), SelectionRange: s.Name.Range(c.client.encoding),
	}
}

// flatSymbols appends the symbols whose names have the wanted letters in order.
func (c *call) flatSymbols(all []protocol.SymbolInformation, symbols []query.Symbol, container, wanted string) []protocol.SymbolInformation {
	for _, s := range symbols {
		rest, matches := strings.ToLower(s.Name.String()), true
		for _, letter := range wanted {
			if _, rest, matches = strings.Cut(rest, string(letter)); !matches {
				break
			}
		}
		if matches {
			all = append(all, protocol.SymbolInformation{Name: s.Name.String(), Kind: s.Kind, Location: c.location(s.Whole), ContainerName: optional(container)})
		}
		all = c.flatSymbols(all, s.Children, s.Name.String(), wanted)
	}
	return all
}

func workspaceSymbols(c *call, params *protocol.WorkspaceSymbolParams) ([]protocol.SymbolInformation, error) {
	all := []protocol.SymbolInformation{}
	for _, path := range c.Shaders() {
		if text := c.Text(path); text != nil && c.ctx.Err() == nil {
			all = c.flatSymbols(all, query.Outline(text).Symbols, "", strings.ToLower(params.Query))
		}
	}
	return all, nil
}

func folds(c *call, params *protocol.FoldingRangeParams) ([]protocol.FoldingRange, error) {
	text, err := c.text(params.TextDocument)
	if err != nil {
		return nil, err
	}
	return each(query.Outline(text).Folds, func(f query.Fold) protocol.FoldingRange {
		return protocol.FoldingRange{StartLine: uint32(f.First), EndLine: uint32(f.Last), Kind: optional(string(f.Kind))}
	}), nil
}
