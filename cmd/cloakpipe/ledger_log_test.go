package main

import (
	"testing"
	"time"
)

func TestATimeIsReadAsPeopleWriteIt(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 30, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string][2]string{
		"2h":                        {"2026-03-01T05:30", "2026-03-01T05:30"},
		"now":                       {"2026-03-01T07:30", "2026-03-01T07:30"},
		"2026-01-31T14:30:00+0530":  {"2026-01-31T09:00", "2026-01-31T09:00"},
		"yesterday":                 {"2026-02-27T22:00", "2026-02-28T22:00"},
		"Today":                     {"2026-02-28T22:00", "2026-03-01T22:00"},
		"2026-01-31":                {"2026-01-30T22:00", "2026-01-31T22:00"},
		"08:15":                     {"2026-03-01T06:15", "2026-03-01T06:15"},
		"yesterday 23:00":           {"2026-02-28T21:00", "2026-02-28T21:00"},
		"2026-01-31 14:30:00":       {"2026-01-31T12:30", "2026-01-31T12:30"},
		"2026-01-31T14:30:00.5Z":    {"2026-01-31T14:30", "2026-01-31T14:30"},
		"2026-01-31T14:30:00-05:00": {"2026-01-31T19:30", "2026-01-31T19:30"},
	} {
		for i, isEnd := range []bool{false, true} {
			if at, err := parseMoment(text, isEnd, now); err != nil || at.UTC().Format("2006-01-02T15:04") != want[i] {
				t.Errorf("%s: got %v and %v, want %s", text, at.UTC(), err, want[i])
			}
		}
	}
	for _, text := range []string{"", "2", "2026-02-30", "31.01.2026", "25:00"} {
		if at, err := parseMoment(text, false, now); err == nil {
			t.Errorf("%q was read as %v", text, at)
		}
	}
}
