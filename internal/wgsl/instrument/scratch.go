package instrument

// BytesPerBit is how much scratch memory each bit of a bitmap stands for. The bit is set once it is written.
const BytesPerBit = 2

// mayBeScratch is true of every buffer, since only the launch knows what is bound.
func (p *pass) mayBeScratch(v *Variable) bool { return p.options.Scratch && v.Binding != nil }

// trackScratch reports a read of a scalar or vector of which no byte was written. Kernels rightly read
// a whole vector at the end of their data, and ignore the components past it.
func (p *pass) trackScratch(a *access, at part) (statements []any) {
	if !p.mayBeScratch(a.variable) {
		return nil
	}
	// A cell is aligned, so its bits lie in one word.
	mask := 1<<(at.typ.Size()/BytesPerBit) - 1
	if a.reads {
		statements = append(statements, "        ", p.call("read", a.variable.index, at.offset, mask, p.Local("site")), ";\n")
	}
	if a.writes {
		statements = append(statements, "        ", p.call("wrote", a.variable.index, at.offset, mask), ";\n")
	}
	return statements
}
