package cache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	then := time.Now().Add(-by)
	must(t, os.Chtimes(path, then, then))
}

func ExampleStore() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()

	store := Store{Dir: dir}
	if err := store.Put("answer", []byte("42")); err != nil {
		fmt.Println("not saved:", err)
	}
	value, ok := store.Get("answer")
	fmt.Println(string(value), ok)
	// Output: 42 true
}

func TestStoreTakesAnyKey(t *testing.T) {
	store := Store{Dir: filepath.Join(t.TempDir(), "new földer")}
	keys := []string{"", "../escape", "a\x00b", strings.Repeat("long", 1000)}
	for i, key := range keys {
		if _, ok := store.Get(key); ok {
			t.Fatalf("%q was there already", key)
		}
		must(t, store.Put(key, []byte("old")))
		must(t, store.Put(key, make([]byte, i)))
	}
	for i, key := range keys {
		if value, ok := store.Get(key); !ok || len(value) != i {
			t.Errorf("%q has %q, %v", key, value, ok)
		}
	}
}

// Later versions have to read these bytes.
func TestStoreFormat(t *testing.T) {
	const want = "a4bdf4e564564cf8bbea0d63a05165e3.prewgsl " +
		"7072657767736c2073746f726520310afec47b5a1fa4807e030000006b657976616c7565"
	if got := fmt.Sprintf("%s %x", filepath.Base(Store{}.path("key")), encode("key", []byte("value"))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	good := encode("key", []byte("value"))
	damaged := [][]byte{append(bytes.Clone(good), 0), encode("another key", []byte("value"))}
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1
		damaged = append(damaged, good[:i], flipped)
	}
	for _, data := range damaged {
		must(t, os.WriteFile(store.path("key"), data, 0o666))
		if value, ok := store.Get("key"); ok {
			t.Fatalf("%q gave %q", data, value)
		}
	}
	if entries, err := store.List(); err != nil || len(entries) != 1 || !entries[0].Damaged {
		t.Errorf("List = %+v, %v", entries, err)
	}
	must(t, store.Put("key", []byte("again")))
	if value, _ := store.Get("key"); string(value) != "again" {
		t.Errorf("got %q after a new Put", value)
	}
}

func TestStoreDropsTheLeastRecentlyUsed(t *testing.T) {
	store := Store{Dir: t.TempDir(), Limit: 3 * leastFileSize}
	abandoned := store.path("x") + "123"
	for i, key := range []string{"a", "b", "c"} {
		must(t, store.Put(key, nil))
		age(t, store.path(key), time.Duration(10-i)*time.Hour)
	}
	store.Get("a")
	must(t, store.Put("d", nil))
	for key, want := range map[string]bool{"a": true, "b": false, "c": true, "d": true} {
		if _, ok := store.Get(key); ok != want {
			t.Errorf("%s is there: %v", key, ok)
		}
	}
	if err := store.Put("huge", make([]byte, store.Limit)); err == nil {
		t.Error("an entry over the limit was taken")
	}

	must(t, os.WriteFile(abandoned, nil, 0o666))
	age(t, abandoned, 2*staleAfter)
	must(t, Store{Dir: store.Dir}.Put("e", nil))
	if _, err := os.Stat(abandoned); err == nil {
		t.Error("an abandoned temporary file stayed")
	}
}

func TestStoreLeavesOtherFilesAlone(t *testing.T) {
	store := Store{Dir: t.TempDir(), Limit: leastFileSize}
	others := []string{
		filepath.Join(store.Dir, "notes.txt"), filepath.Join(store.Dir, "my.prewgsl"),
		store.path("backup") + ".bak", filepath.Join(store.path("folder"), "inside"),
	}
	for _, path := range others {
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte("mine"), 0o666))
	}
	must(t, store.Put("a", nil))
	must(t, store.Put("b", nil))
	if removed, err := store.Clear(); removed != 1 || err != nil {
		t.Errorf("Clear = %d, %v", removed, err)
	}
	for _, path := range others {
		if data, _ := os.ReadFile(path); string(data) != "mine" {
			t.Errorf("%s is gone", path)
		}
	}
}

func TestUnusableFolder(t *testing.T) {
	blocker := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocker, nil, 0o666))
	for _, store := range []Store{{}, {Dir: filepath.Join(blocker, "below")}} {
		if err := store.Put("key", nil); err == nil {
			t.Errorf("%+v took a value", store)
		}
		if _, ok := store.Get("key"); ok {
			t.Errorf("%+v has a value", store)
		}
	}
}

func TestReadersSeeWholeValues(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	must(t, store.Put("key", make([]byte, 50000)))
	var wg sync.WaitGroup
	for writer := range 4 {
		wg.Go(func() {
			for range 20 {
				err := store.Put("key", bytes.Repeat([]byte{byte(writer)}, 50000))
				value, ok := store.Get("key")
				if err != nil || !ok || bytes.Count(value, value[:1]) != 50000 {
					t.Errorf("got %d bytes, %v, %v", len(value), ok, err)
				}
			}
		})
	}
	wg.Wait()
}

func FuzzStoreFile(f *testing.F) {
	f.Add(encode("key", []byte("value")))
	f.Add([]byte(header))
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, value, ok := decode(data); ok && !bytes.Equal(encode(key, value), data) {
			t.Errorf("%q passed as %q=%q", data, key, value)
		}
	})
}
