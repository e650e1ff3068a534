package instrument

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// The report starts with these words. Then come a tally for each site (its count of threads, and the
// complement of the lowest), the records of findings, and the printed lines.
const (
	foundAt     = iota // whether there is a finding
	printedAt          // the count of lines, with those that had no room
	untrackedAt        // a variable, counted from 1
	sparesAt           // the count of spare records taken
	gridAt             // the workgroups along x and y
	// HeadWords is how much of a report shows whether there is anything in it.
	HeadWords = gridAt + 2
)

const (
	// MaxLines is the most lines that one launch prints.
	MaxLines     = 4096
	spareRecords = 4096
	signWords    = 3 // the site, the workgroup and the thread in it
	recordWords  = signWords + 3
)

// ZeroedWords is how much of the report must be zero before a launch.
func (s *Shader) ZeroedWords() int { return HeadWords + 2*len(s.sites) }

func (s *Shader) linesAt() int { return s.ZeroedWords() + (len(s.sites)+spareRecords)*recordWords }

// ReportWords is the size of the report.
func (s *Shader) ReportWords() int {
	if !s.Prints {
		return s.linesAt()
	}
	return s.linesAt() + MaxLines*(signWords+s.valueWords)
}

func (s *Shader) declareReport(declare func(name string, value int)) {
	declare("found_at", foundAt)
	declare("printed_at", printedAt)
	declare("untracked_at", untrackedAt)
	declare("spares_at", sparesAt)
	declare("grid_at", gridAt)
	declare("sites", len(s.sites))
	declare("tallies_at", HeadWords)
	declare("records_at", s.ZeroedWords())
	declare("records", len(s.sites)+spareRecords)
	declare("record_words", recordWords)
	declare("lines_at", s.linesAt())
	declare("lines", MaxLines)
	declare("line_words", signWords+s.valueWords)
	declare("unwritten", int(unwritten))
}

// IsEmpty reports whether a report with this head has nothing to say.
func IsEmpty(head []uint32) bool { return head[foundAt]|head[printedAt]|head[untrackedAt] == 0 }

// Report is what some launches of a shader have left. Its offsets are in the source before instrumenting.
type Report struct {
	// Findings has one for each site that has any: that of the lowest thread.
	Findings []Finding
	// Lines are ordered by thread, and Dropped counts those that had no room.
	Lines   []Line
	Dropped int
	// Untracked names a variable of which only some accesses were checked for races, or is empty.
	Untracked string
}

// Finding is a bug that a thread ran into.
type Finding struct {
	Offset  int
	Message string
	// Threads counts those for which this site was the first to go wrong.
	Threads int
	// A race has the other access too.
	OtherOffset  int
	OtherMessage string
}

// Line is the output of a #print.
type Line struct {
	Offset       int
	Thread, Text string
}

// reader has the words of a report.
type reader struct {
	*Shader
	words []uint32
}

// Read decodes the ReportWords of a report.
func (s *Shader) Read(words []uint32) Report {
	r, printed := reader{s, words}, int(words[printedAt])
	report := Report{Dropped: max(printed-MaxLines, 0)}
	if v := words[untrackedAt]; v != 0 {
		report.Untracked = s.Variables[v-1].name
	}
	// A thread takes its lines in order, so a stable sort keeps that.
	for _, line := range byThreadOrder(r.rows(s.linesAt(), min(printed, MaxLines), signWords+s.valueWords)) {
		at := &s.sites[line[0]-1]
		report.Lines = append(report.Lines, Line{at.offset, r.thread(line[1], line[2]), at.format(line[signWords:])})
	}
	var records [][]uint32
	for i, record := range r.rows(s.ZeroedWords(), len(s.sites)+int(min(words[sparesAt], spareRecords)), recordWords) {
		if i >= len(s.sites) || words[HeadWords+2*i] != 0 {
			records = append(records, record)
		}
	}
	seen := map[uint32]bool{}
	for _, record := range byThreadOrder(records) {
		if site := record[0]; !seen[site] {
			seen[site] = true
			finding := r.finding(record)
			finding.Threads = int(words[HeadWords+2*(site-1)])
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

func (r reader) rows(at, count, width int) [][]uint32 {
	return slices.Collect(slices.Chunk(r.words[at:at+count*width], width))
}

func byThreadOrder(rows [][]uint32) [][]uint32 {
	slices.SortStableFunc(rows, func(a, b []uint32) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[2], b[2])) })
	return rows
}

