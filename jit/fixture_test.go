package jit_test

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
)

// The tests here reach inside a device, through export_test.go. Those that don't are in package jittest.
type fixture struct{ jittest.Fixture }

func newFixture(t testing.TB, opts jit.Options) fixture {
	t.Helper()
	return fixture{jittest.New(t, opts)}
}
