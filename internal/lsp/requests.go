package lsp

import (
	udiff "github.com/aymanbagabas/go-udiff"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/format"
)

// This file has the requests that change nothing, and so run side by side.

func requestHandler(method string) handler {
	switch method {
	case protocol.MethodTextDocumentFormatting:
		return typed(formatting)
	case protocol.MethodTextDocumentCodeAction:
		return typed(codeActions)
	}
	return nil
}

func requestCapabilities() protocol.ServerCapabilities {
	return protocol.ServerCapabilities{
		DocumentFormattingProvider: true,
		CodeActionProvider:         true,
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
