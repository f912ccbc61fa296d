package mcp

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The methods that a gate looks into.
const (
	CallTool     = "tools/call"
	ListTools    = "tools/list"
	Cancelled    = "notifications/cancelled"
	Initialize   = "initialize"
	Initialized  = "notifications/initialized"
	Listen       = "subscriptions/listen"
	Progress     = "notifications/progress"
	Logged       = "notifications/message"
	ToolsChanged = "notifications/tools/list_changed"
)

// The codes of errors that a gate gives or looks at.
const (
	InvalidRequest     = -32600
	MethodNotFound     = -32601
	InvalidParams      = -32602
	HeaderMismatch     = -32020
	MissingCapability  = -32021
	UnsupportedVersion = -32022
)

// VersionKey is the member of `_meta` by which a request of 2026-07-28 or later says so.
const VersionKey = "io.modelcontextprotocol/protocolVersion"

// Message is one JSON-RPC message.
type Message struct {
	// Text is on one line.
	Text    []byte
	Members Object
	// ID is nil in a notification.
	ID jsontext.Value
	// Method is empty in a response.
	Method string
	Params Object

	// Header and Mirrors are for a server over HTTP: what to pass on from the agent, and which arguments to repeat.
	Header  http.Header
	Mirrors []Mirror
	// Via is the request on whose stream a server has sent it, if any.
	Via Key
	// MayResend marks a request that has no side effect, and so may be sent again in a new session.
	MayResend bool
	// WasNotRun marks an error that came with an HTTP status by which MCP says that the request was not run.
	WasNotRun bool
}

// NewMessage is a request or, with no id, a notification.
func NewMessage(id jsontext.Value, method string, params Object) *Message {
	members := Object{}.With("jsonrpc", Quote("2.0"))
	if id != nil {
		members = members.With("id", id)
	}
	members = members.With("method", Quote(method)).With("params", params.Text())
	return newMessage(members.Text(), members)
}

// NewResponse is Response as a message.
func NewResponse(id jsontext.Value, member string, value jsontext.Value) *Message {
	text := Response(id, member, value)
	return newMessage(text, Members(text))
}

// DefaultResponse answers a server's request when no client can: a ping succeeds, and any other request gets an error.
func (m *Message) DefaultResponse(why string) *Message {
	if m.Method == "ping" {
		return NewResponse(m.ID, "result", jsontext.Value("{}"))
	}
	return NewResponse(m.ID, "error", Failure(MethodNotFound, why))
}

// Failure is the `error` of a response.
func Failure(code int, message string) jsontext.Value {
	return fmt.Appendf(nil, `{"code":%d,"message":%s}`, code, []byte(Quote(message)))
}

// With is the message with another value for a member.
func (m *Message) With(name string, value jsontext.Value) *Message {
	members := m.Members.With(name, value)
	return newMessage(members.Text(), members)
}

func newMessage(text []byte, members Object) *Message {
	method, _ := String(members.Get("method"))
	return &Message{Text: text, Members: members, ID: members.Get("id"), Method: method, Params: Members(members.Get("params"))}
}

// IsResponse reports whether the message answers another.
func (m *Message) IsResponse() bool { return m.Members.Get("method") == nil }

// IsRequest reports whether the message wants an answer.
func (m *Message) IsRequest() bool { return m.ID != nil && !m.IsResponse() }

// Meta is a member of the `_meta` of its params, or nil.
func (m *Message) Meta(name string) jsontext.Value { return Members(m.Params.Get("_meta")).Get(name) }

// IsModern reports whether the request is of 2026-07-28 or later.
func (m *Message) IsModern() bool { return m.Meta(VersionKey) != nil }

// Key is a request's id in a form for comparison. Two ids have the same Key if a peer could confuse them.
type Key string

// KeyOf is "" for what cannot be an id.
func KeyOf(id jsontext.Value) Key {
	if text, isString := String(id); isString {
		return Key(`"` + text)
	}
	if id.Kind() != '0' {
		return ""
	}
	number := jsonval.ParseNumber(string(id))
	if !number.IsWhole() || number.Overflows() {
		return ""
	}
	return Key(strconv.FormatFloat(number.Float()+0, 'g', -1, 64)) // adding 0 makes -0 into 0
}

// Response answers the request with an id. The member is "result" or "error".
func Response(id jsontext.Value, member string, value jsontext.Value) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"%s":%s}`, []byte(id), member, []byte(value))
}

// ProgressToken is the member that names a request in reports of its progress.
const ProgressToken = "progressToken"

// TokenKey is KeyOf for a progress token, which unlike an id may have a fraction.
func TokenKey(token jsontext.Value) Key { return cmp.Or(KeyOf(token), Key(token)) }
