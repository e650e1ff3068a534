// Checker validates every variant of a template, and adds a rule of its own: a workgroup should be a
// whole number of 32-thread subgroups. It then prints the bindings that each variant needs.
//
//	go run ./examples/checker examples/checker/blur.wgsl 'type=f32|vec4f'
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: checker FILE [FILTER]")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], strings.Join(os.Args[2:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, path, filter string) error {
	template, err := prewgsl.ParseFile(path)
	if err != nil {
		return err
	}
	result, err := template.Check(ctx, prewgsl.CheckOptions{Filter: filter, Rule: wholeSubgroups})
	if err != nil {
		return err
	}
	for _, finding := range result.Findings {
		fmt.Fprintln(out, finding.Error())
	}
	if result.Count(prewgsl.SeverityError) > 0 {
		return errors.New("some variants are invalid")
	}
	return listBindings(out, template, filter)
}

// wholeSubgroups warns of each compute entry point that would leave part of a subgroup idle.
func wholeSubgroups(_ context.Context, v prewgsl.ValidVariant) (problems []error) {
	for _, entry := range v.Shader.EntryPoints {
		size := entry.WorkgroupSize
		if threads := size[0] * size[1] * size[2]; entry.Stage == reflection.Compute && threads%32 != 0 {
			warning := v.Source.Diagnose(entry.Offset, fmt.Sprintf("%d threads are not a multiple of 32", threads))
			warning.Severity = prewgsl.SeverityWarning
			problems = append(problems, warning)
		}
	}
	return problems
}

func listBindings(out io.Writer, template *prewgsl.Template, filter string) error {
	variants, err := template.Select(filter)
	if err != nil {
		return err
	}
	for variant := range variants {
		shader, err := template.Reflect(variant)
		if err != nil {
			return err
		}
		for _, binding := range shader.Bindings {
			fmt.Fprintf(out, "%s: %s is %s, of at least %d bytes\n", variant, binding.Name, binding.Type, binding.MinSize)
		}
	}
	return nil
}
