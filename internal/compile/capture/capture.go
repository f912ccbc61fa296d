// Package capture is the format in which a gate in shadow mode keeps the requests that it has seen.
//
// A capture is a JSON Lines file for one run of one gate. It has four kinds of line:
//
//	{"capture":1,"server":"files"}                                      the first, with the format's version
//	{"task":{"taskId":"t-1"}}                                           the task context of the calls below it
//	{"call":1,"time":"…","name":"read","arguments":{…},"held":[…]}      a request; any but a tool call also has "method"
//	{"failed":1}                                                        that call did not end in success
package capture

import (
	"path/filepath"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Version is that of the format.
const Version = 1

// Extension ends the name of each capture.
const Extension = ".jsonl"

// MaxSize is the number of bytes at which a gate stops capturing.
const MaxSize = 256 << 20

// FolderBeside is where the captures of a manifest are kept, unless the user names another folder.
func FolderBeside(manifestPath string) string {
	return filepath.Join(filepath.Dir(manifestPath), ".cloakpipe", "captures")
}

// The methods that a manifest has rules for. Subscriptions are captured as reads, since the same rules decide them.
const (
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
)

// Call is one request. All of it but its time and place comes from the agent, and may be hostile.
type Call struct {
	Server, Method string
	// Name is the tool's or the prompt's on that server, or the resource's URI.
	Name string
	// Arguments is nil where they are absent or null.
	Arguments jsonval.Value
	Time      time.Time
	// Task is shared between calls, and is nil without a task context.
	Task jsonval.Object
	// Held are the strings and numbers of the request that an earlier result in its task has held.
	Held []Note
	// HasFailed says that the server answered with an error, or not at all.
	HasFailed bool

	// File and Line say where it was read. Lines count from 1.
	File string
	Line int
}

// Place is a path in the results of a tool, as `one_of_result` spells it. Tool is the name on that server.
type Place struct{ Server, Tool, Path string }

// Note says that a value was at a place.
type Note struct {
	Place
	Value jsonval.Value
}
