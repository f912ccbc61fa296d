package ide

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var names = []string{"a", "b", "c", "task", "x-y"}

func genPolicy(t *rapid.T, most int) (policy string) {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
	for range rapid.IntRange(0, most).Draw(t, "policies") {
		name := pick(names[:3]...)
		policy += fmt.Sprintf("forbid (principal, %s, resource) when { %s%s };\n",
			pick("action", `action == Action::"t"`, `action in [Tool::"u", Action::"a"]`), pick("", `action == Action::"u" && `),
			pick("resource.args has "+name, `resource.args has "`+name+`" && (resource.args)["`+name+`"] == 1`, "resource.args has "+name+".a",
				"resource.args == {"+name+": 1}", "context.counters.t_1h > 0", `principal == Release::"`+pick("r", "a")+`"`))
	}
	return policy
}

// genTool has two arguments. The second is an object, which is the named rule `b` if mayUse allows it and the draw says so.
func genTool(t *rapid.T, name, anchor string, mayUse bool) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
	own := rapid.Permutation(names[:4]).Draw(t, "arguments")
	first, second := own[0], own[1]
	member, object := first, "{ properties: { "+first+": { min: 0 } } }"
	if mayUse && rapid.Bool().Draw(t, "uses") {
		member, object = "a", pick("{ use: b }", "{ any_of: [{ use: b }, { properties: { a: { min: 1 }, c: {} } }] }")
	}
	return fmt.Sprintf("  %s:\n    args: %s{ %s: { max: 1 }, %s: %s }\n    effect: write\n", name, anchor, first, second, object) +
		pick("", "    idempotency_key: '{"+first+"}'\n") + pick("", "    approval:\n      when: "+pick(first, second+"."+member)+" > 0\n")
}

const permitAll = "permit (principal, action, resource);\n"

func genRelease(t *rapid.T) fileTexts {
	second := "  u: { args: *args }\n"
	if rapid.IntRange(0, 2).Draw(t, "own") > 0 {
		second = genTool(t, "u", "", false)
	}
	return fileTexts{yamlName: head + "tools:\n" + genTool(t, "t", "&args ", false) + second, policyName: permitAll + genPolicy(t, 3)}
}

// genSharing has two manifests that include a rules file, and a third that only lists its policy and has the same names for other things.
func genSharing(t *rapid.T) fileTexts {
	const rules = "rules:\n  b: { properties: { a: { use: c } } }\n  c: { max: 0 }\n"
	return fileTexts{
		baseName:         rules,
		commonName:       "include: [lib/base.cloakpipe.rules.yaml]\npolicy: shared.cedar\ntools:\n" + genTool(t, "t", "", true),
		yamlName:         includesCommon + "policy: p.cedar\ntools:\n" + genTool(t, "u", "", true),
		secondName:       includesCommon + "rules: { task: { use: c } }\ntools:\n" + genTool(t, "u", "", true),
		thirdName:        "release: a\nversion: v\npolicy: [" + rapid.SampledFrom([]string{"shared", "p"}).Draw(t, "policy") + ".cedar]\n" + rules + "tools:\n" + genTool(t, "t", "", true),
		sharedPolicyName: permitAll + genPolicy(t, 1),
		policyName:       permitAll + genPolicy(t, 2),
	}
}

// renamedCall is a call as it is written after a rename. It compares the tool before and after, and so does not rely on what Rename has found.
func renamedCall(call decision.Call, before, after *manifest.Manifest, to string) decision.Call {
	index := slices.Index(before.ToolNames(), call.Tool)
	if index < 0 {
		return call
	}
	tool := after.Tools[index]
	call.Tool = tool.Name
	var done [][]string
	for _, declared := range declarations(nil, before.Tools[index].Args, nil) {
		isDone := slices.ContainsFunc(done, func(path []string) bool { return slices.Equal(path, declared.path) })
		parent := ruleAt(tool, declared.path[:len(declared.path)-1])
		if parent != nil && ruleAt(tool, declared.path) == nil && !isDone {
			call.Arguments, done = renameMember(call.Arguments.(jsonval.Object), declared.path, to), append(done, declared.path)
		}
	}
	return call
}

func renameMember(object jsonval.Object, path []string, to string) jsonval.Object {
	renamed := maps.Clone(object)
	if inner, isObject := object[path[0]].(jsonval.Object); isObject && len(path) > 1 {
		renamed[path[0]] = renameMember(inner, path[1:], to)
	} else if len(path) == 1 {
		delete(renamed, to)
		delete(renamed, path[0])
		for from, into := range map[string]string{path[0]: to, to: path[0]} {
			if value, present := object[from]; present {
				renamed[into] = value
			}
		}
	}
	return renamed
}

func callsWithEveryName() (calls []decision.Call) {
	for _, tool := range []string{"t", "u"} {
		for _, name := range names {
			for _, value := range []jsonval.Value{jsonval.ParseNumber("0"), jsonval.ParseNumber("1")} {
				calls = append(calls, decision.Call{Tool: tool, Arguments: jsonval.Object{name: value}})
				for _, outer := range names {
					calls = append(calls, decision.Call{Tool: tool, Arguments: jsonval.Object{outer: jsonval.Object{name: value}}},
						decision.Call{Tool: tool, Arguments: jsonval.Object{outer: jsonval.Object{name: value}, name: value}})
				}
			}
		}
	}
	return calls
}

func TestARenameLeavesEveryDecisionTheSameButForTheName(t *testing.T) {
	for name, generate := range map[string]func(*rapid.T) fileTexts{"one manifest": genRelease, "shared files": genSharing} {
		t.Run(name, func(t *testing.T) { checkRenames(t, generate) })
	}
}

func checkRenames(t *testing.T, generate func(*rapid.T) fileTexts) {
	calls, renames, word := callsWithEveryName(), 0, regexp.MustCompile(`\b([abcrtu]|task)\b`)
	proptest.Check(t, func(t *rapid.T) {
		given := generate(t)
		f, after := load(given, "\n"), load(given, "\n")
		if slices.ContainsFunc(f.Releases(), (*workspace.Release).HasErrors) {
			t.Skip()
		}
		paths := slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(path string) bool { return !word.MatchString(given[path]) })
		path, to := rapid.SampledFrom(paths).Draw(t, "file"), rapid.SampledFrom(names).Draw(t, "to")
		offset := rapid.SampledFrom(word.FindAllStringIndex(given[path], -1)).Draw(t, "name")[0]
		edits, err := Rename(Open(f.Workspace, path), offset, to)
		if err != nil || edits == nil {
			return
		}
		renames++
		for _, edit := range edits {
			after.SetBuffer(source.New(edit.File.Path, apply(edit.File.Text, edit.Edits...)))
		}
		for i, renamed := range after.Releases() {
			if renamed.HasErrors() {
				t.Fatalf("%v after %v in\n%v", renamed.Reports, edits, given)
			}
			old, now := f.Releases()[i], decision.Circumstances{Time: time.Unix(0, 0)}
			oldDecider, newDecider := old.Decider(), renamed.Decider()
			for _, call := range calls {
				want, got := oldDecider.Decide(call, now), newDecider.Decide(renamedCall(call, old.Manifest, renamed.Manifest, to), now)
				if got.Outcome != want.Outcome || got.Reason != want.Reason || !slices.Equal(got.Policies, want.Policies) {
					t.Fatalf("%s %v: %v became %v after %v in\n%v", old.Manifest.Report.File.Path, call, want.Refusal, got.Refusal, edits, given)
				}
			}
		}
	})
	if renames < 100 {
		t.Errorf("only %d renames were tried", renames)
	}
}
