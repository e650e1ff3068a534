package lsp

import (
	"fmt"
	"strings"
	"testing"
)

func TestABadMessageDoesNotEndTheSession(t *testing.T) {
	var in, out strings.Builder
	for _, body := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}` + strings.Repeat(" ", 9000),
		`{"jsonrpc":"2.0",`, ``, `[]`, `7`, `null`, `{"jsonrpc":"2.0","id":{},"method":"shutdown"}`,
		`{"jsonrpc":"2.0","id":2,"method":"shutdown"}`, `{"jsonrpc":"2.0","method":"exit"}`,
	} {
		fmt.Fprintf(&in, "content-length: %d\r\n\r\n%s", len(body), body)
	}
	if err := Serve(t.Context(), strings.NewReader(in.String()), &out, Options{Log: failOnWrite{t}}); err != nil {
		t.Error(err)
	}
	for want, count := range map[string]int{`"code":-32700`: 2, `"code":-32600`: 4, `"id":null`: 6, `"id":2,"result":null`: 1} {
		if strings.Count(out.String(), want) != count {
			t.Errorf("want %d of %s in %s", count, want, out.String())
		}
	}
}
