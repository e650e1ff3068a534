package wesl

import (
	"runtime"
	"sync"
	"weak"

	"github.com/zeebo/xxh3"

	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// trees leads from the hash of a text to its tree, for as long as some program holds that. The shaders of an
// engine share most of their modules, and an editor links again after a change to one of them.
var trees sync.Map

// treeOf returns what [syntax.ParseWESL] does.
func treeOf(file *source.File) (*syntax.File, error) {
	key := file.Hash()
	if known, ok := trees.Load(key); ok {
		if tree := known.(weak.Pointer[syntax.File]).Value(); tree != nil {
			return tree, nil
		}
	}
	tree, err := syntax.ParseWESL(file.Text)
	if err != nil {
		return tree, err
	}
	pointer := weak.Make(tree)
	trees.Store(key, pointer)
	runtime.AddCleanup(tree, func(key xxh3.Uint128) { trees.CompareAndDelete(key, pointer) }, key)
	return tree, nil
}
