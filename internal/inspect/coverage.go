package inspect

import (
	"fmt"
	"math"
	"math/big"

	"github.com/dustin/go-humanize/english"
)

// Coverage says how much of one template was checked. prewgsl.Coverage documents its fields.
type Coverage struct {
	File              string
	Total             *big.Int
	AtMost            bool
	Complete          bool
	Examined          int
	Branches          int
	BranchesUndecided int
	Pairs             int
	PairsCovered      int
}

// Checked returns the number of variants that the check speaks for.
func (c Coverage) Checked() *big.Int {
	if c.Complete && !c.AtMost {
		return c.Total
	}
	return big.NewInt(int64(c.Examined))
}

// String says what was covered, in a sentence.
func (c Coverage) String() string {
	if c.Complete {
		return fmt.Sprintf("%s: checked every variant, by way of %d", c.File, c.Examined)
	}
	text := fmt.Sprintf("%s: checked %d of %s variants", c.File, c.Examined, Amount(c.Total, !c.AtMost))
	if c.Pairs+c.Branches+c.BranchesUndecided == 0 {
		return text
	}
	branches := fmt.Sprintf("every reachable branch (%d)", c.Branches)
	if c.BranchesUndecided > 0 {
		branches = fmt.Sprintf("%s (%d more may be reachable)", english.Plural(c.Branches, "branch", "branches"), c.BranchesUndecided)
	}
	pairs := fmt.Sprintf("every pair of values (%d)", c.Pairs)
	if c.PairsCovered < c.Pairs {
		pairs = fmt.Sprintf("%d of %d pairs of values", c.PairsCovered, c.Pairs)
	}
	return text + ", which take " + branches + " and " + pairs
}

// Amount returns a count, rounded if it has too many digits to read. One that is not exact is an upper bound.
func Amount(n *big.Int, exact bool) string {
	text := n.String()
	if len(text) > 15 {
		text = new(big.Float).SetInt(n).Text('e', 2)
	}
	if !exact {
		return "up to " + text
	}
	return text
}

func saturated(n *big.Int) int {
	if n.Cmp(big.NewInt(math.MaxInt)) > 0 {
		return math.MaxInt
	}
	return int(n.Int64())
}
