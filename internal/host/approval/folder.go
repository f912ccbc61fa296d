package approval

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
)

const (
	maxReceiptBytes = 1 << 20
	// fileTimeTolerance covers file systems that round times, and clocks that differ a little.
	fileTimeTolerance = 5 * time.Second
)

// Filed is a receipt that lies in a folder.
type Filed struct {
	// Receipt is empty, and so invalid, if the file cannot be read.
	Receipt   []byte
	WrittenAt time.Time
}

// MayPredate reports whether the receipt, whose grant is given, could have been signed before a time.
func (f Filed) MayPredate(grant *Grant, at time.Time) bool {
	signedAt := grant.ApprovedAt
	// A date that is clearly later than its own file comes from a clock that is ahead, by as much as a gate allows.
	if signedAt.Sub(f.WrittenAt) > fileTimeTolerance {
		signedAt = signedAt.Add(-maxSkew)
	}
	return !signedAt.After(at) || !f.WrittenAt.After(at)
}

// File is where the call's receipt lies in a folder of them.
func (c Call) File(folder string) string {
	return filepath.Join(folder, c.subject().Digest.SHA256+".approval.json")
}

// ReadFrom gives the call's receipt in a folder, or nil if there is none.
func (c Call) ReadFrom(folder string) *Filed {
	info, err := os.Stat(c.File(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxReceiptBytes {
		return &Filed{}
	}
	receipt, _ := os.ReadFile(c.File(folder))
	return &Filed{Receipt: receipt, WrittenAt: info.ModTime()}
}

// WriteTo puts a receipt for the call in a folder, which it makes if need be.
func (c Call) WriteTo(folder string, receipt []byte) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(c.File(folder), receipt, 0o600)
}
