package mcp

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	byteOrderMark = []byte("\ufeff")
	rpcMembers    = []string{"jsonrpc", "id", "method", "params", "result", "error"}
	// logMembers are those that the common loggers put in every record.
	logMembers = []string{"level", "levelname", "log.level", "lvl", "severity", "logger", "msg", "message", "event", "time", "timestamp", "@timestamp", "ts"}
)

// ReadFromServer gives the messages in a line, which are several in a batch. It gives none if the line holds anything else.
func ReadFromServer(line []byte) (messages []*Message) {
	line = bytes.TrimPrefix(line, byteOrderMark)
	texts := Items(line)
	if texts == nil {
		texts = []jsontext.Value{line}
	}
	for _, text := range texts {
		if bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, '\n') >= 0 {
			text = text.Clone()
			_ = text.Compact() // it leaves alone what is not JSON
		}
		members := Members(text)
		if !isCall(members) && !isAnswer(members) {
			return nil
		}
		// Some servers write every member of one struct, and so `"method": null` in a response.
		if method := members.Get("method"); method != nil && method.Kind() != '"' {
			members = slices.DeleteFunc(members, func(member Member) bool { return member.Name == "method" })
			text = members.Text()
		}
		messages = append(messages, newMessage(text, members))
	}
	return messages
}

// isCall reports whether an object is a request or a notification.
func isCall(o Object) bool {
	method, isString := String(o.Get("method"))
	return isString && (!mayNotBeRPC(o) || strings.HasPrefix(method, "notifications/") && !isLogRecord(o))
}

func isAnswer(o Object) bool {
	result, failure := o.Get("result"), o.Get("error")
	if o.Get("method").Kind() == '"' || o.Get("id") == nil || result == nil && failure == nil {
		return false
	}
	if !mayNotBeRPC(o) {
		return true
	}
	// A call whose answer was dropped would wait for ever, so accept anything that has the shape of an MCP answer.
	return !isLogRecord(o) && (result.Kind() == '{' || failure.Kind() == '{')
}

func isLogRecord(o Object) bool {
	return slices.ContainsFunc(o, func(member Member) bool { return slices.Contains(logMembers, member.Name) })
}

// mayNotBeRPC reports whether an object lacks `jsonrpc`, as some servers' messages do, and also has a member that JSON-RPC does not define.
func mayNotBeRPC(o Object) bool {
	return o.Get("jsonrpc") == nil && slices.ContainsFunc(o, func(member Member) bool { return !slices.Contains(rpcMembers, member.Name) })
}

// ErrorInBody reads the body of an HTTP error as the answer to the request with an id. It is nil if that is no JSON-RPC error.
// A server that turns a request away often has not read its id, and gives null, none or one of its own.
func ErrorInBody(body []byte, id jsontext.Value) *Message {
	members := Members(bytes.TrimPrefix(body, byteOrderMark))
	isRPC := members.Get("jsonrpc") != nil || members.Get("id").Kind() == 'n'
	if !isRPC || Members(members.Get("error")).Get("code").Kind() != '0' {
		return nil
	}
	if messages := ReadFromServer(members.With("id", id).Text()); messages != nil && messages[0].IsResponse() {
		return messages[0]
	}
	return nil
}
