package infer

import (
	"fmt"
	"io"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const (
	maxExample     = 400
	maxExampleText = 120
)

// WriteReport prints a replay for people.
func WriteReport(w io.Writer, report *replay.Report, palette render.Palette) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(diag.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	for _, refused := range report.Refused {
		text.WriteString(palette.Paint(render.Red, "deny") + " ")
		line("%s: %s (%s)", render.Shortened(refused.Tool, maxExampleText), strings.TrimSuffix(string(refused.Reason)+" at "+refused.Path, " at "), render.Counted(refused.Count, "call"))
		for _, ground := range refused.Grounds {
			line("  %s:%d: %s", render.Path(ground.File.Path), ground.File.LineOf(ground.Span.Start)+1, ground.ForAuthor())
		}
		line("  for example: %s", exampleOf(refused.Example))
		line("  from %s:%d", render.Path(refused.Example.File), refused.Example.Line)
		line("")
	}
	var tools, arguments []string
	for _, tool := range report.UnusedTools {
		tools = append(tools, tool.Name)
	}
	for _, argument := range report.UnusedArguments {
		arguments = append(arguments, argument.Tool.Name+"."+argument.Name)
	}
	if tools != nil {
		line("never called: %s", strings.Join(tools, ", "))
	}
	if arguments != nil {
		line("never sent: %s", strings.Join(arguments, ", "))
	}
	line("the manifest %s", score(report.Calls-report.Denied, report.Calls, report.Approvals))
	_, err := io.WriteString(w, text.String())
	return err
}

func exampleOf(call *capture.Call) string {
	example := string(jsonval.Exact(abridged("", call.Arguments)))
	if call.Arguments == nil {
		example = "{}"
	}
	switch call.Method {
	case capture.ReadResource:
		example = string(jsonval.Exact(abridged("", call.Name)))
	case capture.GetPrompt:
		example = diag.Quote(call.Name) + " " + example
	}
	return render.Shortened(example, maxExample)
}

// abridged cuts long strings, so that one does not push the others out of sight, and hides secrets, since this may go to a build's log.
func abridged(name string, value jsonval.Value) jsonval.Value {
	if namesASecret().MatchString(name) {
		return "(not shown)"
	}
	switch value := value.(type) {
	case string:
		if hasToken(value) || mayBeKey(name, value) {
			return "(not shown)"
		}
		if runes := []rune(value); len(runes) > maxExampleText {
			return string(runes[:maxExampleText]) + "…"
		}
	case jsonval.Array:
		items := make(jsonval.Array, len(value))
		for i, item := range value {
			items[i] = abridged(name, item)
		}
		return items
	case jsonval.Object:
		members := jsonval.Object{}
		for name, member := range value {
			members[name] = abridged(name, member)
		}
		return members
	case jsonval.Number:
		if value.Overflows() {
			return "(a number beyond a float64)"
		}
	}
	return value
}
