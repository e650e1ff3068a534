package template

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
)

// Digest tells two readings of a template apart.
type Digest = xxh3.Uint128

// Digest hashes the name and the text of each file that has been read, which after [Template.Files] is all of them.
func (t *Template) Digest() Digest {
	t.files.mu.RLock()
	defer t.files.mu.RUnlock()
	hash := xxh3.New()
	for _, path := range slices.Sorted(maps.Keys(t.files.loaded)) {
		var text string
		if l := t.files.loaded[path]; l.err != nil {
			text = l.err.Error()
		} else {
			text = l.file.Text
		}
		_, _ = fmt.Fprintln(hash, path, xxh3.HashString128(text)) // A hash takes every write.
	}
	return hash.Sum128()
}
