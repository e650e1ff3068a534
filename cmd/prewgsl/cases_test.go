package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The test binary stands in for prewgsl when this variable is set.
const asCommand = "PREWGSL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// command returns prewgsl as a process of its own, to run in dir.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0", "PREWGSL_CACHE="+filepath.Join(dir, ".cache"))
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

// runIn runs prewgsl in dir, to its end.
func runIn(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := command(t, dir, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// folderWith returns a new folder that holds the given files.
func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A commandCase is a line of testdata/*.jsonl. The status must be 0 unless Error or Usage is set.
type commandCase struct {
	Name  string
	Files map[string]string
	Args  []string

	OK     bool      // nothing more is expected
	Code   *string   // this WGSL on stdout, comments and layout aside
	Values []float64 // these numbers on stdout, to 1 part in 100,000
	Count  *int      // a JSON array of this length on stdout
	Error  []string  // status 1, and each of these on stderr
	Usage  []string  // status 2, and each of these on stderr
	Stdout []string  // each of these on stdout
	Stderr []string  // each of these on stderr
	Absent []string  // none of these on either
}

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.jsonl")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".jsonl"), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.DisallowUnknownFields()
			for {
				var c commandCase
				if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
					return
				} else if err != nil {
					t.Fatal(err)
				}
				t.Run(c.Name, c.run)
			}
		})
	}
}

var crashed = regexp.MustCompile(`(?m)^goroutine \d+`)

func (c commandCase) run(t *testing.T) {
	t.Parallel()
	got := runIn(t, folderWith(t, c.Files), c.Args...)
	status := 0
	if c.Error != nil {
		status = 1
	} else if c.Usage != nil {
		status = 2
	}
	if got.status != status || crashed.MatchString(got.stderr) {
		t.Fatalf("status %d, want %d\n%s", got.status, status, got.stderr)
	}
	requireAll(t, got.stdout, c.Stdout...)
	for _, parts := range [][]string{c.Error, c.Usage, c.Stderr} {
		requireAll(t, got.stderr, parts...)
	}
	for _, part := range c.Absent {
		if strings.Contains(got.stdout+got.stderr, part) {
			t.Errorf("%q should not be in:\n%s%s", part, got.stdout, got.stderr)
		}
	}
	if c.Code != nil && codeOf(got.stdout) != codeOf(*c.Code) {
		t.Errorf("printed %q, want %q", got.stdout, *c.Code)
	}
	if c.Count != nil {
		var items []json.RawMessage
		if err := json.Unmarshal([]byte(got.stdout), &items); err != nil || items == nil || len(items) != *c.Count {
			t.Errorf("printed %d items (%v), want %d", len(items), err, *c.Count)
		}
	}
	if c.Values != nil && !valuesMatch(strings.Fields(got.stdout), c.Values) {
		t.Errorf("printed %q, want %v", got.stdout, c.Values)
	}
}

func requireAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func valuesMatch(printed []string, want []float64) bool {
	if len(printed) != len(want) {
		return false
	}
	for i, word := range printed {
		got, err := strconv.ParseFloat(word, 64)
		if near := math.Abs(got-want[i]) <= 1e-5*math.Abs(want[i]); err != nil || !near {
			return false
		}
	}
	return true
}

// codeOf drops comments and blanks.
func codeOf(text string) string {
	var code strings.Builder
	for depth := 0; text != ""; {
		switch {
		case strings.HasPrefix(text, "/*"):
			depth, text = depth+1, text[2:]
		case depth > 0 && strings.HasPrefix(text, "*/"):
			depth, text = depth-1, text[2:]
		case depth == 0 && strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		default:
			if depth == 0 {
				code.WriteByte(text[0])
			}
			text = text[1:]
		}
	}
	return strings.Join(strings.Fields(code.String()), "")
}
