package upstream

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func serve(t *testing.T, handler http.HandlerFunc) (Dial, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	dial, err := HTTP(server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	return dial, server
}

func TestWhatAnHTTPAnswerMeans(t *testing.T) {
	const (
		json    = "application/json"
		result  = `{"jsonrpc":"2.0","id":1,"result":{}}`
		refused = `{"jsonrpc":"2.0","id":1,"error":{"code":-32000}}`
		broken  = `{"result":{"n":NaN},"id":1}`
	)
	for name, c := range map[string]struct {
		status     int
		kind, body string
		want       []string
	}{
		"a byte-order mark":  {200, json, "\ufeff" + result, []string{result}},
		"no message":         {200, json, `{"ok":true}`, []string{`garbled {"ok":true}`, "failed 1: it gave HTTP 200"}},
		"NaN":                {200, json, broken, []string{"garbled " + broken, "failed 1: its answer is not JSON"}},
		"NaN in an event":    {200, mcp.EventStream, "data: " + broken + "\n\n", []string{"garbled " + broken, "failed 1: its answer is not JSON"}},
		"a log event":        {200, mcp.EventStream, "data: {\"id\":1}\n\ndata: " + result + "\n\n", []string{`garbled {"id":1}`, result}},
		"unauthorized":       {401, json, `{"error":"unauthorized"}`, []string{`garbled {"error"`, "failed 1 refusal not-run:"}},
		"a proxy's error":    {403, json, `{"id":"r-7","error":{"code":403}}`, []string{`garbled {"id"`, "failed 1 refusal not-run:"}},
		"too many":           {429, json, "", []string{"failed 1 refusal not-run:"}},
		"a bad request":      {400, json, `{"method":"POST"}`, []string{`garbled {"method"`, "failed 1 refusal:"}},
		"404 and no session": {404, "text/plain", "", []string{"failed 1 refusal:"}},
		"a time-out":         {408, json, "", []string{"failed 1:"}},
		"an error page":      {502, "text/html", "<html>", []string{"garbled <html>", "failed 1: it gave HTTP 502"}},
		"an error":           {401, json, refused, []string{refused + " not-run"}},
		"a null id":          {429, json, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000}}`, []string{refused + " not-run"}},
		"the server's id":    {400, json, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32000}}`, []string{refused}},
		"a null id in a 500": {500, json, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000}}`, []string{"garbled {", "failed 1: it gave HTTP 500"}},
	} {
		t.Run(name, func(t *testing.T) {
			dial, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.kind)
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			client := connect(t, dial, true)
			client.send(request(1, mcp.CallTool))
			for _, want := range c.want {
				if heard := client.next(); heard != want && (want[0] == '{' || !strings.HasPrefix(heard, want)) {
					t.Errorf("heard %q, not %q", heard, want)
				}
			}
			client.server.Close()
			client.expect("ended")
		})
	}
}

func TestARedirectIsNamedWithoutItsSecrets(t *testing.T) {
	dial, server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "//ann:secret@"+r.Host+"/mcp/?key=secret#secret")
		http.Error(w, "see /mcp/?key=secret", http.StatusTemporaryRedirect)
	})
	c := connect(t, dial, true)
	c.send(request(1, mcp.CallTool))
	c.expect("failed 1: it gave HTTP 307, a redirect to " + server.URL + "/mcp/, which")
}

func TestAnErrorRepeatsNoCredential(t *testing.T) {
	var answered atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, _ := r.Cookie("sid")
		quoted := strings.Join([]string{r.RequestURI, r.URL.Query().Get("key"), r.Header.Get("Authorization"), cookie.Value}, " ")
		switch answered.Add(1) {
		case 1:
			http.Error(w, quoted, http.StatusUnauthorized)
		case 2:
			http.Error(w, `{"id":2,"error":{"code":12345678,"message":"`+strings.ReplaceAll(quoted, "=", `\u003d`)+`"}}`, http.StatusOK)
		case 3:
			http.Redirect(w, r, r.URL.Path+"/", http.StatusTemporaryRedirect)
		case 5:
			http.Error(w, `{"id":5,"error":{"code":-32042,"message":"for 12345678","data":{"elicitations":[{"url":"https://a.example/12345678"}]}}}`, http.StatusOK)
		default:
			w.Header().Set("Location", "%"+r.RequestURI)
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
	}))
	t.Cleanup(server.Close)
	address := strings.Replace(server.URL, "//", "//ann:in-the-url@", 1) + "/in-the-path-1/messages?key=in%2Bthe%2Bquery"
	dial, err := HTTP(address, http.Header{"Cookie": {"sid=in-the-cookie; a=b"}, "X-Account": {"12345678"}})
	if err != nil {
		t.Fatal(err)
	}
	const shown = "/[hidden]/messages?key=[hidden] [hidden] Basic [hidden] [hidden]"
	c := connect(t, dial, true)
	for i, want := range [][]string{
		{"garbled " + shown, "failed 1"},
		{`{"id":2,"error":{"code":12345678,"message":"` + shown},
		{"failed 3: it gave HTTP 307, a redirect to " + server.URL + "/[hidden]/messages/,"},
		{`failed 4: failed to parse Location header "%/[hidden]/messages?key=[hidden]"`},
		{`{"id":5,"error":{"code":-32042,"message":"for [hidden]","data":{"elicitations":[{"url":"https://a.example/12345678"}]}}}`},
	} {
		c.send(request(i+1, mcp.CallTool))
		c.expect(want...)
	}
}

func TestWhatFindsNoConnectionIsUnsent(t *testing.T) {
	dial, server := serve(t, nil)
	server.Close()
	c := connect(t, dial, true)
	c.send(request(1, mcp.CallTool))
	c.expect("failed 1 unsent:")
	if err := c.server.Send(mcp.NewMessage(nil, mcp.Progress, nil)); !errors.Is(err, ErrUnsent) {
		t.Error(err)
	}
}
