package console

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

type unknownCard struct {
	store.ListedOperation
	CardID    string
	Details   details
	CanDecide bool
}

// attemptID differs for each time that an operation was sent, so that an answer about one is not taken for the next.
func attemptID(op store.ListedOperation) string {
	return fmt.Sprintf("%s-%x", op.ID, op.CalledAt.UnixMicro())
}

// knownArguments is a JSON object of the arguments that `show` or `record` names.
func knownArguments(op store.ListedOperation) jsontext.Value {
	all := jsonval.Object{}
	for _, text := range []jsontext.Value{op.Recorded, op.Shown} {
		parsed, _ := jsonval.Parse(string(text)) // either may be nil
		arguments, _ := parsed.(jsonval.Object)
		maps.Copy(all, arguments)
	}
	return jsonval.Exact(all)
}

func (c *Console) unknownCards(inView []string, limit int) (cardChanges, error) {
	all, err := c.Desk.Unknown()
	if err != nil {
		return cardChanges{}, err
	}
	changes := cardChanges{Ended: map[string]notice{}}
	for _, id := range inView {
		changes.Ended[id] = notice{Tone: caution, Text: "This has been settled meanwhile, by someone else or by a late answer."}
	}
	unseen := slices.DeleteFunc(all, func(op store.ListedOperation) bool {
		_, isInView := changes.Ended[attemptID(op)]
		delete(changes.Ended, attemptID(op))
		return isInView
	})
	room := max(0, limit-len(inView)+len(changes.Ended))
	var cards []unknownCard
	for _, op := range unseen[:min(room, len(unseen))] {
		cards = append(cards, unknownCard{ListedOperation: op, CardID: attemptID(op), Details: layOut(knownArguments(op), nil), CanDecide: c.Desk.Key != nil})
	}
	changes.Others = len(unseen) - len(cards)
	changes.Added, err = c.renderCards("unknownCards", cards)
	return changes, err
}

func (c *Console) reconcile(r *http.Request) (any, error) {
	outcome := r.PostFormValue("outcome")
	done, isAnswer := map[string]notice{
		"done":        {Tone: good, Text: "Saved: it happened, and will not be repeated."},
		"not-applied": {Tone: good, Text: "Saved: it did not happen, and the agent may try again."},
	}[outcome]
	if !isAnswer {
		return nil, badInput("Choose whether it happened.")
	}
	return c.decide(r, c.unknownCards, done, func(id string) error {
		all, err := c.Desk.Unknown()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(all, func(op store.ListedOperation) bool { return attemptID(op) == id })
		if at < 0 {
			return operator.Refusal("that operation has been settled already")
		}
		return c.Desk.Reconcile(all[at].ID, outcome == "done")
	})
}
