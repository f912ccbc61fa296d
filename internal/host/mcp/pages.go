package mcp

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// maxPages stops a server that makes up a new cursor for every page.
const maxPages = 10_000

// EachPage asks for a list, page by page, and visits each result. An empty `nextCursor` is a cursor: only an absent or null one ends the list.
func EachPage(ask func(params Object) (result jsontext.Value, err error), params Object, visit func(result jsontext.Value) error) error {
	seen := map[string]bool{}
	for range maxPages {
		result, err := ask(params)
		if err != nil {
			return err
		}
		if err := visit(result); err != nil {
			return err
		}
		next := Members(result).Get("nextCursor")
		if next == nil || next.Kind() == 'n' {
			return nil
		}
		cursor, isString := String(next)
		if !isString {
			return errors.New("the server's `nextCursor` is not a string")
		}
		if seen[cursor] {
			return errors.New("the server gave the same `nextCursor` twice, so its list would never end")
		}
		seen[cursor] = true
		params = params.With("cursor", next)
	}
	return fmt.Errorf("the server's list has not ended after %d pages", maxPages)
}
