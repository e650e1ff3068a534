package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
)

const textureHelp = `A texture is t=@in.png or t=@in.npy or t=rgba8unorm[480,640] (zeros) or t=r32float[2,3]:1,2,3,4,5,6.
A sampler is s=linear or s=nearest. It clamps unless ,repeat or ,mirror follows.`

// readTextures adds the textures of --texture to the launch's arrays, and reads --sampler.
func (f *launchFlags) readTextures(l *launch) error {
	isTaken := func(name string) bool {
		_, isSampler := l.samplers[name]
		return isSampler || findArray(l.arrays, name) != nil
	}
	for _, spec := range f.textures {
		a, err := hostdata.ParseTexture(spec)
		switch {
		case errors.Is(err, hostdata.ErrTextureSpec):
			return usageError{err}
		case err != nil:
			return err
		case isTaken(a.Name):
			return usagef("%s is given twice", a.Name)
		}
		l.arrays = append(l.arrays, a)
	}
	l.samplers = map[string]jit.Sampler{}
	for _, setting := range f.samplers {
		name, text, err := cutSetting("sampler", setting)
		if err != nil {
			return err
		}
		if isTaken(name) {
			return usagef("%s is given twice", name)
		}
		if l.samplers[name], err = parseSampler(text); err != nil {
			return err
		}
	}
	return nil
}

// These name the values of jit's Filter, Address and Comparison, in order.
var (
	filterWords     = []string{"nearest", "linear"}
	addressWords    = []string{"clamp", "repeat", "mirror"}
	comparisonWords = []string{"less", "less-equal", "greater", "greater-equal", "equal", "not-equal"}
)

func parseSampler(text string) (jit.Sampler, error) {
	words := strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	take := func(choices []string) int {
		if len(words) == 0 || !slices.Contains(choices, words[0]) {
			return -1
		}
		defer func() { words = words[1:] }()
		return slices.Index(choices, words[0])
	}
	filter, address, comparison := take(filterWords), jit.Address(max(take(addressWords), 0)), take(comparisonWords)
	if filter < 0 || len(words) > 0 {
		return jit.Sampler{}, usagef("--sampler takes NAME=linear|nearest[,repeat|mirror], not %q. A sampler_comparison adds one of %s",
			text, strings.Join(comparisonWords, ", "))
	}
	return jit.Sampler{Filter: jit.Filter(filter), U: address, V: address, W: address, Compare: jit.Comparison(comparison + 1)}, nil
}

func uploadTexture(dev *jit.Device, a *hostdata.Array) (*jit.Texture, error) {
	size := slices.Concat([]int{0, 0}, a.Texture.Size)[len(a.Texture.Size)-1:]
	desc := jit.TextureDesc{Format: a.Texture.Format.Name, Layers: size[0], Height: size[1], Width: size[2]}
	if a.Texture.IsVolume {
		desc.Layers, desc.Depth = 0, desc.Layers
	}
	t, err := dev.NewTexture(desc)
	if err == nil && a.Data != nil {
		err = jit.WriteTexture(t, a.DeviceData())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	return t, nil
}
