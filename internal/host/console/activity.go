package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const (
	rowsAtOnce  = 50
	maxTaskRows = 500
	// formTime is how a browser's date and time field spells its value.
	formTime = "2006-01-02T15:04"
)

// timeRange is a stretch that ends now. One without a length starts with the ledger.
type timeRange struct {
	name, label string
	length      time.Duration
}

var timeRanges = []timeRange{{"1h", "1 hour", time.Hour}, {"24h", "24 hours", day}, {"7d", "7 days", 7 * day}, {"30d", "30 days", 30 * day}, {"all", "All", 0}}

// activityQuery is the view's part of the URL.
type activityQuery struct{ url.Values }

// With is a link to the first page, with some members changed. An empty value removes one.
func (q activityQuery) With(namesAndValues ...string) string {
	changed := maps.Clone(q.Values)
	changed.Del("before")
	for pair := range slices.Chunk(namesAndValues, 2) {
		changed.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(changed, func(_ string, values []string) bool { return values[0] == "" })
	return "activity?" + changed.Encode()
}

// filter gives the filter, and the name of its range unless it has times of its own.
func (q activityQuery) filter(now time.Time) (f ledger.Filter, rangeName string, err error) {
	f = ledger.Filter{Release: q.Get("agent"), Task: q.Get("task"), Tool: q.Get("tool"), Reason: q.Get("reason")}
	for name, at := range map[string]*time.Time{"from": &f.Since, "to": &f.Until} {
		if text := q.Get(name); text != "" {
			*at, err = time.ParseInLocation(formTime, text, now.Location())
			if err != nil || at.Year() < 1971 || at.Year() > 2200 {
				return f, "", badInput(diag.Quote(text) + " is not a date and a time between the years 1971 and 2200.")
			}
		}
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return f, "", badInput("“From” must be earlier than “To”.")
	}
	if !f.Since.IsZero() || !f.Until.IsZero() {
		return f, "", nil
	}
	rangeName = cmp.Or(q.Get("range"), "24h")
	chosen := slices.IndexFunc(timeRanges, func(r timeRange) bool { return r.name == rangeName })
	if chosen < 0 {
		return f, "", badInput("There is no time range " + diag.Quote(rangeName) + ".")
	}
	if length := timeRanges[chosen].length; length > 0 {
		f.Since = now.Add(-length)
	}
	return f, rangeName, nil
}

// option is one of a few choices, in a list of links or in a form.
type option struct {
	Value, Label string
	IsChosen     bool
}

type activityPage struct {
	Query           activityQuery
	Ranges, Reasons []option
	// Agents and Tools are suggested in the form.
	Agents, Tools []string
	IsFiltered    bool
	IsLedgerEmpty bool
	Archived      string
	Ledger        notice
	Chart         chart
	Rows          []activityRow
	// Older is the link to the next page, or "".
	Older string
}

func (c *Console) activity(r *http.Request) (any, error) {
	now, query := time.Now(), activityQuery{r.URL.Query()}
	filter, rangeName, err := query.filter(now)
	if err != nil {
		return nil, err
	}
	before, _ := strconv.ParseUint(query.Get("before"), 10, 63) // one that cannot be read starts at the newest
	found, err := c.Desk.Entries(filter, int64(before), rowsAtOnce)
	if err != nil {
		return nil, err
	}
	beginning, err := c.Desk.Store.Beginning()
	if err != nil {
		return nil, err
	}
	archived, err := c.archiveNote()
	if err != nil {
		return nil, err
	}
	view := activityPage{
		Query: query, Rows: c.rows(found.Entries), Reasons: reasonOptions(filter.Reason), IsLedgerEmpty: beginning.IsZero() && archived == "", Archived: archived,
		IsFiltered: rangeName == "" || cmp.Or(filter.Release, filter.Task, filter.Tool, filter.Reason) != "",
	}
	for _, r := range timeRanges {
		view.Ranges = append(view.Ranges, option{Value: query.With("range", r.name, "from", "", "to", ""), Label: r.label, IsChosen: r.name == rangeName})
	}
	if found.Older != 0 {
		view.Older = query.With("before", strconv.FormatInt(found.Older, 10))
	}
	view.Agents, view.Tools = c.suggestions(found.Entries)
	if found.Entries != nil {
		first := cmp.Or(filter.Since, beginning, found.Entries[len(found.Entries)-1].At())
		view.Chart, err = c.chart(query, filter, first.Local(), cmp.Or(filter.Until, now))
	}
	view.Ledger = c.verifier.refresh()
	return view, err
}

// archiveNote keeps a person from taking what has been archived for something that never happened. It is "" if nothing has been.
func (c *Console) archiveNote() (string, error) {
	first, err := c.Desk.Store.FirstSeq()
	if err != nil || first == 0 {
		return "", err
	}
	beginning, err := c.Desk.Store.Beginning()
	if beginning.IsZero() {
		return "Earlier calls have been archived, and are not listed.", err
	}
	return "Calls from before " + when(beginning) + " have been archived, and are not listed.", err
}

func (c *Console) suggestions(entries []ledger.Entry) (agents, tools []string) {
	for _, m := range c.Manifests {
		agents, tools = append(agents, m.Release), append(tools, m.ToolNames()...)
	}
	for _, entry := range entries {
		agents, tools = append(agents, entry.ReleaseName), append(tools, string(entry.Tool))
	}
	// A browser's own list could not show what is hidden in a name.
	tidy := func(names []string) []string {
		slices.Sort(names)
		return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || slices.ContainsFunc([]rune(name), isHidden) })
	}
	return tidy(agents), tidy(tools)
}

// activityRow is an entry, in plain words.
type activityRow struct {
	*ledger.Entry
	What notice
	// Why may be empty.
	Why     string
	Details details
}

func (c *Console) rows(entries []ledger.Entry) []activityRow {
	rows := make([]activityRow, len(entries))
	for i := range entries {
		entry := &entries[i]
		rows[i] = activityRow{Entry: entry, What: whatHappened(entry), Details: layOut(entry.Recorded, nil)}
		by := "with key " + shortKey(entry.Approver)
		if c.isOwnKey(entry.Approver) {
			by = "with your key"
		}
		switch {
		case entry.IsCall() && entry.Reason != "ok" && entry.Reason != "approval_required":
			rows[i].Why = plainReason(entry.Reason)
		case entry.Approver == "" || entry.Event == ledger.Outcome:
		case entry.IsCall():
			rows[i].Why = "Approved " + by
		default:
			rows[i].Why = "By a person, " + by
		}
	}
	return rows
}

type taskPage struct {
	ID   string
	Rows []activityRow
	// All is the link to all its entries. It is empty unless there may be more than Rows.
	All      string
	Archived string
}

func (c *Console) task(r *http.Request) (any, error) {
	id := r.FormValue("id")
	entries, err := c.Desk.TaskEntries(id, maxTaskRows)
	if err != nil {
		return nil, err
	}
	archived, err := c.archiveNote()
	view := taskPage{ID: id, Rows: c.rows(entries), Archived: archived}
	if len(entries) == maxTaskRows {
		view.All = activityQuery{url.Values{}}.With("task", id, "range", "all")
	}
	return view, err
}

// taskLink is empty for an id that no URL could hold.
func taskLink(id string) string {
	if id == "" || len(id) > 8<<10 {
		return ""
	}
	return "task?id=" + url.QueryEscape(id)
}
