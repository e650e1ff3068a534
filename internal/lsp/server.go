// Package lsp is the language server. It speaks the protocol, and leaves the work to the packages below it:
// document converts positions, workspace knows the files and their templates, problems checks them, and
// query answers questions about names.
//
// One goroutine reads messages, and applies each edit in order to make a new snapshot. A request is answered
// in a goroutine of its own, from the snapshot that was current when it arrived. One more goroutine
// checks the latest snapshot, and starts again as soon as there is a newer one.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
)

// Options are what the command line says.
type Options struct {
	// Settings come before those that the editor sends.
	workspace.Settings
	Version string
	// Log takes what only a maintainer can use, such as the stack of a panic.
	Log io.Writer

	handlerOf func(method string) (_ handler, isOrdered bool) // Tests add methods of their own.
}

// The protocol's own error codes.
const (
	codeNotInitialized = -32002
	codeCancelled      = -32800
	codeFailed         = -32803
)

type server struct {
	options Options
	log     *log.Logger
	conn    *jsonrpc2.Conn
	client  client

	// Only the goroutine that reads messages uses the snapshot. It is nil until the client has introduced itself.
	snapshot   *workspace.Snapshot
	isShutDown atomic.Bool

	work       sync.WaitGroup // of requests
	cancels    sync.Map       // from the ID of a request that is being answered
	publisher  publisher
	expansions expansions
}

// Serve answers one client until it leaves. It fails if the client did not ask for a shutdown first.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	if options.handlerOf == nil {
		options.handlerOf = handlerOf
	}
	s := &server{options: options, log: log.New(options.Log, "prewgsl: ", 0)}
	s.publisher = publisher{server: s, latest: make(chan job, 1)}
	conn := jsonrpc2.NewConn(ctx, newStream(in, out), s, jsonrpc2.SetLogger(s.log), func(c *jsonrpc2.Conn) { s.conn = c })
	var checking sync.WaitGroup
	checking.Go(func() { s.publisher.run(ctx) })
	<-conn.DisconnectNotify()
	cancel()
	checking.Wait()
	s.expansions.remove()
	if !s.isShutDown.Load() {
		return errors.New("the editor left without asking for a shutdown")
	}
	return nil
}

// A call is what a handler works with.
type call struct {
	*server
	*workspace.Snapshot
	ctx context.Context //nolint:containedctx // A call lasts for one message.
}

type handler func(c *call, params json.RawMessage) (any, error)

// typed decodes the parameters of a handler.
func typed[P, R any](handle func(*call, *P) (R, error)) handler {
	return func(c *call, raw json.RawMessage) (any, error) {
		var params P
		if err := json.Unmarshal(raw, &params); err != nil {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
		}
		return handle(c, &params)
	}
}

// change makes a handler of a notification that leads to the next snapshot.
func change[P any](apply func(*call, *P) *workspace.Snapshot) handler {
	return typed(func(c *call, params *P) (any, error) {
		c.advance(apply(c, params))
		return nil, nil
	})
}

func (c *call) advance(next *workspace.Snapshot) {
	if next != c.snapshot {
		c.snapshot = next
		c.publisher.check(c.ctx, next)
	}
}

// handlerOf returns the handler of a method, or nil, and whether later messages must wait for it.
func handlerOf(method string) (_ handler, isOrdered bool) {
	switch method {
	case protocol.MethodInitialize:
		return typed(initialize), true
	case protocol.MethodInitialized:
		return watchFiles, true
	case protocol.MethodShutdown:
		return shutDown, true
	case protocol.MethodCancelRequest:
		return typed(cancelRequest), true
	case protocol.MethodTextDocumentDidOpen:
		return change(didOpen), true
	case protocol.MethodTextDocumentDidChange:
		return change(didChange), true
	case protocol.MethodTextDocumentDidSave:
		return change(didSave), true
	case protocol.MethodTextDocumentDidClose:
		return change(didClose), true
	case protocol.MethodWorkspaceDidChangeWatchedFiles:
		return change(didChangeFiles), true
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return change(didChangeFolders), true
	case protocol.MethodWorkspaceDidChangeConfiguration:
		return change(didChangeSettings), true
	case protocol.MethodWorkspaceExecuteCommand:
		return typed(executeCommand), true
	}
	return requestHandler(method), false
}

