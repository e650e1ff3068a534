package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
)

type files map[string]string

type object = map[string]any

// An editor is a client of a server in the same process.
type editor struct {
	testing.TB
	dir      string
	conn     *jsonrpc2.Conn
	texts    files // as the editor has them
	versions map[string]int
	hello    struct{ Capabilities object }

	mu        sync.Mutex
	published map[string]protocol.PublishDiagnosticsParams
	history   []protocol.PublishDiagnosticsParams
	news      chan struct{}
	shown     chan string
}

type failOnWrite struct{ testing.TB }

func (w failOnWrite) Write(p []byte) (int, error) {
	w.Errorf("the server logged: %s", p)
	return len(p), nil
}

// endless is a request that lasts until it is cancelled, so that no test has to be quicker than a real one.
const endless = "test/endless"

func withEndless(method string) (_ handler, isOrdered bool) {
	if method != endless {
		return handlerOf(method)
	}
	return func(c *call, _ json.RawMessage) (any, error) { return <-c.ctx.Done(), nil }, false
}

func newEditor(t testing.TB, disk files, hello ...object) *editor {
	e := &editor{
		TB: t, dir: t.TempDir(), texts: files{}, versions: map[string]int{},
		published: map[string]protocol.PublishDiagnosticsParams{}, news: make(chan struct{}, 1), shown: make(chan string, 1),
	}
	for name, text := range disk {
		e.save(name, text)
	}
	toServer, fromEditor := io.Pipe()
	toEditor, fromServer := io.Pipe()
	done := make(chan error)
	go func() {
		done <- Serve(context.Background(), toServer, fromServer, Options{Log: failOnWrite{t}, handlerOf: withEndless})
	}()
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{toEditor, fromEditor}, jsonrpc2.VSCodeObjectCodec{}), e)
	params := object{"rootUri": document.URIOf(e.dir), "capabilities": object{}}
	for _, more := range hello {
		maps.Copy(params, more)
	}
	e.call("initialize", params, &e.hello)
	e.notify("initialized", object{})
	t.Cleanup(func() {
		e.call("shutdown", nil, nil)
		e.notify("exit", nil)
		if err := <-done; err != nil {
			t.Error(err)
		}
		_ = fromServer.Close()
	})
	return e
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params protocol.PublishDiagnosticsParams
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		e.Error(err)
	}
	if request.Method == "window/showDocument" {
		e.shown <- params.URI
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.published[params.URI], e.history = params, append(e.history[max(len(e.history)-15, 0):], params)
	select {
	case e.news <- struct{}{}:
	default:
	}
}

func (e *editor) save(name, text string) {
	path := filepath.Join(e.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		e.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		e.Fatal(err)
	}
	e.texts[name] = text
}

func (e *editor) uri(name string) string {
	if strings.HasPrefix(name, "untitled:") {
		return name
	}
	return document.URIOf(filepath.Join(e.dir, name))
}

func (e *editor) name(uri string) string { return strings.TrimPrefix(uri, document.URIOf(e.dir)+"/") }

func (e *editor) id(name string) object { return object{"textDocument": object{"uri": e.uri(name)}} }

func (e *editor) try(method string, params, result any) error {
	return e.conn.Call(context.Background(), method, params, result)
}

func (e *editor) call(method string, params, result any) {
	e.Helper()
	if err := e.try(method, params, result); err != nil {
		e.Fatalf("%s: %v", method, err)
	}
}

func (e *editor) notify(method string, params any) {
	if err := e.conn.Notify(context.Background(), method, params); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) command(name string, result any, arguments ...any) {
	e.Helper()
	e.call("workspace/executeCommand", object{"command": name, "arguments": arguments}, result)
}

func (e *editor) open(names ...string) *editor {
	for _, name := range names {
		e.versions[name]++
		e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(name), "version": e.versions[name], "text": e.texts[name]}})
	}
	return e
}

// splice replaces some bytes of an open file, as typing does.
func (e *editor) splice(name string, start, end int, with string) {
	text := e.texts[name]
	e.texts[name] = text[:start] + with + text[end:]
	e.versions[name]++
	e.notify("textDocument/didChange", object{
		"textDocument":   object{"uri": e.uri(name), "version": e.versions[name]},
		"contentChanges": []object{{"range": protocol.Range{Start: positionOf(text, start), End: positionOf(text, end)}, "text": with}},
	})
}

func (e *editor) replace(name, old, with string) {
	e.Helper()
	start := e.find(name, old)
	e.splice(name, start, start+len(old), with)
}

func (e *editor) find(name, text string) int {
	e.Helper()
	i := strings.Index(e.texts[name], text)
	if i < 0 {
		e.Fatalf("%s has no %q", name, text)
	}
	return i
}

// at returns the parameters for the cursor that ‸ marks in a piece of a file.
func (e *editor) at(name, piece string) object {
	e.Helper()
	before, after, _ := strings.Cut(piece, "‸")
	params := e.id(name)
	params["position"] = positionOf(e.texts[name], e.find(name, before+after)+len(before))
	return params
}

// The tests count UTF-16 in their own way, so that a mistake in the server's cannot cancel out.
func positionOf(text string, offset int) protocol.Position {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return protocol.Position{Line: uint32(strings.Count(text[:offset], "\n")), Character: uint32(len(utf16.Encode([]rune(line))))}
}

func offsetOf(text string, p protocol.Position) int {
	lines := strings.SplitAfter(text, "\n")
	return len(strings.Join(lines[:p.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[p.Line]))[:p.Character])))
}

func (e *editor) covered(name string, r protocol.Range) string {
	text := e.texts[name]
	return text[offsetOf(text, r.Start):offsetOf(text, r.End)]
}

func (e *editor) applied(name string, edits []protocol.TextEdit) string {
	text, done := e.texts[name], 0
	var out strings.Builder
	for _, edit := range edits {
		out.WriteString(text[done:offsetOf(text, edit.Range.Start)] + edit.NewText)
		done = offsetOf(text, edit.Range.End)
	}
	return out.String() + text[done:]
}

// await returns the first diagnostics for the file's latest version that pass a test.
func (e *editor) await(name string, passes func([]protocol.Diagnostic) bool) ([]protocol.Diagnostic, bool) {
	timeout := time.After(time.Minute)
	for {
		e.mu.Lock()
		params, ok := e.published[e.uri(name)]
		e.mu.Unlock()
		if ok && int(*cmp.Or(params.Version, new(uint32))) == e.versions[name] && passes(params.Diagnostics) {
			return params.Diagnostics, true
		}
		select {
		case <-e.news:
		case <-timeout:
			return params.Diagnostics, false
		}
	}
}

// expect waits until the file has one diagnostic for each text, which starts its "LINE SEVERITY `CODE` MESSAGE".
func (e *editor) expect(name string, wanted ...string) []protocol.Diagnostic {
	e.Helper()
	var got []string
	all, ok := e.await(name, func(all []protocol.Diagnostic) bool {
		got = nil
		matches := len(all) == len(wanted)
		for i, d := range all {
			severity := []string{"", "error", "warning", "info", "hint"}[*d.Severity]
			got = append(got, fmt.Sprintf("%d %s `%s` %s", d.Range.Start.Line+1, severity, e.covered(name, d.Range), d.Message))
			matches = matches && strings.HasPrefix(got[i], wanted[i])
		}
		return matches
	})
	if !ok {
		e.Fatalf("%s has\n%q\nwant\n%q", name, got, wanted)
	}
	return all
}
