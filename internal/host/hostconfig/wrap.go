package hostconfig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A local server's command moves to its `args`, after the gate's flags and `--`. A remote server's URL and headers may hold
// secrets, so they move to `env`. The last flag, --wrapped, lists the keys that the entry had, such as "url,headers,type=http".
const (
	wrappedFlag    = "--wrapped"
	urlVariable    = "CLOAKPIPE_UPSTREAM_URL"
	headerVariable = "CLOAKPIPE_UPSTREAM_HEADER_"
	headerFlag     = "--upstream-header"
)

// Gate says how a host starts a gate.
type Gate struct {
	Program, Manifest string
	// Flags are those that are the same for every server.
	Flags []string
	// Captures is the folder for a gate that only watches, or "" for one that enforces.
	Captures string
}

// IsWrapped reports whether Wrap has written the entry.
func (s *Server) IsWrapped() bool { return s.GateWords() != nil }

// GateWords are the gate's own arguments, without the server's command, or nil for an entry that is not wrapped.
func (s *Server) GateWords() []string {
	words := wordsOf(lookup(s.entry, "args"))
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	if len(words) == 0 || words[0] != "gate" || flagValue(words, wrappedFlag) == "" {
		return nil
	}
	return words
}

// Manifest is the one that a wrapped entry's gate enforces, or "".
func (s *Server) Manifest() string { return flagValue(s.GateWords(), "--manifest") }

func flagValue(words []string, flag string) string {
	if i := slices.Index(words, flag); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// Wrap puts the server behind a gate. Of an entry that is wrapped already, it changes only the mode, the manifest, and a program that is gone.
func (s *Server) Wrap(gate Gate) error {
	if !s.IsWrapped() {
		if err := s.check(); err != nil {
			return err
		}
		wrapped := s.clone()
		wrapped.rewrite(gate)
		if undone := wrapped.clone(); undone.Unwrap() != nil || undone.entry.String() != copyOf(s.entry).String() {
			return errors.New("`unwrap` could not give its entry back exactly; write its keys without escapes")
		}
		s.entry.Value = wrapped.entry.Value
	}
	if command := lookup(s.entry, "command"); isGone(textOf(command)) {
		command.Value = hujson.String(gate.Program)
	}
	s.setFlag("--manifest", gate.Manifest)
	if gate.Captures == "" {
		s.removeFlag("--mode")
		s.removeFlag("--capture")
	} else {
		s.setFlag("--mode", "shadow")
		s.setFlag("--capture", gate.Captures)
	}
	return nil
}

// isGone leaves to the host a program that it looks up, or whose path has a variable.
func isGone(program string) bool {
	_, err := os.Stat(program)
	return filepath.IsAbs(program) && !strings.Contains(program, "${") && errors.Is(err, fs.ErrNotExist)
}

func (s *Server) clone() *Server {
	copied := *s
	copied.entry = copyOf(s.entry)
	return &copied
}

func (s *Server) rewrite(gate Gate) {
	words := literals(append([]string{"gate", "--manifest", gate.Manifest, "--server-name", s.Name}, gate.Flags...)...)
	if s.isRemote() {
		words = append(words, s.moveRemote()...)
	} else {
		words = append(words, literals(wrappedFlag, s.keysAmong("command", "args"), "--")...)
		words = append(words, lookup(s.entry, "command").Value.(hujson.Literal))
	}
	lookup(s.entry, "command").Value = hujson.String(gate.Program)
	if lookup(s.entry, "args") == nil {
		addMember(s.entry, "command", "args", new(hujson.Array))
	}
	prependWords(lookup(s.entry, "args"), words)
}

// keysAmong lists those that the entry has.
func (s *Server) keysAmong(keys ...string) string {
	return strings.Join(slices.DeleteFunc(keys, func(key string) bool { return lookup(s.entry, key) == nil }), ",")
}

// moveRemote turns `url` into `command` and `headers` into `env`, and gives the flags that read them from there.
func (s *Server) moveRemote() []hujson.Literal {
	flags, had := literals("--upstream-url", "env:"+urlVariable), s.keysAmong("url", "headers", "env")
	if transport := lookup(s.entry, "type"); transport != nil {
		had += ",type=" + textOf(transport)
		transport.Value = hujson.String("stdio")
	}
	for i, header := range membersOf(lookup(s.entry, "headers")) {
		variable := headerVariable + strconv.Itoa(i+1)
		flags = append(flags, literals(headerFlag, nameOf(header)+": env:"+variable)...)
		header.Name.Value = hujson.String(variable)
	}
	switch {
	case lookup(s.entry, "headers") != nil:
		rename(s.entry, "headers", "env")
	case lookup(s.entry, "env") == nil:
		addMember(s.entry, "url", "env", &hujson.Object{AfterExtra: hujson.Extra(" ")})
	}
	prependMember(lookup(s.entry, "env"), urlVariable, lookup(s.entry, "url").Value)
	rename(s.entry, "url", "command")
	return append(flags, literals(wrappedFlag, had)...)
}

func (s *Server) args() *hujson.Array { return lookup(s.entry, "args").Value.(*hujson.Array) }

// setFlag puts a new flag before --wrapped, and lays it out as that is.
func (s *Server) setFlag(flag, value string) {
	args, words := s.args(), s.GateWords()
	switch current := flagValue(words, flag); current {
	case value:
	case "":
		at := slices.Index(words, wrappedFlag)
		args.Elements = slices.Insert(args.Elements, at, spaced(literals(flag, value), spacingLike(args.Elements[at].BeforeExtra))...)
	default:
		args.Elements[slices.Index(words, flag)+1].Value = hujson.String(value)
	}
}

// removeFlag also finds one that somebody has written as --flag=value, which would keep the gate in shadow mode.
func (s *Server) removeFlag(flag string) {
	args, words := s.args(), s.GateWords()
	for i, word := range slices.Backward(words) {
		if word == flag && i+1 < len(words) {
			args.Elements = slices.Delete(args.Elements, i, i+2)
			words = words[:i]
		} else if strings.HasPrefix(word, flag+"=") {
			args.Elements = slices.Delete(args.Elements, i, i+1)
			words = words[:i]
		}
	}
}
