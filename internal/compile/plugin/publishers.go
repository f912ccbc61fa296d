package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const publishersSchema = "cloakpipe.publishers/v1"

// TrustStatus says whether a repository trusts a publisher.
type TrustStatus string

// The statuses. A publisher who is not listed has neither.
const (
	Trusted TrustStatus = "trusted"
	Revoked TrustStatus = "revoked"
)

// Publishers is a repository's trust file. The zero value is an empty one.
type Publishers struct {
	Schema     string      `json:"schema"`
	Publishers []Publisher `json:"publishers"`
}

// Publisher is one entry.
type Publisher struct {
	Identity string      `json:"identity"`
	Status   TrustStatus `json:"status"`
}

// ParsePublishers refuses a file that it does not wholly understand, since that might hold a revocation.
func ParsePublishers(text string) (*Publishers, error) {
	var p Publishers
	err := json.Unmarshal([]byte(text), &p, json.RejectUnknownMembers(true))
	switch {
	case p.Schema != "" && p.Schema != publishersSchema:
		return nil, fmt.Errorf("its schema is %q, and this release knows only %s", p.Schema, publishersSchema)
	case err != nil || p.Schema == "":
		return nil, errors.New("it is not JSON with only a schema and a list of publishers; look for a merge conflict")
	}
	for _, publisher := range p.Publishers {
		if !IsIdentity(publisher.Identity) || publisher.Status != Trusted && publisher.Status != Revoked {
			return nil, fmt.Errorf("its entry %q is not an identity that is trusted or revoked", publisher.Identity)
		}
	}
	return &p, nil
}

// TrustStatus is Revoked if any entry says so.
func (p *Publishers) TrustStatus(identity string) (status TrustStatus) {
	for _, publisher := range p.Publishers {
		if strings.EqualFold(publisher.Identity, identity) && status != Revoked {
			status = publisher.Status
		}
	}
	return status
}

// Set changes a publisher's status, and returns the file's new text. The entries are sorted, to keep diffs small.
func (p *Publishers) Set(identity string, status TrustStatus) ([]byte, error) {
	p.Publishers = slices.DeleteFunc(p.Publishers, func(publisher Publisher) bool { return strings.EqualFold(publisher.Identity, identity) })
	p.Schema, p.Publishers = publishersSchema, append(p.Publishers, Publisher{Identity: strings.ToLower(identity), Status: status})
	slices.SortFunc(p.Publishers, func(a, b Publisher) int { return strings.Compare(a.Identity, b.Identity) })
	text, err := json.Marshal(p, jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
