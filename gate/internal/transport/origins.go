package transport

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// origins are the web pages that may use the gate from a browser, each as a browser spells its Origin.
type origins map[string]bool

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func parseOrigins(given []string) (origins, error) {
	allowed := origins{}
	for _, text := range given {
		site, err := url.Parse(strings.ToLower(text))
		if err != nil || site.Scheme == "" || site.Hostname() == "" || strings.Contains(site.Host, "*") ||
			strings.TrimSuffix(site.String(), "/") != site.Scheme+"://"+site.Host {
			return nil, fmt.Errorf("%s is not an origin: that is a scheme, a host and any port, such as https://app.example.com, with no path or wildcard", diag.Quote(text))
		}
		allowed[site.Scheme+"://"+strings.TrimSuffix(site.Host, defaultPorts[site.Scheme])] = true
	}
	return allowed, nil
}

// admit lets a page of an allowed origin read the response. It reports whether the request was a preflight, which it has answered.
func (o origins) admit(w http.ResponseWriter, r *http.Request) (isAnswered bool) {
	if len(o) == 0 {
		return false
	}
	header, origin := w.Header(), r.Header.Get("Origin")
	header.Add("Vary", "Origin")
	if !o[origin] {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", mcp.SessionHeader+", WWW-Authenticate, Retry-After")
	if r.Method != http.MethodOptions {
		return false
	}
	// A preflight carries no credentials. Which Mcp-Param headers a call needs depends on the tool, so all that are asked for are allowed.
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}
