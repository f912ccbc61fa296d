package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

type evalFlags struct {
	callFlags
	time, before string
	counters     []string
	json         bool
}

func evalCommand() *cobra.Command {
	f := evalFlags{callFlags: callFlags{isDecided: true}}
	command := &cobra.Command{
		Use:   "eval --manifest FILE --tool NAME",
		Short: "Say what the gate would decide for one call",
		Long: "Say what the gate would decide for one call, and which lines decide it. Nothing is started or stored.\n" +
			"Under a rule with `type: path`, it follows the links on this machine's disk.\n" +
			"It needs no taskId, and notes on stderr where the gate would.\n" +
			"The exit status is 0 only if the call is allowed.",
		Example: `  cloakpipe eval --manifest cloakpipe.manifest.yaml --task-context task-context.json \` + "\n" +
			`    --tool issue_refund --args '{"ticket_id": "T-1042", "amount": 250}'`,
		Args: takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			verdict, err := f.decide(command)
			if err != nil {
				return err
			}
			if f.json {
				err = render.Value(command.OutOrStdout(), verdict)
			} else {
				_, err = fmt.Fprint(command.OutOrStdout(), describeVerdict(verdict, paletteFor(os.Stdout)))
			}
			if err == nil && verdict.Outcome != decision.Allow {
				return errRejected
			}
			return err
		},
	}
	flags := command.Flags()
	f.addTo(flags)
	flags.StringArrayVar(&f.counters, "counter", nil, "set one of the policy's counters, as `TOOL_1h=N` or TOOL_24h=N; the others are 0")
	flags.StringVar(&f.before, "before", "", "the task's earlier calls, as a list of {tool, args, result, approved}: `JSON` text if it starts with [, and else a file")
	flags.StringVar(&f.time, "time", "", "the call's `TIME`, such as 2027-01-04T09:30:00Z (default now)")
	flags.BoolVar(&f.json, "json", false, "print the verdict as JSON")
	return command
}

func (f *evalFlags) decide(command *cobra.Command) (verdict decision.Verdict, err error) {
	at := time.Now()
	if f.time != "" {
		at, err = time.Parse(time.RFC3339, strings.ToUpper(f.time))
		if err != nil {
			return verdict, usagef("--time takes a date, a time and a zone, such as 2027-01-04T09:30:00Z, not %s", diag.Quote(f.time))
		}
	}
	call, err := f.read(command)
	if err != nil {
		return verdict, err
	}
	counts, err := parseCounters(f.counters, call.release.Manifest)
	if err != nil {
		return verdict, err
	}
	task := call.decider.Simulate(call.Task, counts, at)
	task.FollowLinks = disk.FollowLinks
	if command.Flags().Changed("before") {
		if err := runEarlier(task, f.before); err != nil {
			return verdict, err
		}
	}
	verdict = task.Decide(call.Tool, call.Arguments)
	if use := useOfTaskID(call.decider, call.release.Manifest.Tool(call.Tool), verdict); use != "" && decision.TaskID(call.Task) == "" {
		fmt.Fprintf(command.ErrOrStderr(), "note: the gate would also need a taskId in the task context, %s; without one it refuses the call as task_context_missing\n", use)
	}
	return verdict, nil
}

// runEarlier makes the calls of --before. If one is refused, there is no such past, and so no call to decide.
func runEarlier(task *decision.Simulation, given string) error {
	list, err := readJSON("--before", given, "[")
	if err != nil {
		return err
	}
	steps, err := decision.ParseSteps(list)
	if err != nil {
		return fmt.Errorf("--before: %w", err)
	}
	for i, step := range steps {
		verdict, passes := task.Run(step)
		if passes {
			continue
		}
		fmt.Fprint(os.Stderr, describeVerdict(verdict, paletteFor(os.Stderr)))
		if verdict.Outcome == decision.RequireApproval {
			return fmt.Errorf(`--before: earlier call %d needs approval; if a person gave it, add "approved": true`, i+1)
		}
		return fmt.Errorf("--before: earlier call %d is refused", i+1)
	}
	return nil
}

// useOfTaskID says what a gate needs a call's taskId for, or is "" if it needs none. A verdict leaves that out, since eval stores nothing.
func useOfTaskID(decider *decision.Decider, tool *manifest.Tool, verdict decision.Verdict) string {
	switch {
	case verdict.Outcome == decision.Deny:
		return ""
	case decision.NeedsTaskID(tool):
		return "to tell a retry of this side effect from a new call"
	case decider.UsesTaskHistory(tool), tool.Sources != nil:
		return "to keep the task's history"
	case verdict.Outcome == decision.RequireApproval:
		return "to tie an approval to its task"
	}
	return ""
}

func parseCounters(settings []string, m *manifest.Manifest) (decision.Counts, error) {
	counters := map[policy.Counter]int64{}
	for _, setting := range settings {
		equals := strings.LastIndexByte(setting, '=')
		counter, isCounter := policy.ParseCounter(setting[:max(equals, 0)])
		count, err := strconv.ParseInt(setting[equals+1:], 10, 64)
		if !isCounter || err != nil || count < 0 {
			return nil, usagef("--counter takes TOOL_1h=N or TOOL_24h=N, with a whole number from 0 up, not %s", diag.Quote(setting))
		}
		if m.Tool(counter.Tool) == nil {
			return nil, fmt.Errorf("--counter %s: the manifest declares no tool %s", setting, diag.Quote(counter.Tool))
		}
		counters[counter] = count
	}
	return counters, nil
}

var outcomeColours = map[decision.Outcome]render.Colour{
	decision.Allow: render.Green, decision.Deny: render.Red, decision.RequireApproval: render.Yellow,
}

func describeVerdict(verdict decision.Verdict, palette render.Palette) string {
	headline := verdict.Tool
	if verdict.Reason != "" {
		headline += ": " + string(verdict.Reason)
	}
	if verdict.Path != "" {
		headline += " at " + verdict.Path
	}
	var details []string
	for _, ground := range verdict.Grounds {
		details = append(details, fmt.Sprintf("%s:%d: %s", render.Path(ground.File.Path), ground.File.LineOf(ground.Span.Start)+1, ground.ForAuthor()))
	}
	if verdict.Hint != "" {
		details = append(details, "hint: "+verdict.Hint)
	}
	if len(verdict.Approvers) > 0 {
		details = append(details, "approvers: "+strings.Join(verdict.Approvers, ", "))
	}
	if verdict.Fingerprint != "" {
		details = append(details, "fingerprint: "+verdict.Fingerprint)
	}
	if verdict.IdempotencyKey != nil {
		details = append(details, "idempotency key: "+*verdict.IdempotencyKey)
	}
	var text strings.Builder
	fmt.Fprintln(&text, palette.Paint(outcomeColours[verdict.Outcome], string(verdict.Outcome)), diag.Printable(headline))
	for _, detail := range details {
		fmt.Fprintln(&text, " ", diag.Printable(detail))
	}
	return text.String()
}
