// Package claim judges statements of the form "no such call is ever forwarded without an approval".
//
// A proof and a counterexample come from two searches that err in opposite directions. The proof explores what a task might reach,
// over classes of calls, and takes whatever it does not know to be in the agent's favour: any result, any time, any count of other tasks.
// A counterexample is real calls, which the gate's own decision code has passed. Where neither is found, the claim is unproved.
package claim

import (
	"math/big"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Claim says that some calls are never forwarded in one task, with no approval, whatever the agent sends and the servers return.
type Claim struct {
	Tool string
	// Args are the rules that such a call passes, each named by its Key. The call has those arguments, and any others.
	Args []*rule.Rule
	// After are tools that have each answered with success before it.
	After []string
	// Over, if set, is what such calls may add up to: their number, or else the sizes of their numbers at Sum.
	Over *big.Rat
	Sum  []string
	Task jsonval.Object
}

// Status is how far a claim has been settled.
type Status string

// The statuses.
const (
	Proved   Status = "proved"
	Broken   Status = "broken"
	Unproved Status = "unproved"
)

// Verdict is the judgement of a claim.
type Verdict struct {
	Status Status
	// Witness is set if it is Broken.
	Witness *Witness
	// Why says what stood in the way if it is Unproved. If it is Proved only because its tool can never be called, it says so.
	Why string
}

// Witness is calls that all pass without an approval, and of which the last breaks the claim.
type Witness struct {
	Before    []decision.Step
	Tool      string
	Arguments jsonval.Object
	// Sum is what the calls add up to, for a claim with one.
	Sum *big.Rat
	// Counters are the policy's counters before the first call, Time is when all are made, and Task is the claim's task context with
	// an assumed taskId. Each is zero unless the calls depend on it.
	Counters decision.Counts
	Time     time.Time
	Task     jsonval.Object
}

// amountOf is what a call adds to the claim's total.
func (c *Claim) amountOf(arguments jsonval.Object) *big.Rat {
	if c.Sum == nil {
		return big.NewRat(1, 1)
	}
	return sizeAt(arguments, c.Sum)
}

// sizeAt is 0 where there is no number.
func sizeAt(arguments jsonval.Object, path []string) *big.Rat {
	value, _ := jsonval.Lookup(arguments, path)
	if number, isNumber := value.(jsonval.Number); isNumber && !number.Overflows() {
		return number.Size()
	}
	return new(big.Rat)
}

// ruleOver is the rule for all the arguments of such a call, given the tool's. It is nil if the tool takes none that is like it.
func (c *Claim) ruleOver(own *rule.Rule) *rule.Rule {
	claimed := *own
	claimed.Members = make([]*rule.Rule, len(own.Members))
	replaced := 0
	for i, member := range own.Members {
		claimed.Members[i] = member
		for _, given := range c.Args {
			if given.Key.Text == member.Key.Text {
				present := *given
				present.Required = true
				claimed.Members[i] = &present
				replaced++
			}
		}
	}
	if replaced < len(c.Args) {
		return nil
	}
	return &claimed
}
