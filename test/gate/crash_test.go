package gate

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// Each gate is sent callsPerGate payments, of which newPerGate are no retries. Payments come in groups, each with a limit of its own,
// so that limits are reached all through a run.
const (
	callsPerGate, newPerGate = 16, 4
	groupSize, mostPerGroup  = 8, 6
	killsPerArchive          = 25
)

const crashManifest = `release: r
version: v
policy: pay.cedar
tools:
  pay:
    args: { id: { type: string, required: true }, group: { type: integer, required: true } }
    effect: write
    idempotency_key: "{id}"
    record: [id]
    limits: [{ max: %d, per: 24h, by: group }]
`

// TestGatesAreKilledAtRandom kills as many gates as CLOAKPIPE_KILLS says, half on SQLite and half on PostgreSQL.
// The store fails under a third of them, and the ledger is archived meanwhile, by commands that are killed too.
func TestGatesAreKilledAtRandom(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("CLOAKPIPE_KILLS"), "200"))
	if err != nil || kills < 200 {
		t.Fatal("CLOAKPIPE_KILLS must be a number, and at least 200")
	}
	binary := programs.Build(t, "./cmd/cloakpipe")
	for name, flags := range map[string][]string{"SQLite": nil, "split": {"--ledger-db", "ledger.db", "--state-db", "state.db"}} {
		t.Run(name, func(t *testing.T) {
			run := &crashRun{place: newPlace(t, binary), flags: flags, kills: kills / 4}
			prlimit := programs.Find(t, "prlimit")
			run.killAndCheck(func() host {
				return host{flags: flags, setFault: func(random *rand.Rand, pid int, isOn bool) {
					size := "unlimited"
					if isOn { // as on a full disk, a write fails or is cut short
						size = fmt.Sprint(random.IntN(2) * random.IntN(4<<20))
					}
					if err := run.program(prlimit, fmt.Sprint("--pid=", pid), "--fsize="+size+":").Run(); err != nil {
						t.Error(err)
					}
				}}
			})
		})
	}
	t.Run("PostgreSQL", func(t *testing.T) {
		server := postgres.Start(t)
		run := &crashRun{place: newPlace(t, binary), flags: []string{"--db", server.URL}, kills: kills / 2}
		run.killAndCheck(func() host {
			link := server.Distant(server.URL, 0)
			return host{flags: []string{"--db", link.URL}, setFault: func(random *rand.Rand, _ int, isOn bool) {
				if isOn {
					link.LoseAnswer(1 + random.IntN(4))
				} else {
					link.LoseAnswer(0)
				}
			}}
		})
	})
}

// host starts one gate after another. setFault makes the store fail for one of them, or work again.
type host struct {
	flags    []string
	setFault func(random *rand.Rand, pid int, isOn bool)
}

type crashRun struct {
	place
	// flags lead a command to the store.
	flags []string
	kills int

	started, faults, refusedByFault atomic.Int64

	archiving      sync.Mutex
	archives       []string
	archiveTime    time.Duration
	archivesKilled int
}

func (r *crashRun) budget() int { return r.kills * newPerGate * mostPerGroup / groupSize * 9 / 10 }

func (r *crashRun) killAndCheck(newHost func() host) {
	r.write("pay.yaml", fmt.Sprintf(crashManifest, mostPerGroup))
	r.write("pay.cedar", fmt.Sprintf("permit (principal, action, resource) when { context.counters.pay_24h < %d };", r.budget()))
	var hosts sync.WaitGroup
	for seed := range uint64(3) {
		h, random := newHost(), rand.New(rand.NewPCG(1, seed))
		hosts.Go(func() {
			for turn := int(r.started.Add(1)); turn <= r.kills && !r.Failed(); turn = int(r.started.Add(1)) {
				r.killGate(h, random, turn*newPerGate)
				if turn%killsPerArchive == 0 {
					r.killArchive(random)
				}
			}
		})
	}
	hosts.Wait()
	r.check()
}

func upTo(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(most) + 1))
}

