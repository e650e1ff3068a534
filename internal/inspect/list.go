package inspect

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Row describes one variant.
type Row struct {
	Name    string   `json:"name"`
	Key     string   `json:"key"`
	Defines []string `json:"defines"`
	Size    int      `json:"size"` // of the code, in bytes
	// SameAs is the first variant with the same code, comments and layout aside.
	SameAs string `json:"same_as,omitempty"`
	// Error says why the variant does not expand.
	Error string `json:"error,omitempty"`

	number, sameAs int
	code           template.Key
	stop           error
}

// List hands a row for each variant to use, in order.
func List(s Selection, use func(*Row) error) error {
	if s.Exceeds(MaxListed) {
		count, exact := s.Count()
		return s.Template.Root().Errorf("%s variants are too many to list, as the limit is 1,000,000: choose some with --variant", Amount(count, exact))
	}
	type first struct {
		number int
		name   string
	}
	firsts, number := map[template.Key]first{}, 0
	return InOrder(s.Variants, describeVariant, func(_ template.Variant, row *Row) error {
		if row.stop != nil {
			return row.stop
		}
		number++
		row.number = number
		if earlier, ok := firsts[row.code]; ok {
			row.sameAs, row.SameAs = earlier.number, earlier.name
		} else if row.Error == "" {
			firsts[row.code] = first{number, row.Name}
		}
		return use(row)
	})
}

func describeVariant(v template.Variant) *Row {
	row := &Row{Name: v.Name(), Defines: v.Defines()}
	code, _, err := v.Expand(nil)
	switch {
	case errors.Is(err, template.ErrLimit):
		return &Row{stop: err}
	case err != nil:
		d := asDiagnostic(v, err)
		row.Error = fmt.Sprintf("%s: %s", d.Position, d.Message)
	default:
		row.Size, row.code = len(code), template.CodeHash(code)
	}
	row.Key = v.Key().String()
	return row
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// cell keeps a user's text to one cell of a table.
func cell(text string) string { return printable.Text(strings.Join(strings.Fields(text), " ")) }

// WriteTable lists the variants for a reader. It calls step after each.
func WriteTable(w io.Writer, s Selection, step func()) error {
	const rowsAligned = 10_000 // a table holds its rows until it is flushed
	table := newTable(w)
	fmt.Fprintln(table, "#\tVARIANT\tKEY\tBYTES\tSAME AS\tMACROS")
	count, distinct := 0, 0
	err := List(s, func(row *Row) error {
		step()
		size, same, macros := strconv.Itoa(row.Size), "-", cell(strings.Join(row.Defines, " "))
		switch {
		case row.Error != "":
			size, macros = "error", macros+"  ("+cell(row.Error)+")"
		case row.sameAs > 0:
			same = "#" + strconv.Itoa(row.sameAs)
		default:
			distinct++
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", row.number, orDefault(cell(row.Name)), row.Key[:12], size, same, macros)
		if count++; count%rowsAligned == 0 {
			return table.Flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(table, "\n%s, %s\n", diag.Count(count, "variant"), diag.Count(distinct, "distinct shader"))
	return table.Flush()
}

func orDefault(name string) string {
	if name == "" {
		return "(default)"
	}
	return name
}
