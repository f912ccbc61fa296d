package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"
)

// ErrNotRecipient says that a message was encrypted to other keys.
var ErrNotRecipient = errors.New("it was not encrypted to this key")

// Recipients are keys to encrypt to.
type Recipients []age.Recipient

// NewRecipients fails for a key that is no point on the curve.
func NewRecipients(all []Public) (recipients Recipients, err error) {
	for _, key := range all {
		asSSH, _ := ssh.NewPublicKey(key.key)               // it fails only on a key of another length
		recipient, err := agessh.NewEd25519Recipient(asSSH) //nolint:staticcheck // an approver has only this key, so there is no post-quantum one to use
		if err != nil {
			return nil, fmt.Errorf("%s is not a valid Ed25519 key: %w", key.ID, err)
		}
		recipients = append(recipients, recipient)
	}
	return recipients, nil
}

// Encrypt gives an age file that each of them can open.
func (r Recipients) Encrypt(message []byte) ([]byte, error) {
	var encrypted bytes.Buffer
	writer, err := age.Encrypt(&encrypted, r...)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(message)
	err = errors.Join(err, writer.Close())
	return encrypted.Bytes(), err
}

// Decrypt opens what Encrypt gave.
func (p *Private) Decrypt(encrypted []byte) ([]byte, error) {
	identity, err := agessh.NewEd25519Identity(p.secret)
	if err != nil {
		return nil, err
	}
	reader, err := age.Decrypt(bytes.NewReader(encrypted), identity)
	if _, is := errors.AsType[*age.NoIdentityMatchError](err); is {
		return nil, ErrNotRecipient
	} else if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
