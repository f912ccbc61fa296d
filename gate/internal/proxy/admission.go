package proxy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// needsAdmission is false for a response, for what always passes, and for a completion, which is filtered as a list is.
func needsAdmission(m *mcp.Message) bool {
	return !m.IsResponse() && !manifest.AlwaysPasses(m.Method) && m.Method != mcp.Complete
}

// requestFor says what a message asks for, in the terms of admission.
func (c *Connection) requestFor(m *mcp.Message, rules *admit.Rules, task jsonval.Object) admit.Request {
	r := admit.Request{Rules: rules, Task: task, Method: m.Method, IsNotification: m.ID == nil, FollowLinks: c.followLinks}
	switch m.Method {
	case mcp.CallTool:
		r.Kind, r.Name, r.Arguments = admit.ToolCall, nameIn(m.Params), m.Params.Get("arguments")
		r.RequestState, r.HasInput = canonical(m.Params.Get("requestState")), m.Params.Get("inputResponses") != nil
		r.TakesHandle = func(operationID string, handle []byte) bool {
			return takesHandle(m, handle) && c.handles().follows(operationID, handle)
		}
	case mcp.GetPrompt:
		r.Kind, r.Name, r.Arguments = admit.Prompt, nameIn(m.Params), m.Params.Get("arguments")
	case mcp.ReadResource:
		r.Kind, r.URIs = admit.ResourceRead, []jsonval.Value{parse(m.Params.Get("uri"))}
	case mcp.Subscribe, mcp.Unsubscribe:
		r.Kind, r.URIs = admit.Subscription, []jsonval.Value{parse(m.Params.Get("uri"))}
	case mcp.Listen:
		r.Kind, r.URIs = admit.Subscription, subscribedURIs(m)
	default:
		r.Kind, r.Arguments = admit.Method, m.Members.Get("params")
	}
	return r
}

// subscribedURIs gives, for a filter that is not as MCP defines it, one value that is no URI and so is refused.
func subscribedURIs(listen *mcp.Message) []jsonval.Value {
	value := parse(listen.Members.Get("params"))
	for _, member := range []string{"notifications", mcp.ResourceSubscriptions} {
		object, isObject := value.(jsonval.Object)
		if value != nil && !isObject {
			return []jsonval.Value{nil}
		}
		value = object[member]
	}
	uris, isArray := value.(jsonval.Array)
	if value != nil && !isArray {
		return []jsonval.Value{nil}
	}
	return uris
}

func (p *Proxy) decideUnreadable(ambiguity *mcp.Ambiguity, task jsonval.Object) *admit.Ticket {
	return p.Admitter.Decide(admit.Request{
		Rules: p.Admitter.Rules(), Task: task, Kind: admit.Unreadable, Objection: admit.Objection{Reason: rule.Reason(ambiguity.Reason), Why: ambiguity.Why},
	})
}

// parse gives nil for a value that is absent, or is not strict JSON.
func parse(text jsontext.Value) jsonval.Value {
	value, err := jsonval.Parse(string(text))
	if err != nil {
		return nil
	}
	return value
}

// canonical gives nil for a value that is absent or null.
func canonical(value jsontext.Value) []byte {
	if !isPresent(value) {
		return nil
	}
	value = value.Clone()
	_ = value.Canonicalize() // what it cannot read stays as it was sent
	return value
}

func isPresent(value jsontext.Value) bool { return value != nil && value.Kind() != 'n' }
