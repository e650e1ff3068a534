package jit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// A warm list names variants, not code, so it outlives edits of the templates and serves any device.
type warmList struct {
	Version  int         `json:"version"`
	About    string      `json:"about,omitempty"`
	Variants []warmEntry `json:"variants"`
}

type warmEntry struct {
	Template  string             `json:"template"`
	Variant   string             `json:"variant,omitempty"`
	Defines   []string           `json:"defines,omitempty"`
	Entry     string             `json:"entry,omitempty"`
	Overrides map[string]float64 `json:"overrides,omitempty"`
	Evictable bool               `json:"evictable,omitempty"`
}

const (
	warmVersion = 1
	// A device notes this many variants, and starts with at most half as many, so that there is
	// always room to note new ones.
	maxNoted  = 1024
	maxStored = maxNoted / 2
	// A list is saved this long after it grows, for programs that never get to Close.
	saveDelay = 2 * time.Second
)

func (e warmEntry) id() string { return fmt.Sprintf("%#v", e) }

func (e warmEntry) options() []Option {
	opts := []Option{Entry(e.Entry), {evictable: e.Evictable}}
	for name, value := range e.Overrides {
		opts = append(opts, Override(name, value))
	}
	return opts
}

// warmer notes the variants that a device compiles.
type warmer struct {
	mu    sync.Mutex
	noted []warmEntry
	seen  map[string]bool

	// Set by WarmStart.
	name    string
	earlier []warmEntry // from the store, less those that failed
	timer   *time.Timer
}

func (d *Device) noteCompiled(t *prewgsl.Template, v prewgsl.Variant, s settings) {
	entry := warmEntry{t.Name(), v.Name(), v.Defines(), s.entry, s.overrides, s.evictable}
	if plain, err := t.Variant(entry.Variant); err == nil {
		implied := plain.Defines()
		entry.Defines = slices.DeleteFunc(slices.Clone(entry.Defines), func(define string) bool { return slices.Contains(implied, define) })
	} else {
		entry.Variant = "" // it was chosen by macros, and lacks an axis
	}
	if len(entry.Defines) == 0 {
		entry.Defines = nil // as it comes back from JSON
	}
	if _, err := json.Marshal(entry); err != nil {
		return // an override is not finite
	}

	w := &d.warm
	w.mu.Lock()
	defer w.mu.Unlock()
	id := entry.id()
	if w.seen[id] || len(w.noted) >= maxNoted {
		return
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	w.seen[id], w.noted = true, append(w.noted, entry)
	d.saveWarmListSoon()
}

// WarmList returns, as JSON, the first 1,024 variants that the device has compiled.
// A program can ship it and give it to [Device.Warm].
func (d *Device) WarmList() []byte {
	list := warmList{Version: warmVersion}
	if d != nil {
		d.warm.mu.Lock()
		defer d.warm.mu.Unlock()
		list.Variants = d.warm.noted
	}
	data, _ := json.MarshalIndent(list, "", "  ") // each entry was tried when it was noted
	return append(data, '\n')
}

func parseWarmList(data []byte) ([]warmEntry, error) {
	var list warmList
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &list); err != nil {
		return nil, fmt.Errorf("not a warm list: %w", err)
	}
	if list.Version != warmVersion {
		return nil, fmt.Errorf("the warm list has version %d, and this release reads version %d", list.Version, warmVersion)
	}
	return list.Variants, nil
}

// Warm compiles the variants in a list from [Device.WarmList], in the background. Templates are
// matched by name. A Compile of a variant that is under way waits for it, and no other waits at all.
//
// Calling wait is optional. It returns once all are done, with an error for each that failed.
func (d *Device) Warm(ctx context.Context, list []byte, templates ...*prewgsl.Template) (wait func() error) {
	entries, err := parseWarmList(list)
	if err != nil {
		return func() error { return err }
	}
	return d.compileAhead(ctx, entries, templates, func(warmEntry) {})
}

