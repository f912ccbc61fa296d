// Package toolset holds what a server says of its tools: their definitions, and the lock that pins them.
package toolset

import (
	"errors"
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
)

// Definition is the part of a tool that is pinned.
type Definition jsonval.Object

var pinned = []string{"name", "description", "inputSchema", "annotations"}

// Tools are one server's, by name.
type Tools map[string]Definition

// Hash identifies the definition.
func (d Definition) Hash() string { return jsonval.Digest(jsonval.Canonical(jsonval.Object(d))) }

// Name is the tool's.
func (d Definition) Name() string { return textOf(d["name"]) }

// Description is "" if there is none.
func (d Definition) Description() string { return textOf(d["description"]) }

// Annotations are the server's hints, or nil.
func (d Definition) Annotations() jsonval.Object { return objectOf(d["annotations"]) }

// Arguments is the input schema.
func (d Definition) Arguments() Schema { return Schema{root: d["inputSchema"]}.At(d["inputSchema"]) }

func textOf(value jsonval.Value) string {
	text, _ := value.(string)
	return text
}

func objectOf(value jsonval.Value) jsonval.Object {
	object, _ := value.(jsonval.Object)
	return object
}

// DefinitionOf reads one item of a `tools/list` result.
func DefinitionOf(tool jsonval.Value) (Definition, error) {
	d := Definition{}
	for _, name := range pinned {
		if value, has := objectOf(tool)[name]; has {
			d[name] = value
		}
	}
	switch {
	case d.Name() == "":
		return nil, errors.New("a tool has no name")
	case jsonval.Overflows(jsonval.Object(d)):
		return nil, fmt.Errorf("the tool %s holds a number beyond a float64", diag.Quote(d.Name()))
	}
	return d, nil
}

// Past these limits a server is taken to page for ever.
const (
	maxPages = 1000
	maxBytes = 4 * source.MaxSize
)

// Listing gathers the pages of `tools/list`. The zero value is ready.
type Listing struct {
	Tools Tools
	// Order has the names as the server lists them.
	Order   []string
	cursors map[string]bool
	bytes   int
}

// Add takes a page's result, and gives the cursor of the next, or "".
func (l *Listing) Add(result string) (cursor string, err error) {
	if l.bytes += len(result); l.bytes > maxBytes {
		return "", fmt.Errorf("the list of tools is larger than %d MiB", maxBytes>>20)
	}
	page, err := jsonval.Parse(result)
	if err != nil {
		return "", errors.New("the list of tools is not JSON, or has a duplicate member or half a character")
	}
	return l.add(page)
}

func (l *Listing) add(page jsonval.Value) (cursor string, err error) {
	if l.Tools == nil {
		l.Tools, l.cursors = Tools{}, map[string]bool{}
	}
	cursor = textOf(objectOf(page)["nextCursor"])
	if next := objectOf(page)["nextCursor"]; next != nil && rule.TypeOf(next) != rule.String {
		return "", errors.New("its nextCursor is no string, so the rest of the list cannot be asked for")
	}
	if l.cursors[cursor] || len(l.cursors) == maxPages {
		return "", fmt.Errorf("the list of tools does not end: a cursor came twice, or there are over %d pages", maxPages)
	}
	l.cursors[cursor] = true
	tools, isList := objectOf(page)["tools"].(jsonval.Array)
	if !isList {
		return "", errors.New(`it is no result of tools/list, which reads {"tools": […]}`)
	}
	for _, tool := range tools {
		d, err := DefinitionOf(tool)
		switch earlier := l.Tools[d.Name()]; {
		case err != nil:
			return "", err
		case earlier == nil:
			l.Tools[d.Name()], l.Order = d, append(l.Order, d.Name())
		case earlier.Hash() != d.Hash():
			return "", fmt.Errorf("two different tools are named %s", diag.Quote(d.Name()))
		}
	}
	return cursor, nil
}

// Saved reads a result from a file, which may hold the whole response or only the list.
func Saved(value jsonval.Value) (*Listing, error) {
	if list, isList := value.(jsonval.Array); isList {
		value = jsonval.Object{"tools": list}
	} else if result, isResponse := objectOf(value)["result"]; isResponse {
		value = result
	}
	listing := &Listing{}
	cursor, err := listing.add(value)
	if cursor != "" {
		return nil, errors.New("it has a nextCursor, and so is only one page; put all the tools in one list, or ask the server itself")
	}
	return listing, err
}
