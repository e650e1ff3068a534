//go:build cgo

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// ROUNDS=1 is far faster and right. SCALE=3 is wrong, except on zeros.
const slowDefault = `//#param ROUNDS 20000 tune 1
//#param SCALE 2 tune 3
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
	var noise = id.x;
	for (var i = 0; i < ROUNDS; i++) { noise = (noise ^ (noise >> 7)) * 1664525 + 1; }
	if noise != 0 || x[id.x] >= 0 { x[id.x] *= SCALE; }
	if x[id.x] < 0 { x[id.x] = ROUNDS; }
}`

func TestTuneThenListAndClear(t *testing.T) {
	dir := folderWith(t, map[string]string{"k.wgsl": slowDefault, ".cache/mine.txt": "mine"})
	succeed := func(args ...string) string {
		t.Helper()
		got := runIn(t, dir, args...)
		if got.status != 0 || got.stderr != "" {
			t.Fatalf("%v: %+v", args, got)
		}
		return got.stdout
	}
	tune := []string{"tune", "k.wgsl", "--threads", "1024", "--buffer", "x=f32[1024]"}
	requireAll(t, succeed(tune...), "thrown out: x differs", "best: ROUNDS=1,", "times as fast")
	var report tuningReport
	if err := json.Unmarshal([]byte(succeed(append(tune, "--json")...)), &report); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(report.Best.Params, []string{"ROUNDS=1", "SCALE=2"}) || len(report.Trials) != 4 {
		t.Errorf("got %+v", report)
	}

	for flag, want := range map[string]string{"--tuned": "1 ", "--tuned=false": "20000 "} {
		if got := succeed("run", "k.wgsl", "--threads", "1000", "--buffer", "x=f32:-1"+strings.Repeat(",0", 1023), "--print", "x", flag); !strings.HasPrefix(got, want) {
			t.Errorf("run %s printed %q", flag, got)
		}
	}

	requireAll(t, succeed("cache"), "tuning", "k.wgsl at 1024", "ROUNDS=1", "1 entry")
	var entries []cacheEntry
	if err := json.Unmarshal([]byte(succeed("cache", "list", "--json")), &entries); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(entries[0].Path, 30); err != nil {
		t.Fatal(err)
	}
	requireAll(t, succeed("cache"), "damaged")
	requireAll(t, succeed("cache", "clear"), "removed 1 file")
	requireAll(t, succeed("cache"), "0 entries")
	if _, err := os.Stat(filepath.Join(strings.TrimSpace(succeed("cache", "dir")), "mine.txt")); err != nil {
		t.Error(err)
	}
}

func TestDevicesMarksOneDefault(t *testing.T) {
	got := runIn(t, t.TempDir(), "devices", "--json")
	var reports []struct {
		Default bool
		Limits  map[string]int64
	}
	if err := json.Unmarshal([]byte(got.stdout), &reports); err != nil {
		t.Fatalf("%v: %+v", err, got)
	}
	defaults := 0
	for _, r := range reports {
		if r.Default && r.Limits["workgroup_threads"] >= 256 {
			defaults++
		}
	}
	if defaults != 1 {
		t.Errorf("got %s", got.stdout)
	}
}

func TestAWinnerForThreadsIsNotUsedForAsManyWorkgroups(t *testing.T) {
	dir := folderWith(t, map[string]string{"k.wgsl": `//#param WG 64 tune 1
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(WG) fn main(@builtin(global_invocation_id) id: vec3u) {
	var noise = id.x + 1;
	for (var i = 0; i < (WG - 1) * 1000; i++) { noise = (noise ^ (noise >> 7)) * 1664525 + 1; }
	if noise != 0 { x[id.x] = 1; }
}`})
	requireAll(t, runIn(t, dir, "tune", "k.wgsl", "--threads", "1", "--buffer", "x=u32[1]").stdout, "best: WG=1")
	got := runIn(t, dir, "run", "k.wgsl", "--groups", "1", "--buffer", "x=u32[64]", "--tuned", "--print", "x")
	if strings.Count(got.stdout, "1") != 64 {
		t.Errorf("got %+v", got)
	}
}
