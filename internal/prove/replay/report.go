package replay

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Report is what a manifest makes of some captures. As JSON it holds no argument.
type Report struct {
	Calls int `json:"calls"`
	// Refused has the most frequent first.
	Refused []*Refused `json:"refused"`
	// Denied is the sum of their counts. Approvals is the number of calls that would wait for a person.
	Denied    int `json:"-"`
	Approvals int `json:"-"`
	// UnusedTools were never called. UnusedArguments were never sent to a tool that was.
	UnusedTools     []*manifest.Tool `json:"-"`
	UnusedArguments []Argument       `json:"-"`
}

// Refused is the calls that are denied in one way.
type Refused struct {
	Tool   string      `json:"tool"`
	Reason rule.Reason `json:"reason"`
	Path   string      `json:"path"`
	Count  int         `json:"count"`
	// Example is the first of them, and Grounds are those of its verdict.
	Example *capture.Call     `json:"-"`
	Grounds []decision.Ground `json:"-"`
}

// Argument is a top-level one.
type Argument struct {
	Tool *manifest.Tool
	Name string
}

// Run replays captures. The decider is the manifest's.
func Run(captures *capture.Set, m *manifest.Manifest, decider *decision.Decider) (*Report, error) {
	report, replay := &Report{Refused: []*Refused{}}, New(m, decider)
	byWay, isUsed := map[[3]string]*Refused{}, map[Argument]bool{}
	isCalled := map[*manifest.Tool]bool{}
	err := captures.Each(func(call *capture.Call) {
		report.Calls++
		if tool := ToolOf(m, call); tool != nil {
			isCalled[tool] = true
			arguments, _ := call.Arguments.(jsonval.Object)
			for name := range arguments {
				if tool.Args.Member(name) != nil {
					isUsed[Argument{tool, name}] = true
				}
			}
		}
		verdict := replay.Decide(call)
		if verdict.Outcome == decision.RequireApproval {
			report.Approvals++
		}
		if verdict.Outcome != decision.Deny {
			return
		}
		way := [3]string{verdict.Tool, string(verdict.Reason), verdict.Path}
		if byWay[way] == nil {
			byWay[way] = &Refused{Tool: verdict.Tool, Reason: verdict.Reason, Path: verdict.Path, Example: call, Grounds: verdict.Grounds}
			report.Refused = append(report.Refused, byWay[way])
		}
		byWay[way].Count++
		report.Denied++
	})
	slices.SortFunc(report.Refused, func(a, b *Refused) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Path, b.Path))
	})
	for _, tool := range m.Tools {
		if !isCalled[tool] {
			report.UnusedTools = append(report.UnusedTools, tool)
			continue
		}
		for _, r := range tool.Args.InFileOrder() {
			if argument := (Argument{tool, r.Key.Text}); !isUsed[argument] {
				report.UnusedArguments = append(report.UnusedArguments, argument)
			}
		}
	}
	return report, err
}
