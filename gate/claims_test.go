package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestAGateForwardsEveryCallOfAWitness(t *testing.T) {
	s := newSite(t, "")
	task := string(jsonval.Canonical(historygen.Task))
	a, sequences := s.connect(s.open(), task), 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 2))
		release := historygen.New(random)
		s.write("m.yaml", release.Manifest)
		s.write("policy.cedar", release.Policy)
		written := historygen.Claim(random)
		run, err := workspace.New(disk.FS).Run(s.write("t.yaml", "manifest: m.yaml\ntask_context: "+task+"\nnever: ["+written+"]"))
		s.must(err)
		// A test can set neither a gate's clock nor its counters.
		witness := run.Claims[0].Witness
		if witness == nil || witness.Counters != nil || !witness.Time.IsZero() {
			continue
		}
		// The server returns a call's arguments, so a step's result travels as one more of them.
		s.write("m.yaml", strings.NewReplacer("release: r", fmt.Sprint("release: r", seed), "path: id", "path: returns.id",
			"args: { ", "args: { returns: { additional_properties: true }, ").Replace(release.Manifest))
		s.must(a.gate.Reload())
		for _, step := range witness.Steps() {
			arguments := step.Arguments.(jsonval.Object)
			if step.Result != nil {
				arguments = jsonval.With(arguments, []string{"returns"}, step.Result)
			}
			if got := a.call(step.Tool, string(jsonval.Exact(arguments))); got != "allow" {
				t.Fatalf("%s gets %s, in the witness of %s\n%s%s", claim.Describe(step), got, written, release.Manifest, release.Policy)
			}
		}
		sequences += min(len(witness.Before), 1)
	}
	if sequences < 20 {
		t.Errorf("only %d witnesses had several calls", sequences)
	}
}
