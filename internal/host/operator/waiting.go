package operator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Access says whether a person sees a waiting call's whole arguments, or why not.
type Access string

// The kinds of access.
const (
	// Verified arguments have the fingerprint that an approval would sign.
	Verified Access = "verified"
	NoKey    Access = "no_key"
	// OtherKey says that the gate does not trust this key, so its approval would not count either.
	OtherKey Access = "other_key"
	TooLarge Access = "too_large"
	// NotKept is for a gate without an approver's key, or of an earlier release.
	NotKept Access = "not_kept"
	// Mismatch says that the database was changed or damaged. Nothing of the arguments is shown, and the call cannot be approved.
	Mismatch Access = "mismatch"
)

// Explain is a sentence on why the arguments are not shown, or "" if they are.
func (a Access) Explain() string {
	return map[Access]string{
		NoKey:    "Only an approver's key opens the whole arguments.",
		OtherKey: "The gate does not trust this key, so the key cannot open the arguments, and its approval would not count.",
		TooLarge: "The arguments are over 1 MiB, which is too large to keep, so they cannot be shown. Any that are shown have not been checked.",
		NotKept:  "The gate did not keep the arguments, since it has no approver's key or is of an earlier release. Any that are shown have not been checked.",
		Mismatch: "DO NOT APPROVE: the stored arguments are not those of this call. The database has been changed or damaged.",
	}[a]
}

// WaitingCall is a call that waits for a person. All its text may be hostile.
type WaitingCall struct {
	// ID names the call until it is decided. If the agent makes it again after that, it has another. It holds only hex digits and hyphens.
	ID string
	approval.Call
	// ReleaseName is the agent's name. It and Server are empty for a call from a gate of an earlier release.
	ReleaseName, Server string
	Approvers           []string
	Grounds             []approval.Ground
	// AskedAt is when the agent last made the call.
	AskedAt time.Time
	// Shown is a JSON object of the arguments that `show` names.
	Shown jsontext.Value
	// Arguments is a JSON object of all of them, with every digit of each number. It is nil unless Access is Verified.
	Arguments jsontext.Value
	Access    Access
}

func idOf(known store.Approval) string {
	task := strings.TrimPrefix(jsonval.Digest([]byte(known.TaskID)), "sha256:")
	return fmt.Sprintf("%s-%s-%x", strings.TrimPrefix(known.Fingerprint, "sha256:"), task[:32], known.Revision)
}

// Waiting lists the calls that wait, the oldest first. With a limit above 0 it gives only so many; Stamp has the number of all.
func (d Desk) Waiting(limit int) ([]WaitingCall, error) {
	all, err := d.Store.Waiting()
	if limit > 0 {
		all = all[:min(limit, len(all))]
	}
	if err == nil && d.Key != nil {
		all, err = d.Store.WithArguments(all)
	}
	if err != nil {
		return nil, err
	}
	calls := make([]WaitingCall, len(all))
	for i, known := range all {
		calls[i] = open(known, d.Key)
	}
	return calls, nil
}

func open(known store.Approval, key *keys.Private) WaitingCall {
	call := WaitingCall{
		ID: idOf(known), Call: known.Call, ReleaseName: known.Request.Entry.ReleaseName, Server: known.Request.Entry.Server,
		Approvers: known.Approvers, Grounds: known.Request.Grounds, AskedAt: known.AskedAt, Shown: known.Shown,
	}
	switch {
	case known.Request.IsTooLarge:
		call.Access = TooLarge
	case known.Request.Keys == nil:
		call.Access = NotKept
	case key == nil:
		call.Access = NoKey
	case !slices.Contains(known.Request.Keys, key.ID):
		call.Access = OtherKey
	default:
		arguments, err := known.Decrypt(known.Encrypted, key)
		if err != nil || !isPartOf(known.Shown, arguments) {
			call.Access, call.Shown = Mismatch, jsontext.Value("{}")
		} else {
			call.Access, call.Arguments = Verified, jsonval.Exact(arguments)
		}
	}
	return call
}

func isPartOf(shown []byte, arguments jsonval.Object) bool {
	value, _ := jsonval.Parse(string(shown))
	members, isObject := value.(jsonval.Object)
	part := jsonval.Object{}
	for name := range members {
		if argument, has := arguments[name]; has {
			part[name] = argument
		}
	}
	return isObject && slices.Equal(jsonval.Exact(part), shown)
}

// checkArguments refuses to approve a call whose stored arguments are another's.
func checkArguments(s *store.Store, known store.Approval, key *keys.Private) error {
	if !known.Waits {
		return nil
	}
	loaded, err := s.WithArguments([]store.Approval{known})
	if err == nil && len(loaded) == 1 && open(loaded[0], key).Access == Mismatch {
		return Refusal("the stored arguments are not those of this call, so it cannot be approved; the database has been changed or damaged")
	}
	return err
}

func (d Desk) waitingByID(id string) (Found, error) {
	digits, _, _ := strings.Cut(id, "-")
	if d.Key == nil {
		return Found{}, errOnlyShows
	}
	gone := Refusal("that call no longer waits")
	if len(digits) != fingerprintDigits || strings.Trim(digits, "0123456789abcdef") != "" {
		return Found{}, gone
	}
	all, err := d.Store.ApprovalsStartingWith("sha256:" + digits)
	if err != nil {
		return Found{}, err
	}
	call := id[:strings.LastIndex(id, "-")+1]
	for _, known := range all {
		switch {
		case idOf(known) == id && known.Waits:
			return Found{known: known, isStored: true}, nil
		case call != "" && strings.HasPrefix(idOf(known), call):
			return Found{}, decidedMeanwhile(known)
		}
	}
	return Found{}, gone
}

// Approve approves the waiting call with an ID, for the default time. Of two people who decide at once, the second gets a Refusal.
func (d Desk) Approve(id string) error {
	found, err := d.waitingByID(id)
	if err != nil {
		return err
	}
	if found.Distrusts(d.Key) {
		return Refusal("the gate does not trust the key " + d.Key.ID + ", so its approval would not count")
	}
	if err := errors.Join(found.canBeSigned(), checkArguments(d.Store, found.known, d.Key)); err != nil {
		return err
	}
	signed, err := found.Sign(d.Key, 0, "")
	if err != nil {
		return err
	}
	return signed.StoreIn(d.Store)
}

// Deny denies the waiting call with an ID. The agent gets reason, which may be empty, as a hint.
func (d Desk) Deny(id, reason string) error {
	found, err := d.waitingByID(id)
	if err != nil {
		return err
	}
	return found.Deny(d.Store, d.Key.ID, reason)
}
