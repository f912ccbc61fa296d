// Package template parses and renders `idempotency_key`, a text with placeholders such as `{ticket_id}/{sha256(body)}`.
package template

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The words of the language.
const (
	TaskPrefix = "task."
	Hash       = "sha256"
)

// Template is text with placeholders.
type Template struct {
	text string
	// Placeholders are those that are well formed, from left to right.
	Placeholders []*Placeholder
}

// Placeholder stands for a value of the call or of the task context.
type Placeholder struct {
	// Span takes in the braces.
	Span source.Span
	// Path leaves out the TaskPrefix.
	Path             lang.Path
	FromTask, Hashed bool
}

// Render gives the key, or else the leftmost placeholder that has no value.
func (t *Template) Render(arguments, task jsonval.Object) (key string, missing *Placeholder) {
	var rendered strings.Builder
	done := 0
	for _, placeholder := range t.Placeholders {
		values := arguments
		if placeholder.FromTask {
			values = task
		}
		value, present := jsonval.Lookup(values, placeholder.Path.Names)
		if !present {
			return "", placeholder
		}
		rendered.WriteString(t.text[done:placeholder.Span.Start])
		rendered.WriteString(placeholder.Render(value))
		done = placeholder.Span.End
	}
	return rendered.String() + t.text[done:], nil
}

// Render is the text that stands for a value.
func (p *Placeholder) Render(value jsonval.Value) string {
	text, isString := value.(string)
	if !isString {
		text = string(jsonval.Canonical(value))
	}
	if !p.Hashed {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
