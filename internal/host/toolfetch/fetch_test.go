package toolfetch

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
)

// serving answers each request with what answer gives: the rest of a response, "" for silence, or "exit".
func serving(answer func(m *mcp.Message) string) upstream.Dial {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		reader := mcp.NewLineReader(theirs, 1<<20)
		for {
			line, err := reader.Next()
			if err != nil {
				return
			}
			if m := mcp.ReadFromServer(line)[0]; m.IsRequest() {
				if rest := answer(m); rest == "exit" {
					return
				} else if rest != "" {
					fmt.Fprintf(theirs, "a banner\n{\"id\":%s,%s}\n", []byte(m.ID), rest)
				}
			}
		}
	}()
	return upstream.Stream(ours)
}

func TestFetch(t *testing.T) {
	pages := func(m *mcp.Message) string {
		if m.Params.Get("cursor") == nil {
			return `"result":{"tools":[{"name":"b"}],"nextCursor":""}`
		}
		return `"result":{"tools":[{"name":"a"}],"nextCursor":null}`
	}
	for want, answer := range map[string]func(*mcp.Message) string{
		"[b a] <nil>": pages,
		"[b a]": func(m *mcp.Message) string {
			if !m.IsModern() {
				return `"error":{"code":-32601,"message":"no sessions"}`
			}
			return pages(m)
		},
		"not a string":    func(*mcp.Message) string { return `"result":{"tools":[],"nextCursor":1}` },
		"would never end": func(*mcp.Message) string { return `"result":{"tools":[],"nextCursor":""}` },
		"has not ended":   func(m *mcp.Message) string { return `"result":{"tools":[],"nextCursor":"` + string(m.ID) + `"}` },
		"has ended":       func(*mcp.Message) string { return "exit" },
		"canceled":        nil,
		"two different":   func(*mcp.Message) string { return `"result":{"tools":[{"name":"a"},{"name":"a","description":"x"}]}` },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		if answer == nil {
			answer = func(*mcp.Message) string { cancel(); return "" }
		}
		listing, err := Fetch(ctx, serving(answer))
		cancel()
		if !strings.Contains(fmt.Sprint(listing.Order, err), want) {
			t.Errorf("want %s: %v, %v", want, listing.Order, err)
		}
	}
}

func TestFetchAll(t *testing.T) {
	const refused, oneTool = `"error":{"code":-32601,"message":"no"}`, `"result":{"tools":[{"name":"t"}]}`
	declaring := func(capabilities string) string { return `"result":{"capabilities":{` + capabilities + `}}` }
	for want, answers := range map[string]map[string]string{
		"0 2 1 1 [] <nil>": {
			"initialize":               declaring(`"resources":{},"prompts":{}`),
			"resources/list":           `"result":{"resources":[{"uri":"a"}],"nextCursor":""}`,
			`resources/list""`:         `"result":{"resources":[{"uri":"b"}]}`,
			"resources/templates/list": `"result":{"resourceTemplates":[{}]}`,
			"prompts/list":             `"result":{"prompts":[{}]}`,
		},
		`1 0 0 0 [the server refused prompts/list: "no"] <nil>`: {"server/discover": declaring(`"prompts":{}`), "tools/list": oneTool},
		"1 1 0 0 [] <nil>": {
			"initialize": declaring(`"tools":{}`), "tools/list": oneTool, "resources/list": `"result":{"resources":[{}]}`, "prompts/list": "",
		},
		"prompts/list got no answer": {"initialize": declaring(`"prompts":{}`), "prompts/list": "exit"},
	} {
		l, err := FetchAll(t.Context(), serving(func(m *mcp.Message) string {
			if answer, has := answers[m.Method+string(m.Params.Get("cursor"))]; has {
				return answer
			}
			return refused
		}))
		if got := fmt.Sprint(len(l.Tools), len(l.Resources), len(l.Templates), len(l.Prompts), l.Refusals, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
