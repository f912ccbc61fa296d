package manifest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Method is an item of `methods`.
type Method struct {
	Name string
	Node *syntax.Node
}

// judgedBy gives, for each method that the gate judges, the manifest's key that decides it.
var judgedBy = map[string]string{
	"tools/call":            "tools",
	"resources/read":        "resources",
	"resources/subscribe":   "resources",
	"resources/unsubscribe": "resources",
	"subscriptions/listen":  "resources",
	"prompts/get":           "prompts",
	"completion/complete":   "prompts",
}

var alwaysPassed = []string{
	"initialize", "server/discover", "ping", "logging/setLevel",
	"tools/list", "resources/list", "resources/templates/list", "prompts/list",
	"tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update",
	"notifications/initialized", "notifications/cancelled", "notifications/progress",
	"notifications/roots/list_changed", "notifications/tasks/status",
}

// IsJudged reports whether the gate decides a method by what its request holds. The name must be exact.
func IsJudged(method string) bool { return judgedBy[method] != "" }

// AlwaysPasses reports whether a method needs nothing of the manifest. The name must be exact.
func AlwaysPasses(method string) bool { return slices.Contains(alwaysPassed, method) }

// judgedLookalike is the judged method that a lenient server could take a name for, or "".
func judgedLookalike(name string) string {
	bare := strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	for method := range judgedBy {
		if strings.EqualFold(bare, method) {
			return method
		}
	}
	return ""
}

// methods leaves out those with an error, so that no list ever holds a judged one.
func (c compiler) methods(items shape.List[shape.NonBlank]) []Method {
	var methods []Method
	for _, item := range items {
		judged := judgedLookalike(string(item.Value))
		switch {
		case item.Broken:
		case judged != "":
			c.Report(diag.Errorf(diag.InvalidValue, item.Node.Span(),
				"the gate judges `%s` itself, so it cannot pass unchecked; declare what it may reach under `%s`", judged, judgedBy[judged]))
		default:
			methods = append(methods, Method{Name: string(item.Value), Node: item.Entry.Value})
		}
	}
	return methods
}
