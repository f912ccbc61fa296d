// Package toolset holds what a server says of its tools, resources and prompts, and the lock that pins the tools.
package toolset

import (
	"errors"
	"fmt"
	"maps"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Definition is the part of a tool that is pinned, and its output schema, which a lock keeps only for the editor.
type Definition jsonval.Object

var pinned = []string{"name", "description", "inputSchema", "annotations"}

// Tools are one server's, by name.
type Tools map[string]Definition

const outputSchema = "outputSchema"

// Hash identifies the pinned part.
func (d Definition) Hash() string { return jsonval.Digest(jsonval.Canonical(d.pinnedPart())) }

func (d Definition) pinnedPart() jsonval.Object {
	part := maps.Clone(d)
	delete(part, outputSchema)
	return jsonval.Object(part)
}

// Name is the tool's.
func (d Definition) Name() string { return textOf(d["name"]) }

// Description is "" if there is none.
func (d Definition) Description() string { return textOf(d["description"]) }

// Annotations are the server's hints, or nil.
func (d Definition) Annotations() jsonval.Object { return objectOf(d["annotations"]) }

// Arguments is the input schema.
func (d Definition) Arguments() Schema { return Schema{root: d["inputSchema"]}.At(d["inputSchema"]) }

// Result is the output schema.
func (d Definition) Result() Schema { return Schema{root: d[outputSchema]}.At(d[outputSchema]) }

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
	if schema := objectOf(objectOf(tool)[outputSchema]); schema != nil && !jsonval.Overflows(schema) {
		d[outputSchema] = schema
	}
	return d, nil
}

// Past this limit a server is taken to page for ever.
const maxBytes = 4 * source.MaxSize

// Listing gathers the pages of a server's lists. The zero value is ready.
type Listing struct {
	Tools Tools
	// Order has the names as the server lists them.
	Order []string
	Offers
	bytes int
}

func (l *Listing) parse(result string) (jsonval.Value, error) {
	l.bytes += len(result)
	if l.bytes > maxBytes {
		return nil, fmt.Errorf("the list is larger than %d MiB", maxBytes>>20)
	}
	page, err := jsonval.Parse(result)
	if err != nil {
		return nil, errors.New("the list is not JSON, or has a duplicate member or half a character")
	}
	return page, nil
}

// Add takes one page's result of `tools/list`.
func (l *Listing) Add(result string) error {
	page, err := l.parse(result)
	if err != nil {
		return err
	}
	return l.add(page)
}

func (l *Listing) add(page jsonval.Value) error {
	if l.Tools == nil {
		l.Tools = Tools{}
	}
	tools, isList := objectOf(page)["tools"].(jsonval.Array)
	if !isList {
		return errors.New(`it is no result of tools/list, which reads {"tools": […]}`)
	}
	for _, tool := range tools {
		d, err := DefinitionOf(tool)
		earlier := l.Tools[d.Name()]
		switch {
		case err != nil:
			return err
		case earlier == nil:
			l.Tools[d.Name()] = d
			l.Order = append(l.Order, d.Name())
		case earlier.Hash() != d.Hash():
			return fmt.Errorf("two different tools are named %s", diag.Quote(d.Name()))
		}
	}
	return nil
}

// Saved reads a result from a file, which may hold the whole response or only the list.
func Saved(value jsonval.Value) (*Listing, error) {
	if list, isList := value.(jsonval.Array); isList {
		value = jsonval.Object{"tools": list}
	} else if result, isResponse := objectOf(value)["result"]; isResponse {
		value = result
	}
	if objectOf(value)["nextCursor"] != nil {
		return nil, errors.New("it has a nextCursor, and so is only one page; put all the tools in one list, or ask the server itself")
	}
	listing := &Listing{}
	return listing, listing.add(value)
}

// Server is what one server has listed, with its name in the lock.
type Server struct {
	Name string
	*Listing
}
