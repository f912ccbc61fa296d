package ide

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// completeFolder offers the task context's paths in a placeholder at the start of an entry of `under`.
func (g *gateManifest) completeFolder(at typing) (offers []Completion) {
	word := lastWord(at.before, isPathRune)
	if at.before != "{"+word {
		return nil
	}
	path, hasPrefix := strings.CutPrefix(word, template.TaskPrefix)
	for _, offer := range g.taskOffers(nil, lang.IsName) {
		if !hasPrefix {
			offer.Label = template.TaskPrefix + offer.Label
		}
		offers = append(offers, at.word(offer, path, offer.Label, isPathRune))
	}
	return offers
}

// placeholderIn is the `task.` path at the start of an entry of `under`, or "".
func placeholderIn(entry string) string {
	inside, _, isClosed := strings.Cut(entry, "}")
	if !isClosed || !strings.HasPrefix(entry, typed.PlaceholderStart) {
		return ""
	}
	return inside[len("{"):]
}

func (g *gateManifest) explainFolder(_ syntax.Cursor, value *syntax.Node) string {
	if path := placeholderIn(value.Text); path != "" {
		return g.describeTaskPath(path)
	}
	return ""
}

func folderTokens(text string) []Token {
	if path := placeholderIn(text); path != "" {
		return []Token{{Kind: KindVariable, Span: source.Span{End: len(path)}.Shift(len("{"))}}
	}
	return nil
}

// describeExample gives a value that passes a rule for a path, a URL, an address or a command. It is "" for any other rule.
func describeExample(r *rule.Rule) string {
	if manifest.StringTypeOf(r) == "" || r.Uncertain {
		return ""
	}
	task := solve.Tasks(r)[0]
	for _, example := range r.Model(task).Examples {
		if r.Check(example, task) != nil {
			continue
		}
		if r.Check(example, nil) != nil {
			return "For example, " + code(example.(string)) + " passes if the task context is " + code(asJSON(task)) + "."
		}
		return "For example, " + code(example.(string)) + " passes."
	}
	if example, found := analysis.Example(r); found && r.Check(example, nil) == nil {
		return "For example, " + code(example) + " passes."
	}
	return ""
}
