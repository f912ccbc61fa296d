package ledger

import (
	"errors"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

func TestTheFirstFaultAmongManyBatchesIsReported(t *testing.T) {
	const entriesPerBatch, count = 4, 18
	key, head, errUnread := keys.Generate(), Start, errors.New("unread")
	var chain []string
	for range count {
		line, _ := extend(&head, Entry{Reason: strings.Repeat("x", batchBytes/entriesPerBatch)}, key)
		chain = append(chain, string(line))
	}
	for _, each := range []struct{ broken, unread int }{{count, count}, {count, 9}, {1, count}, {1, 5}, {8, 9}, {9, 8}, {count - 1, count}} {
		read, visited := 0, 0
		span, err := Walk(func(visit func(string) error) error {
			for ; read < each.unread; read++ {
				line := chain[read]
				if read == each.broken {
					line = " " + line[1:]
				}
				if err := visit(line); err != nil {
					return err
				}
			}
			return errUnread
		}, []keys.Public{key.Public}, func(Head) { visited++ })
		whole := min(each.broken, each.unread)
		broken, isBreak := errors.AsType[*Break](err)
		isRight := errors.Is(err, errUnread)
		if each.broken < each.unread {
			isRight = isBreak && broken.Seq == int64(whole)
		}
		if !isRight || span.Count() != int64(whole) || visited != whole || read > whole+2*entriesPerBatch {
			t.Errorf("%+v: %v, with %d whole, %d visited and %d read", each, err, span.Count(), visited, read)
		}
	}
}
