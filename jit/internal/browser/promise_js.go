package browser

import (
	"context"
	"errors"
	"syscall/js"
)

// object is a JavaScript object literal.
type object = map[string]any

// future is the outcome of a promise.
type future struct {
	done  chan struct{}
	value js.Value
	err   error
}

// watch handles the promise's rejection even if nobody waits for it.
func watch(promise js.Value) *future {
	f := &future{done: make(chan struct{})}
	var resolve, reject js.Func
	settle := func(value js.Value, err error) {
		f.value, f.err = value, err
		close(f.done)
		resolve.Release()
		reject.Release()
	}
	resolve = js.FuncOf(func(_ js.Value, args []js.Value) any {
		settle(args[0], nil)
		return nil
	})
	reject = js.FuncOf(func(_ js.Value, args []js.Value) any {
		settle(js.Undefined(), errorOf(args[0]))
		return nil
	})
	promise.Call("then", resolve, reject)
	return f
}

func (f *future) wait(ctx context.Context) (js.Value, error) {
	if err := ctx.Err(); err != nil {
		return js.Undefined(), err
	}
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}

func errorOf(thrown js.Value) error { return errors.New(text(thrown, "message")) }

// catch, when deferred, turns a JavaScript exception into *err.
func catch(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case js.Error:
		*err = errorOf(thrown.Value)
	default:
		panic(thrown)
	}
}

// text and number read a property that some implementations lack.
func text(v js.Value, name string) string {
	if v = v.Get(name); v.Type() == js.TypeString {
		return v.String()
	}
	return ""
}

func number(v js.Value, name string) int {
	if v = v.Get(name); v.Type() == js.TypeNumber {
		return v.Int()
	}
	return 0
}

func elements(list js.Value) []js.Value {
	if !list.Truthy() {
		return nil
	}
	values := make([]js.Value, list.Length())
	for i := range values {
		values[i] = list.Index(i)
	}
	return values
}
