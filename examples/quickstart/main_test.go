package main

import (
	"strings"
	"testing"
)

func TestShowsTheVariantAndItsResult(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"x[i] *= params.by;", "[1 2 3 4] * 10 = [10 20 30 40]"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
}
