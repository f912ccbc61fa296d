package automata

// Budget bounds the work on one question. An answer that was cut short proves nothing, so ask IsSpent before
// taking "not found" for "there is none". It counts steps and not time, so that every machine gives the same answers.
type Budget struct {
	left int
	// whole is what this is a share of, or nil.
	whole *Budget
}

// NewBudget allows so many steps, each of a few nanoseconds.
func NewBudget(steps int) *Budget { return &Budget{left: steps} }

// Share is a budget of at most so many steps, which are taken from b too.
func (b *Budget) Share(steps int) *Budget { return &Budget{left: min(steps, b.left), whole: b} }

// Spend reports whether there were steps enough.
func (b *Budget) Spend(steps int) bool {
	steps = min(steps, b.left+1)
	b.left -= steps
	if b.whole != nil {
		b.whole.Spend(steps)
	}
	return !b.IsSpent()
}

// Left is the number of steps that may still be taken.
func (b *Budget) Left() int { return max(b.left, 0) }

// Abandon gives up the question.
func (b *Budget) Abandon() { b.left = -1 }

// IsSpent reports whether some work was left undone.
func (b *Budget) IsSpent() bool { return b.left < 0 }
