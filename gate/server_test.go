package gate

import (
	"net"
	"os"
	"testing"
)

func TestOnlyAServerThatTheGateStartsSharesItsDisk(t *testing.T) {
	stream, _ := net.Pipe()
	for name, server := range map[string]Server{"command": Command(os.Args[0]), "stream": Stream(stream), "url": URL("http://127.0.0.1/mcp", nil)} {
		if reached, err := new(Gate).reach(server); err != nil || (reached.FollowLinks != nil) != (name == "command") {
			t.Errorf("%s: %+v, %v", name, reached, err)
		}
	}
}