func (r *crashRun) killGate(h host, random *rand.Rand, firstID int) {
	gate := r.program(r.binary, slices.Concat([]string{"gate", "--manifest", "pay.yaml"}, h.flags, []string{"--", os.Args[0], "toolserver", "ran"})...)
	gate.Stderr = nil
	in, _ := gate.StdinPipe()
	out, _ := gate.StdoutPipe()
	if err := gate.Start(); err != nil {
		r.Error(err)
		return
	}
	defer func() {
		_ = gate.Process.Kill()
		_ = gate.Wait()
	}()
	if random.IntN(20) == 0 { // while it starts
		sendPayments(in, random, firstID, 0)
		time.Sleep(upTo(random, 30*time.Millisecond))
		return
	}
	answers := bufio.NewScanner(out)
	await := func(count int) {
		for range count {
			if !answers.Scan() {
				r.Error("a gate did not start, or ended by itself")
				return
			}
			if strings.Contains(answers.Text(), "fail_closed") || strings.Contains(answers.Text(), "operations_unavailable") {
				r.refusedByFault.Add(1)
			}
		}
	}
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":"ready","method":"ping"}`)
	await(1)
	if random.IntN(3) == 0 {
		r.faults.Add(1)
		sendPayments(in, random, firstID-newPerGate/2, 100)
		h.setFault(random, gate.Process.Pid, true)
		sendPayments(in, random, firstID, 200)
		await(2 * callsPerGate)
		h.setFault(random, gate.Process.Pid, false)
		firstID += newPerGate / 2
	}
	sendPayments(in, random, firstID, 0)
	await(random.IntN(callsPerGate))
	time.Sleep(upTo(random, time.Millisecond))
}

func sendPayments(to io.Writer, random *rand.Rand, firstID, firstNumber int) {
	for _, i := range random.Perm(callsPerGate) {
		fmt.Fprintf(to, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pay","arguments":{"id":"%d","group":%d}}}`+"\n",
			firstNumber+i, firstID+i, (firstID+i)/groupSize)
	}
}

// killArchive kills the command within the time that it took last, and then has it finish the job.
func (r *crashRun) killArchive(random *rand.Rand) {
	r.archiving.Lock()
	defer r.archiving.Unlock()
	file := fmt.Sprintf("archive-%d.jsonl", len(r.archives))
	args := append([]string{"ledger", "archive", "--before", time.Now().Format(time.RFC3339Nano), "--out", file}, r.flags...)
	killed := r.program(r.binary, args...)
	killed.Stderr = nil
	if err := killed.Start(); err != nil {
		r.Error(err)
		return
	}
	time.Sleep(upTo(random, r.archiveTime))
	_ = killed.Process.Kill()
	_ = killed.Wait()
	if !killed.ProcessState.Exited() {
		r.archivesKilled++
	}
	again, start := r.program(r.binary, args...), time.Now()
	again.Stderr = nil
	// An entry that is dated before the first run may be committed after it. It goes in the next file.
	if said, err := again.CombinedOutput(); err != nil && !strings.Contains(string(said), "it lacks the old entries") {
		r.Errorf("%v: %s", err, said)
	}
	r.archiveTime = time.Since(start)
	if _, err := os.Stat(filepath.Join(r.dir, file)); err == nil {
		r.archives = append(r.archives, file)
	}
}

// recorded are the payments that the archives and the ledger, which must verify together, show as forwarded.
func (r *crashRun) recorded() map[string]bool {
	ids := map[string]bool{}
	collect := func(lines string) {
		for line := range strings.Lines(lines) {
			var entry struct {
				Event     string
				Forwarded bool
				Recorded  struct{ ID string }
			}
			r.must(json.Unmarshal([]byte(line), &entry))
			if entry.Event == ledger.Call && entry.Forwarded {
				ids[entry.Recorded.ID] = true
			}
		}
	}
	verify := append([]string{"ledger", "verify"}, r.flags...)
	for _, file := range r.archives {
		text, err := os.ReadFile(filepath.Join(r.dir, file))
		r.must(err)
		collect(string(text))
		verify = append(verify, "--archive", file)
	}
	collect(r.run(append([]string{"ledger", "entries"}, r.flags...)...))
	r.Log(strings.TrimSpace(r.run(verify...)))
	return ids
}

func (r *crashRun) check() {
	ran, recorded := r.ranOn("ran"), r.recorded()
	runs, perGroup, fullGroups := map[string]int{}, map[int]int{}, 0
	for _, id := range ran {
		number, err := strconv.Atoi(id)
		r.must(err)
		group := number / groupSize
		runs[id]++
		perGroup[group]++
		if runs[id] > 1 || !recorded[id] || perGroup[group] > mostPerGroup {
			r.Errorf("%s: runs %d, recorded %t, runs in its group %d", id, runs[id], recorded[id], perGroup[group])
		}
		if perGroup[group] == mostPerGroup {
			fullGroups++
		}
	}
	r.Logf("%d gates killed, %d with store faults that refused %d calls; %d archives, %d killed; %d payments ran of a budget of %d, %d were recorded, and %d groups reached their limit",
		r.kills, r.faults.Load(), r.refusedByFault.Load(), len(r.archives), r.archivesKilled, len(ran), r.budget(), len(recorded), fullGroups)
	if len(ran) > r.budget() {
		r.Error("the budget was passed")
	}
	if len(ran) < r.kills/2 || fullGroups == 0 || r.refusedByFault.Load() == 0 || r.archives == nil {
		r.Error("too little happened to show anything")
	}
}
