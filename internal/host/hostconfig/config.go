// Package hostconfig reads the file in which an MCP host lists its servers, and puts those behind gates and takes them out again.
// An edit changes only the tokens that it must, and the edited entry holds all that is needed to undo it.
package hostconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// maxBrackets bounds the nesting, since the parser recurses without a limit of its own.
const maxBrackets = 100_000

// Config is a host's configuration. Edits to its Servers change it in memory.
type Config struct {
	// Servers are in the order of the file.
	Servers []*Server

	file *source.File
	root hujson.Value
}

// Server is one entry of `mcpServers` or `servers`.
type Server struct {
	Name string

	entry *hujson.Value
	host  host
	// fault is why the entry's place in the file rules out any edit, or nil.
	fault error
}

// Parse reads JSON with comments and trailing commas. The file's path, which must be absolute, tells which host it is for.
func Parse(file *source.File) (*Config, error) {
	if why, isUnreadable := diag.Unreadable(file, diag.Syntax); isUnreadable {
		return nil, errors.New(why.Message)
	}
	switch {
	case strings.TrimSpace(file.Text) == "":
		return nil, errors.New("it is empty")
	case file.Edited(file.Text).Saved != file.Saved:
		return nil, errors.New("it has a line that ends in a lone carriage return, or broken UTF-16; save it as UTF-8, with LF or CRLF")
	case strings.Count(file.Text, "[")+strings.Count(file.Text, "{") > maxBrackets:
		return nil, fmt.Errorf("it has more than %d opening brackets", maxBrackets)
	}
	root, err := hujson.Parse([]byte(file.Text + "\n")) // the parser takes no comment without a line end
	if err != nil {
		return nil, syntaxError(err)
	}
	c := &Config{file: file, root: root}
	if lookup(&root, "mcpServers") == nil && lookup(&root, "servers") == nil && lookup(&root, "projects") == nil {
		return nil, errors.New("it has neither `mcpServers` nor `servers`")
	}
	for _, member := range membersOf(&root) {
		switch key := nameOf(member); key {
		case "mcpServers", "servers":
			c.addServers(&member.Value, hostOf(file.Path, key), nil)
		case "projects":
			for _, project := range membersOf(&member.Value) {
				fault := fmt.Errorf("it is set for the project %s alone; move it to that project's .mcp.json", diag.Quote(nameOf(project)))
				c.addServers(lookup(&project.Value, "mcpServers"), host{}, fault)
			}
		}
	}
	c.findSharedNames()
	return c, nil
}

// syntaxError leaves out the text that the parser quotes, which may be a secret.
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, isLiteral := strings.Cut(message, "invalid literal"); isLiteral {
		message = place + `this is not JSON; a string needs double quotes, and each \ in it is written \\`
	}
	return errors.New(message)
}

func (c *Config) addServers(list *hujson.Value, of host, fault error) {
	for _, member := range membersOf(list) {
		c.Servers = append(c.Servers, &Server{Name: nameOf(member), entry: &member.Value, host: of, fault: fault})
	}
}

func (c *Config) findSharedNames() {
	first := map[string]*Server{}
	for _, server := range c.Servers {
		switch other := first[server.Name]; {
		case server.fault != nil:
		case other == nil:
			first[server.Name] = server
		case !server.IsWrapped():
			server.fault = errors.New("two entries have this name; remove or rename one")
			if !other.IsWrapped() {
				other.fault = server.fault
			}
		}
	}
}

// Saved is the file's bytes, with the edits so far.
func (c *Config) Saved() string {
	return c.file.Edited(strings.TrimSuffix(string(c.root.Pack()), "\n")).Saved
}

// Folder is the project that the configuration is for, or else the folder that it is in.
func (c *Config) Folder() string { return hostOf(c.file.Path, "").folder }

// IsDisabled reports whether the host is told not to start the server.
func (s *Server) IsDisabled() bool {
	return kindOf(lookup(s.entry, "disabled")) == 't' || kindOf(lookup(s.entry, "enabled")) == 'f'
}