// Handle implements jsonrpc2.Handler.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	handle, isOrdered := s.options.handlerOf(request.Method)
	refuse := func(code int64, message string) {
		s.reply(ctx, request, nil, &jsonrpc2.Error{Code: code, Message: message})
	}
	switch isFirst := request.Method == protocol.MethodInitialize; {
	case request.Method == protocol.MethodExit:
		_ = conn.Close() // It fails only if it is closed already.
	case s.snapshot == nil && !isFirst:
		refuse(codeNotInitialized, "the first request must be initialize")
	case s.isShutDown.Load(), s.snapshot != nil && isFirst:
		refuse(jsonrpc2.CodeInvalidRequest, request.Method+" comes too late")
	case handle == nil:
		refuse(jsonrpc2.CodeMethodNotFound, "prewgsl does not handle "+request.Method)
	case isOrdered:
		s.answer(&call{s, s.snapshot, ctx}, request, handle)
	default:
		ctx, cancel := context.WithCancel(ctx)
		c := &call{s, s.snapshot, ctx}
		s.cancels.Store(request.ID, cancel)
		s.work.Go(func() {
			defer cancel()
			defer s.cancels.Delete(request.ID)
			s.answer(c, request, handle)
		})
	}
}

func (s *server) answer(c *call, request *jsonrpc2.Request, handle handler) {
	params := json.RawMessage("null")
	if request.Params != nil {
		params = *request.Params
	}
	var result any
	var err error
	if !s.survive(request.Method, func() { result, err = handle(c, params) }) {
		err = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: "prewgsl has a bug: its log has the details"}
	}
	failure, isCoded := errors.AsType[*jsonrpc2.Error](err)
	if c.ctx.Err() != nil {
		failure = &jsonrpc2.Error{Code: codeCancelled, Message: "cancelled"}
	} else if err != nil && !isCoded {
		failure = &jsonrpc2.Error{Code: codeFailed, Message: err.Error()}
	}
	s.reply(c.ctx, request, result, failure)
}

func (s *server) reply(ctx context.Context, request *jsonrpc2.Request, result any, failure *jsonrpc2.Error) {
	switch {
	case request.Notif && failure != nil && failure.Code == jsonrpc2.CodeInvalidParams:
		s.log.Printf("%s: %s", request.Method, failure.Message)
	case request.Notif:
	case failure != nil:
		s.sent(s.conn.ReplyWithError(ctx, request.ID, failure))
	default:
		s.sent(s.conn.Reply(ctx, request.ID, result))
	}
}

// sent logs why a message could not be sent, unless the client has simply left.
func (s *server) sent(err error) {
	if err != nil && !errors.Is(err, jsonrpc2.ErrClosed) {
		s.log.Print(err)
	}
}

// ask sends the client a request whose answer does not matter.
func (c *call) ask(method string, params any) {
	_, err := c.conn.DispatchCall(c.ctx, method, params)
	c.sent(err)
}

// survive runs some work, and reports false if it panicked. One bug should not take the whole editor's support with it.
func (s *server) survive(what string, work func()) (ok bool) {
	defer func() {
		if value := recover(); value != nil {
			s.log.Printf("panic in %s: %v\n%s", what, value, debug.Stack())
		}
	}()
	work()
	return true
}

type cancelParams struct {
	ID jsonrpc2.ID `json:"id"`
}

func cancelRequest(c *call, params *cancelParams) (any, error) {
	if cancel, ok := c.cancels.Load(params.ID); ok {
		cancel.(context.CancelFunc)()
	}
	return nil, nil
}

func shutDown(c *call, _ json.RawMessage) (any, error) {
	c.isShutDown.Store(true)
	c.publisher.stop()
	c.work.Wait()
	return nil, nil
}

// text returns the text of the file that a request is about.
func (c *call) text(id protocol.TextDocumentIdentifier) (*document.Text, error) {
	if text := c.Text(c.pathOf(id.URI)); text != nil {
		return text, nil
	}
	return nil, fmt.Errorf("%s is not open, and cannot be read", id.URI)
}

// pathOf returns the path under which the workspace knows a URI.
func (c *call) pathOf(uri string) string {
	if path, ok := document.PathOf(uri); ok {
		return path
	}
	for _, path := range c.Open() {
		if c.Document(path).URI == uri {
			return path
		}
	}
	return ""
}

// uriOf returns the URI of a path, as the editor spells it if the file is open.
func uriOf(s *workspace.Snapshot, path string) string {
	if d := s.Document(path); d != nil {
		return d.URI
	}
	return document.URIOf(path)
}

func (c *call) location(l document.Location) protocol.Location {
	return protocol.Location{URI: uriOf(c.Snapshot, l.Path), Range: l.Range(c.client.encoding)}
}
