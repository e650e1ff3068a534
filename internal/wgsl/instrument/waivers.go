package instrument

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A waiver is a line that ends in a comment such as "// unchecked(races): they all store 1".
type waiver struct {
	start, end int
	checks     []string
}

var waiverComment = regexp.MustCompile(`^//\s*unchecked\(([a-z, ]+)\)`)

func findWaivers(f *syntax.File) (waivers []waiver) {
	for _, comment := range f.Comments {
		if match := waiverComment.FindStringSubmatch(f.Source[comment.Start:comment.End]); match != nil {
			start := strings.LastIndexByte(f.Source[:comment.Start], '\n') + 1
			waivers = append(waivers, waiver{start, int(comment.Start), strings.Fields(strings.ReplaceAll(match[1], ",", " "))})
		}
	}
	return waivers
}

// isWaived reports whether the line on which a node starts turns a check off.
func (p *pass) isWaived(n *syntax.Node, check string) bool {
	offset := p.Origin(n)
	i := sort.Search(len(p.waivers), func(i int) bool { return p.waivers[i].end > offset })
	return i < len(p.waivers) && p.waivers[i].start <= offset && slices.Contains(p.waivers[i].checks, check)
}
