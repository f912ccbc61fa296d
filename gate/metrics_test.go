package gate

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// metric is the value of a series, or "" if there is none.
func (w *web) metric(series string) string {
	response, err := http.Get(w.url + "/metrics")
	w.must(err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(text), "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func TestTheFirstFailureIsARiseFromZero(t *testing.T) {
	const unknown, rejected = `cloakpipe_operation_outcomes_total{state="unknown"}`, `cloakpipe_http_rejected_total{status="403"}`
	s := newSite(t, "")
	w := s.listen(Service{TaskContext: []byte(aTask)})
	s.same(w.metric(unknown)+" "+w.metric(rejected), "0 0")
	w.post(modernCall("post", `{"id":"a","do":"error"}`))
	w.post(modernCall("read", `{}`), "Origin", "https://elsewhere.example")
	s.same(w.metric(unknown)+" "+w.metric(rejected), "1 1")
	s.same(w.metric(`cloakpipe_calls_total{reason="ok",tool="post"}`), "1")
}
