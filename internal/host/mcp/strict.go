package mcp

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The longest messages, in bytes.
const (
	MaxFromAgent  = 16 << 20
	MaxFromServer = 256 << 20
)

// Ambiguity is a reason why a server might understand a message differently from the gate.
type Ambiguity struct {
	Reason string
	// Why is for people, and repeats nothing that was sent.
	Why string
}

// The reasons.
const (
	Unreadable   = "unreadable"
	Batch        = "batch"
	NotAnObject  = "not_an_object"
	Noncanonical = "noncanonical"
)

// TooLong is the ambiguity of a message that is not read at all.
var TooLong = &Ambiguity{Unreadable, "it is longer than 16 MiB"}

// inspectedNames are the members of a message, and of its params, that a gate reads to decide it.
var inspectedNames = []string{"jsonrpc", "id", "method", "params", "result", "error", "name", "arguments", "uri"}

// ReadFromAgent accepts only an unambiguous message. It removes the white space from text, in place.
func ReadFromAgent(text jsontext.Value) (*Message, *Ambiguity) {
	if text.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
		return nil, &Ambiguity{Unreadable, "it is not JSON, or has a duplicate member, bad UTF-8 or a lone surrogate"}
	}
	switch {
	case depth(text) > jsonval.MaxDepth:
		return nil, &Ambiguity{Unreadable, "it nests more than 128 levels deep"}
	case text.Kind() == '[':
		return nil, &Ambiguity{Batch, "it is a batch"}
	case text.Kind() != '{':
		return nil, &Ambiguity{NotAnObject, "it is not a JSON object"}
	}
	m := newMessage(text, Members(text))
	answersNoID := m.IsResponse() && m.ID.Kind() == 'n' && m.Members.Get("error") != nil
	switch {
	case hasRespelling(m.Members, inspectedNames...), m.hasRespeltParams():
		return nil, &Ambiguity{Noncanonical, "a member differs from one of the protocol's only in letter case"}
	case m.ID != nil && KeyOf(m.ID) == "" && !answersNoID:
		return nil, &Ambiguity{Noncanonical, "its id is no string or integer"}
	case m.IsResponse() && m.Members.Get("result") == nil && m.Members.Get("error") == nil:
		return nil, &Ambiguity{Noncanonical, "it has no method, result or error"}
	case !m.IsResponse() && m.Members.Get("method").Kind() != '"':
		return nil, &Ambiguity{Noncanonical, "its method is no string"}
	}
	return m, nil
}

func (m *Message) hasRespeltParams() bool {
	switch m.Method {
	case CallTool, GetPrompt, ReadResource, Subscribe, Unsubscribe:
		return hasRespelling(m.Params, inspectedNames...)
	case Listen:
		// A server in Python also takes a member under its name in snake case.
		filter := Members(m.Params.Get("notifications"))
		return hasRespelling(m.Params, "notifications") || hasRespelling(filter, "taskIds") || slices.ContainsFunc(filter, func(member Member) bool {
			return member.Name != ResourceSubscriptions && fold(strings.ReplaceAll(member.Name, "_", "")) == fold(ResourceSubscriptions)
		})
	case Complete:
		return hasRespelling(m.Params, "ref") || hasRespelling(Members(m.Params.Get("ref")), "type", "name")
	case GetTask, GetTaskResult, UpdateTask, CancelTask:
		return hasRespelling(m.Params, "taskId")
	}
	return false
}

// hasRespelling reports whether a member differs from one of names only in letter case.
func hasRespelling(object Object, names ...string) bool {
	return slices.ContainsFunc(object, func(member Member) bool {
		if slices.Contains(names, member.Name) {
			return false
		}
		folded := fold(member.Name)
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, folded) })
	})
}

// fold converts to upper case and then to lower case, because parsers differ: Go takes ſ for s, and Java also ı and İ for i.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// depth is how deeply valid JSON nests.
func depth(text []byte) (deepest int) {
	open, inString := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			open++
			deepest = max(deepest, open)
		case c == '}' || c == ']':
			open--
		}
	}
	return deepest
}
