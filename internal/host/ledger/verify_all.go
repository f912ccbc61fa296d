package ledger

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

const (
	// An entry holds a task's id and a path, which come from files of at most 8 MiB.
	maxLine = 64 << 20
	// batchBytes of lines are checked at once, on all processors.
	batchBytes = 2 << 20
)

// Lines visits the lines of a ledger, or of a part of one, in order.
type Lines func(visit func(line string) error) error

// Walk checks every line, and shows visit the head after each. The error is a *Break if the chain is not whole.
func Walk(lines Lines, trusted []keys.Public, visit func(Head)) (Span, error) {
	span, isFirst := Span{From: Start, To: Start}, true
	// One batch is read while the one before it is checked.
	batches := make(chan []string)
	checking, ctx := errgroup.WithContext(context.Background())
	checking.Go(func() error {
		for batch := range batches {
			for _, l := range parallel.Map(batch, func(line string) link { return linkOf(line, trusted) }) {
				if err := span.follow(l, isFirst); err != nil {
					return err
				}
				isFirst = false
				visit(span.To)
			}
		}
		return nil
	})
	unread := sendBatches(ctx, lines, batches)
	err := cmp.Or(checking.Wait(), unread)
	if errors.Is(err, bufio.ErrTooLong) {
		err = &Break{Seq: span.To.Count, Why: "the line there is too long to be an entry"}
	}
	return span, err
}

// sendBatches also sends the lines that came before an error, since one of them may break the chain first.
func sendBatches(ctx context.Context, lines Lines, batches chan<- []string) error {
	defer close(batches)
	var batch []string
	var size int
	send := func() error {
		select {
		case batches <- batch:
			batch, size = nil, 0
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	err := lines(func(line string) error {
		batch, size = append(batch, line), size+len(line)
		if size < batchBytes {
			return ctx.Err()
		}
		return send()
	})
	return cmp.Or(err, send())
}

// Verify walks the parts of a ledger, the oldest first. Each must go on from the one before, and may overlap it.
// If kept is not "", some entry must have that hash.
func Verify(parts []Lines, trusted []keys.Public, kept string) (whole Span, err error) {
	holdsKept := kept == "" || kept == Start.Hash
	for i, part := range parts {
		joins := i == 0 || whole.To == Start
		span, err := Walk(part, trusted, func(head Head) {
			joins, holdsKept = joins || head == whole.To, holdsKept || head.Hash == kept
		})
		if broken, is := errors.AsType[*Break](err); is {
			broken.Part = i
			if span.To == Start { // its first line does not say where it stands
				broken.Seq = whole.To.Count
			}
		}
		switch {
		case err != nil:
			return whole, err
		case i == 0:
			whole = span
		case span.From.Count > whole.To.Count:
			return whole, &Break{Seq: whole.To.Count, Part: i, Why: fmt.Sprintf("this part starts at seq %d, so an archive is missing or out of order", span.From.Count)}
		case !joins:
			return whole, &Break{Seq: whole.To.Count, Part: i, Why: "this part does not go on from there, so it is out of order or of another ledger"}
		}
		whole.To = span.To
	}
	switch {
	case holdsKept:
		return whole, nil
	case whole.From != Start:
		return whole, &Break{Seq: whole.To.Count, Part: len(parts) - 1, Why: "it ends there, and no entry has the hash that --head names; that entry may be in an archive, which --archive adds"}
	}
	return whole, &Break{Seq: whole.To.Count, Part: len(parts) - 1, Why: "it ends there, and no entry has the hash that --head names, so its end was cut off or it is another ledger"}
}

// EachLine visits the entries of a ledger that was saved as JSON Lines.
func EachLine(from io.Reader, visit func(line string) error) error {
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
