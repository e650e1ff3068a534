//go:build stress && !js

package cache

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

const (
	writerVariable = "PREWGSL_TEST_WRITER"
	killedSize     = 200 << 10
)

func TestStressKilledWriters(t *testing.T) {
	if dir := os.Getenv(writerVariable); dir != "" {
		writeUntilKilled(t, Store{Dir: dir})
	}
	store := Store{Dir: t.TempDir()}
	must(t, store.Put("key", make([]byte, killedSize)))
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		writers := []*exec.Cmd{startWriter(t, store), startWriter(t, store)}
		for _, writer := range writers {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			must(t, writer.Process.Kill())
			if err := writer.Wait(); writer.ProcessState.Exited() {
				t.Fatalf("the writer ended by itself: %v", err)
			}
		}
		if value, ok := store.Get("key"); !ok || bytes.Count(value, value[:1]) != killedSize {
			t.Fatalf("got %d bytes, %v", len(value), ok)
		}
	}
	removed, err := store.Clear()
	t.Logf("%d of 200 kills came in the middle of a write", removed-1)
	if left, _ := os.ReadDir(store.Dir); err != nil || len(left) > 0 {
		t.Errorf("Clear left %v, %v", left, err)
	}
}

// startWriter returns once the process is writing.
func startWriter(t *testing.T, store Store) *exec.Cmd {
	t.Helper()
	writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStressKilledWriters$")
	writer.Env = append(os.Environ(), writerVariable+"="+store.Dir)
	output, err := writer.StdoutPipe()
	must(t, err)
	must(t, writer.Start())
	_, err = output.Read(make([]byte, 1))
	must(t, err)
	return writer
}

func writeUntilKilled(t *testing.T, store Store) {
	fmt.Println()
	for i := 0; ; i++ {
		must(t, store.Put("key", bytes.Repeat([]byte{byte(i)}, killedSize)))
	}
}
