package hostdata

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrSpec marks an error in a spec's own text, as opposed to the file that it names.
var ErrSpec = errors.New("a buffer is x=f32:1,2,3 or x=f32[2,3]:1,2,3,4,5,6 or x=u32[1024] or x=@in.npy")

// maxElements is far above any device's limit, and keeps sizes from overflowing.
const maxElements = 1 << 40

// ParseSpec returns the array that a --buffer flag describes.
func ParseSpec(spec string) (*Array, error) {
	name, rest, _ := strings.Cut(spec, "=")
	a := &Array{Name: strings.TrimSpace(name)}
	if path, ok := strings.CutPrefix(rest, "@"); ok && a.Name != "" {
		return a, a.load(path)
	}
	if err := a.parse(rest); err != nil {
		return nil, fmt.Errorf("--buffer %.60s: %w; %w", spec, err, ErrSpec)
	}
	return a, nil
}

func (a *Array) parse(spec string) (err error) {
	if a.Name == "" || spec == "" {
		return errors.New("it needs a name and a value")
	}
	head, values, hasValues := strings.Cut(spec, ":")
	typeName, sizes, hasShape := strings.Cut(strings.TrimSpace(head), "[")
	if a.Type, err = ParseType(typeName); err != nil {
		return err
	}
	if !hasShape && !hasValues {
		return errors.New("it needs a shape or values")
	}
	if hasShape {
		if a.Shape, err = parseShape(sizes); err != nil {
			return err
		}
	}
	if !hasValues {
		return nil
	}
	for text := range strings.SplitSeq(values, ",") {
		if a.Data, err = a.Type.parse(a.Data, text); err != nil {
			return err
		}
	}
	count := len(a.Data) / a.Type.bytes
	if !hasShape {
		a.Shape = []int{count}
	}
	if a.Size() != len(a.Data) {
		return fmt.Errorf("the shape %v takes %d values, not %d", a.Shape, a.Size()/a.Type.bytes, count)
	}
	return nil
}

func parseShape(text string) ([]int, error) {
	list, closed := strings.CutSuffix(text, "]")
	if !closed {
		return nil, errors.New("the shape has no closing ]")
	}
	var shape []int
	for field := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return nil, fmt.Errorf("%q is not a size", field)
		}
		shape = append(shape, size)
	}
	return shape, checkShape(shape)
}

func checkShape(shape []int) error {
	count := 1
	for _, size := range shape {
		if size < 0 || size > maxElements/count {
			return fmt.Errorf("the shape %v is negative or too large", shape)
		}
		count *= max(size, 1)
	}
	return nil
}
