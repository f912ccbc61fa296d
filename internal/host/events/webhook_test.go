package events

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAnEventHasEveryMember(t *testing.T) {
	line, err := encode(denial())
	must(t, err)
	same(t, string(line), fmt.Sprintf(`{"schema":"cloakpipe.event/v1","kind":"decision.deny","fingerprint":"sha256:%x","ts":"now","release":null,"release_digest":null,`+
		`"policy_version":"v","tool":"send","reason":"scope_mismatch","path":"/to","server":null,"decision":null,"mode":null,"operation_id":null,"ledger_seq":0,"entry_hash":"ab"}`,
		sha256.Sum256([]byte("decision.deny|scope_mismatch|send|/to|v"))))
}

func TestARequestIsSignedWithTheSecretHoweverItWasSaved(t *testing.T) {
	for saved, secret := range map[string]string{
		"hush": "hush", "hush\n": "hush", "\ufeffhush\r\n": "hush", "hush \n\n": "hush \n",
		"\xff\xfeh\x00\xe9\x00\r\x00\n\x00": "hé", "\xfe\xff\x00h": "h", "\x80\xff\x00": "\x80\xff\x00",
	} {
		path, r := filepath.Join(t.TempDir(), "secret"), receive(t, statuses(204))
		must(t, os.WriteFile(path, []byte(saved), 0o600))
		must(t, openWebhook(t, Config{Webhooks: []string{strings.Replace(r.url, "//", "//ann:pw@", 1)}, SecretFile: path}).Send(t.Context(), denial()))
		header := r.posts[0].header
		at, signature, _ := strings.Cut(strings.TrimPrefix(header.Get("CloakPipe-Signature"), "t="), ",v1=")
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(append([]byte(at+"."), r.posts[0].body...))
		same(t, []string{signature, header.Get("CloakPipe-Event"), header.Get("CloakPipe-Fingerprint"), header.Get("Authorization")},
			[]string{fmt.Sprintf("%x", mac.Sum(nil)), "decision.deny", denial().Fingerprint, "Basic YW5uOnB3"})
	}
}

func TestWhatIsTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(int, http.ResponseWriter, *http.Request)
		posts  int
		why    string
	}{
		"mended":  {statuses(503, 429, 200), 3, ""},
		"failing": {statuses(500), 3, "HTTP 500"},
		"refused": {statuses(404), 1, "HTTP 404"},
		"redirect": {func(_ int, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, secretPath+"/2", http.StatusTemporaryRedirect)
		}, 1, "not followed"},
		"endless": {func(_ int, w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				fmt.Fprint(w, "and so on")
			}
		}, 1, ""},
		"echo": {func(_ int, w http.ResponseWriter, r *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(connection, "%s\r\n\r\n", r.URL)
			connection.Close()
		}, 3, "did not answer in HTTP"},
	} {
		t.Run(name, func(t *testing.T) {
			r := receive(t, c.answer)
			err := openWebhook(t, Config{Webhooks: []string{r.url}}).Send(t.Context(), denial())
			same(t, r.count(), c.posts)
			checkFailure(t, err, c.why)
		})
	}
}

func checkFailure(t *testing.T, err error, why string) {
	t.Helper()
	if text := fmt.Sprint(err); (err == nil) != (why == "") || !strings.Contains(text, why) || strings.Contains(text, "SECRET") || strings.Contains(text, "127.0.0.1") {
		t.Errorf("got %v, want %q and nothing of the URL", err, why)
	}
}

func TestADeadOrSilentReceiverIsGivenUp(t *testing.T) {
	dead := httptest.NewServer(nil)
	dead.Close()
	checkFailure(t, openWebhook(t, Config{Webhooks: []string{dead.URL + secretPath}}).Send(t.Context(), denial()), "refused")
	w := openWebhook(t, Config{Webhooks: []string{receive(t, hang).url}})
	w.timing.timeout = 20 * time.Millisecond
	checkFailure(t, w.Send(t.Context(), denial()), "did not answer in 20ms")
}

func TestRetryAfterIsHonouredWithinReason(t *testing.T) {
	var w *Webhook
	r := receive(t, func(n int, response http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			response.Header().Set("Retry-After", "0.05")
			response.WriteHeader(http.StatusTooManyRequests)
		} else if until := w.quietUntil.Load(); until == nil || time.Now().Before(*until) {
			t.Error("a request came during the pause")
		}
	})
	w = openWebhook(t, Config{Webhooks: []string{r.url}})
	must(t, w.Send(t.Context(), denial()))
	for header, want := range map[string]time.Duration{"30": 30 * time.Second, "1e300": time.Minute, "Fri, 31 Dec 2100 23:59:59 GMT": time.Minute, "-5": 0, "NaN": 0, "soon": 0} {
		before := time.Now()
		w.quietUntil.Store(&before)
		w.noteRetryAfter(header)
		if until := *w.quietUntil.Load(); until.Before(before.Add(want)) || until.After(time.Now().Add(want)) {
			t.Errorf("%s gave a pause of %v", header, until.Sub(before))
		}
	}
}

func TestABadConfigurationIsExplainedWithoutTheURL(t *testing.T) {
	t.Setenv("HOOK", "ftp://127.0.0.1"+secretPath)
	for why, config := range map[string]Config{
		"must start with http": {Webhooks: []string{"env:HOOK"}},
		"name a host":          {Webhooks: []string{"http://127.0.0.1:port" + secretPath}},
		"with no $":            {Webhooks: []string{"env:http://127.0.0.1" + secretPath}},
		"which is not set":     {Webhooks: []string{"env:NO_SUCH_HOOK"}},
		"slack or discord":     {Format: "teams"},
		"is empty":             {SecretFile: os.DevNull},
	} {
		_, err := config.OpenWebhooks()
		checkFailure(t, err, why)
	}
}
