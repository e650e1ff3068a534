package check

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// These are the rules that a diagnostic filter can name.
const (
	DerivativeRule     = "derivative_uniformity"
	SubgroupRule       = "subgroup_uniformity"
	SubgroupMatrixRule = "chromium.subgroup_matrix_uniformity"
)

// severityWords has the word for each syntax.Severity, after an empty one.
var severityWords = []string{"", "error", "warning", "info", "off"}

// FilterOf reads a diagnostic directive or attribute. It reports whether that is well formed.
func (m *Module) FilterOf(n *syntax.Node) (severity syntax.Severity, rule string, ok bool) {
	if n.First.Count() != 2 || m.IsDamaged(n.Span) {
		return 0, "", false
	}
	i, rule := slices.Index(severityWords, m.Text(n.First)), m.Text(n.Second())
	if first := n.Second().Name.Text; first != rule {
		// Space and comments may stand around the dot.
		tokens, _, _ := syntax.Scan(rule)
		last := tokens[len(tokens)-2]
		rule = first + "." + rule[last.Start:last.End]
	}
	return syntax.Severity(i - 1), rule, i > 0
}

// filter checks a diagnostic directive or attribute. seen holds the others that cover the same code.
func (c *checker) filter(n *syntax.Node, seen map[string]syntax.Severity) {
	if n.First.Count() != 2 {
		c.errorf(n, "diagnostic takes a severity and a rule")
		return
	}
	c.enumerant(n.First, "a severity", severityWords)
	severity, rule, ok := c.FilterOf(n)
	if !ok {
		return
	}
	switch earlier, isRepeated := seen[rule]; {
	case isRepeated && n.Kind == syntax.Attribute:
		c.errorf(n, "there is already a @diagnostic for %s here", rule)
	case isRepeated && earlier != severity:
		c.errorf(n, "%s is already set to %s", rule, severityWords[earlier+1])
	case rule != DerivativeRule && rule != SubgroupRule && !strings.Contains(rule, ".") && len(c.Warnings) < maxErrors:
		// A rule with a dot belongs to a vendor.
		warning := syntax.Errorf(n.Second().Span, "there is no diagnostic rule %s%s", rule, diag.Suggest(rule, []string{DerivativeRule, SubgroupRule}))
		warning.Severity = syntax.SeverityWarning
		c.Warnings = append(c.Warnings, warning)
	}
	seen[rule] = severity
}