// WarmStart is [Device.Warm] with the list that the last runs of the program left in the disk
// store under name. From now on the device adds what it compiles to that list.
// Call it once, right after Open.
func (d *Device) WarmStart(ctx context.Context, name string, templates ...*prewgsl.Template) (wait func() error) {
	if err := d.enter(); err != nil {
		return func() error { return err }
	}
	defer d.leave()
	w := &d.warm
	w.mu.Lock()
	defer w.mu.Unlock()
	if name == "" || w.name != "" {
		return func() error { return errors.New("WarmStart needs a name, and can be called only once") }
	}
	data, _ := d.store.Get(warmKey(name))
	entries, _ := parseWarmList(data) // without a usable list, the start is merely cold
	w.name, w.earlier = name, slices.Clone(entries)
	if len(w.noted) > 0 {
		d.saveWarmListSoon()
	}
	return d.compileAhead(ctx, entries, templates, func(failed warmEntry) {
		w.mu.Lock()
		defer w.mu.Unlock()
		id := failed.id()
		w.earlier = slices.DeleteFunc(w.earlier, func(e warmEntry) bool { return e.id() == id })
		d.saveWarmListSoon()
	})
}

func warmKey(name string) string { return "warm " + name }

// compileAhead calls stale for each entry that is at fault itself.
func (d *Device) compileAhead(ctx context.Context, entries []warmEntry, templates []*prewgsl.Template, stale func(warmEntry)) func() error {
	done := make(chan struct{})
	errs := make([]error, len(entries))
	var interruption error
	go func() {
		defer close(done)
		var workers errgroup.Group
		workers.SetLimit(min(max(runtime.GOMAXPROCS(0)/2, 1), 8)) // the program is starting too
		for i, entry := range entries {
			workers.Go(func() error {
				err := d.compileEntry(ctx, entry, templates)
				if ctx.Err() != nil || errors.Is(err, ErrClosed) || errors.Is(err, ErrLost) {
					return err
				}
				if errs[i] = err; err != nil {
					stale(entry)
				}
				return nil
			})
		}
		interruption = workers.Wait()
	}()
	return func() error {
		<-done
		return errors.Join(errors.Join(errs...), interruption)
	}
}

func (d *Device) compileEntry(ctx context.Context, e warmEntry, templates []*prewgsl.Template) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	i := slices.IndexFunc(templates, func(t *prewgsl.Template) bool { return t != nil && t.Name() == e.Template })
	if i < 0 {
		return fmt.Errorf("no template given is named %q", e.Template)
	}
	v, err := templates[i].Variant(e.Variant, e.Defines...)
	if err == nil {
		_, err = d.Compile(ctx, templates[i], v, e.options()...)
	}
	return err
}

// saveWarmListSoon needs warm.mu.
func (d *Device) saveWarmListSoon() {
	if w := &d.warm; w.name != "" && w.timer == nil {
		w.timer = time.AfterFunc(saveDelay, d.saveWarmList)
	}
}

// saveWarmList puts new variants first, so that at the limit it is the oldest that drop out.
func (d *Device) saveWarmList() {
	w := &d.warm
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return
	}
	w.timer.Stop()
	w.timer = nil

	known := map[string]bool{}
	for _, e := range w.earlier {
		known[e.id()] = true
	}
	entries := slices.DeleteFunc(slices.Clone(w.noted), func(e warmEntry) bool { return known[e.id()] })
	entries = append(entries, w.earlier...)
	entries = entries[:min(len(entries), maxStored)]
	about := fmt.Sprintf("%d variants for %s", len(entries), w.name)
	data, _ := json.Marshal(warmList{warmVersion, about, entries})
	if stored, _ := d.store.Get(warmKey(w.name)); !bytes.Equal(stored, data) {
		_ = d.store.Put(warmKey(w.name), data) // a full or read-only disk costs only speed
	}
}
