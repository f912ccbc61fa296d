package upstream

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// minSecret is the length below which a value would be found in any text by chance.
const minSecret = 8

// newRedactor hides all that may be a credential in a server's URL and headers. A server that turns a request away often quotes it.
func newRedactor(address *url.URL, header http.Header) *strings.Replacer {
	password, _ := address.User.Password()
	secrets := append(strings.Split(address.EscapedPath()+"/"+address.Path, "/"), address.User.Username(), password)
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		secrets = append(secrets, pair[strings.IndexByte(pair, '=')+1:])
	}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	for _, values := range header {
		secrets = append(secrets, strings.Fields(strings.Join(values, " "))...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may start with another
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}
