package fusion

import "sync"

// submitted bounds the fused kernels of batches that are not recorded. A kernel is made for its inner
// sizes, and compiling one takes as long as thousands of its launches save. Without a bound, a program
// whose rows keep changing their length would do little else.
var submitted = quota{limit: 32, codes: map[string]bool{}}

// quota admits the first few distinct codes.
type quota struct {
	limit int
	mu    sync.Mutex
	codes map[string]bool
}

func (q *quota) admits(code string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.codes) < q.limit {
		q.codes[code] = true
	}
	return q.codes[code]
}
