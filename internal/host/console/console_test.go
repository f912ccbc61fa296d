package console

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// fixture is a console that serves, on a database of its own.
type fixture struct {
	*testing.T
	store         *store.Store
	key, signer   *keys.Private
	url, database string
}

func start(t *testing.T) fixture {
	folder := t.TempDir()
	f, keyPath := fixture{T: t, key: keys.Generate(), database: filepath.Join(folder, "gate.db")}, filepath.Join(folder, "gate.key")
	signer, err := keys.ReadOrCreate(keyPath)
	f.must(err)
	f.store, err = store.Open(store.Locations{store.Operations: f.database, store.Ledger: f.database}, store.Options{Create: true})
	f.must(err)
	f.signer = signer
	f.must(f.store.ClaimLedger(signer, false))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	c, ended := New(Config{Desk: operator.Desk{Store: f.store, Key: f.key}, SigningKey: keyPath}), make(chan error)
	f.url = c.URL(listener.Addr())
	go func() { ended <- c.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		f.must(<-ended)
		f.store.Close()
	})
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// ask makes a call wait, as a gate does. change may spoil it.
func (f fixture) ask(amount int, change func(*store.Approval)) {
	arguments := jsonval.Object{"amount": jsonval.FromFloat(float64(amount)), "iban": "SECRET"}
	recipients, err := keys.NewRecipients([]keys.Public{f.key.Public})
	f.must(err)
	release := jsonval.Digest(nil)
	a := store.Approval{
		Call:    approval.Call{Release: release, Tool: "pay", TaskID: "t", Fingerprint: decision.ExactFingerprint(release, "pay", arguments)},
		Request: approval.Request{Keys: []string{f.key.ID}},
	}
	a.Encrypted, err = recipients.Encrypt(jsonval.Exact(arguments))
	f.must(err)
	if change != nil {
		change(&a)
	}
	f.must(f.store.Do(store.Operations, func(tx *store.Tx) {
		a.Ask(tx.Now, nil, []byte("{}"))
		tx.PutApproval(a)
	}))
}

func (f fixture) record(entries ...ledger.Entry) {
	f.must(f.store.Do(store.Ledger, func(tx *store.Tx) {
		for _, entry := range entries {
			tx.Append(entry)
		}
	}))
}

// send gets a path, or posts a form to it.
func (f fixture) send(path string, form url.Values, headers ...string) (*http.Response, string) {
	f.Helper()
	base, _ := url.Parse(f.url)
	target, err := base.Parse(path)
	f.must(err)
	request, err := http.NewRequest(map[bool]string{true: "GET", false: "POST"}[form == nil], target.String(), strings.NewReader(form.Encode()))
	f.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	f.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.must(err)
	return response, string(body)
}

func (f fixture) expect(path string, form url.Values, status int, parts ...string) string {
	f.Helper()
	response, body := f.send(path, form)
	if response.StatusCode != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) }) {
		f.Errorf("%s: got %d, want %d with %q:\n%s", path, response.StatusCode, status, parts, body)
	}
	return body
}

