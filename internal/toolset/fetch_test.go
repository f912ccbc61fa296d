package toolset

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/upstream"
)

// serving answers each request with what answer gives: the rest of a response, "" for silence, or "exit".
func serving(answer func(m *mcp.Message) string) upstream.Dial {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		for reader := mcp.NewLineReader(theirs, 1<<20); ; {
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
			return `"result":{"tools":[{"name":"b"}],"nextCursor":"2"}`
		}
		return `"result":{"tools":[{"name":"a"}]}`
	}
	for want, answer := range map[string]func(*mcp.Message) string{
		"[b a] <nil>": pages,
		"[b a]": func(m *mcp.Message) string {
			if !m.IsModern() {
				return `"error":{"code":-32601,"message":"no sessions"}`
			}
			return pages(m)
		},
		"does not end":  func(m *mcp.Message) string { return `"result":{"tools":[],"nextCursor":"` + string(m.ID) + `"}` },
		"has ended":     func(*mcp.Message) string { return "exit" },
		"canceled":      nil,
		"two different": func(*mcp.Message) string { return `"result":{"tools":[{"name":"a"},{"name":"a","description":"x"}]}` },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		if answer == nil {
			answer = func(*mcp.Message) string { cancel(); return "" }
		}
		listing, err := Fetch(ctx, serving(answer))
		if cancel(); !strings.Contains(fmt.Sprint(listing.Order, err), want) {
			t.Errorf("want %s: %v, %v", want, listing.Order, err)
		}
	}
}
