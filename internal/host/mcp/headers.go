package mcp

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// The headers of Streamable HTTP.
const (
	SessionHeader = "Mcp-Session-Id"
	VersionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
	// ParamPrefix starts the header of an argument.
	ParamPrefix = "Mcp-Param-"
)

// FirstModernVersion is the first version of MCP without sessions. This package calls it and later versions "modern".
// Versions are dates, so they can be compared as text.
const FirstModernVersion = "2026-07-28"

// Mirror is an argument that a tool's schema asks to have repeated in an HTTP header.
type Mirror struct {
	Header string
	Path   []string
}

var headerName = lazy.Regexp("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

// IsHeaderName reports whether HTTP allows a name.
func IsHeaderName(name string) bool { return headerName().MatchString(name) }

// MirrorsOf finds the `x-mcp-header` annotations of an input schema.
func MirrorsOf(schema jsontext.Value, path ...string) (mirrors []Mirror) {
	if len(path) > jsonval.MaxDepth || !bytes.Contains(schema, []byte("x-mcp-header")) {
		return nil
	}
	members := Members(schema)
	if name, _ := String(members.Get("x-mcp-header")); path != nil && IsHeaderName(name) {
		mirrors = []Mirror{{Header: http.CanonicalHeaderKey(ParamPrefix + name), Path: path}}
	}
	for _, property := range Members(members.Get("properties")) {
		mirrors = append(mirrors, MirrorsOf(property.Value, append(slices.Clip(path), property.Name)...)...)
	}
	return mirrors
}

var namedBy = map[string]string{
	CallTool: "name", "prompts/get": "name", "resources/read": "uri", "tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
}

// mirrored gives, by header, the parts of a message that headers repeat. One that the message lacks is nil.
func (m *Message) mirrored(mirrors []Mirror) map[string]jsontext.Value {
	values := map[string]jsontext.Value{methodHeader: m.Members.Get("method")}
	if member := namedBy[m.Method]; member != "" {
		values[nameHeader] = m.Params.Get(member)
	}
	if m.IsModern() {
		values[VersionHeader] = m.Meta(VersionKey)
	}
	for _, mirror := range mirrors {
		value := m.Params.Get("arguments")
		for _, name := range mirror.Path {
			value = Members(value).Get(name)
		}
		values[mirror.Header] = value
	}
	return values
}

const encodedStart, encodedEnd = "=?base64?", "?="

// headerText is a value as a header has it, before any encoding. Only a scalar has one.
func headerText(value jsontext.Value) (text string, has bool) {
	switch value.Kind() {
	case 't', 'f':
		return string(value), true
	case '0':
		return jsonval.ParseNumber(string(value)).String(), true
	default:
		return String(value)
	}
}

func isPlain(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' })
}

func needsEncoding(text string) bool {
	return !isPlain(text) || strings.HasPrefix(text, encodedStart) && strings.HasSuffix(text, encodedEnd)
}

// WriteHeaders sets the headers that repeat parts of the message. Values that a header cannot hold are encoded.
func (m *Message) WriteHeaders(header http.Header, mirrors []Mirror) {
	for name, value := range m.mirrored(mirrors) {
		text, has := headerText(value)
		if needsEncoding(text) {
			text = encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
		}
		header.Del(name)
		if has {
			header.Set(name, text)
		}
	}
}

// Mismatch names a header that disagrees with the message, or that a modern request lacks. It is "" if there is none.
func (m *Message) Mismatch(header http.Header, mirrors []Mirror) string {
	for name, value := range m.mirrored(mirrors) {
		_, isExpected := headerText(value)
		given := header.Values(name)
		if given == nil && isExpected && m.IsModern() && m.IsRequest() || slices.ContainsFunc(given, func(text string) bool { return !agrees(name, text, value) }) {
			return name
		}
	}
	return ""
}

func agrees(name, given string, value jsontext.Value) bool {
	want, has := headerText(value)
	if !has || !isPlain(given) {
		return false
	}
	if inner, is := strings.CutPrefix(given, encodedStart); is && strings.HasSuffix(inner, encodedEnd) && (name != methodHeader || needsEncoding(want)) {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(inner, encodedEnd))
		given = string(decoded)
		if err != nil {
			return false
		}
	}
	if number := jsontext.Value(given); value.Kind() == '0' && number.Kind() == '0' && number.IsValid() {
		given, _ = headerText(number)
	}
	return given == want
}
