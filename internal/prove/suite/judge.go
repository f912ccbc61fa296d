package suite

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// Judgement is what became of a claim.
type Judgement struct {
	*Claim
	claim.Verdict
	// Failure is nil if it is proved.
	Failure *diag.Diagnostic
}

// Judge judges the claims of successive versions of one file, and again only those that a change may concern. The zero value is ready.
type Judge struct {
	verdicts map[string]*remembered
	// The policies read the names of the release and of its tools.
	policies []*policy.Set
	names    []string
}

// remembered is a verdict with all that it rests on. A tool or a named rule is the same pointer while it is unchanged.
type remembered struct {
	claim.Verdict
	statement *claim.Claim
	tools     []*manifest.Tool
	named     []*manifest.NamedRule
	// failure is for failedClaim, in the version of the file that has it.
	failure     diag.Diagnostic
	failedClaim *Claim
}

// Claims judges a file's claims by a manifest and its policies, which have no errors. A claim that names what the manifest lacks gets an error instead.
func (j *Judge) Claims(s *Suite, m *manifest.Manifest, set *policy.Set) (judgements []Judgement, errors []diag.Diagnostic) {
	if len(s.Claims) == 0 {
		return nil, nil
	}
	j.notePolicies(m, set)
	prover, current := claim.NewProver(m, set), make(map[string]*remembered, len(s.Claims))
	var open []*remembered
	for _, c := range s.Claims {
		statement, named, wrong := c.resolve(m)
		errors = append(errors, wrong...)
		if statement == nil {
			continue
		}
		judgements = append(judgements, Judgement{Claim: c})
		if current[c.meaning] != nil {
			continue
		}
		known, tools := j.verdicts[c.meaning], prover.Tools(statement)
		if known == nil || !slices.Equal(known.tools, tools) || !slices.Equal(known.named, named) {
			known = &remembered{statement: statement, tools: tools, named: named}
			open = append(open, known)
		}
		current[c.meaning] = known
	}
	for i, verdict := range parallel.Map(open, func(each *remembered) claim.Verdict { return prover.Judge(each.statement) }) {
		open[i].Verdict, open[i].statement = verdict, nil
	}
	j.verdicts = current
	for i, each := range judgements {
		known := current[each.meaning]
		judgements[i].Verdict, judgements[i].Failure = known.Verdict, known.failureOf(s, each.Claim, m)
	}
	return judgements, errors
}

func (j *Judge) notePolicies(m *manifest.Manifest, set *policy.Set) {
	var names []string
	if set != nil {
		names = append(m.ToolNames(), m.Release)
	}
	if !slices.Equal(j.policies, set.Files()) || !slices.Equal(j.names, names) {
		*j = Judge{policies: set.Files(), names: names}
	}
}

func (r *remembered) failureOf(s *Suite, c *Claim, m *manifest.Manifest) *diag.Diagnostic {
	if r.Status == claim.Proved {
		return nil
	}
	if r.failedClaim != c {
		r.failure, r.failedClaim = s.failureOf(c, r.Verdict), c
	}
	return new(withCalls(r.failure, r.Witness, m))
}
