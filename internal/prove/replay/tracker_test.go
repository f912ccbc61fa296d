package replay

import (
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func randomCalls(random *rand.Rand, tools []string) string {
	text, arguments := capture.AppendHeader(nil, "s"), historygen.Arguments()
	for number := range 60 {
		if number%10 == 0 {
			text = capture.AppendTask(text, jsonval.With(historygen.Task, []string{"taskId"}, jsonval.FromFloat(float64(number))))
		}
		call := capture.Call{Method: capture.CallTool, Name: tools[random.IntN(len(tools))], Time: time.Unix(int64(number), 0)}
		call.Held = []capture.Note{{Place: capture.Place{Server: "s", Tool: "find", Path: "id"}, Value: "a"}}
		text = capture.AppendCall(text, number+1, call, jsonval.Exact(arguments[random.IntN(len(arguments))]))
	}
	return string(text)
}

func neverStale() bool { return false }

func TestATrackerCountsWhatAWholeReplayDoes(t *testing.T) {
	const counting = `permit (principal, action, resource); forbid (principal, action == Action::"send", resource) when { context.counters.find_1h > 3 };`
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		first, calls, opened := historygen.New(random), randomCalls(random, historygen.Tools), 0
		if seed%4 == 0 && first.Policy != "" {
			first.Policy = counting
		}
		var set *policy.Set
		if first.Policy != "" {
			set = policy.Compile(source.New("policy.cedar", first.Policy))
		}
		tracker := &Tracker{Paths: []string{"a"}, Open: func(string) (io.ReadCloser, error) {
			opened++
			return io.NopCloser(strings.NewReader(calls)), nil
		}}
		compiler, text := new(manifest.Compiler), first.Manifest
		for range 5 {
			oneTool := regexp.MustCompile(`(?m)^  ` + historygen.Tools[random.IntN(3)] + `:\n(    .*\n)+`)
			text = oneTool.ReplaceAllLiteralString(text, oneTool.FindString(historygen.New(random).Manifest))
			m := compiler.Compile(source.New("m.yaml", text))
			decider := decision.New(m, set)
			if decider == nil {
				continue // the new tool waits for a mark that nothing sets
			}
			asked := 0
			tracker.Tally(m, set, func() bool { asked++; return asked > int(seed%8) })
			got := tracker.Tally(m, set, neverStale)
			captures, _ := capture.Open(tracker.Paths, tracker.Open)
			want, err := Run(captures, m, decider)
			if err != nil {
				t.Fatal(err)
			}
			refused := map[string]int{}
			for _, way := range want.Refused {
				refused[way.Tool] += way.Count
			}
			for name, tally := range got.Tools {
				if tally.Calls != strings.Count(calls, `"name":"`+name) || tally.Calls-tally.Passed != refused[name] {
					t.Fatalf("seed %d: %s has %+v, but %d are refused, by\n%s", seed, name, tally, refused[name], text)
				}
			}
			opened = 0
			tracker.Tally(m, set, neverStale)
			if opened > 0 {
				t.Fatal("it reads the captures again with no change")
			}
		}
	}
}
