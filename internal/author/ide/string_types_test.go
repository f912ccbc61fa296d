package ide

import (
	"slices"
	"strings"
	"testing"
)

func TestCompletionOfStringTypes(t *testing.T) {
	for written, want := range map[string]string{
		"{ type: path, ‸ }":                  "under except",
		"{ type: url, ‸ }":                   "under hosts schemes",
		"{ domains: [a.b], ‸ }":              "",
		"{ except: [a], ‸ }":                 "under",
		"{ type: string, ‸ }":                "",
		"{ type: command, ‸ }":               "commands",
		`{ type: path, under: ["{‸"] }`:      "task.taskId task.ticket.id task.ticket.tags",
		`{ under: ["{task.ticket.‸}/out"] }`: "taskId ticket.id ticket.tags",
	} {
		eachLineEnd(t, want, withTask(tool("args:\n  a: "+written)), func(t *testing.T, f *fixture) {
			var got []string
			for _, offer := range f.document.Complete(f.offset) {
				if offer.Kind != KindKey || slices.Contains(strings.Fields("under except hosts schemes domains commands"), offer.Label) {
					got = append(got, offer.Label)
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("in %s: %q", written, got)
			}
		})
	}
}

func TestHoverOnStringTypes(t *testing.T) {
	for written, want := range map[string]string{
		"‸a: { under: [/srv], except: [.git] }":           "must not match `.git`.\n- For example, `/srv/notes.txt` passes.",
		"‸a: { under: [/srv], pattern: '.*[.]md' }":       "For example, `/srv/.md` passes.",
		"‸a: { under: ['{task.w}'] }":                     "`/tasks/w/notes.txt` passes if the task context is",
		"‸a: { hosts: ['*.go.dev'], under: [/doc] }":      "at any subdomain of `go.dev`.",
		"‸a: { items: { type: email } }":                  "For example, `name@example.com` passes.",
		"‸a: { commands: ['git diff *'] }":                "For example, `git diff` passes.",
		"a: { under: ['{task.tick‸et.id}/out'] }":         "In `task-context.json` it is `1`",
		"a: { type: path, under: ['/s‸rv'], min_len: 1 }": "the folders that it must be in",
	} {
		eachLineEnd(t, want, withTask(tool("args:\n  "+written)), func(t *testing.T, f *fixture) {
			if got, _ := f.document.Hover(f.offset); !strings.Contains(got, want) {
				t.Errorf("on %s: %s", written, got)
			}
		})
	}
}
