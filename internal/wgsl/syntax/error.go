package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Error is one mistake in a shader.
type Error struct {
	// Offset and End are the bytes of the source that it is about. They are equal if it is about a
	// point, such as a missing semicolon.
	Offset, End int
	Message     string
	// Undeclared is the name, if the error is that nothing declares it.
	Undeclared string
	// Cause lets a later stage attach a reason that a program can test for.
	Cause error
	// Severity is other than SeverityError only for what doesn't make the shader invalid.
	Severity Severity
	// Notes point at other parts of the source that explain it.
	Notes []Note
}

// A Note is a remark about a part of the source.
type Note struct {
	Span
	Message string
}

// Severity says how much a finding matters. A shader's diagnostic filters can set it for some findings.
type Severity uint8

// These are the severities, the gravest first.
const (
	SeverityError Severity = iota
	SeverityWarning
	SeverityInfo
	SeverityOff
)

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause, which may be nil.
func (e *Error) Unwrap() error { return e.Cause }

// Errorf makes an error about a part of the source.
func Errorf(at Span, format string, args ...any) *Error {
	return &Error{Offset: int(at.Start), End: int(at.End), Message: fmt.Sprintf(format, args...)}
}

// Errors are the mistakes in one shader, in the order of the source.
type Errors []*Error

func (list Errors) Error() string {
	messages := make([]string, len(list))
	for i, e := range list {
		messages[i] = e.Message
	}
	return strings.Join(messages, "\n")
}

// Catch must be deferred. It ends a panic with an *Error, and adds that error to the list. Each stage
// unwinds in this way from an error that it can't carry on after. Other panics go on.
func (list *Errors) Catch() {
	switch stop := recover().(type) {
	case nil:
	case *Error:
		*list = append(*list, stop)
	default:
		panic(stop)
	}
}

// Sort puts the list in the order of the source.
func (list Errors) Sort() {
	slices.SortStableFunc(list, func(a, b *Error) int { return cmp.Compare(a.Offset, b.Offset) })
}

// Err returns the list as an error, which is nil if the list is empty.
func (list Errors) Err() error {
	if len(list) == 0 {
		return nil
	}
	return list
}
