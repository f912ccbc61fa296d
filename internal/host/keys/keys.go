// Package keys holds the Ed25519 keys that sign ledgers and receipts, and their files.
package keys

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Public is a key that verifies. It marshals as the public part of a key file.
type Public struct {
	ID  string `json:"keyid"`
	Hex string `json:"publicKey"`
	key ed25519.PublicKey
}

// Private is a key that signs.
type Private struct {
	Public
	secret ed25519.PrivateKey
}

// file is CloakPipe's format. The prefix of its keyid is its version.
type file struct {
	ID      string `json:"keyid"`
	Public  string `json:"publicKey"`
	Private string `json:"privateKey"`
}

func newPublic(key ed25519.PublicKey) Public {
	sum := sha256.Sum256(key)
	return Public{ID: "ed25519:" + hex.EncodeToString(sum[:8]), Hex: hex.EncodeToString(key), key: key}
}

// ParsePublic reads 64 hex digits.
func ParsePublic(digits string) (Public, bool) {
	key, err := hex.DecodeString(digits)
	if err != nil || len(key) != ed25519.PublicKeySize {
		return Public{}, false
	}
	return newPublic(key), true
}

// Signed reports whether signature is this key's, over message.
func (p Public) Signed(message, signature []byte) bool {
	return ed25519.Verify(p.key, message, signature)
}

// Generate makes a key.
func Generate() *Private {
	public, secret, _ := ed25519.GenerateKey(nil) // the system's randomness gives no error
	return &Private{Public: newPublic(public), secret: secret}
}

// Sign signs message.
func (p *Private) Sign(message []byte) []byte { return ed25519.Sign(p.secret, message) }

// Derive gives a secret for one purpose, which says nothing of the key.
func (p *Private) Derive(purpose string) []byte {
	secret, _ := hkdf.Key(sha256.New, p.secret.Seed(), nil, purpose, sha256.Size) // it fails only on far longer secrets
	return secret
}

// Save writes a new file, and never overwrites one.
func (p *Private) Save(path string) error {
	text, err := json.Marshal(file{ID: p.ID, Public: p.Hex, Private: hex.EncodeToString(p.secret.Seed())}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return atomicfile.Create(path, append(text, '\n'), 0o600)
}

// ReadOrCreate makes the key on first use. Of several processes that do so at once, all get one key.
func ReadOrCreate(path string) (*Private, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = Generate().Save(path)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return ReadPrivate(path)
}

// ReadPublic reads only a key file's public part, which may be all that it has.
func ReadPublic(path string) (Public, error) {
	public, _, err := read(path)
	return public, err
}

// ReadPrivate reads a whole key file.
func ReadPrivate(path string) (*Private, error) {
	public, digits, err := read(path)
	if err != nil {
		return nil, err
	}
	seed, err := hex.DecodeString(digits)
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("the key in %s cannot sign: it has no privateKey of 64 hex digits", path)
	}
	secret := ed25519.NewKeyFromSeed(seed)
	if !public.key.Equal(secret.Public()) {
		return nil, fmt.Errorf("the privateKey in %s does not belong to its publicKey", path)
	}
	return &Private{Public: public, secret: secret}, nil
}

func read(path string) (public Public, private string, err error) {
	text, err := files.Read(disk.FS, path)
	if err != nil {
		return Public{}, "", fmt.Errorf("cannot read the key %s: %s", path, files.WhyUnreadable(err))
	}
	var saved file
	err = json.Unmarshal([]byte(text.Text), &saved)
	public, isKey := ParsePublic(saved.Public)
	switch {
	case err != nil || !isKey:
		return Public{}, "", fmt.Errorf("%s is not a key file: that is JSON with a publicKey of 64 hex digits, as `cloakpipe release keygen` writes", path)
	case saved.ID != "" && saved.ID != public.ID:
		return Public{}, "", fmt.Errorf("the keyid in %s does not belong to its publicKey", path)
	}
	return public, saved.Private, nil
}

// Signer is the key for a library that signs by itself.
func (p *Private) Signer() ed25519.PrivateKey { return p.secret }

// Verifier is the key for a library that verifies by itself.
func (p Public) Verifier() ed25519.PublicKey { return p.key }
