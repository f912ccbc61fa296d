package events

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASilentWebhookHoldsUpNothing(t *testing.T) {
	silent, working := receive(t, hang), receive(t, statuses(204))
	var log bytes.Buffer
	d, registry := newQuickDispatcher(t, Config{Webhooks: []string{silent.url, working.url, working.url}}, &log)
	d.Start(nil)
	d.Emit(denial())
	d.Emit(denial())
	eventually(t, "the second webhook got both", func() bool { return silent.count() == 1 && counted(t, registry, "webhook-2", "delivered") == 2 })
	for range queueSize + 9 {
		d.senders[0].destination.offer(denial())
	}
	d.Close()
	same(t, []int{counted(t, registry, "webhook-1", "dropped"), working.count()}, []int{10, 2})
	if text := log.String(); !strings.Contains(text, "destination=webhook-1 lost=1035") || strings.Contains(text, "SECRET") {
		t.Error(text)
	}
}

func TestClosingDeliversWhatIsQueued(t *testing.T) {
	r, path := receive(t, statuses(503, 204)), filepath.Join(t.TempDir(), "events")
	d, _ := newQuickDispatcher(t, Config{Webhooks: []string{r.url}, LogFile: path}, io.Discard)
	d.Emit(denial())
	d.Emit(denial())
	d.Start(nil)
	d.Close()
	text, err := os.ReadFile(path)
	must(t, err)
	same(t, []any{r.count(), string(text)}, []any{3, strings.Repeat(string(r.posts[0].body)+"\n", 2)})
}

func TestTheLogSurvivesRotationAndHalfALine(t *testing.T) {
	l := &logFile{path: filepath.Join(t.TempDir(), "events")}
	defer l.close()
	line, _ := encode(denial())
	must(t, os.WriteFile(l.path, []byte(`{"sch`), 0o600))
	must(t, l.write(t.Context(), denial()))
	must(t, os.Rename(l.path, l.path+".1"))
	must(t, l.write(t.Context(), denial()))
	old, _ := os.ReadFile(l.path + ".1")
	current, _ := os.ReadFile(l.path)
	same(t, []string{string(old), string(current)}, []string{"{\"sch\n" + string(line) + "\n", string(line) + "\n"})
	checkFailure(t, (&logFile{path: filepath.Join(l.path, "below")}).check(), "cannot write events to")
}

// oneRequest is an outbox whose first Finish fails.
type oneRequest struct {
	dueAt             time.Time
	isDone, hasFailed bool
}

func (o *oneRequest) claim(string) (*Claim, error) {
	if o.isDone || time.Now().Before(o.dueAt) {
		return nil, nil
	}
	return &Claim{Event: Sample(), Finish: func(retryAt time.Time) error {
		if !o.hasFailed {
			o.hasFailed = true
			return errors.New("busy")
		}
		o.dueAt, o.isDone = retryAt, retryAt.IsZero()
		return nil
	}}, nil
}

func TestARequestForApprovalOutlastsAnOutageAndIsSentOnce(t *testing.T) {
	for _, answers := range [][]int{{204}, {500, 500, 500, 500, 500, 500, 500, 204}, {404}} {
		r, outbox := receive(t, statuses(answers...)), &oneRequest{}
		d, _ := newQuickDispatcher(t, Config{Webhooks: []string{r.url}}, io.Discard)
		d.senders[0].webhook.timing.poll = time.Millisecond
		d.Start(outbox.claim)
		eventually(t, "every answer was given", func() bool { return r.count() >= len(answers) })
		d.Close()
		same(t, []any{r.count(), outbox.isDone}, []any{len(answers), answers[0] != 404})
	}
}
