package change

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestATrackerFindsWhatAFreshComparisonDoes(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 2))
		first := historygen.New(random)
		var set *policy.Set
		if first.Policy != "" {
			set = policy.Compile(source.New("policy.cedar", first.Policy))
		}
		tracker := &Tracker{Before: Release{Manifest: new(manifest.Compiler).Compile(source.New("m.yaml", first.Manifest)), Policy: set}}
		compiler, text := new(manifest.Compiler), first.Manifest
		for range 4 {
			oneTool := regexp.MustCompile(`(?m)^  ` + historygen.Tools[random.IntN(3)] + `:\n(    .*\n)+`)
			text = oneTool.ReplaceAllLiteralString(text, oneTool.FindString(historygen.New(random).Manifest))
			after := Release{Manifest: compiler.Compile(source.New("m.yaml", text)), Policy: set}
			var got []Change
			for isDone := false; !isDone; {
				got, isDone = tracker.Compare(after, func() bool { return true })
			}
			if want := Compare(tracker.Before, after); !reflect.DeepEqual(got, want) {
				t.Fatalf("from\n%s\nto\n%s\ngot %v\nwant %v", first.Manifest, text, got, want)
			}
			if _, isDone := tracker.Compare(after, func() bool { return true }); !isDone {
				t.Fatal("it compares again what has not changed")
			}
		}
	}
}
