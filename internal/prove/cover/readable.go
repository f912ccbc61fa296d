package cover

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The engine's values are the shortest that will do. This file has the ones that a person would try first.

var ofEachType = jsonval.Array{"example", jsonval.FromFloat(42), true, false, jsonval.FromFloat(1.5), jsonval.Array{}, jsonval.Object{}, nil}

// usual are values of a rule's type. known are those that the rule or the task context names.
func usual(r *rule.Rule, model rule.Model, known jsonval.Array) (values jsonval.Array) {
	typ := r.Type
	if typ == rule.Any && len(known) > 0 {
		typ = rule.TypeOf(known[0])
	}
	switch typ {
	case rule.Number, rule.Integer:
		values = append(values, jsonval.FromFloat(1), jsonval.FromFloat(10))
		for i, bound := range []*jsonval.Number{model.Max, model.Min} {
			if bound != nil && !bound.Overflows() {
				values = slices.Insert(values, min(1, len(values)), jsonval.Value(*bound))
				values = slices.Insert(values, i, jsonval.Value(bound.TruncatedPlus(1-2*i)))
			}
		}
		return append(values, jsonval.FromFloat(2), jsonval.FromFloat(3), jsonval.FromFloat(1000), jsonval.FromFloat(0), jsonval.FromFloat(-1))
	case rule.String, rule.Any:
		return usualTexts(r, model, known)
	default:
		return nil
	}
}

func usualTexts(r *rule.Rule, model rule.Model, known jsonval.Array) (values jsonval.Array) {
	for _, value := range known[:min(1, len(known))] {
		text, _ := value.(string)
		switch {
		case strings.Contains(text, "@"):
			values = append(values, "someone@elsewhere.example")
		case lastNumber.MatchString(text):
			values = append(values, numbered(text, 1))
		default:
			values = append(values, "other")
		}
	}
	// A type such as path knows better examples than any word.
	if model.IsInexact {
		values = append(values, model.Examples...)
	}
	if r.Key != nil && strings.Contains(strings.ToLower(r.Key.Text), "mail") {
		values = append(values, "someone@example.com")
	}
	values = append(values, "example")
	if model.MaxLen != nil && *model.MaxLen < longText {
		values = append(values, letters(*model.MaxLen+1), letters(*model.MaxLen))
	}
	if model.MinLen != nil && *model.MinLen > 0 && *model.MinLen < longText {
		values = append(values, letters(*model.MinLen), letters(*model.MinLen-1))
	}
	return append(values, "not valid!")
}

func letters(count int) string { return strings.Repeat("example", count/len("example")+1)[:count] }

var lastNumber = regexp.MustCompile(`^(.*?)(\d{1,9})(\D*)$`)

// numbered raises the last number in a text, or gives the text one.
func numbered(text string, step int) string {
	if parts := lastNumber.FindStringSubmatch(text); parts != nil {
		number, _ := strconv.Atoi(parts[2])
		return fmt.Sprintf("%s%0*d%s", parts[1], len(parts[2]), number+step, parts[3])
	}
	if name, domain, isAddress := strings.Cut(text, "@"); isAddress {
		return fmt.Sprintf("%s%d@%s", name, step+1, domain)
	}
	return text + strconv.Itoa(step+1)
}

// A text of this many bytes no longer fits on a test's line.
const longText = 90

// oddness is 0 for a value that reads well, 1 for one that says little, and 2 for one that is hard to read.
func oddness(value jsonval.Value) int {
	text, isText := value.(string)
	switch {
	case len(text) > longText, strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return 2
	case isText && strings.TrimSpace(text) == "", value == nil:
		return 1
	}
	return 0
}
