package template

// A nameSet holds a bit for each name's hash, so it may also seem to hold other names.
type nameSet [8]uint64

func (s *nameSet) add(hash uint32)      { s[hash>>6&7] |= 1 << (hash & 63) }
func (s *nameSet) has(hash uint32) bool { return s[hash>>6&7]&(1<<(hash&63)) != 0 }

func (s *nameSet) covers(other *nameSet) bool {
	var missing uint64
	for i := range s {
		missing |= other[i] &^ s[i]
	}
	return missing == 0
}

// A sieve keeps those tokens of a text that have been macros in any expansion so far. The variants
// of a template use much the same names, so it soon settles, on a small part of the text's identifiers.
type sieve struct {
	names  nameSet
	tokens []token
}

// Shorter texts gain nothing from a sieve, and longer ones are not worth the memory.
const (
	fewestSieved = 6
	mostSieved   = 1 << 16
)

// candidates returns the text's tokens, less some that are not among names.
func (p *parsed) candidates(names *nameSet) []token {
	if len(p.tokens) < fewestSieved || len(p.tokens) > mostSieved {
		return p.tokens
	}
	old := p.sieve.Load()
	if old != nil && old.names.covers(names) {
		return old.tokens
	}
	if !p.visited.Swap(true) { // many templates are expanded only once
		return p.tokens
	}
	s := &sieve{names: *names}
	if old != nil {
		for i, bits := range old.names {
			s.names[i] |= bits
		}
	}
	for i, tok := range p.tokens {
		if tok.isPaste() || i > 0 && p.tokens[i-1].isPaste() || s.names.has(tok.hash) {
			s.tokens = append(s.tokens, tok)
		}
	}
	p.sieve.Store(s)
	return s.tokens
}