func cardIDs(html string) (ids []string) {
	for _, match := range regexp.MustCompile(`data-id="([^"]+)"`).FindAllStringSubmatch(html, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func (f fixture) firstCard() url.Values {
	return url.Values{"id": cardIDs(f.expect("", nil, 200))[:1]}
}

// awaitState reads the stream until a state passes a test.
func (f fixture) awaitState(passes func(state) bool) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, f.url+"events", nil)
	response, err := http.DefaultClient.Do(request)
	f.must(err)
	defer response.Body.Close()
	var last state
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
			f.must(json.Unmarshal([]byte(data), &last))
			if passes(last) {
				return
			}
		}
	}
	f.Fatalf("the last state was %+v", last)
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	f := start(t)
	f.ask(1, nil)
	card := f.firstCard()
	own, _ := url.Parse(f.url)
	for path, form := range map[string]url.Values{
		"": nil, "activity": nil, "events": nil, "changes/waiting": nil, "static/console.js": nil, "approve": card, "deny": card, "reconcile": card,
	} {
		for _, request := range [][]string{
			{"/" + path}, {"/wrong/" + path}, {strings.TrimSuffix(own.Path, "/") + "x/" + path},
			{path, "Host", "evil.example"}, {path, "Host", "127.0.0.1.evil.example:" + own.Port()}, {path, "Host", "localhost.evil.example"},
			{path, "Origin", "http://evil.example"}, {path, "Origin", "null"}, {path, "Origin", "http://127.0.0.1:1"},
		} {
			response, body := f.send(request[0], form, request[1:]...)
			if response.StatusCode != http.StatusForbidden || strings.Contains(body, strings.Trim(own.Path, "/")) {
				t.Errorf("%q: %d %s", request, response.StatusCode, body)
			}
		}
	}
	for _, request := range [][]string{{"", "Host", "localhost:9", "Origin", "http://localhost:9"}, {"", "Host", "[::1]:9"}, {strings.TrimSuffix(own.Path, "/")}} {
		response, body := f.send(request[0], nil, request[1:]...)
		policy := response.Header.Get("Content-Security-Policy")
		if len(cardIDs(body)) != 1 || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%q: %d, %s\n%s", request, response.StatusCode, policy, body)
		}
	}
	f.expect("approve?"+card.Encode(), nil, http.StatusMethodNotAllowed)
}

func TestOfManyDecisionsOneCounts(t *testing.T) {
	f := start(t)
	f.ask(1, nil)
	card, answers := f.firstCard(), make([]string, 8)
	var people sync.WaitGroup
	for i := range answers {
		people.Go(func() { answers[i] = f.expect([]string{"approve", "deny"}[i%2], card, 200) })
	}
	people.Wait()
	if all := strings.Join(answers, ""); strings.Count(all, `"You `) != 1 || strings.Count(all, "Your answer was not used. This was already") != 7 {
		t.Error(answers)
	}
	f.awaitState(func(s state) bool { return s.Waiting == 0 && s.Entries == 1 })
}

func TestACardSaysWhyItsArgumentsAreMissing(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(*store.Approval)
		says, button string
	}{
		"whole":     {nil, "SECRET", ">Approve<"},
		"too large": {func(a *store.Approval) { a.Request.IsTooLarge, a.Encrypted = true, nil }, "over 1 MiB", ">Approve unread<"},
		"other key": {func(a *store.Approval) { a.Request.Keys = []string{"another"} }, "does not trust your key", ""},
		"swapped":   {func(a *store.Approval) { a.Fingerprint = jsonval.Digest(nil) }, "not those of this call", ""},
		"no task":   {func(a *store.Approval) { a.TaskID = "" }, "belongs to none", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.ask(1, c.change)
			html := f.expect("", nil, 200, c.says, c.button)
			if c.button != "" {
				f.expect("approve", f.firstCard(), 200, "You approved")
				return
			}
			if strings.Contains(html, `formaction="approve"`) || name != "no task" && strings.Contains(html, "SECRET") {
				t.Error(html)
			}
			f.expect("approve", f.firstCard(), http.StatusConflict, "problem")
			f.expect("deny", f.firstCard(), 200, "You denied")
		})
	}
}

func TestCardsFollowAsOthersEnd(t *testing.T) {
	f := start(t)
	for amount := range cardsAtOnce + 3 {
		f.ask(amount, nil)
	}
	inView, all := cardIDs(f.expect("", nil, 200, "<span>3</span> more", "<title>(28) ")), cardIDs(f.expect("?show=50", nil, 200))
	f.expect("deny", url.Values{"id": {inView[1]}, "reason": {"No.\u202e"}}, 200)
	var changes cardChanges
	f.must(json.Unmarshal([]byte(f.expect("changes/waiting?"+url.Values{"id": inView}.Encode(), nil, 200)), &changes))
	if !slices.Equal(cardIDs(string(changes.Added)), all[cardsAtOnce:][:1]) || changes.Others != 2 || len(changes.Ended) != 1 ||
		!strings.HasSuffix(changes.Ended[inView[1]].Text, `“No.\u202e”`) {
		t.Errorf("%+v", changes)
	}
}

