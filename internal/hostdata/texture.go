package hostdata

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/internal/texel/picture"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// ErrTextureSpec is [ErrSpec] for a texture.
var ErrTextureSpec = errors.New("a texture is t=@in.png or t=@in.npy or t=r32float[2,3] or t=r32float[2,3]:1,2,3,4,5,6")

// Texture makes an array the texels of a texture. The array then has an axis for the channels if there
// are several, and on the host they are always in the order red, green, blue, alpha.
type Texture struct {
	// These are set once the array is fitted. Size has one to three axes, and the width comes last.
	Format *texel.Format
	Size   []int
	// IsVolume says that a third axis is a depth, and not layers.
	IsVolume bool

	image image.Image
}

// ParseTexture returns the array that a --texture flag describes.
func ParseTexture(spec string) (*Array, error) {
	name, rest, _ := strings.Cut(spec, "=")
	a := &Array{Name: strings.TrimSpace(name), Texture: &Texture{}}
	if path, ok := strings.CutPrefix(rest, "@"); ok && a.Name != "" {
		return a, a.loadTexture(path)
	}
	if err := a.parseTexture(rest); err != nil {
		return nil, fmt.Errorf("--texture %.60s: %w; %w", spec, err, ErrTextureSpec)
	}
	return a, nil
}

func (a *Array) parseTexture(spec string) error {
	head, values, hasValues := strings.Cut(spec, ":")
	name, sizes, hasShape := strings.Cut(strings.TrimSpace(head), "[")
	if a.Name == "" || !hasShape {
		return errors.New("it needs a name, a format and a shape")
	}
	f, err := texel.Lookup(name)
	if err != nil {
		return err
	}
	size, err := parseShape(sizes)
	switch {
	case err != nil:
		return err
	case len(size) > 3 || slices.Contains(size, 0):
		return errors.New("its shape is [W], [H,W] or [D,H,W], with no zero in it")
	case f.Channels == 0:
		return fmt.Errorf("the values of %s can't be set or read", f)
	}
	if a.setFormat(f, size); !hasValues {
		return nil
	}
	for text := range strings.SplitSeq(values, ",") {
		if a.Data, err = a.parseChannel(text); err != nil {
			return err
		}
	}
	if a.Size() != len(a.Data) {
		return fmt.Errorf("%v texels of %s take %d values, not %d", size, f, a.Size()/a.Type.bytes, len(a.Data)/a.Type.bytes)
	}
	return nil
}

func channelType(f *texel.Format) Type {
	kind := map[texel.Encoding]byte{texel.Float: 'f', texel.Sint: 'i', texel.Snorm: 'i', texel.Uint: 'u', texel.Unorm: 'u'}[f.Encoding]
	return Type{fmt.Sprintf("%c%d", kind, 8*f.ChannelBytes), kind, f.ChannelBytes}
}

func (a *Array) setFormat(f *texel.Format, size []int) {
	a.Texture.Format, a.Texture.Size, a.Type, a.Shape = f, size, channelType(f), size
	if f.Channels > 1 {
		a.Shape = append(slices.Clip(size), f.Channels)
	}
}

// isNormalized reports whether the array holds integers that a shader sees as fractions.
func (a *Array) isNormalized() bool {
	return a.Texture != nil && (a.Texture.Format.Encoding == texel.Unorm || a.Texture.Format.Encoding == texel.Snorm)
}

