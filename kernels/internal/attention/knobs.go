package attention

func knob(_ string, value int) int { return value }

func tuned(t tiling) tiling { return t }
