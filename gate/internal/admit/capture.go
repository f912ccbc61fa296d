package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/recorder"
)

// This file hands requests and results to the recorder, for `--capture`.

// captured is what a tool call's result needs to be captured.
type captured struct {
	// tool is its name on the server.
	tool string
	// number is 0 for a call that only continues an earlier one.
	number int
}

func (a *Admitter) openCapture() (err error) {
	if a.config.CaptureFolder != "" {
		a.recorder, err = recorder.Open(a.config.CaptureFolder, a.config.ServerName, a.operationKey, a.log)
	}
	return err
}

// capture records a request as it arrived, unless no manifest could let it pass.
func (t *Ticket) capture(request Request) {
	to := t.admitter.recorder
	if to == nil || request.Objection.Reason != "" {
		return
	}
	call := capture.Call{Method: request.Method, Name: request.Name, Arguments: t.arguments, Task: request.Task}
	switch request.Kind {
	case ToolCall:
		t.captured = &captured{tool: request.Name}
		if request.RequestState == nil && !request.HasInput {
			t.captured.number = to.Call(call, request.Arguments)
		}
	case Prompt:
		to.Call(call, request.Arguments)
	case ResourceRead, Subscription:
		for _, uri := range request.URIs {
			text, _ := uri.(string)
			to.Call(capture.Call{Method: capture.ReadResource, Name: text, Task: request.Task}, nil)
		}
	case Method:
		to.Call(capture.Call{Method: request.Method, Task: request.Task}, nil)
	case Unreadable:
	}
}

func (t *Ticket) captureResult(result Result) {
	switch {
	case t.captured == nil, result.Outcome == NeedsInput, result.Outcome == Running:
	case result.Outcome != Succeeded && t.captured.number != 0:
		t.admitter.recorder.Failure(t.captured.number)
	case result.Data != nil && t.entry.TaskID != "":
		if data, err := result.Data(); err == nil {
			t.admitter.recorder.Result(string(t.entry.TaskID), t.captured.tool, data)
		}
	}
}
