//go:build cgo

package wgpu

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// wgpu has errors only as text, with a drawing of the source:
//
//	Validation Error
//
//	Caused by:
//	  In wgpuDeviceCreateShaderModule
//	Shader '' parsing error: no definition in scope for identifier: 'y'
//	  ┌─ wgsl:3:9
//	  │
//	3 │ let x = y;
//	  │         ^ unknown identifier
var (
	position  = regexp.MustCompile(`┌─ \S*:(\d+):(\d+)`)
	sourceRow = regexp.MustCompile(`^\s*(\d+) │ (.*)`)
	caretRow  = regexp.MustCompile(`^\s*│ ([^^]*)\^+ ?(.*)`)
	drawing   = regexp.MustCompile(`^[\s\d]*[┌│·]`)
	preamble  = regexp.MustCompile(`^(Validation Error|Caused by:|In wgpu\w+|Shader ('.*' )?\w+ error:|= note:|note:|=)\s*`)
)

// Dawn quotes the first error of Tint, whose columns count bytes, and then says what it was doing:
//
//	Error while parsing WGSL: :3:9 error: unresolved value 'y'
//	let x = y;
//	        ^
//	 - While calling [Device].CreateShaderModule([ShaderModuleDescriptor]).
var tintError = regexp.MustCompile(`(?m)^(?:Error while parsing WGSL: )?:(\d+):(\d+) error: (.*)`)

const dawnContext = "\n - While "

// summarize returns a report's statements on one line, without the drawing.
func summarize(report string) string {
	if match := tintError.FindStringSubmatch(report); match != nil {
		return match[3]
	}
	report, _, _ = strings.Cut(report, dawnContext)
	var parts []string
	for line := range strings.Lines(report) {
		if drawing.MatchString(line) {
			continue
		}
		part := preamble.ReplaceAllString(strings.TrimSpace(line), "")
		if part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// locate returns the offset in source that a report points at, or -1. The heading gives the start
// of the widest span, often a whole function, so the last underlined span is the better answer.
func locate(report, source string) int {
	if match := tintError.FindStringSubmatch(report); match != nil {
		line, _ := strconv.Atoi(match[1])
		column, _ := strconv.Atoi(match[2])
		return min(offsetOf(source, line, 1)+column-1, len(source))
	}
	heading := position.FindStringSubmatch(report)
	if heading == nil {
		return -1
	}
	line, _ := strconv.Atoi(heading[1])
	column, _ := strconv.Atoi(heading[2])
	offset := offsetOf(source, line, column)

	var row []string
	for text := range strings.Lines(report) {
		if match := sourceRow.FindStringSubmatch(text); match != nil {
			row = match
		} else if caret := caretRow.FindStringSubmatch(text); caret != nil && row != nil {
			if found := underlined(source, row, caret[1]); found > offset {
				offset = found
			}
			row = nil
		}
	}
	return offset
}

// underlined finds in source the part of a drawn row that follows the indent of its carets.
func underlined(source string, row []string, indent string) int {
	drawn := []rune(strings.TrimRight(row[2], " \r"))
	skip := utf8.RuneCountInString(indent)
	if skip >= len(drawn) {
		return -1
	}
	line, _ := strconv.Atoi(row[1])
	start := offsetOf(source, line, 1)
	text, _, _ := strings.Cut(source[start:], "\n")
	at := strings.LastIndex(text, string(drawn[skip:]))
	if at < 0 {
		return -1
	}
	return start + at
}

// offsetOf counts lines, and columns in characters, from 1.
func offsetOf(source string, line, column int) int {
	rest := source
	for ; line > 1; line-- {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for ; column > 1; column-- {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(source) - len(rest)
}
