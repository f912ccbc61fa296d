package operator

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// dropStep entries are dropped in one transaction, so that gates go on meanwhile.
const dropStep = 2000

var errNothingOld = errors.New("no entry is that old")

// Archived is what an archive holds. Its span is empty if there was nothing to archive.
type Archived struct {
	ledger.Span
	// HasLeftOld is set if an earlier run wrote the file, and more entries are old enough by now.
	HasLeftOld bool
}

// Archive writes the ledger's entries from before a time to a new file, verifies the file, and only then drops them.
// If the file is there already, it finishes an earlier run that was cut short.
func Archive(s *store.Store, key *keys.Private, before time.Time, path string) (Archived, error) {
	if err := s.ClaimLedger(key, false); err != nil {
		return Archived{}, err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return finishArchive(s, key.Public, before, path)
	}
	err := atomicfile.CreateFrom(path, 0o600, func(to io.Writer) error { return writeOld(s, before, to) })
	if errors.Is(err, errNothingOld) {
		return Archived{}, nil
	} else if err != nil {
		return Archived{}, err
	}
	span, steps, err := verifyArchive(s, key.Public, LinesIn(path))
	if broken, is := errors.AsType[*ledger.Break](err); is {
		return Archived{}, errors.Join(Refusal(broken.Error()+"; nothing was archived"), os.Remove(path))
	} else if err != nil {
		return Archived{}, err
	}
	_, err = dropArchived(s, span, steps, path)
	return Archived{Span: span}, err
}

// finishArchive takes only a file that the same command could have written.
func finishArchive(s *store.Store, key keys.Public, before time.Time, path string) (Archived, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Archived{}, Refusal(path + " is no ordinary file, and an archive is read back before any entry is dropped")
	}
	span, steps, err := verifyArchive(s, key, func(visit func(string) error) error {
		return LinesIn(path)(func(line string) error {
			if !isOld(line, before) {
				return taken(path, "it has entries that are not that old")
			}
			return visit(line)
		})
	})
	if _, isBroken := errors.AsType[*ledger.Break](err); isBroken || err == nil && span.Count() == 0 {
		return Archived{}, taken(path, "it is no whole archive of this ledger")
	} else if err != nil {
		return Archived{}, err
	}
	hasDropped, err := dropArchived(s, span, steps, path)
	if err != nil {
		return Archived{}, err
	}
	switch err := writeOld(s, before, io.Discard); {
	case errors.Is(err, errNothingOld):
		return Archived{Span: span}, nil
	case err == nil && hasDropped: // as when the time is an age
		return Archived{Span: span, HasLeftOld: true}, nil
	default:
		return Archived{}, cmp.Or(err, taken(path, fmt.Sprintf("it lacks the old entries from seq %d on", span.To.Count)))
	}
}

// isOld holds for a line that cannot be read, since it has no time. So it is written, and verifying then names it.
func isOld(line string, before time.Time) bool {
	entry, _ := ledger.Parse(line)
	return ledger.IsCheckpoint(line) || entry.At().Before(before)
}

func taken(path, why string) error {
	return Refusal(path + " is there already, and " + why + "; keep it, since it may be the only copy of archived entries, and name a new file")
}

// writeOld stops at the first entry that is not old, since only the start of a chain can be dropped.
func writeOld(s *store.Store, before time.Time, to io.Writer) error {
	errDone, count := errors.New("done"), 0
	buffered := bufio.NewWriter(to)
	err := s.EachEntry(func(line string) error {
		if !isOld(line, before) {
			return errDone
		}
		if !ledger.IsCheckpoint(line) {
			count++
		}
		_, err := fmt.Fprintln(buffered, jsonval.Inert(line))
		return err
	})
	switch {
	case err != nil && !errors.Is(err, errDone):
		return err
	case count == 0:
		return errNothingOld
	}
	return buffered.Flush()
}

// verifyArchive also gives the heads to drop through, one after another. So a checkpoint signs only what the file has been seen to hold.
func verifyArchive(s *store.Store, key keys.Public, lines ledger.Lines) (span ledger.Span, steps []ledger.Head, err error) {
	signers, err := s.Signers()
	if err != nil {
		return span, nil, err
	}
	span, err = ledger.Walk(lines, signers.VouchedBy(key), func(head ledger.Head) {
		if head.Count%dropStep == 0 {
			steps = append(steps, head)
		}
	})
	return span, append(steps, span.To), err
}

func dropArchived(s *store.Store, span ledger.Span, steps []ledger.Head, path string) (hasDropped bool, err error) {
	archived, err := s.ArchivedHead()
	first := archived.Count
	switch {
	case err != nil || span.To == archived:
		return false, err
	case span.To.Count <= first:
		return false, taken(path, "it is not the latest archive of this ledger")
	case span.From.Count > first:
		return false, taken(path, "it lacks the database's oldest entries")
	}
	// Another program may have written the file, and left it in the system's cache.
	if err := atomicfile.Sync(path); err != nil {
		return false, err
	}
	for _, head := range steps {
		if head.Count <= first {
			continue
		}
		if err := s.DropThrough(head); errors.Is(err, store.ErrNotThisLedger) {
			return false, taken(path, err.Error())
		} else if err != nil {
			return false, fmt.Errorf("%w; %s is whole, and the same command will drop the rest of its entries", err, path)
		}
		first = head.Count
	}
	return true, nil
}

// LinesIn are those of a file of JSON Lines.
func LinesIn(path string) ledger.Lines {
	return func(visit func(line string) error) error {
		file, err := os.Open(path)
		if err != nil {
			return files.Unreadable(path, err)
		}
		defer file.Close()
		err = ledger.EachLine(file, visit)
		if failed, is := errors.AsType[*fs.PathError](err); is {
			return files.Unreadable(path, failed)
		}
		return err
	}
}
