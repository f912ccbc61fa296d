package toolfetch

import (
	"errors"
	"fmt"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
)

// offerList is one of the lists of toolset.Offers.
type offerList struct {
	method, capability string
	add                func(result string) error
}

// Some servers answer a list without declaring its capability, and others ignore a method that they do not know.
const undeclaredListTimeout = time.Second

func (c *client) listOffers(l *toolset.Listing) error {
	var undeclared []offerList
	for _, list := range []offerList{
		{"resources/list", "resources", l.AddResources},
		{"resources/templates/list", "resources", l.AddTemplates},
		{"prompts/list", "prompts", l.AddPrompts},
	} {
		if !c.declares(list.capability) {
			undeclared = append(undeclared, list)
			continue
		}
		err := c.eachPage(list.method, list.add)
		if errors.As(err, new(refusal)) {
			l.Refusals = append(l.Refusals, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", list.method, err)
		}
	}
	// These come last, since giving up on one ends the connection.
	for _, list := range undeclared {
		timeout := time.AfterFunc(undeclaredListTimeout, func() { c.end(nil) })
		_ = c.eachPage(list.method, list.add) // the server has promised nothing
		timeout.Stop()
	}
	return nil
}
