package mcp

import "strconv"

// The methods of resources, prompts and tasks that a gate looks into.
const (
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	GetPrompt     = "prompts/get"
	ListPrompts   = "prompts/list"
	Complete      = "completion/complete"
	GetTask       = "tasks/get"
	GetTaskResult = "tasks/result"
	UpdateTask    = "tasks/update"
	CancelTask    = "tasks/cancel"
	ListTasks     = "tasks/list"
	// TaskStatus is how a server tells of a task up to 2025-11-25, and TaskChanged from then on.
	TaskStatus  = "notifications/tasks/status"
	TaskChanged = "notifications/tasks"
)

// ResourceSubscriptions is the member of a subscriptions/listen filter that holds URIs.
const ResourceSubscriptions = "resourceSubscriptions"

// ElicitationRequired is the code of an error that asks the user to visit a URL first.
const ElicitationRequired = -32042

// ParseError is the code of the error for a message that is not JSON.
const ParseError = -32700

// ErrorCode is that of a response's error, or 0.
func ErrorCode(response Object) int {
	code, _ := strconv.Atoi(string(Members(response.Get("error")).Get("code")))
	return code
}
