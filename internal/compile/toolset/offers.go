package toolset

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Offers are what a server has besides tools. Each is an item of its list, as the server wrote it. They are not pinned.
type Offers struct {
	Resources, Templates, Prompts []jsonval.Object
	// Refusals are the server's errors for lists that it says it has.
	Refusals []error
}

// AddResources takes one page's result of `resources/list`.
func (l *Listing) AddResources(result string) error {
	return l.addOffers(&l.Resources, "resources", result)
}

// AddTemplates takes one page's result of `resources/templates/list`.
func (l *Listing) AddTemplates(result string) error {
	return l.addOffers(&l.Templates, "resourceTemplates", result)
}

// AddPrompts takes one page's result of `prompts/list`.
func (l *Listing) AddPrompts(result string) error { return l.addOffers(&l.Prompts, "prompts", result) }

func (l *Listing) addOffers(to *[]jsonval.Object, member, result string) error {
	page, err := l.parse(result)
	items, _ := objectOf(page)[member].(jsonval.Array)
	for _, item := range items {
		*to = append(*to, objectOf(item))
	}
	return err
}
