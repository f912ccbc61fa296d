package replay

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const rules = `{ release: r, version: v, policy: p.cedar, tools: {
  search: { server: shop, name: find, args: { n: &n { type: integer, max: 9, required: true } }, marks: [private] },
  refund: { args: { n: { one_of_result: [{ tool: search, path: id }] } } },
  close: { args: { n: *n }, after: [search] },
  post: { args: { n: *n }, when_marked: [{ marks: [private] }] },
  spend: { args: { n: *n }, limits: [{ sum: n, max: 8, per: task }, { sum: n, max: 10, per: 1h }] },
  ping: { args: { n: *n } },
  write: { args: { n: *n }, effect: write },
  once: { args: { n: *n }, effect: write, idempotency_key: '{task.day}' },
  ask: { args: { n: *n }, approval: {}, marks: [private] } } }`

const policies = `permit (principal, action, resource); forbid (principal, action == Action::"ping", resource) when { context.counters.ping_1h >= 1 };`

// A call is its minute, task, tool, n and verdict. After a tool, ! says that it failed, and ^ that a result of find has held n.
func TestAReplayKeepsTheHistoryThatAGateWould(t *testing.T) {
	release, err := workspace.LoadRelease(files.Buffers{FS: disk.FS, Open: map[string]*source.File{"m.yaml": source.New("m.yaml", rules), "p.cedar": source.New("p.cedar", policies)}}, "m.yaml")
	if err != nil || release.HasErrors() {
		t.Fatal(err, release.Reports)
	}
	for _, calls := range []string{
		"0 a find 10 argument_invalid, 0 a refund^ 1 scope_mismatch, 0 a find 1 allow, 0 a refund^ 1 allow, 0 a refund 2 scope_mismatch, 0 a search 1 undeclared_tool",
		"0 a find! 1 allow, 0 a close 1 prerequisite_missing, 0 a post 1 flow_blocked, 0 b post 1 allow, 0 a find 1 allow, 0 a close 1 allow, 0 b close 1 prerequisite_missing",
		"0 a spend 6 allow, 1 a spend 3 limit_exceeded, 2 b spend 5 limit_exceeded, 3 b spend 4 allow, 61 c spend 6 allow, 62 d spend 1 limit_exceeded",
		"0 a ping 1 allow, 59 b ping 1 policy_denied, 61 b ping 1 allow",
		"0 a write 1 allow, 9 a write 1 allow, 11 a write 1 already_done, 11 b write 1 allow, 11 b write 2 allow, 11 b write 1 already_done",
		"0 a write! 1 allow, 0 a write 1 reconcile_before_retry, 0 - write 1 task_context_missing",
		"0 a once 1 allow, 99 b once 1 allow, 99 b once 2 operation_conflict",
		"0 a ask 1 approval_required, 0 a post 1 flow_blocked",
	} {
		replay := New(release.Manifest, release.Decider())
		for text := range strings.SplitSeq(calls, ", ") {
			var minute int64
			var task, tool, n, want string
			if _, err := fmt.Sscan(text, &minute, &task, &tool, &n, &want); err != nil {
				t.Fatal(err)
			}
			call := &capture.Call{
				Server: "shop", Method: capture.CallTool, Name: strings.Trim(tool, "!^"), Arguments: jsonval.Object{"n": jsonval.ParseNumber(n)},
				Time: time.Unix(1e9+60*minute, 0), Task: jsonval.Object{"taskId": strings.Trim(task, "-"), "day": "1"}, HasFailed: strings.HasSuffix(tool, "!"),
			}
			if strings.HasSuffix(tool, "^") {
				call.Held = []capture.Note{{Place: capture.Place{Server: "shop", Tool: "find", Path: "id"}, Value: jsonval.ParseNumber(n)}}
			}
			if got := cmp.Or(string(replay.Decide(call).Reason), "allow"); got != want {
				t.Errorf("%s, in %s: %s", text, calls, got)
			}
		}
	}
}
