package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
)

// codec reads the whole body of a message before it decodes any, so that the next message can be
// found after a bad one. The library's own stops at the end of the JSON, or at its first mistake.
type codec struct{ jsonrpc2.VSCodeObjectCodec }

// A badMessage is one that arrived whole, and is no JSON-RPC.
type badMessage struct {
	error
	code int64
}

// ReadObject implements jsonrpc2.ObjectCodec.
func (codec) ReadObject(in *bufio.Reader, message any) error {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return err
	}
	length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 32)
	if err != nil {
		return fmt.Errorf("a message needs a Content-Length: %w", err)
	}
	body, err := io.ReadAll(io.LimitReader(in, int64(length)))
	if err != nil {
		return err
	}
	if err = json.Unmarshal(body, message); err == nil {
		return nil
	} else if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return badMessage{err, jsonrpc2.CodeParseError}
	}
	return badMessage{err, jsonrpc2.CodeInvalidRequest}
}

// A stream answers a bad message with an error and reads on, where the library would hang up.
type stream struct{ jsonrpc2.ObjectStream }

func newStream(in io.Reader, out io.Writer) stream {
	return stream{jsonrpc2.NewBufferedStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out}, codec{})}
}

// ReadObject implements jsonrpc2.ObjectStream.
func (s stream) ReadObject(message any) error {
	for {
		err := s.ObjectStream.ReadObject(message)
		bad, ok := errors.AsType[badMessage](err)
		if !ok {
			return err
		}
		failure := jsonrpc2.Error{Code: bad.code, Message: bad.Error()}
		if err := s.WriteObject(map[string]any{"jsonrpc": "2.0", "id": nil, "error": failure}); err != nil {
			return err
		}
	}
}
