package capture

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const failurePrefix = `{"failed":`

// AppendHeader adds a capture's first line.
func AppendHeader(text []byte, server string) []byte {
	text = fmt.Appendf(text, `{"capture":%d`, Version)
	return append(appendMember(text, "server", server), "}\n"...)
}

// AppendTask adds the line that gives the task context of later calls.
func AppendTask(text []byte, task jsonval.Object) []byte {
	return fmt.Appendf(text, "{\"task\":%s}\n", jsonval.Exact(task))
}

// AppendCall adds a call's line. arguments, which may be nil, is the strict JSON that was sent, and stands for call.Arguments.
func AppendCall(text []byte, number int, call Call, arguments []byte) []byte {
	text = strconv.AppendInt(append(text, `{"call":`...), int64(number), 10)
	text = append(call.Time.UTC().AppendFormat(append(text, `,"time":"`...), time.RFC3339Nano), '"')
	if call.Method != CallTool {
		text = appendMember(text, "method", call.Method)
	}
	text = appendMember(text, "name", call.Name)
	if arguments != nil {
		text = append(text, `,"arguments":`...)
		// In JSON a line break can only be white space.
		for part := range bytes.FieldsFuncSeq(arguments, func(r rune) bool { return r == '\n' || r == '\r' }) {
			text = append(text, part...)
		}
	}
	opening := `,"held":[`
	for _, note := range call.Held {
		text = append(append(append(text, opening...), `{"value":`...), jsonval.Exact(note.Value)...)
		text = append(appendMember(appendMember(appendMember(text, "server", note.Server), "tool", note.Tool), "path", note.Path), '}')
		opening = ","
	}
	if len(call.Held) > 0 {
		text = append(text, ']')
	}
	return append(text, "}\n"...)
}

// AppendFailure adds the line which says that a call did not end in success.
func AppendFailure(text []byte, number int) []byte {
	return fmt.Appendf(text, "%s%d}\n", failurePrefix, number)
}

func appendMember(text []byte, name, value string) []byte {
	text = append(append(append(text, `,"`...), name...), `":`...)
	text, _ = jsontext.AppendQuote(text, value) // what is not UTF-8 is replaced
	return text
}
