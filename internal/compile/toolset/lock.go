package toolset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// What a lock is called, and its one server if that has no name.
const (
	LockName      = "cloakpipe.tools.lock"
	DefaultServer = "default"
	lockSchema    = "cloakpipe.tools-lock/v1"
)

// Lock pins the tools of one server or several. The zero value is empty.
type Lock struct {
	// Hashes are by server, and then by tool.
	Hashes map[string]map[string]string
	// Definitions are those that the lock has and that fit their hashes, by server.
	Definitions map[string]Tools
	// IsAltered is true if its digest is not that of its hashes, as after an edit or a merge.
	IsAltered bool

	// file is what it was read from, or nil.
	file *source.File
}

// ParseLock reads a lock's file.
func ParseLock(file *source.File) (*Lock, error) {
	if why, isUnreadable := diag.Unreadable(file, diag.Syntax); isUnreadable {
		return nil, errorAt(file, why.Span.Start, why.Message)
	}
	value, err := jsonval.Parse(file.Text)
	document := objectOf(value)
	schema := textOf(document["schema"])
	switch {
	case err != nil:
		return nil, syntaxError(file)
	case schema == "":
		return nil, errorInMember(file, "schema", "it names no `schema`, which must be "+lockSchema)
	case schema != lockSchema:
		return nil, errorInMember(file, "schema", fmt.Sprintf("its schema is %s, and this cloakpipe reads %s", diag.Quote(schema), lockSchema))
	case objectOf(document["servers"]) == nil:
		return nil, errorInMember(file, "servers", "it has no `servers`")
	}
	l := &Lock{Hashes: map[string]map[string]string{}, Definitions: map[string]Tools{}, file: file}
	for server, hashes := range objectOf(document["servers"]) {
		l.Hashes[server] = map[string]string{}
		for name, hash := range objectOf(hashes) {
			l.Hashes[server][name] = textOf(hash)
			saved, _ := jsonval.Lookup(document, []string{"definitions", server, name})
			if d, err := DefinitionOf(saved); err == nil && d.Hash() == hash {
				if l.Definitions[server] == nil {
					l.Definitions[server] = Tools{}
				}
				l.Definitions[server][name] = d
			}
		}
	}
	l.IsAltered = document["digest"] != jsonval.Digest(jsonval.Canonical(l.hashed()))
	return l, nil
}

// Pin replaces one server's part.
func (l *Lock) Pin(server string, tools Tools) {
	if l.Hashes == nil {
		l.Hashes, l.Definitions = map[string]map[string]string{}, map[string]Tools{}
	}
	l.Hashes[server], l.Definitions[server] = map[string]string{}, tools
	for name, d := range tools {
		l.Hashes[server][name] = d.Hash()
	}
}

func (l *Lock) hashed() jsonval.Object {
	servers := jsonval.Object{}
	for server, hashes := range l.Hashes {
		tools := jsonval.Object{}
		for name, hash := range hashes {
			tools[name] = hash
		}
		servers[server] = tools
	}
	return jsonval.Object{"schema": lockSchema, "servers": servers}
}

// Text is the lock's file, sorted and indented for review.
func (l *Lock) Text() ([]byte, error) {
	hashed, definitions := l.hashed(), jsonval.Object{}
	for server, tools := range l.Definitions {
		saved := jsonval.Object{}
		for name, d := range tools {
			saved[name] = jsonval.Object(d)
		}
		definitions[server] = saved
	}
	text := jsontext.Value(fmt.Appendf(nil, `{"schema":%q,"servers":%s,"digest":%q,"definitions":%s}`,
		lockSchema, jsonval.Canonical(hashed["servers"]), jsonval.Digest(jsonval.Canonical(hashed)), jsonval.Canonical(definitions)))
	if err := text.Indent(jsontext.WithIndent("  ")); err != nil {
		return nil, err
	}
	// What cannot be read again must not be written.
	saved := jsonval.Inert(string(text)) + "\n"
	if _, err := ParseLock(source.New(LockName, saved)); err != nil {
		return nil, fmt.Errorf("the server's tools do not fit in a lock: %w", err)
	}
	return []byte(saved), nil
}

// Servers are the names of its servers, sorted.
func (l *Lock) Servers() []string { return slices.Sorted(maps.Keys(l.Hashes)) }

// Names are the tools of a server, or of all for "", sorted.
func (l *Lock) Names(only string) (names []string) {
	for server, hashes := range l.Hashes {
		if only == "" || server == only {
			names = slices.AppendSeq(names, maps.Keys(hashes))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Find reports whether a server, or any for "", has a tool. The definition is nil if the lock lacks it, or two servers differ on it.
func (l *Lock) Find(only, name string) (d Definition, isListed bool) {
	var first string
	for server, hashes := range l.Hashes {
		hash, has := hashes[name]
		switch {
		case !has || only != "" && server != only:
		case isListed && hash != first:
			return nil, true
		case d == nil:
			d, first, isListed = l.Definitions[server][name], hash, true
		}
	}
	return d, isListed
}

// Validate says why a lock that was read from a file is of no use for any server, or is nil.
func (l *Lock) Validate() error {
	switch {
	case l.IsAltered:
		return errorInMember(l.file, "digest", "its digest is not that of its tools, as after an edit or a merge; pin them again")
	case len(l.Hashes) == 0:
		return errorInMember(l.file, "servers", "it has no server; pin one")
	}
	return nil
}

// CanVouchFor says why the lock cannot be used to check a server, or is nil.
func (l *Lock) CanVouchFor(server string) error {
	switch {
	case l.IsAltered:
		return l.Validate()
	case l.Hashes[server] == nil:
		return fmt.Errorf("it has no server %s, but %s; --server-name picks one", diag.Quote(server), cmp.Or(diag.QuotedList(l.Servers(), "and"), "none"))
	}
	return nil
}
