package gate

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func TestWhatAResultProves(t *testing.T) {
	const block, picture = `{"type":"text","text":"{\"id\":\"SECRET\"}"}`, `{"type":"image","data":""}`
	s := newSite(t, "").withHistory()
	g := s.open()
	for name, c := range map[string]struct {
		member                string
		isSuccess, givesValue bool
	}{
		"structured":       {`"result":{"structuredContent":{"id":["SECRET"]}}`, true, true},
		"one text":         {`"result":{"structuredContent":null,"content":[` + picture + `,` + block + `]}`, true, true},
		"structured first": {`"result":{"structuredContent":{},"content":[` + block + `]}`, true, false},
		"two texts":        {`"result":{"content":[` + block + `,` + block + `]}`, true, false},
		"no JSON":          {`"result":{"content":[{"type":"text","text":"SECRET"}]}`, true, false},
		"a duplicate":      {`"result":{"content":[{"type":"text","text":"{\"id\":1,\"id\":\"SECRET\"}"}]}`, true, false},
		"too many":         {`"result":{"structuredContent":{"id":[` + numbers(10_000) + `"SECRET"]}}`, true, false},
		"just enough":      {`"result":{"structuredContent":{"id":[` + numbers(9_999) + `"SECRET"]}}`, true, true},
		"isError":          {`"result":{"isError":true,"content":[` + block + `]}`, false, false},
		"an error":         {`"error":{"code":1,"data":{"id":"SECRET"}}`, false, false},
		"a question":       {`"result":{"resultType":"input_required","content":[` + block + `]}`, false, false},
	} {
		a := s.connect(g, fmt.Sprintf(`{"taskId":%q}`, name))
		isDelivered := strings.Contains(a.answered("tools/call", `{"name":"find"}`, c.member), c.member)
		s.same([]any{name, isDelivered, a.call("close", `{}`) == "allow", a.call("open", `{"id":"SECRET"}`) == "allow"}, []any{name, true, c.isSuccess, c.givesValue})
	}
	for _, why := range []string{"2 text blocks", "not strict JSON", "nothing at the paths", "more than 10000"} {
		s.same([]any{why, strings.Contains(s.logged(), why)}, []any{why, true})
	}
	s.same(strings.Contains(s.logged(), "SECRET"), false)
}

func numbers(count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprint(&list, i, ",")
	}
	return list.String()
}

func TestTheResultOfBackgroundWorkIsEvidence(t *testing.T) {
	const found = `{"structuredContent":{"id":"a"}}`
	for _, tool := range []string{"find", "export"} {
		a := newSite(t, "").withHistory().start()
		a.answered("tools/call", `{"name":"`+tool+`","arguments":{"id":"1"},"task":{}}`, `"result":`+oldHandle)
		a.answered("tasks/get", `{"taskId":"h"}`, `"result":{"taskId":"h","status":"completed"}`)
		a.same(len(a.history().Succeeded), 0)
		a.answered("tasks/result", `{"taskId":"h"}`, `"result":`+found)
		a.expect("open", `{"id":"a"}`, "allow")

		a.answered("tools/call", `{"name":"`+tool+`","arguments":{"id":"2"}`+takesTasks+`}`, `"result":`+modernHandle)
		a.answered("tasks/get", `{"taskId":"h"}`, `"result":{"taskId":"h","status":"completed","result":{"structuredContent":{"id":"b"}}}`)
		a.expect("open", `{"id":"b"}`, "allow")
	}
}

func TestResourcesAndPromptsFollowResults(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		a := s.withHistory().start()
		tryAll := func() []any {
			listed := a.answered("resources/list", `{}`, `"result":{"resources":[{"uri":"doc://a"},{"uri":"doc://b"}]}`)
			return []any{
				len(mcp.Items([]byte(member(listed, "result", "resources")))),
				outcome(a.ask("resources/read", `{"uri":"doc://a"}`)), outcome(a.ask("prompts/get", `{"name":"greet","arguments":{"who":"doc://a"}}`)),
			}
		}
		refused := []any{0, "undeclared_resource", "scope_mismatch"}
		s.same(tryAll(), refused)
		a.expect("find", `{"id":"doc://a"}`, "allow")
		a.expect("pay", `{"n":1}`, "allow")
		for age, want := range []any{[]any{1, "allow", "allow"}, refused} {
			_, err := s.store().PruneProofs(time.Now().Add(time.Duration(age-1) * hour))
			s.must(err)
			s.same(tryAll(), want)
		}
		s.same([]any{a.history().Marks, a.totals(), len(a.history().Succeeded)}, []any{[]string{"paid"}, "pay=1", 0})
	})
}

func TestAFailingHistoryRefusesCallsAndDeliversResults(t *testing.T) {
	s := newSite(t, "").withHistory()
	var isFailing atomic.Bool
	s.intercept = func(statement string, run func() error) error {
		if isFailing.Load() && strings.Contains(statement, " history ") {
			return errors.New("a fault")
		}
		return run()
	}
	a := s.start()
	a.expect("find", `{"id":"a"}`, "allow")
	isFailing.Store(true)
	a.expect("find", `{"id":"b"}`, "allow")
	a.expect("open", `{"id":"a"}`, "fail_closed")
	a.expect("send", `{}`, "fail_closed")
	isFailing.Store(false)
	a.expect("open", `{"id":"a"}`, "allow")
	a.expect("open", `{"id":"b"}`, "scope_mismatch")
}

func TestOtherToolsNeverTouchTheHistory(t *testing.T) {
	s := newSite(t, "")
	s.intercept = func(statement string, run func() error) error {
		if strings.Contains(statement, " history ") {
			t.Error(statement)
		}
		return run()
	}
	a := s.start()
	a.expect("read", `{}`, "allow")
	a.expect("post", `{}`, "allow")
	a.expect("post", `{}`, "replay")
}
