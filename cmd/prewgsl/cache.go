package main

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/internal/diag"
)

func init() { commands = append(commands, newCacheCommand) }

func newCacheCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache [list | clear | dir]",
		Short: "List or clear the stored tunings and warm lists",
		Long: `cache lists what is in the disk store, clears it, or prints its folder.
PREWGSL_CACHE names the folder. Clearing removes only the files that prewgsl wrote there.`,
		Example:   "  prewgsl cache\n  prewgsl cache clear",
		ValidArgs: []string{"list", "clear", "dir"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := cache.DefaultStore()
			switch {
			case err != nil:
				return err
			case len(args) == 0 || args[0] == "list":
				return listCache(cmd, store, asJSON)
			case asJSON:
				return usagef("--json is only for the list")
			case args[0] == "dir":
				fprintf(cmd.OutOrStdout(), "%s\n", store.Dir)
				return nil
			}
			removed, err := store.Clear()
			fprintf(cmd.OutOrStdout(), "removed %s from %s\n", diag.Count(removed, "file"), store.Dir)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

type cacheEntry struct {
	Kind  string    `json:"kind"`
	About string    `json:"about"`
	Path  string    `json:"path"`
	Size  int64     `json:"size"`
	Used  time.Time `json:"used"`
}

// describeEntry relies on jit's habits: a key starts with its kind, and a value has an "about".
func describeEntry(e cache.Entry) cacheEntry {
	kind, about, _ := strings.Cut(e.Key, " ")
	if e.Damaged {
		kind, about = "damaged", "it counts as absent"
	}
	var value struct{ About string }
	if json.Unmarshal(e.Value, &value) == nil && value.About != "" {
		about = value.About
	}
	return cacheEntry{kind, about, e.Path, e.Size, e.Used}
}

func listCache(cmd *cobra.Command, store cache.Store, asJSON bool) error {
	stored, err := store.List()
	if err != nil {
		return err
	}
	entries := make([]cacheEntry, len(stored))
	var total uint64
	for i, e := range stored {
		entries[i] = describeEntry(e)
		total += uint64(e.Size)
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), entries)
	}
	table := newTable(cmd.OutOrStdout())
	for _, e := range entries {
		fprintf(table, "%s\t%s\t%s\n", e.Kind, humanize.Time(e.Used), e.About)
	}
	fprintf(table, "%s, %s, in %s\n", diag.Count(len(entries), "entry"), humanize.IBytes(total), store.Dir)
	return table.Flush()
}
