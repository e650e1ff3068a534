package main

import "testing"

func TestBlockAgreesWithTheCPU(t *testing.T) {
	for _, tokens := range []int{1, 19} {
		if err := run(t.Context(), size{width: 256, hidden: 608, tokens: tokens}); err != nil {
			t.Errorf("%d tokens: %v", tokens, err)
		}
	}
}
