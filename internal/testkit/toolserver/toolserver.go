// Package toolserver is an MCP server for tests, which misbehaves on request.
package toolserver

import (
	"fmt"
	"io"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// Tools is what it lists.
const Tools = `[{"name":"read","inputSchema":{"type":"object","properties":{"s":{},"sudo":{},"needed":{}},"required":["needed"]},"x":1.50},{"name":"wipe"}]`

// Serve answers a call with its own arguments, unless the argument `do` says otherwise. It first shows each message to saw.
func Serve(in io.Reader, out io.Writer, saw func(*mcp.Message)) {
	lines, writer := mcp.NewLineReader(in, mcp.MaxFromServer), mcp.NewLineWriter(out)
	for {
		line, err := lines.Next()
		if err != nil {
			return
		}
		for _, m := range mcp.ReadFromServer(line) {
			saw(m)
			do, _ := mcp.String(mcp.Members(m.Params.Get("arguments")).Get("do"))
			if do == "die" {
				return
			}
			if answer := answer(m, do); answer != nil {
				_ = writer.Write(answer) // what a killed gate had sent must still be seen
			}
		}
	}
}

func answer(m *mcp.Message, do string) []byte {
	result := func(text string) []byte { return mcp.Response(m.ID, "result", []byte(text)) }
	switch {
	case m.Method == "test/say":
		said, _ := mcp.String(m.Params.Get("line"))
		return []byte(said)
	case !m.IsRequest(), do == "hang", m.Members.Get("hang") != nil:
		return nil
	case m.Method == mcp.Initialize:
		return result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"toolserver","version":"1"}}`)
	case m.Method == mcp.ListTools && m.Params.Get("cursor") != nil:
		return result(`{"tools":[{"name":"post"}]}`)
	case m.Method == mcp.ListTools:
		return result(`{"tools":` + Tools + `,"nextCursor":""}`)
	case m.Method != mcp.CallTool:
		return result(`{}`)
	case do == "error":
		return mcp.Response(m.ID, "error", []byte(`{"code":-32603,"message":"no"}`))
	case do == "not-run":
		return mcp.Response(m.ID, "error", []byte(`{"code":-32042,"message":"sign in first"}`))
	case do == "is-error":
		return result(`{"content":[],"isError":true}`)
	case do == "input" && m.Params.Get("inputResponses") == nil:
		return result(`{"resultType":"input_required","requestState":"s1"}`)
	}
	return result(fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"_meta":{"own":1}}`, []byte(mcp.Quote(string(m.Params.Get("arguments"))))))
}