// parseChannel appends a value as the shader sees it.
func (a *Array) parseChannel(text string) ([]byte, error) {
	if !a.isNormalized() {
		return a.Type.parse(a.Data, text)
	}
	f, least := a.Texture.Format, 0.0
	if f.Encoding == texel.Snorm {
		least = -1
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(value >= least && value <= 1) {
		return nil, fmt.Errorf("%q is not a number from %v to 1, as a shader sees a channel of %s", text, least, f)
	}
	return a.Type.append(a.Data, uint64(int64(math.Round(value*float64(picture.White(f)))))), nil
}

const pngMagic = "\x89PNG"

// maxPixels keeps a small file from taking more memory than any device has for one texture.
const maxPixels = 1 << 28

func (a *Array) loadTexture(path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	a.Path = path
	switch {
	case bytes.HasPrefix(file, []byte(magic)):
		err = a.decode(file)
	case bytes.HasPrefix(file, []byte(pngMagic)):
		a.isLossy = true // Saving would drop the file's palette, colour profile and other chunks.
		a.Texture.image, err = decodePNG(file)
	default:
		err = errors.New("this is neither a PNG image nor a .npy file")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func decodePNG(file []byte) (image.Image, error) {
	config, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fmt.Errorf("%d×%d pixels are over the limit of %d", config.Width, config.Height, maxPixels)
	}
	return png.Decode(bytes.NewReader(file))
}

// fitTexture gives a texture from a file the format and the axes that suit its binding.
func (a *Array) fitTexture(want reflection.TextureLayout) (err error) {
	t := a.Texture
	t.IsVolume = want.Dimension == "3d"
	axes := map[string]int{"1d": 1, "2d": 2}[want.Dimension]
	if axes == 0 {
		axes = 3
	}
	switch {
	case t.Format != nil && axes < 3 && len(t.Size) == 3 && t.Size[0] > 1:
		err = fmt.Errorf("the shader's is %s, and the shape %v has %d layers: a shape has no axis for the channels", want.Dimension, t.Size, t.Size[0])
	case t.Format != nil:
	case t.image != nil:
		err = a.fitImage(want, axes)
	default:
		err = a.fitNumbers(want, axes)
	}
	if err != nil {
		return fmt.Errorf("the texture %s: %w", a.Name, err)
	}
	return nil
}

func (a *Array) fitImage(want reflection.TextureLayout, axes int) error {
	img := a.Texture.image
	name := picture.FormatFor(img)
	switch {
	case want.Format != "":
		name = want.Format
	case want.SampleType == "depth":
		name = "depth16unorm"
	case want.SampleType == "uint" && picture.IsDeep(img):
		name = "rgba16uint"
	case want.SampleType != "float":
		name = "rgba8" + want.SampleType
	}
	f, err := texel.Lookup(name)
	if err != nil {
		return err
	}
	width, height := img.Bounds().Dx(), img.Bounds().Dy()
	size := []int{1, height, width}
	switch {
	case axes == 1 && height != 1:
		return fmt.Errorf("it is 1D, and the image has %d rows", height)
	case strings.HasPrefix(want.Dimension, "cube") && height%(6*width) != 0:
		return fmt.Errorf("a cube takes six square faces, one below the other, and the image is %d×%d", width, height)
	case strings.HasPrefix(want.Dimension, "cube"):
		size = []int{height / width, width, width}
	}
	a.setFormat(f, size[3-axes:])
	texels, err := picture.Texels(img, f)
	a.Data = a.inOtherOrder(texels)
	return err
}

func (a *Array) fitNumbers(want reflection.TextureLayout, axes int) error {
	narrow := map[string]Type{"sint": typeI32, "uint": typeU32}[want.SampleType]
	if a.Type.Float() || narrow.bytes == 0 {
		narrow = narrowTypes[a.Type.kind]
	}
	if err := a.narrowTo(narrow); err != nil {
		return err
	}
	channels := 1
	if len(a.Shape) == axes+1 {
		channels = a.Shape[axes]
	}
	if len(a.Shape) < axes || len(a.Shape) > axes+1 || channels > 4 || a.Size() == 0 {
		return fmt.Errorf("its file has the shape %v, and a %s texture takes %d axes, and one more for up to 4 channels", a.Shape, want.Dimension, axes)
	}
	suits := func(f *texel.Format) bool {
		if want.Format != "" {
			return f.Name == want.Format
		}
		return f.SampleType == want.SampleType && !f.BGR && !f.SRGB && !f.Packed
	}
	for _, name := range texel.Names() {
		if f, _ := texel.Lookup(name); (f.Channels == channels || f.Channels == 4 && channels == 3) && channelType(f) == a.Type && suits(f) {
			if a.setFormat(f, a.Shape[:axes]); channels == 3 {
				return a.addAlpha()
			}
			return nil
		}
	}
	return fmt.Errorf("its file has %d channels of %s, which the shader can't read as %s: convert it with astype",
		channels, a.Type, cmp.Or(want.Format, want.SampleType))
}

// addAlpha gives each texel the fourth channel that WebGPU's formats have, as the 1 that a shader reads for a missing one.
func (a *Array) addAlpha() error {
	colours := a.Data
	a.Data, a.isLossy = nil, true
	one, err := a.parseChannel("1")
	for colour := range slices.Chunk(colours, 3*a.Type.bytes) {
		a.Data = append(append(a.Data, colour...), one...)
	}
	return err
}

// inOtherOrder turns the host's order of channels into the device's, or back.
func (a *Array) inOtherOrder(data []byte) []byte {
	if a.Texture == nil || !a.Texture.Format.BGR {
		return data
	}
	data = slices.Clone(data)
	for texel := range slices.Chunk(data, 4) {
		texel[0], texel[2] = texel[2], texel[0]
	}
	return data
}

// A saved image names its maker right after its header, so that a later save can tell it from a photograph.
const pngHeaderSize = 33

var (
	pngMark = pngChunk("tEXt", "Software\x00prewgsl")
	pngKind = outfile.Kind{Name: "an image that prewgsl saved", Head: pngHeaderSize + len(pngMark), Matches: func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(pngMagic)) && bytes.HasSuffix(head, pngMark)
	}}
)

func pngChunk(kind, content string) []byte {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), kind+content...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func isPNG(path string) bool { return strings.EqualFold(filepath.Ext(path), ".png") }

// kindAt returns the kind of file that Save writes at a path, or why it can't write one.
func (a *Array) kindAt(path string) (outfile.Kind, error) {
	switch {
	case a.Texture == nil && isPNG(path):
		return npyKind, fmt.Errorf("%s is a buffer, and only a texture can be saved as an image", cmp.Or(a.Name, "the result"))
	case isPNG(path):
		return pngKind, picture.Check(a.Texture.Format)
	case a.Texture != nil && !strings.EqualFold(filepath.Ext(path), ".npy"):
		return npyKind, fmt.Errorf("a texture is saved as .png or .npy, not as %s", path)
	}
	return npyKind, nil
}

func (a *Array) savePNG(path string) error {
	t := a.Texture
	width := t.Size[len(t.Size)-1]
	img, err := picture.Image(a.DeviceData(), t.Format, width, len(a.Data)/t.Format.Bytes()/width)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		return err
	}
	_, err = outfile.File{Path: path, Data: slices.Insert(file.Bytes(), pngHeaderSize, pngMark...), Kind: pngKind}.Write()
	return err
}
