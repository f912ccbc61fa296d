package bench

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// BenchmarkConsole times the views on a ledger of a million entries, and gives how many times as long as the slowest of them it takes
// to read that ledger once. The Activity view starts verifying it, which goes on in the background while the rest are timed.
func BenchmarkConsole(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		b.Run(name, func(b *testing.B) {
			home := b.TempDir()
			database := filepath.Join(home, "gate.db")
			if name == "PostgreSQL" {
				database = postgres.Start(b).URL
			}
			b.Setenv("CLOAKPIPE_HOME", home)
			b.Setenv("CLOAKPIPE_DB", database)
			recordTasks(b, database, filepath.Join(home, "gate.key"), 1_000_000)
			readAll := timed(1, func(int) { must(b, exec.Command(binary, "ledger", "summary").Run()) })[0]

			var url string
			figures := map[string]float64{"indexing-ms": timed(1, func(int) {
				_, out := start(b, exec.Command(binary, "console"))
				line, err := out.ReadString('\n')
				must(b, err)
				url = strings.TrimSpace(line)
			})[0]}
			var slowest float64
			for _, view := range []struct{ name, path, shows string }{
				{"waiting", "", "last 4 of 10 calls"},
				{"activity", "activity?range=all", "<b>1,000,000</b> allowed"},
				{"filtered", "activity?range=all&task=t-7&tool=tool-3", "<b>1</b> allowed"},
				{"task", "task?id=t-7", "tool-9"},
			} {
				median := timed(5, func(int) { expectPage(b, url+view.path, view.shows) }).percentile(50)
				figures[view.name+"-ms"], slowest = median, max(slowest, median)
			}
			figures["read-all-ratio"] = readAll / slowest
			report(b, figures)
		})
	}
}

func expectPage(b *testing.B, url, text string) {
	response, err := http.Get(url)
	must(b, err)
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	if err != nil || !strings.Contains(string(html), text) {
		b.Fatalf("%s lacks %q: %v\n%s", url, text, err, html)
	}
}

// recordTasks records tasks of ten calls each, and leaves a call waiting in 25 of them.
func recordTasks(b *testing.B, database, keyPath string, entries int) {
	const batch = 2000
	key, err := keys.ReadOrCreate(keyPath)
	must(b, err)
	s, err := store.Open(store.Locations{store.Ledger: database, store.Operations: database}, store.Options{Create: true})
	must(b, err)
	defer s.Close()
	must(b, s.ClaimLedger(key, false))
	began, digest := time.Now().Add(-time.Duration(entries)*2500*time.Millisecond), jsonval.Digest(nil)
	for first := 0; first < entries; first += batch {
		must(b, s.Do(store.Ledger|store.Operations, func(tx *store.Tx) {
			for i := first; i < first+batch; i++ {
				task := fmt.Sprint("t-", i/10)
				tx.Append(ledger.Entry{
					Event: ledger.Call, Decision: "allow", Reason: "ok", Mode: "enforce", Forwarded: true, Release: digest, PolicyVersion: digest, ReleaseName: "agent",
					TaskID: ledger.Optional(task), Tool: ledger.Optional(fmt.Sprint("tool-", i%10)), Time: ledger.Timestamp(began.Add(time.Duration(i) * 2500 * time.Millisecond)),
				})
				if i%(entries/25) == 0 {
					waiting := store.Approval{Call: approval.Call{Fingerprint: digest, Release: digest, Tool: "pay", TaskID: task}}
					waiting.Ask(tx.Now, nil, []byte(`{"amount":1}`))
					tx.PutApproval(waiting)
				}
			}
		}))
	}
}
