package lsp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/lsp/problems"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A publisher checks the latest snapshot, and tells the client what has changed.
type publisher struct {
	*server
	latest chan job
	cancel context.CancelFunc // of the latest job; the goroutine that reads messages owns it

	tracker problems.Tracker
	shown   map[string]shown // by path
}

type job struct {
	ctx      context.Context //nolint:containedctx // It ends when the snapshot is out of date.
	snapshot *workspace.Snapshot
}

type shown struct {
	document *workspace.Document
	params   protocol.PublishDiagnosticsParams
}

// check drops the work on earlier snapshots, and starts on this one.
func (p *publisher) check(ctx context.Context, snapshot *workspace.Snapshot) {
	p.stop()
	ctx, p.cancel = context.WithCancel(ctx)
	p.latest <- job{ctx, snapshot}
}

func (p *publisher) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	select {
	case <-p.latest:
	default:
	}
}

func (p *publisher) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case j := <-p.latest:
			c := &call{p.server, j.snapshot, j.ctx}
			p.survive("a check", func() {
				p.tracker.Update(j.ctx, j.snapshot, func(reports map[string]*problems.Report) { p.publish(c, reports) })
			})
		}
	}
}

func (p *publisher) publish(c *call, reports map[string]*problems.Report) {
	send := func(params protocol.PublishDiagnosticsParams) {
		c.sent(c.conn.Notify(c.ctx, protocol.ServerTextDocumentPublishDiagnostics, params))
	}
	earlier := p.shown
	p.shown = map[string]shown{}
	for path, before := range earlier {
		if reports[path] == nil {
			send(protocol.PublishDiagnosticsParams{URI: before.params.URI, Diagnostics: []protocol.Diagnostic{}})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(reports)) {
		now := shown{c.Document(path), protocol.PublishDiagnosticsParams{URI: uriOf(c.Snapshot, path), Diagnostics: c.diagnostics(reports[path])}}
		if now.document != nil {
			now.params.Version = new(uint32(now.document.Version))
		}
		if p.shown[path] = now; earlier[path].document != now.document || !reflect.DeepEqual(earlier[path].params, now.params) {
			send(now.params)
		}
	}
}

// example goes with a diagnostic, and comes back in a request for code actions.
type example struct {
	Template string `json:"template"`
	Variant  string `json:"variant"`
}

const source = "prewgsl"

// defaultVariant stands for a variant whose name is empty.
const defaultVariant = "the default variant"

// diagnostics gives one diagnostic for each problem, however many templates have it.
func (c *call) diagnostics(report *problems.Report) []protocol.Diagnostic {
	type key struct {
		syntax.Span
		severity diag.Severity
		message  string
	}
	groups := map[key][]problems.Problem{}
	for _, p := range report.Problems {
		k := key{p.Span, p.Severity, p.Message}
		groups[k] = append(groups[k], p)
	}
	all := []protocol.Diagnostic{}
	for _, k := range slices.SortedFunc(maps.Keys(groups), func(a, b key) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, cmp.Compare(a.severity, b.severity), cmp.Compare(a.message, b.message))
	}) {
		all = append(all, c.diagnostic(groups[k]))
	}
	// A client that cannot dim shows these as plain hints, which only help someone who has chosen a variant.
	if report.Program == nil || !c.client.dims && report.Program.Choice.Spec == "" && len(report.Program.Choice.Defines) == 0 {
		return all
	}
	for _, dead := range report.Dead {
		all = append(all, protocol.Diagnostic{
			Range: dead.Range(c.client.encoding), Severity: new(protocol.DiagnosticSeverityHint), Source: new(source),
			Code: &protocol.IntegerOrString{Value: "inactive"}, Tags: []protocol.DiagnosticTag{protocol.DiagnosticTagUnnecessary},
			Message: "inactive in " + describeVariant(report.Program, dead.Path),
		})
	}
	return all
}

// describeVariant names a program's chosen variant, for someone who is looking at the given file.
func describeVariant(p *workspace.Program, path string) string {
	label := cmp.Or(p.Describe(p.Variant), defaultVariant)
	if path != p.Root {
		label += " of " + filepath.Base(p.Root)
	}
	return label
}

func (c *call) diagnostic(group []problems.Problem) protocol.Diagnostic {
	const mostTemplates = 4
	slices.SortStableFunc(group, func(a, b problems.Problem) int { return cmp.Compare(a.Root, b.Root) })
	first := group[0]
	d := protocol.Diagnostic{Range: first.Range(c.client.encoding), Severity: new(protocol.DiagnosticSeverityInformation), Source: new(source)}
	switch first.Severity {
	case diag.Error:
		d.Severity = new(protocol.DiagnosticSeverityError)
	case diag.Warning:
		d.Severity = new(protocol.DiagnosticSeverityWarning)
	}
	if first.Kind != "" {
		d.Code = &protocol.IntegerOrString{Value: string(first.Kind)}
	}
	if first.HasExample {
		d.Data = example{uriOf(c.Snapshot, first.Root), first.Example}
	}
	lines := []string{first.Message}
	for _, p := range group[:min(len(group), mostTemplates)] {
		switch name := filepath.Base(p.Root); {
		case p.Root != p.Path && p.Variant != "":
			lines = append(lines, fmt.Sprintf("variant of %s: %s", name, p.Variant))
		case p.Root != p.Path:
			lines = append(lines, "as a part of "+name)
		case p.Variant != "":
			lines = append(lines, "variant: "+p.Variant)
		}
	}
	if more := len(group) - mostTemplates; more > 0 {
		lines = append(lines, "and in "+diag.Count(more, "more template"))
	}
	for _, note := range first.Notes {
		lines = append(lines, "note: "+note)
	}
	for _, r := range first.Related {
		d.RelatedInformation = append(d.RelatedInformation, protocol.DiagnosticRelatedInformation{Location: c.location(r.Location), Message: r.Message})
		if !c.client.showsRelated {
			lines = append(lines, fmt.Sprintf("note: %s:%d: %s", filepath.Base(r.Path), r.Line(r.Start)+1, r.Message))
		}
	}
	d.Message = strings.Join(slices.Compact(lines), "\n")
	return d
}
