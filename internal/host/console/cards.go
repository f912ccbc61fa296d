package console

import (
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
)

// A card is one thing for a person to decide. The script never replaces one: it adds new cards at the end, and marks those that have ended.

const cardsAtOnce = 25

// cardChanges say how the cards differ from those that a page has.
type cardChanges struct {
	Added template.HTML `json:"added"`
	// Ended has what became of each card that is no longer open, by its id.
	Ended map[string]notice `json:"ended"`
	// Others is the number of cards that there is no room for.
	Others int `json:"others"`
	// MoreRoom is the limit for a page that shows more.
	MoreRoom int `json:"-"`
}

// cardSource adds cards to those in view, until limit of them are open.
type cardSource func(inView []string, limit int) (cardChanges, error)

func cardLimit(r *http.Request) int {
	limit, _ := strconv.ParseUint(r.FormValue("show"), 10, 12) // a limit that cannot be read is 0, and a huge one is 4,095
	return max(int(limit), cardsAtOnce)
}

func cardsPage(source cardSource) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		cards, err := source(nil, cardLimit(r))
		cards.MoreRoom = 2 * cardLimit(r)
		return cards, err
	}
}

func cardUpdates(source cardSource) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) { return source(r.URL.Query()["id"], cardLimit(r)) }
}

func (c *Console) renderCards(name string, cards any) (template.HTML, error) {
	var html strings.Builder
	err := c.templates.ExecuteTemplate(&html, name, cards)
	return template.HTML(strings.TrimSpace(html.String())), err
}

// decide makes a person's decision on the card that a request names, and says what became of the card.
func (c *Console) decide(r *http.Request, source cardSource, done notice, act func(id string) error) (notice, error) {
	if err := r.ParseForm(); err != nil {
		return notice{}, badInput("The form is too large, or cannot be read.")
	}
	if c.Desk.Key == nil {
		return notice{}, operator.Refusal("this console only shows, since it was started without an approver's key")
	}
	// A gate may have begun the ledger, or changed its key, since the last decision.
	if operator.SignWith(c.Desk.Store, c.SigningKey) != nil {
		done.Text += " The ledger has no entry for this, since the gate's key is not at hand."
	}
	id := r.PostFormValue("id")
	err := act(id)
	if err == nil {
		return done, nil
	}
	if _, isRefusal := err.(operator.Refusal); isRefusal { //nolint:errorlint // one that is joined to a failure must not hide it
		now, _ := source([]string{id}, 0) // after a failure, the refusal says enough
		if ended, hasEnded := now.Ended[id]; hasEnded {
			return notice{Tone: caution, Text: "Your answer was not used. " + ended.Text}, nil
		}
	}
	return notice{}, err
}
