package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

func logCommand(f *storeFlags) *cobra.Command {
	var filter ledger.Filter
	command := &cobra.Command{
		Use: "log", Short: "Print the entries for people, the newest last",
		Example: "  cloakpipe ledger log --since yesterday --task t-1042", Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			out := bufio.NewWriter(command.OutOrStdout())
			err := f.eachMatch(filter, func(entry ledger.Entry, _ string) error {
				_, err := fmt.Fprintln(out, logLine(entry))
				return err
			})
			return cmp.Or(err, out.Flush())
		},
	}
	addFilterFlags(command.Flags(), &filter)
	return command
}

func logLine(e ledger.Entry) string {
	parts := []string{e.At().Local().Format(time.DateTime), fmt.Sprintf("#%d", e.Seq), fmt.Sprintf("%-9s", whatHappened(e)), logWord(cmp.Or(string(e.Tool), "-"))}
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, name+"="+logWord(value))
		}
	}
	if e.IsCall() && e.Reason != "ok" {
		add("reason", e.Reason)
		add("path", string(e.Path))
	}
	if e.Mode != "enforce" {
		add("mode", e.Mode)
	}
	add("agent", e.ReleaseName)
	add("task", string(e.TaskID))
	add("by", e.Approver)
	if e.Event == ledger.Reconcile {
		add("outcome", string(e.Outcome))
	}
	if e.Outcome == ledger.Unknown || e.Event == ledger.Reconcile {
		add("operation", string(e.OperationID))
	}
	if e.Recorded != nil {
		parts = append(parts, diag.Printable(string(e.Recorded)))
	}
	return strings.Join(parts, "  ")
}

// logWord quotes text that could pass for several of a line's parts.
func logWord(text string) string {
	if strings.ContainsAny(text, ` ="{\`) || diag.Printable(text) != text {
		return fmt.Sprintf("%q", text)
	}
	return text
}

func whatHappened(e ledger.Entry) string {
	switch {
	case e.Event == ledger.Outcome:
		return logWord(string(e.Outcome))
	case e.Event != ledger.Call:
		words := map[string]string{ledger.Replay: "replayed", ledger.Approve: "approved", ledger.Deny: "denied", ledger.Reconcile: "settled", ledger.Forget: "forgot"}
		return cmp.Or(words[e.Event], logWord(e.Event))
	case e.Forwarded:
		return "forwarded"
	case e.Decision == "require_approval":
		return "asked"
	}
	return "refused"
}

func addFilterFlags(flags *pflag.FlagSet, filter *ledger.Filter) {
	flags.Var(moment{at: &filter.Since}, "since", "only entries from this time on: a date, a time, today, yesterday, or an age such as 2h")
	flags.Var(moment{at: &filter.Until, isEnd: true}, "until", "only entries before this time; a day is included whole")
	flags.StringVar(&filter.Release, "release", "", "only entries of the release with this `NAME`")
	flags.StringVar(&filter.Task, "task", "", "only entries of the task with this `ID`")
	flags.StringVar(&filter.Tool, "tool", "", "only entries of the tool with this `NAME`")
}

// moment is a flag that takes a time. A day stands for its start, or if isEnd for its end.
type moment struct {
	at    *time.Time
	isEnd bool
}

func (m moment) Type() string { return "time" }

func (m moment) String() string {
	if m.at.IsZero() {
		return ""
	}
	return m.at.Format(time.RFC3339)
}

func (m moment) Set(text string) (err error) {
	*m.at, err = parseMoment(strings.TrimSpace(text), m.isEnd, time.Now())
	return err
}

// parseMoment reads a time without a zone in that of now.
func parseMoment(text string, isEnd bool, now time.Time) (time.Time, error) {
	if age, wrong := duration.Parse(text); wrong == nil {
		return now.Add(-age), nil
	}
	if strings.EqualFold(text, "now") {
		return now, nil
	}
	today := now.Format(time.DateOnly)
	text = strings.NewReplacer("TODAY", today, "YESTERDAY", now.AddDate(0, 0, -1).Format(time.DateOnly), " ", "T").Replace(strings.ToUpper(text))
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		if isEnd {
			return day.AddDate(0, 0, 1), nil
		}
		return day, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, whole := range []string{text, today + "T" + text} {
			if at, err := time.ParseInLocation(layout, whole, now.Location()); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, errors.New("a date such as 2026-03-31, a time such as 14:30 or 2026-03-31T14:30:00Z, now, today, yesterday, or an age such as 2h")
}
