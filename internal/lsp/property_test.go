package lsp

import (
	"flag"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl"
)

var edits = flag.Int("edits", 150, "the number of random edits in TestHalfTypedText")

// faults returns the errors in every variant of the project's templates, with and without the flag that none declares.
func faults(t *testing.T, texts files) (all []string) {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for _, root := range []string{"a.wgsl", "b.wgsl", "w/main.wesl", "w/shapes.wesl"} {
		parsed, err := prewgsl.ParseFS(fsys, root)
		if err != nil {
			return []string{err.Error()}
		}
		for _, defines := range [][]string{nil, {"NEVER"}} {
			result, _ := parsed.Check(t.Context(), prewgsl.CheckOptions{Defines: defines})
			for _, f := range result.Findings {
				if f.Severity == prewgsl.SeverityError {
					all = append(all, f.Error())
				}
			}
		}
	}
	return all
}

func TestNoRenameBreaksAVariant(t *testing.T) {
	if all := faults(t, project); all != nil {
		t.Fatal(all)
	}
	e, done := newEditor(t, project), 0
	for name, text := range project {
		for word, offset := range template.Identifiers(text) {
			params := e.id(name)
			params["position"] = positionOf(text, offset)
			renamed, err := e.rename(params, "fresh")
			if err != nil {
				continue
			}
			if done++; !strings.HasPrefix(renamed[name][offset:], "fresh") && !strings.Contains(renamed[name][:offset], "fresh") {
				t.Errorf("renaming %s at %s:%v leaves it as it is", word, name, params["position"])
			}
			if all := faults(t, renamed); all != nil {
				t.Errorf("renaming %s at %s:%v gives %s", word, name, params["position"], all[0])
			}
		}
	}
	if done < 100 {
		t.Errorf("only %d words could be renamed", done)
	}
}

// The editor fails the test if the server logs a panic, or gives a range that is not in the text.
func TestHalfTypedText(t *testing.T) {
	scraps := append(strings.Fields(`( ) { } < > [ ] . , ; : :: @ # ## " /* */ // \ é 🙂 0x 1. = fn let struct import @if( LOAD( T`),
		"\n", "\r\n", " ", "\x00", "\u00a0", "\n#if ", "\n#else\n", "\n#endif\n", "\n#define ", "\n#for ", "\n//#variant ", "\n#include \"a.wgsl\"\n")
	methods := strings.Fields("hover definition references documentHighlight prepareRename rename completion signatureHelp documentSymbol foldingRange formatting codeAction")
	names := slices.Sorted(maps.Keys(project))
	e, random := newEditor(t, project, dims).open(names...), rand.New(rand.NewPCG(1, 16))
	somewhere := func(text string, from, reach int) int {
		i := min(from+random.IntN(reach+1), len(text))
		for i < len(text) && (!utf8.RuneStart(text[i]) || text[i] == '\n' && strings.HasSuffix(text[:i], "\r")) {
			i++
		}
		return i
	}
	for step := range *edits {
		name := names[random.IntN(len(names))]
		text := e.texts[name]
		start, scrap := somewhere(text, 0, len(text)), scraps[random.IntN(len(scraps))]
		switch random.IntN(8) {
		case 0:
			e.splice(name, start, len(text), "")
		case 1, 2:
			e.splice(name, start, somewhere(text, start, 12), "")
		default:
			e.splice(name, start, start, scrap)
			start += len(scrap)
		}
		params := e.id(name)
		params["position"], params["newName"] = positionOf(e.texts[name], start), "fresh"
		for _, method := range methods {
			if err := e.try("textDocument/"+method, params, nil); err != nil && !strings.Contains(method, "ename") || t.Failed() {
				t.Fatalf("step %d: %s at %d gives %v in\n%s", step, method, start, err, e.texts[name])
			}
		}
		all, ok := e.await(name, func([]protocol.Diagnostic) bool { return true })
		if !ok {
			t.Fatalf("step %d: no diagnostics came", step)
		}
		for _, d := range all {
			e.covered(name, d.Range)
		}
		if random.IntN(2) == 0 {
			e.splice(name, 0, len(e.texts[name]), project[name])
		}
	}
	for _, name := range names {
		e.splice(name, 0, len(e.texts[name]), project[name])
	}
	e.expect("alone.wgsl")
	e.expect("b.wgsl")
}

func TestStaleWorkIsDropped(t *testing.T) {
	// Checking all these variants would take far longer than the test waits.
	slow := manyFlags(12) + "fn f() {\n#for I in 0..20000\n_ = I + 1;\n#endfor\n}\n"
	e := newEditor(t, files{"a.wgsl": slow}).open("a.wgsl")
	e.expect("a.wgsl")
	e.splice("a.wgsl", 0, len(slow), "const a = b;")
	e.expect("a.wgsl", "1 error `b`")
}

func TestACancelledRequestSaysSo(t *testing.T) {
	e := newEditor(t, nil)
	waiter, err := e.conn.DispatchCall(t.Context(), endless, nil)
	if e.notify("$/cancelRequest", object{"id": 1}); err == nil {
		err = waiter.Wait(t.Context(), nil)
	}
	if err == nil || !strings.Contains(err.Error(), "-32800") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkMemory reports how much more the heap holds after each edit. It should be near zero.
func BenchmarkMemory(b *testing.B) {
	e := newEditor(b, project, dims).open("a.wgsl", "w/main.wesl")
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	step := func(i int) {
		name := []string{"a.wgsl", "w/main.wesl"}[i%2]
		e.splice(name, len(project[name]), len(e.texts[name]), "// "+strings.Repeat("x", i%7)+string(rune('一'+i%20000)))
		e.call("textDocument/hover", e.at("a.wgsl", "array<‸ITEM"), nil)
		e.await(name, func([]protocol.Diagnostic) bool { return true })
	}
	for i := range 2000 {
		step(i)
	}
	start, i := heap(), 2000
	for ; b.Loop(); i++ {
		step(i)
	}
	b.ReportMetric((heap()-start)/float64(b.N), "kept-B/edit")
}

func TestAnElseWhoseIfIsHalfTyped(t *testing.T) {
	for _, text := range []string{"@i\n@else const a = 1;\nconst b = a;", "const c = 1;\n@elif(X) const a = 1;\n@else const a = 2;\nconst b = a;"} {
		e := newEditor(t, files{"a.wesl": text}, dims).open("a.wesl")
		var found []protocol.Location
		if e.call("textDocument/definition", e.at("a.wesl", "b = ‸a"), &found); len(found) == 0 {
			t.Errorf("a has no definition in %q", text)
		}
		e.call("textDocument/completion", e.at("a.wesl", "b = ‸a"), nil)
		if _, ok := e.await("a.wesl", func(all []protocol.Diagnostic) bool { return len(all) > 0 }); !ok {
			t.Errorf("%q has no diagnostics", text)
		}
	}
}
