package hostconfig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// This file says which entries a gate can stand in for.

// The values of `type` that hosts use for the two transports that a gate speaks.
var (
	localTypes  = []string{"stdio", "local"}
	remoteTypes = []string{"http", "streamable-http", "streamableHttp"}
)

// hostFeatures are the keys that make a host do what it would not do for a server behind a gate.
var hostFeatures = map[string]string{
	"oauth":          "the host signs in to it, which a gate cannot do",
	"auth":           "the host signs in to it, which a gate cannot do",
	"headersHelper":  "the host runs a program for its headers, which a gate cannot do",
	"sandboxEnabled": "the gate would be inside its sandbox, where it cannot keep its records",
}

var kindNames = map[hujson.Kind]string{'"': "a string", '[': "a list", '{': "an object"}

// kinds are what the keys that this package reads must hold.
var kinds = map[string]hujson.Kind{"type": '"', "command": '"', "url": '"', "cwd": '"', "envFile": '"', "args": '[', "env": '{', "headers": '{'}

func (s *Server) isRemote() bool { return lookup(s.entry, "url") != nil }

// check is for an entry that is not wrapped.
func (s *Server) check() error {
	switch {
	case s.fault != nil:
		return s.fault
	case kindOf(s.entry) != '{':
		return errors.New("its entry is not an object")
	case strings.TrimSpace(s.Name) == "" || strings.HasPrefix(s.Name, "-") || strings.Contains(s.Name, "${"):
		return errors.New("its name is blank, starts with `-` or holds `${`, and so cannot be a gate's argument; rename it")
	}
	return cmp.Or(s.checkMembers(), s.checkTransport())
}

func (s *Server) checkMembers() error {
	seen := map[string]bool{}
	for _, member := range membersOf(s.entry) {
		key, kind := nameOf(member), kindOf(&member.Value)
		switch {
		case hostFeatures[key] != "" && kind != 'f' && kind != 'n':
			return fmt.Errorf("with `%s` %s", key, hostFeatures[key])
		case kinds[key] == 0:
		case seen[key]:
			return fmt.Errorf("it has `%s` twice", key)
		case kinds[key] != kind:
			return fmt.Errorf("its `%s` is not %s", key, kindNames[kinds[key]])
		}
		seen[key] = true
	}
	if slices.ContainsFunc(elementsOf(lookup(s.entry, "args")), func(arg hujson.Value) bool { return kindOf(&arg) != '"' }) {
		return errors.New("one of its `args` is not a string")
	}
	for _, header := range membersOf(lookup(s.entry, "headers")) {
		if kindOf(&header.Value) != '"' {
			return fmt.Errorf("its header %s is not a string", diag.Quote(nameOf(header)))
		}
	}
	return nil
}

func (s *Server) checkTransport() error {
	has := func(key string) bool { return lookup(s.entry, key) != nil }
	transport, known := textOf(lookup(s.entry, "type")), localTypes
	if s.isRemote() {
		known = remoteTypes
	}
	switch {
	case s.isRemote() && (has("command") || has("args")):
		return errors.New("it has both a command and a `url`")
	case !s.isRemote() && textOf(lookup(s.entry, "command")) == "":
		return errors.New("it has neither a `command` nor a `url`")
	case has("type") && !slices.Contains(known, transport):
		return fmt.Errorf("its `type` is %s, and a gate speaks stdio to a `command` and Streamable HTTP to a `url`", diag.Quote(transport))
	case s.isRemote() && has("headers") && has("env"):
		return errors.New("it has both `headers` and `env`; remove `env`, which no remote server gets")
	}
	return nil
}

// HasOwnGate reports whether the entry starts a gate that somebody has set up by hand.
func (s *Server) HasOwnGate() bool {
	command, words := textOf(lookup(s.entry, "command")), wordsOf(lookup(s.entry, "args"))
	program := strings.TrimSuffix(command[strings.LastIndexAny(command, `/\`)+1:], ".exe")
	return !s.IsWrapped() && program == "cloakpipe" && len(words) > 0 && (words[0] == "gate" || words[0] == "mcp-proxy")
}
