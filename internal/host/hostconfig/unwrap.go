package hostconfig

import (
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

var errAltered = errors.New("its entry no longer names the server as `wrap` wrote it, so it must be changed back by hand")

// Unwrap undoes Wrap, and keeps what has been changed in the server's own part of the entry since. After an error the entry is as it was.
func (s *Server) Unwrap() error {
	words := s.GateWords()
	if words == nil {
		return nil
	}
	had := strings.Split(flagValue(words, wrappedFlag), ",")
	switch {
	case lookup(s.entry, "command") == nil:
		return errAltered
	case slices.Contains(had, "url"):
		return s.unwrapRemote(words, had)
	}
	args, at := lookup(s.entry, "args"), len(words)+1 // the command follows `--`
	if at >= len(elementsOf(args)) {
		return errAltered
	}
	lookup(s.entry, "command").Value = elementsOf(args)[at].Value
	removeFirstWords(args, at+1)
	if len(elementsOf(args)) == 0 && !slices.Contains(had, "args") {
		removeMember(s.entry, "args")
	}
	return nil
}

func (s *Server) unwrapRemote(words, had []string) error {
	env := lookup(s.entry, "env")
	headers, areFound := headersIn(words, env)
	url := lookup(env, urlVariable)
	if url == nil || !areFound || flagValue(words, "--upstream-url") != "env:"+urlVariable {
		return errAltered
	}
	lookup(s.entry, "command").Value = url.Value
	removeMember(env, urlVariable)
	removeMember(s.entry, "args")
	rename(s.entry, "command", "url")
	s.restoreHeaders(headers, had)
	for _, key := range had {
		if transport, isType := strings.CutPrefix(key, "type="); isType && lookup(s.entry, "type") != nil {
			lookup(s.entry, "type").Value = hujson.String(transport)
		}
	}
	return nil
}

// headersIn gives the name of each header, by the variable that holds it. It reports whether env has them all.
func headersIn(words []string, env *hujson.Value) (names map[string]string, areFound bool) {
	names = map[string]string{}
	for i, word := range words[:len(words)-1] {
		if strings.HasPrefix(word, headerFlag) {
			name, variable, isVariable := strings.Cut(words[i+1], ": env:")
			if !isVariable || lookup(env, variable) == nil {
				return nil, false
			}
			names[variable] = name
		}
	}
	return names, true
}

// restoreHeaders turns `env` back into `headers`. A variable that somebody has added stays one, so that it is not sent to the server.
func (s *Server) restoreHeaders(names map[string]string, had []string) {
	env := lookup(s.entry, "env")
	if len(names) == 0 && !slices.Contains(had, "headers") {
		if len(membersOf(env)) == 0 && !slices.Contains(had, "env") {
			removeMember(s.entry, "env")
		}
		return
	}
	variables := copyOf(env)
	for _, member := range membersOf(variables) {
		if names[nameOf(member)] == "" {
			removeMember(env, nameOf(member))
		}
	}
	for _, member := range membersOf(env) {
		variable := nameOf(member)
		removeMember(variables, variable)
		member.Name.Value = hujson.String(names[variable])
	}
	rename(s.entry, "env", "headers")
	if len(membersOf(variables)) > 0 {
		addMember(s.entry, "headers", "env", variables.Value)
	}
}
