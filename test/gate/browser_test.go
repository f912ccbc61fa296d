package gate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// The page opens a session and calls a tool. Its requests are synchronous, so that it is complete once it has loaded.
const agentPage = `<body><script>
function post(message, session) {
  const request = new XMLHttpRequest();
  request.open("POST", new URLSearchParams(location.search).get("gate"), false);
  request.setRequestHeader("Content-Type", "application/json");
  request.setRequestHeader("Authorization", "Bearer sesame");
  if (session) request.setRequestHeader("Mcp-Session-Id", session);
  request.send(JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }));
  return request;
}
try {
  const hello = post({ method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "page", version: "1" } } });
  const call = post({ method: "tools/call", params: { name: "read_text_file", arguments: { path: "today.md" } } }, hello.getResponseHeader("Mcp-Session-Id").trim());
  document.body.textContent = call.responseText;
} catch (error) {
  document.body.textContent = error.name;
}
</script>`

func TestABrowserIsAdmittedOnlyFromAnAllowedOrigin(t *testing.T) {
	browser, p := programs.Find(t, "chromium"), newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	servePage := func() string {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, agentPage) }))
		t.Cleanup(site.Close)
		return site.URL
	}
	allowed, foreign := servePage(), servePage()
	p.write("token", "sesame")
	gate := p.listen("--manifest", "cloakpipe.manifest.yaml", "--listen-token-file", "token", "--allow-origin", allowed, "--", filesystemServer(t), "notes")
	for origin, want := range map[string]string{allowed: "Buy milk", foreign: "NetworkError"} {
		args := []string{
			"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + t.TempDir(), "--dump-dom", origin + "/?gate=" + gate.url,
		}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		page, err := p.program(browser, args...).Output()
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q: %v\n%s", want, err, page)
		}
	}
}
