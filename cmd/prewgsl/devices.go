package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/jit"
)

func init() { commands = append(commands, newDevicesCommand) }

// deviceReport is one adapter on one driver, or why there is none.
type deviceReport struct {
	Driver string `json:"driver"`
	Error  string `json:"error,omitempty"`
	*adapterReport
}

type adapterReport struct {
	Adapter  string           `json:"adapter"`
	Backend  string           `json:"backend"`
	Version  string           `json:"version"`
	Software bool             `json:"software"`
	Default  bool             `json:"default"`
	Features map[string]bool  `json:"features"`
	Limits   map[string]int64 `json:"limits"`
}

func newDevicesCommand() *cobra.Command {
	var device deviceFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the adapters of each driver, and what really compiles on them",
		Long: `List the adapters of each driver with their limits. Each shader feature is tried,
since a runtime may claim more than it compiles. The exit status is 1 if nothing can be opened.`,
		Example: "  prewgsl devices\n  prewgsl devices --driver native --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// What the other commands would open with these flags, or the error they would give.
			dev, err := device.open()
			if err != nil {
				return err
			}
			preferred := dev.Info()
			closeDevice(dev)

			reports := surveyDevices(cmd.Context(), device.options, preferred)
			if asJSON {
				return printJSON(cmd.OutOrStdout(), reports)
			}
			return printDevices(cmd.OutOrStdout(), reports)
		},
	}
	device.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func surveyDevices(ctx context.Context, filter jit.Options, preferred jit.Info) []deviceReport {
	drivers := jit.Drivers()
	if filter.Driver != "" {
		drivers = []string{filter.Driver}
	}
	var reports []deviceReport
	marked := false
	for _, driver := range drivers {
		adapters, err := jit.Adapters(driver)
		if err != nil {
			reports = append(reports, deviceReport{Driver: driver, Error: err.Error()})
		}
		for _, name := range adapters {
			if !strings.Contains(strings.ToLower(name), strings.ToLower(filter.Adapter)) {
				continue
			}
			report := deviceReport{Driver: driver}
			if report.adapterReport, err = describeAdapter(ctx, driver, name); err != nil {
				report.Error = err.Error()
			} else if !marked && driver == preferred.Driver {
				report.Default, marked = true, true
			}
			reports = append(reports, report)
		}
	}
	return reports
}

func describeAdapter(ctx context.Context, driver, name string) (*adapterReport, error) {
	dev, err := jit.Open(jit.Options{Driver: driver, Adapter: name})
	if err != nil {
		return nil, err
	}
	defer closeDevice(dev)
	features, err := dev.Features(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	info, l := dev.Info(), dev.Limits()
	return &adapterReport{
		Adapter: name, Backend: info.Backend, Version: info.Version, Software: info.Software,
		Features: map[string]bool{
			"f16":             features.F16,
			"subgroups":       features.Subgroups,
			"subgroup_matrix": features.SubgroupMatrix,
			"timestamps":      info.Timestamps,
		},
		Limits: map[string]int64{
			"buffer_size":          l.BufferSize,
			"storage_binding_size": l.StorageBindingSize,
			"uniform_binding_size": l.UniformBindingSize,
			"storage_alignment":    l.StorageAlignment,
			"uniform_alignment":    l.UniformAlignment,
			"storage_buffers":      int64(l.StorageBuffers),
			"uniform_buffers":      int64(l.UniformBuffers),
			"texture_size_2d":      int64(l.TextureSize[1]),
			"sampled_textures":     int64(l.SampledTextures),
			"storage_textures":     int64(l.StorageTextures),
			"workgroup_memory":     int64(l.WorkgroupMemory),
			"workgroup_threads":    int64(l.WorkgroupThreads),
			"workgroups_per_axis":  int64(l.WorkgroupsPerAxis),
		},
	}, nil
}

func printDevices(w io.Writer, reports []deviceReport) error {
	table := newTable(w)
	for i, r := range reports {
		if i > 0 {
			fprintf(table, "\n")
		}
		if r.adapterReport == nil {
			fprintf(table, "%s: not available: %s\n", r.Driver, r.Error)
			continue
		}
		choose := func(condition bool, yes, no string) string {
			if condition {
				return yes
			}
			return no
		}
		size := func(limit string) string { return humanize.IBytes(uint64(r.Limits[limit])) }
		fprintf(table, "%s: %s%s\n", r.Driver, r.Adapter, choose(r.Default, " (default)", ""))
		fprintf(table, "  runtime\t%s, on %s%s\n", r.Version, r.Backend, choose(r.Software, ", in software", ""))
		fprintf(table, "  f16\t%s\n", choose(r.Features["f16"], "native", "emulated"))
		for _, feature := range []string{"subgroups", "subgroup_matrix", "timestamps"} {
			fprintf(table, "  %s\t%s\n", strings.ReplaceAll(feature, "_", " "), choose(r.Features[feature], "yes", "no"))
		}
		fprintf(table, "  buffers\t%s each, %s a binding, %d storage bindings\n",
			size("buffer_size"), size("storage_binding_size"), r.Limits["storage_buffers"])
		fprintf(table, "  textures\t%d texels a side, %d sampled and %d storage bindings\n",
			r.Limits["texture_size_2d"], r.Limits["sampled_textures"], r.Limits["storage_textures"])
		fprintf(table, "  workgroups\t%d threads, %s of memory, %d on an axis\n",
			r.Limits["workgroup_threads"], size("workgroup_memory"), r.Limits["workgroups_per_axis"])
	}
	return table.Flush()
}
