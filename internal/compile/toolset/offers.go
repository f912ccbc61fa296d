package toolset

import (
	"errors"
	"fmt"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Offers are what a server has besides tools. Each is an item of its list, as the server wrote it. They are not pinned.
type Offers struct {
	Resources, Templates, Prompts []jsonval.Object
	// Refusals are the server's errors for lists that it says it has.
	Refusals []error
}

// offerList is one of the lists of Offers.
type offerList struct {
	method, capability string
	// member is the one of a result that holds the items.
	member string
	items  *[]jsonval.Object
}

// Some servers answer a list without declaring its capability, and others ignore a method that they do not know.
const undeclaredListTimeout = time.Second

func (c *client) listOffers(l *Listing) error {
	var undeclared []offerList
	for _, list := range []offerList{
		{"resources/list", "resources", "resources", &l.Resources},
		{"resources/templates/list", "resources", "resourceTemplates", &l.Templates},
		{"prompts/list", "prompts", "prompts", &l.Prompts},
	} {
		if !c.declares(list.capability) {
			undeclared = append(undeclared, list)
			continue
		}
		err := c.eachPage(list.method, l.adder(list))
		if errors.As(err, new(refusal)) {
			l.Refusals = append(l.Refusals, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", list.method, err)
		}
	}
	// These come last, since giving up on one ends the connection.
	for _, list := range undeclared {
		timeout := time.AfterFunc(undeclaredListTimeout, func() { c.end(nil) })
		_ = c.eachPage(list.method, l.adder(list)) // the server has promised nothing
		timeout.Stop()
	}
	return nil
}

func (l *Listing) adder(list offerList) func(result string) error {
	return func(result string) error {
		page, err := l.parse(result)
		items, _ := objectOf(page)[list.member].(jsonval.Array)
		for _, item := range items {
			*list.items = append(*list.items, objectOf(item))
		}
		return err
	}
}