func TestBadInputGetsASentenceAndChangesNothing(t *testing.T) {
	f := start(t)
	f.ask(1, nil)
	id := f.firstCard().Get("id")
	f.expect("deny", url.Values{"id": {id}, "reason": {strings.Repeat("é", operator.MaxReasonLength+1)}}, 409, "at most 2000 characters")
	f.expect("deny", url.Values{"id": {id}, "reason": {strings.Repeat("x", maxBodyBytes)}}, 400, "too large")
	f.expect("reconcile", url.Values{"id": {id}}, 400, "Choose whether")
	for _, other := range []string{"", "%", id[:64], id[:65], id + "0"} {
		f.expect("approve", url.Values{"id": {other}}, 200, "not used")
	}
	f.expect("activity?from=soon", nil, 400, "is not a date")
	f.expect("activity?from=2026-03-02T00:00&to=2026-03-01T00:00", nil, 400, "must be earlier")
	f.expect("activity?range=1y", nil, 400, "no time range")
	f.expect("activity", nil, 200, "No calls yet")
	f.expect("task?id=%00", nil, 200, "nothing on this task")
	if f.firstCard().Get("id") != id {
		t.Error("the call has changed")
	}
}

func TestActivityCountsAndPages(t *testing.T) {
	f := start(t)
	var entries []ledger.Entry
	for hours := 119; hours >= 0; hours-- {
		at := time.Now().Add(-time.Duration(hours)*time.Hour - 30*time.Minute)
		entries = append(entries, ledger.Entry{Event: ledger.Call, Decision: "allow", Reason: "ok", Tool: ledger.Optional(fmt.Sprint("tool-", hours)), Time: ledger.Timestamp(at)})
	}
	f.record(entries...)
	hoursAgo := func(hours time.Duration) string { return time.Now().Add(-hours * time.Hour).Format(formTime) }
	for query, count := range map[string]int{
		"": 24, "range=1h": 1, "range=7d": 120, "range=all": 120, "range=all&tool=tool-77": 1, "from=" + hoursAgo(10) + "&to=" + hoursAgo(7): 3,
		"from=1971-01-01T00:00&to=2200-01-01T00:00": 120,
	} {
		html := f.expect("activity?"+query, nil, 200, fmt.Sprintf("<b>%d</b> allowed", count))
		if rows := strings.Count(html, `<td class="time">`); rows != min(count, rowsAtOnce) {
			t.Errorf("%s has %d rows", query, rows)
		}
	}
	f.expect("activity?range=all", nil, 200, "before=70", ">tool-49<")
	f.expect("activity?range=all&before=70", nil, 200, "before=20", ">tool-50<")
	f.expect("activity?tool=tool-77", nil, 200, "Nothing matches")
}

func TestADamagedLedgerIsReportedAndStillShown(t *testing.T) {
	f := start(t)
	entry := ledger.Entry{Event: ledger.Call, Decision: "allow", Reason: "ok", Tool: "read"}
	f.record(entry, entry, entry)
	f.expect("activity", nil, 200)
	f.awaitState(func(s state) bool { return s.Ledger.Tone == good && strings.Contains(s.Ledger.Text, "3 entries") })
	beside, err := sql.Open("sqlite", f.database)
	f.must(err)
	defer beside.Close()
	_, err = beside.Exec(`UPDATE ledger SET entry = 'junk' WHERE seq = 1`)
	f.must(err)
	f.expect("activity?range=all", nil, 200, "<b>2</b> allowed")
	f.awaitState(func(s state) bool { return s.Ledger.Tone == bad && strings.Contains(s.Ledger.Text, "from entry 1 on") })

	_, err = beside.Exec(`DROP TABLE approvals`)
	f.must(err)
	f.awaitState(func(s state) bool { return strings.Contains(s.Problem, "Cannot use the database") })
	f.expect("", nil, http.StatusServiceUnavailable, "Cannot use the database")
}

