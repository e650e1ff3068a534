package wgsl_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

var (
	asksTint = flag.Bool("tint", false, "compare verdicts with Tint's, which needs Node and `make tools`")
	programs = flag.Int("programs", 2000, "how many programs of each kind to compare")
)

// tintErrors returns Tint's first error about each shader, which is empty for a valid one.
func tintErrors(t *testing.T, shaders []string) []string {
	t.Helper()
	var in bytes.Buffer
	for _, shader := range shaders {
		if err := json.NewEncoder(&in).Encode(shader); err != nil {
			t.Fatal(err)
		}
	}
	answers := filepath.Join(t.TempDir(), "answers.json")
	cmd := exec.CommandContext(t.Context(), "node", "../../scripts/wasm/tint.js", answers)
	cmd.Stdin, cmd.Stderr = &in, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	out, err := os.ReadFile(answers)
	if err != nil {
		t.Fatal(err)
	}
	var messages []string
	if err := json.Unmarshal(out, &messages); err != nil || len(messages) != len(shaders) {
		t.Fatalf("got %d answers about %d shaders, and %v", len(messages), len(shaders), err)
	}
	return messages
}

func TestVerdictsEqualTints(t *testing.T) {
	if !*asksTint {
		t.Skip("the browser driver's tests run this, with -tint")
	}
	for name, generate := range map[string]func(int) string{"flow": flowProgram, "values": valueProgram} {
		t.Run(name, func(t *testing.T) {
			shaders := make([]string, *programs)
			for seed := range shaders {
				shaders[seed] = generate(seed)
			}
			valid, differing := 0, 0
			for seed, message := range tintErrors(t, shaders) {
				_, err := wgsl.Parse(shaders[seed])
				if err == nil {
					valid++
				}
				if (err == nil) == (message == "") {
					continue
				}
				if differing++; differing <= 5 {
					t.Errorf("seed %d: got %v, but Tint says %q\n%s", seed, err, message, shaders[seed])
				}
			}
			t.Logf("%d of %d are valid, and %d verdicts differ", valid, len(shaders), differing)
		})
	}
}

// The comparison with Tint proves little unless the programs get both verdicts, and for the right reason.
func TestFlowProgramsTurnOnUniformity(t *testing.T) {
	const count = 300
	valid, divergent := 0, 0
	for seed := range count {
		_, err := wgsl.Parse(flowProgram(seed))
		errs, _ := errors.AsType[wgsl.Errors](err)
		if err == nil {
			valid++
		} else if strings.Contains(errs[0].Message, "uniform") && len(errs[0].Notes) > 0 {
			divergent++
		}
	}
	if valid < count/4 || divergent < count/4 || valid+divergent < count*95/100 {
		t.Errorf("of %d programs, %d are valid and %d diverge", count, valid, divergent)
	}
}

func TestSamplesAreValid(t *testing.T) {
	for _, name := range wgsltest.Samples {
		if _, err := wgsl.Parse(readSample(t, name)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func readSample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
