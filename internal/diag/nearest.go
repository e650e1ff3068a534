package diag

import (
	"slices"
	"strings"
	"unicode/utf8"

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
		if c == name || len(c) > longest || !MayBeNear(name, c) {
			continue
		}
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(c))
		if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(c)))) {
			d = 1 // two letters swapped are one slip
		}
		if d < bestDistance {
			best, bestDistance = c, d
		}
	}
	return best
}

// MayBeNear reports whether two names are close enough in length for [Nearest]. It is far quicker than their distance.
func MayBeNear(a, b string) bool {
	difference := utf8.RuneCountInString(a) - utf8.RuneCountInString(b)
	return -2 <= difference && difference <= 2
}

// Suggest returns " (did you mean X?)" for the nearest candidate, or "".
func Suggest(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return " (did you mean " + near + "?)"
	}
	return ""
}

// IsNear reports whether two edits turn name into word while its first letter stays. It is more
// lenient than Nearest, for a short word whose misspelling must not go unnoticed.
func IsNear(name, word string) bool {
	return name != "" && name[0] == word[0] && len(name) <= len(word)+2 && levenshtein.ComputeDistance(name, word) <= 2
}
