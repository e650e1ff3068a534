package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	const longest = 100 // the distance costs the product of the lengths
	if len(name) > longest {
		return ""
	}
	best, bestDistance := "", min((len(name)+1)/3, 2)+1
	for _, c := range candidates {
		if c == name || len(c) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(c)); d < bestDistance {
			best, bestDistance = c, d
		}
	}
	return best
}

// Suggest returns " (did you mean X?)" for the nearest candidate, or "".
func Suggest(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return " (did you mean " + near + "?)"
	}
	return ""
}
