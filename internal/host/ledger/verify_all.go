package ledger

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

// An entry holds a task's id and a path, which come from files of at most 8 MiB.
const maxLine = 64 << 20

// Verify follows a ledger from its start, and gives its head. If kept is not "", some entry must have that hash.
// The error is a *Break if the chain is not whole.
func Verify(eachLine func(visit func(line string) error) error, trusted []keys.Public, kept string) (Head, error) {
	head, holdsKept := Start, kept == "" || kept == Start.Hash
	err := eachLine(func(line string) error {
		err := head.Follow(line, trusted)
		holdsKept = holdsKept || head.Hash == kept
		return err
	})
	if errors.Is(err, bufio.ErrTooLong) {
		err = &Break{Seq: head.Count, Why: "the line there is too long to be an entry"}
	}
	if err == nil && !holdsKept {
		err = &Break{Seq: head.Count, Why: "it ends there, and no entry has the hash that --head names, so its end was cut off or it is another ledger"}
	}
	return head, err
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