func TestAnUnknownOperationHasItsShownAndRecordedArguments(t *testing.T) {
	f := start(t)
	call := store.Call{Entry: ledger.Entry{Recorded: []byte(`{"order":"A-1042"}`)}, Shown: []byte(`{"amount":317}`)}
	f.must(f.store.Do(store.Operations, func(tx *store.Tx) {
		tx.Update(store.Operation{ID: "op-1", Tool: "pay", State: store.Unknown, ArgumentsHash: []byte("hash"), Call: call})
	}))
	f.expect("unknown", nil, 200, ">A-1042<", ">317<")
}

func TestOnlyAServerThatWasNamedIsMentioned(t *testing.T) {
	f := start(t)
	for i, server := range []string{"shop", "default"} {
		entry := ledger.Entry{Server: server}
		f.ask(i, func(a *store.Approval) { a.Request.Entry = entry })
		f.must(f.store.Do(store.Operations, func(tx *store.Tx) {
			tx.Update(store.Operation{ID: fmt.Sprint(i), Tool: "pay", State: store.Unknown, ArgumentsHash: []byte("hash"), Call: store.Call{Entry: entry}})
		}))
	}
	for _, view := range []string{"", "unknown"} {
		if html := f.expect(view, nil, 200, ">shop<"); strings.Contains(html, ">default<") {
			t.Error(html)
		}
	}
}

func TestArchivedCallsAreNotTakenForNone(t *testing.T) {
	f := start(t)
	entry := ledger.Entry{Event: ledger.Call, Decision: "allow", Reason: "ok", Tool: "read", TaskID: "t"}
	f.record(entry)
	f.ask(1, nil)
	expectNote := func(note string) {
		for _, view := range []string{"", "activity", "task?id=t"} {
			if html := f.expect(view, nil, 200, note); strings.Contains(html, "No calls yet") || note == "" && strings.Contains(html, "have been archived") {
				t.Error(html)
			}
		}
	}
	expectNote("")
	_, err := operator.Archive(f.store, f.signer, time.Now().Add(time.Hour), filepath.Join(t.TempDir(), "old.jsonl"))
	f.must(err)
	expectNote("Earlier calls have been archived")
	f.record(entry)
	expectNote("Calls from before")
}

func TestAChangeOfKeyIsNamedAsAPossibleCause(t *testing.T) {
	f := start(t)
	entry := ledger.Entry{Event: ledger.Call, Decision: "allow", Reason: "ok", Tool: "read"}
	f.record(entry)
	f.must(f.store.ClaimLedger(keys.Generate(), true))
	f.record(entry)
	f.expect("activity", nil, 200)
	f.awaitState(func(s state) bool {
		return s.Ledger.Tone == bad && strings.HasPrefix(s.Ledger.Text, "From entry 1 on") && strings.Contains(s.Ledger.Text, "key was changed")
	})
}

func TestViewsWorkWhileALongLedgerIsIndexed(t *testing.T) {
	f := start(t)
	f.record(slices.Repeat([]ledger.Entry{{Event: ledger.Call, Decision: "allow", Reason: "ok", Tool: "read"}}, 4100)...)
	desk, notices := operator.Desk{Store: f.store}, 0
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	f.must(desk.CatchUp(ctx, func() {
		notices++
		f.expect("activity", nil, 200, "<b>4,100</b> allowed")
		stop()
	}))
	if wasBehind, err := f.store.ExtendIndex(); notices != 1 || !wasBehind {
		t.Errorf("it gave %d notices, or did not stop: %v", notices, err)
	}
	f.must(desk.CatchUp(t.Context(), func() { t.Error("a whole index was said to be behind") }))
}
