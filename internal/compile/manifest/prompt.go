package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Prompt is a compiled prompt.
type Prompt struct {
	Name string
	// Args is the rule for the whole of a request's arguments. Its Key is the prompt's name.
	Args *rule.Rule
	// Written is the mapping of its keys.
	Written *syntax.Node
}

// Prompt is the prompt of that name, or nil.
func (m *Manifest) Prompt(name string) *Prompt {
	for _, prompt := range m.Prompts {
		if prompt.Name == name {
			return prompt
		}
	}
	return nil
}

// AsTool is a tool that takes the same arguments and changes nothing, for the code that looks into a tool's rules.
func (p *Prompt) AsTool() *Tool {
	return &Tool{Name: p.Name, Args: p.Args, Effect: Read, Written: p.Written}
}

func (c compiler) prompts(entries shape.Map[PromptSpec]) []*Prompt {
	var prompts []*Prompt
	for i := range entries {
		field := &entries[i]
		args := c.arguments(&field.Origin, field.Value.Args)
		args.Hint = string(field.Value.Hint.Get())
		if !field.Entry.Duplicate {
			prompts = append(prompts, &Prompt{Name: field.Entry.Key.Text, Args: args, Written: field.Node})
		}
	}
	return prompts
}

// SuggestFix knows a prompt with nothing after its name.
func (PromptSpec) SuggestFix(entry syntax.Pair) (advice, written string) {
	if entry.Value.Kind == syntax.Null {
		return "for a prompt that takes no arguments, write {}", "{}"
	}
	return "", ""
}

// Sample is a prompt.
func (PromptSpec) Sample() string {
	return "prompt_name:\n  args:\n    name: { type: string, max_len: 200, required: true }\n"
}
