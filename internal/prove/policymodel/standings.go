package policymodel

import "github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"

// standings is a set of the things that some policies may say of a call. Where two policies differ, the higher bit decides.
type standings uint8

const (
	unpermitted standings = 1 << iota
	permittedWithApproval
	permitted
	forbidden
	failed

	anyStanding = failed<<1 - 1
)

var outcomeOf = [...]policy.Outcome{policy.Denied, policy.NeedsApproval, policy.Allowed, policy.Denied, policy.Failed}

func standingsOf(p *policy.Policy, result Truth) (s standings) {
	if result.May(Fails) {
		s |= failed
	}
	if result.May(DoesNotHold) {
		s |= unpermitted
	}
	if result.May(Holds) {
		s |= effectOf(p)
	}
	return s
}

func effectOf(p *policy.Policy) standings {
	if !p.Permits() {
		return forbidden
	}
	if _, asks := p.Annotation("approval"); asks {
		return permittedWithApproval
	}
	return permitted
}

// with is what two groups of policies may say together: all that either may, but nothing below the least that the other says.
func (s standings) with(other standings) standings {
	least := max(s&-s, other&-other)
	return (s | other) &^ (least - 1)
}

func (s standings) outcomes() (all Outcomes) {
	for i, outcome := range outcomeOf {
		if s&(1<<i) != 0 {
			all |= 1 << outcome
		}
	}
	return all
}

func (s standings) isCertain() bool { return s&(s-1) == 0 }
