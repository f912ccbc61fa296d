package decision

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// The reasons for refusing a request that is no tool call.
const (
	UndeclaredResource rule.Reason = "undeclared_resource"
	UndeclaredPrompt   rule.Reason = "undeclared_prompt"
	UndeclaredMethod   rule.Reason = "undeclared_method"
)

// CheckResource decides whether a resource may be read or subscribed to. The caller fills in the verdict's Tool.
func (d *Decider) CheckResource(uri jsonval.Value, env rule.Environment) Verdict {
	text, isString := uri.(string)
	if !isString {
		return d.refuse(UndeclaredResource, d.manifest.ResourcesKey, "the URI is not a string")
	}
	if manifest.HasParentSegment(text) {
		return d.refuseResource("a URI with a `..` segment passes no rule")
	}
	for _, r := range d.manifest.Resources {
		if r.CheckIn(text, env) == nil {
			return d.allow(r.Key, "the URI passes this rule")
		}
	}
	return d.refuseResource("the URI passes no rule under `resources`")
}

// refuseResource gives the hints of all the rules, since none of them is nearer than another.
func (d *Decider) refuseResource(why string) Verdict {
	refused := d.refuse(UndeclaredResource, d.manifest.ResourcesKey, why)
	var hints []string
	for _, r := range d.manifest.Resources {
		if r.Hint != "" && !slices.Contains(hints, r.Hint) {
			hints = append(hints, r.Hint)
		}
	}
	refused.Hint = strings.Join(hints, " ")
	return refused
}

// CheckPrompt decides a prompts/get, whose arguments are nil where they are absent or null. The caller fills in the verdict's Tool.
func (d *Decider) CheckPrompt(name string, arguments jsonval.Value, env rule.Environment) Verdict {
	prompt := d.manifest.Prompt(name)
	if prompt == nil {
		return d.refuse(UndeclaredPrompt, d.manifest.PromptsKey, "the manifest declares no such prompt")
	}
	if arguments == nil {
		arguments = jsonval.Object{}
	}
	if violation := prompt.Args.CheckIn(arguments, env); violation != nil {
		refused := d.refuse(violation.Reason, violation.Rule.Key, violation.Why)
		refused.Path, refused.Hint = violation.Path, violation.Hint
		refused.Grounds[0].Detail = violation.Detail
		return refused
	}
	return d.allow(prompt.Args.Key, "it passes the prompt's rules")
}

// CheckMethod decides a method that is not judged and does not always pass. The caller fills in the verdict's Tool.
func (d *Decider) CheckMethod(method string) Verdict {
	for _, listed := range d.manifest.Methods {
		if listed.Name == method {
			return d.allow(listed.Node, "the method is listed")
		}
	}
	return d.refuse(UndeclaredMethod, d.manifest.MethodsKey, "the method is not listed under `methods`")
}

func (d *Decider) allow(at *syntax.Node, why string) Verdict {
	return d.verdict(Allow, "", "", d.ground(at, why))
}

func (d *Decider) refuse(reason rule.Reason, at *syntax.Node, why string) Verdict {
	return d.verdict(Deny, reason, "", d.ground(at, why))
}

// ToolGround is a tool's line in the manifest, for a refusal that only a gate can give.
func (d *Decider) ToolGround(tool *manifest.Tool, why string) Ground {
	return d.ground(tool.Args.Key, why)
}
