package gen

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/watch"
)

// Watch generates the outputs now and whenever an input changes, until ctx ends. It tells report of
// the first run, and of each run that changes an output, recovers from an error or meets a new error.
func Watch(ctx context.Context, o Options, report func(plan *Plan, wrote bool, err error)) error {
	problem := "not yet run"
	return watch.Templates(ctx, func(read template.Reader) error {
		o.read = read
		plan, err := Prepare(o)
		wrote := false
		if err == nil {
			wrote, err = plan.Write()
		}
		previous := problem
		if problem = ""; err != nil {
			problem = err.Error()
		}
		if wrote || problem != previous {
			report(plan, wrote, err)
		}
		return err
	})
}
