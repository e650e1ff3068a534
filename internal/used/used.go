// Package used reads the variants that a host really asked for, from a warm list or from JSON lines.
package used

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

const (
	maxSize = 64 << 20
	// warmListVersion is the one that jit writes. A test holds the two together.
	warmListVersion = 1
)

// Entry is one request for a variant.
type Entry struct {
	Template string // or "" for every template
	Variant  string
	Defines  []string
	At       prewgsl.Position // the line is 0 in a warm list
}

// A record is one JSON value of a file: an entry, or a whole warm list.
type record struct {
	Template, File string
	Variant, Name  *string
	Defines        *macros

	Version  *int
	Variants []record
}

// macros is an array of NAME or NAME=VALUE, or an object whose true is a flag and whose false is no macro.
type macros []string

func (m *macros) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil {
		return json.Unmarshal(data, (*[]string)(m))
	}
	for name, raw := range object {
		value := string(raw)
		switch raw[0] {
		case 'f', 'n':
			continue
		case 't':
			value = ""
		case '"':
			_ = json.Unmarshal(raw, &value) // It has been parsed once.
		case '[', '{':
			return fmt.Errorf("the value of %s is not a string, a number or a boolean", name)
		}
		*m = append(*m, name+"="+value)
	}
	slices.Sort(*m)
	return nil
}

// Read returns the entries of a file.
func Read(name string) ([]Entry, error) {
	f, err := os.Open(name) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxSize>>20)
	}
	return parse(name, data)
}

func parse(name string, data []byte) (entries []Entry, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	at, counted := prewgsl.Position{File: name, Line: 1, Column: 1}, 0
	for {
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n"))
		between := data[counted:start]
		at.Line += bytes.Count(between, []byte("\n")) + bytes.Count(between, []byte("\r")) - bytes.Count(between, []byte("\r\n"))
		counted = start
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			entries, err = appendValue(entries, raw, at)
		}
		if err != nil {
			return nil, &prewgsl.Diagnostic{
				Position: at, Severity: prewgsl.SeverityError, Message: "cannot read the variants: " + err.Error(),
				Notes: []string{`expected a warm list, or lines such as {"template": "scale.wgsl", "defines": ["INPLACE", "WG_SIZE=64"]}`},
			}
		}
	}
	if entries == nil {
		return nil, fmt.Errorf("%s lists no variant", name)
	}
	return entries, nil
}

func appendValue(entries []Entry, raw json.RawMessage, at prewgsl.Position) ([]Entry, error) {
	var r record
	var defines []string
	var err error
	switch {
	case raw[0] == '[' && json.Unmarshal(raw, &defines) == nil:
		return append(entries, Entry{Defines: defines, At: at}), nil
	case raw[0] == '[':
		err = json.Unmarshal(raw, &r.Variants)
	default:
		err = json.Unmarshal(raw, &r)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "an entry"), wrong.Value)
	} else if err != nil {
		return nil, err
	}
	records := []record{r}
	if r.Version != nil && *r.Version != warmListVersion {
		return nil, fmt.Errorf("the warm list has version %d, and this release reads version %d", *r.Version, warmListVersion)
	} else if r.Version != nil || r.Variants != nil {
		records, at = r.Variants, prewgsl.Position{File: at.File}
	}
	for _, r := range records {
		e, spec := Entry{Template: cmp.Or(r.Template, r.File), At: at}, cmp.Or(r.Variant, r.Name)
		if e.Template == "" && spec == nil && r.Defines == nil {
			return nil, errors.New(`an entry needs "template", "variant" or "defines"`)
		}
		if spec != nil {
			e.Variant = *spec
		}
		if r.Defines != nil {
			e.Defines = *r.Defines
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// sharedEnd returns how many of their last elements two paths share. A host seldom names a template by the same path as a command line.
func sharedEnd(a, b string) (n int) {
	split := func(name string) []string { return strings.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/") }
	as, bs := split(a), split(b)
	for n < min(len(as), len(bs)) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// Variants returns the distinct variants of t that the entries ask for, each with the defines too, and
// what is wrong with the rest. An entry is for those of all the templates whose paths end most like its own.
func Variants(entries []Entry, t *prewgsl.Template, all []*prewgsl.Template, defines []string) (variants []prewgsl.Variant, problems []*prewgsl.Diagnostic) {
	const mostProblems = 100
	isFor, seen := map[string]bool{"": true}, map[string]bool{}
	for _, e := range entries {
		if _, known := isFor[e.Template]; !known {
			n := sharedEnd(e.Template, t.Name())
			isFor[e.Template] = n > 0 && !slices.ContainsFunc(all, func(other *prewgsl.Template) bool { return sharedEnd(e.Template, other.Name()) > n })
		}
		if !isFor[e.Template] {
			continue
		}
		v, err := t.Variant(e.Variant, slices.Concat(e.Defines, defines)...)
		if d, ok := errors.AsType[*prewgsl.Diagnostic](err); ok {
			if len(problems) < mostProblems {
				problem := *d
				problem.Notes = append(slices.Clip(d.Notes), "asked for in "+e.At.String())
				problems = append(problems, &problem)
			}
		} else if id := fmt.Sprintf("%q %q", v.Name(), v.Defines()); !seen[id] {
			seen[id], variants = true, append(variants, v)
		}
	}
	if variants == nil && problems == nil {
		problems = append(problems, &prewgsl.Diagnostic{
			Position: prewgsl.Position{File: t.Name()}, Severity: prewgsl.SeverityWarning, Kind: diagnostic.NotListed,
			Message: "no variant of this template is listed, so it was not checked",
		})
	}
	return variants, problems
}
