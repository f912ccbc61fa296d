package gate

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestTheConsoleInABrowser(t *testing.T) {
	node, browser, binary := programs.Find(t, "node"), programs.Find(t, "chromium"), programs.Build(t, "./cmd/cloakpipe")
	programs.Packages(t, "test")
	programs.Packages(t, "vscode")
	script, _ := filepath.Abs("testdata/console/session.mjs")
	manifest, _ := os.ReadFile("testdata/support.yaml")
	run := func(t *testing.T, database, steps string) {
		t.Parallel()
		p := newPlace(t, binary)
		p.write("cloakpipe.manifest.yaml", string(manifest))
		p.recordEarlierDay(database)
		session := p.program(node, script, binary, os.Args[0], browser, steps)
		session.Env = append(session.Env, "CLOAKPIPE_DB="+database)
		p.must(session.Run())
	}
	t.Run("SQLite", func(t *testing.T) { run(t, filepath.Join(t.TempDir(), "gate.db"), "all") })
	t.Run("PostgreSQL", func(t *testing.T) { run(t, postgres.Start(t).URL, "storage") })
}

// recordEarlierDay gives the ledger 400 calls of another agent, from the last 23 hours.
func (p place) recordEarlierDay(database string) {
	key, err := keys.ReadOrCreate(filepath.Join(p.dir, "home", "gate.key"))
	p.must(err)
	s, err := store.Open(store.Locations{store.Ledger: database}, store.Options{Create: true})
	p.must(err)
	defer s.Close()
	p.must(s.ClaimLedger(key, false))
	p.must(s.Do(store.Ledger, func(tx *store.Tx) {
		random, at := rand.New(rand.NewPCG(1, 2)), time.Now().Add(-23*time.Hour)
		for i := range 400 {
			at = at.Add(time.Duration(random.IntN(60+i*3/2)) * time.Second * 9 / 10)
			entry := ledger.Entry{
				Event: ledger.Call, Mode: "enforce", Time: ledger.Timestamp(at), ReleaseName: "research-agent", TaskID: ledger.Optional("R-" + strconv.Itoa(300+i/4)),
				Tool: "read_page", Decision: "allow", Reason: "ok", Forwarded: true,
			}
			if i%20 == 7 {
				entry.Tool, entry.Decision, entry.Reason, entry.Forwarded = "delete_page", "deny", "undeclared_tool", false
			}
			tx.Append(entry)
		}
	}))
}
