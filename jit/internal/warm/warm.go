// Package warm keeps the lists of variants that a device compiles ahead of their use. A list names
// variants and holds no code, so it outlives edits of the templates and serves any device.
package warm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/prewgsl"
)

type list struct {
	Version  int     `json:"version"`
	About    string  `json:"about,omitempty"`
	Variants []Entry `json:"variants"`
}

// Entry is one call of Compile.
type Entry struct {
	Template  string             `json:"template"`
	Variant   string             `json:"variant,omitempty"`
	Defines   []string           `json:"defines,omitempty"`
	Entry     string             `json:"entry,omitempty"`
	Overrides map[string]float64 `json:"overrides,omitempty"`
	Evictable bool               `json:"evictable,omitempty"`
}

const (
	formatVersion = 1
	// A device notes this many variants, and starts with at most half as many, so that there is
	// always room to note new ones.
	maxNoted  = 1024
	maxStored = maxNoted / 2
	// A list is saved this long after it grows, for programs that never get to Close.
	saveDelay = 2 * time.Second
)

func (e Entry) id() string { return fmt.Sprintf("%#v", e) }

// EntryFor names a variant, without the macros that its name implies.
func EntryFor(t *prewgsl.Template, v prewgsl.Variant) Entry {
	entry := Entry{Template: t.Name(), Variant: v.Name(), Defines: v.Defines()}
	if plain, err := t.Variant(entry.Variant); err == nil {
		implied := plain.Defines()
		entry.Defines = slices.DeleteFunc(slices.Clone(entry.Defines), func(define string) bool { return slices.Contains(implied, define) })
	} else {
		entry.Variant = "" // The variant was chosen by macros, and lacks an axis.
	}
	if len(entry.Defines) == 0 {
		entry.Defines = nil // That is how it comes back from JSON.
	}
	return entry
}

// Parse returns the entries of a list.
func Parse(data []byte) ([]Entry, error) {
	var l list
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &l); err != nil {
		return nil, fmt.Errorf("not a warm list: %w", err)
	}
	if l.Version != formatVersion {
		return nil, fmt.Errorf("the warm list has version %d, and this release reads version %d", l.Version, formatVersion)
	}
	return l.Variants, nil
}

// Recorder notes the variants that a device compiles. It is safe for concurrent use.
type Recorder struct {
	mu    sync.Mutex
	noted []Entry
	seen  map[string]bool

	// Start sets these.
	store   cache.Store
	name    string
	earlier []Entry // These came from the store, and have not failed.
	timer   *time.Timer
}

// Note adds an entry, unless it is known or the list is full.
func (w *Recorder) Note(entry Entry) {
	if _, err := json.Marshal(entry); err != nil {
		return // An override is not finite.
	}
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
	w.saveSoon()
}

// List returns the noted entries as JSON.
func (w *Recorder) List() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	data, _ := json.MarshalIndent(list{Version: formatVersion, Variants: w.noted}, "", "  ") // Note has tried each entry.
	return append(data, '\n')
}

// Start returns the entries that the store has under name, and keeps that list up to date from now
// on. It fails if the name is empty, or if it has been called before.
func (w *Recorder) Start(store cache.Store, name string) (entries []Entry, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if name == "" || w.name != "" {
		return nil, false
	}
	data, _ := store.Get(storeKey(name))
	entries, _ = Parse(data) // Without a usable list, the start is merely cold.
	w.store, w.name, w.earlier = store, name, slices.Clone(entries)
	if len(w.noted) > 0 {
		w.saveSoon()
	}
	return entries, true
}

// Forget drops a stored entry that no longer compiles.
func (w *Recorder) Forget(failed Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := failed.id()
	w.earlier = slices.DeleteFunc(w.earlier, func(e Entry) bool { return e.id() == id })
	w.saveSoon()
}

func storeKey(name string) string { return "warm " + name }

// saveSoon needs w.mu.
func (w *Recorder) saveSoon() {
	if w.name != "" && w.timer == nil {
		w.timer = time.AfterFunc(saveDelay, w.Save)
	}
}

// Save writes the list to the store if it has changed. New variants go first, so that at the limit
// it is the oldest that drop out.
func (w *Recorder) Save() {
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
	entries := slices.DeleteFunc(slices.Clone(w.noted), func(e Entry) bool { return known[e.id()] })
	entries = append(entries, w.earlier...)
	entries = entries[:min(len(entries), maxStored)]
	about := fmt.Sprintf("%d variants for %s", len(entries), w.name)
	data, _ := json.Marshal(list{formatVersion, about, entries})
	if stored, _ := w.store.Get(storeKey(w.name)); !bytes.Equal(stored, data) {
		_ = w.store.Put(storeKey(w.name), data) // A full or read-only disk costs only speed.
	}
}