// coordinates undoes the numbering of a box of this width and height.
func coordinates(index uint32, width, height int) [3]int {
	return [3]int{int(index) % width, int(index) / width % height, int(index) / width / height}
}

func (r reader) group(index uint32) [3]int {
	return coordinates(index, int(r.words[gridAt]), int(r.words[gridAt+1]))
}

// thread names a thread by its global_invocation_id.
func (r reader) thread(group, lane uint32) string {
	g, l := r.group(group), coordinates(lane, r.size[0], r.size[1])
	return fmt.Sprintf("thread (%d, %d, %d)", g[0]*r.size[0]+l[0], g[1]*r.size[1]+l[1], g[2]*r.size[2]+l[2])
}

func (r reader) finding(record []uint32) Finding {
	at, thread, detail := &r.sites[record[0]-1], r.thread(record[1], record[2]), record[signWords:]
	f := Finding{Offset: at.offset}
	switch {
	case at.kind == assertSite:
		f.Message = fmt.Sprintf("assertion failed in %s: %s", thread, at.text)
	case at.kind == indexSite:
		index := fmt.Sprint(detail[0])
		if signed := int32(detail[0]); signed < 0 {
			index += fmt.Sprintf(" (%d as an i32)", signed)
		}
		f.Message = fmt.Sprintf("out of bounds: %s uses index %s for %s, whose length is %d", thread, index, at.text, detail[1])
	case scope(detail[2]) == unwritten:
		name, _ := at.variable.locate(int(detail[0]), types.PartOffset)
		f.Message = fmt.Sprintf("unwritten scratch memory: %s reads %s, which nothing has written since it was lent", thread, name)
	default:
		return r.race(record)
	}
	return f
}

// race puts the write first, so that the wording doesn't depend on which thread came second.
func (r reader) race(record []uint32) Finding {
	one, cell, stamp, by := &r.sites[record[0]-1], record[signWords], record[signWords+1], scope(record[signWords+2])
	v := one.variable
	other := &r.sites[v.firstSite+int(stamp&(1<<v.siteBits-1))-2]
	who := stamp >> v.siteBits & (1<<r.whoBits(v, by) - 1)
	oneWho, otherWho := r.thread(record[1], record[2]), r.thread(record[1], who)
	isSameGroup := by == byLane
	switch threads := uint32(r.threads()); by {
	case byThread:
		otherWho, isSameGroup = r.thread(who/threads, who%threads), who/threads == record[1]
	case byGroup:
		g := r.group(who)
		otherWho = fmt.Sprintf("a thread of workgroup (%d, %d, %d)", g[0], g[1], g[2])
	}
	if !one.writes || other.writes && other.offset < one.offset {
		one, other, oneWho, otherWho = other, one, otherWho, oneWho
	}
	verb, why := "reads", "from another workgroup, which no barrier can order"
	if other.writes {
		verb = "writes"
	}
	if isSameGroup && v.Binding == nil {
		why = "with no workgroupBarrier between them"
	} else if isSameGroup {
		why = "with no storageBarrier between them"
	}
	name, t := v.locate(int(cell), cellsBefore)
	if t.Kind == types.Vector {
		why += " (a write to one component of a vector may touch them all)"
	}
	return Finding{
		Offset: one.offset, Message: fmt.Sprintf("data race: %s writes %s, and %s %s it %s", oneWho, name, otherWho, verb, why),
		OtherOffset: other.offset, OtherMessage: fmt.Sprintf("%s %s it here", otherWho, verb),
	}
}
