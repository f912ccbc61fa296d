package upstream

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// MinSecret is the length below which a value would be found in any text by chance.
const MinSecret = 8

var (
	plainWords = lazy.Regexp(`^[a-z_-]{0,12}$`)
	jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)
)

// redactor hides all that may be a credential in a server's URL and headers. A server that turns a request away often quotes it.
type redactor struct{ *strings.Replacer }

func newRedactor(address *url.URL, header http.Header) redactor {
	secrets := slices.DeleteFunc(strings.Split(address.EscapedPath()+"/"+address.Path, "/"), plainWords().MatchString)
	if user := address.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, user.Username(), password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		secrets = append(secrets, pair[strings.IndexByte(pair, '=')+1:])
	}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	for _, values := range header {
		for word := range strings.FieldsFuncSeq(strings.Join(values, " "), func(r rune) bool { return strings.ContainsRune(" \t;,\"", r) }) {
			secrets = append(secrets, word, word[strings.IndexByte(word, '=')+1:]) // a cookie is name=value
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may start with another
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= MinSecret {
			pairs = append(pairs, secret, "[hidden]")
		}
	}
	return redactor{strings.NewReplacer(pairs...)}
}

// inBody changes only the strings of JSON, however they are escaped, so that it stays JSON. It leaves the strings in kept.
func (r redactor) inBody(text []byte, kept ...string) []byte {
	if !jsontext.Value(text).IsValid() {
		return []byte(r.Replace(string(text)))
	}
	return jsonString().ReplaceAllFunc(text, func(literal []byte) []byte {
		value, _ := mcp.String(literal)
		if hidden := r.Replace(value); hidden != value && !slices.Contains(kept, value) {
			return mcp.Quote(hidden)
		}
		return literal
	})
}

// inResponse changes an error. It leaves a result as the server has meant it, and so a URL that the user is asked to open.
func (r redactor) inResponse(m *mcp.Message) {
	failure := m.Members.Get("error")
	if failure == nil {
		return
	}
	var toOpen []string
	if mcp.ErrorCode(m.Members) == mcp.ElicitationRequired {
		for _, elicitation := range mcp.Items(mcp.Members(mcp.Members(failure).Get("data")).Get("elicitations")) {
			address, _ := mcp.String(mcp.Members(elicitation).Get("url"))
			toOpen = append(toOpen, address)
		}
	}
	if hidden := r.inBody(failure, toOpen...); !bytes.Equal(hidden, failure) {
		changed := m.With("error", hidden)
		m.Text, m.Members = changed.Text, changed.Members
	}
}

func (r redactor) inError(err error) error {
	if hidden := r.Replace(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}
