package proxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func TestRequestsThatAreNeverAnsweredAreBounded(t *testing.T) {
	table := newRequests()
	open := func(id int) (*request, bool) {
		m, _ := mcp.ReadFromAgent(fmt.Appendf(nil, `{"id":"%d%s","method":"ping"}`, id, strings.Repeat("x", 1<<20)))
		r := newRequest(m, nil, nil, nil)
		return r, table.open(r).Reason == "" && table.markSent(r)
	}
	for id := range 100 {
		r, _ := open(id)
		table.cancel(r.key)
	}
	for id, isOpen := 100, true; isOpen; id++ {
		_, isOpen = open(id)
	}
	if len(table.byKey) > (maxOwed+maxCancelled)>>10 {
		t.Error(len(table.byKey))
	}
}
