package layout

import "github.com/prewgsl/prewgsl/jit"

// Windows cuts one axis into consecutive parts in which each operand fits a binding, for a kernel
// that can combine results along that axis. No axis before it is cut. If a later one should be cut
// first, that is returned in place of the windows, and otherwise cut is -1. unit is as for Halves.
func (s *Space) Windows(limits *jit.Limits, axis, unit int) (windows []Space, cut int, err error) {
	switch cut, err = s.Oversized(limits, axis); cut {
	case -1:
		return []Space{*s}, cut, err
	case axis:
	default:
		return nil, cut, nil
	}
	first, second := s.Halves(axis, unit)
	for _, half := range [...]*Space{&first, &second} {
		parts, cut, err := half.Windows(limits, axis, unit)
		if cut >= 0 || err != nil {
			return nil, cut, err
		}
		windows = append(windows, parts...)
	}
	return windows, -1, nil
}

// PlaceParts makes an operand a dense tensor that has length elements for each index of the axes from
// first on. It stands still along the earlier axes, and a kernel may use any of those elements.
func (s *Space) PlaceParts(operand int, t *Tensor, first, length int) {
	s.Place(operand, t)
	s.Overhang[operand] = length - 1
	for axis := range s.Rank {
		s.Axes[axis].Strides[operand] = 0
		if axis >= first {
			s.Axes[axis].Strides[operand] = length
			length *= s.Axes[axis].Size
		}
	}
}
