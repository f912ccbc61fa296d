package transport

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/tasktoken"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// guard says who may speak to a service, from a request's headers alone.
type guard struct {
	admitter   *admit.Admitter
	origins    origins
	isLoopback bool
	hosts      []string
	// token is a hash, so that comparing takes the same time at any length. It is nil if none is needed.
	token   []byte
	taskKey *keys.Public
	// only is the agent behind every request, without a taskKey.
	only agent
}

// agent is who sends a request, as far as the gate can tell: its task.
type agent struct {
	task jsonval.Object
	// name is the same for all requests of a task.
	name string
	// until is when its token expires, or zero.
	until time.Time
}

func hashed(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func newGuard(admitter *admit.Admitter, address net.Addr, config HTTPConfig) (*guard, error) {
	tcp, isTCP := address.(*net.TCPAddr)
	g := &guard{admitter: admitter, isLoopback: isTCP && tcp.IP.IsLoopback(), hosts: config.Hosts, taskKey: config.TaskKey, only: agent{task: config.Task}}
	if config.Token != "" {
		g.token = hashed(config.Token)
	}
	if !g.isLoopback && g.token == nil && g.taskKey == nil {
		return nil, errors.New("off loopback, a gate needs a bearer token or a task key")
	}
	var err error
	g.origins, err = parseOrigins(config.Origins)
	return g, err
}

// checkSite keeps out a web page, also one whose name has been made to lead here.
func (g *guard) checkSite(r *http.Request) *rejection {
	own := &url.URL{Host: r.Host}
	if g.isLoopback && !isLoopback(own) && !slices.ContainsFunc(g.hosts, func(host string) bool { return strings.EqualFold(host, own.Hostname()) }) {
		return &rejection{http.StatusForbidden, "the Host is not this gate's"}
	}
	for _, origin := range r.Header.Values("Origin") {
		if !g.origins[origin] && !isSameSite(origin, own) {
			return &rejection{http.StatusForbidden, "the Origin is not this gate's; --allow-origin admits one"}
		}
	}
	return nil
}

func isSameSite(origin string, own *url.URL) bool {
	site, err := url.Parse(origin)
	if err != nil || site.Host == "" {
		return false
	}
	return strings.EqualFold(site.Host, own.Host) || isLoopback(site) && isLoopback(own) && site.Port() == own.Port()
}

func isLoopback(site *url.URL) bool {
	return strings.EqualFold(site.Hostname(), "localhost") || net.ParseIP(site.Hostname()).IsLoopback()
}

func (g *guard) authenticate(r *http.Request) (agent, *rejection) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if g.token != nil && (!strings.EqualFold(scheme, "Bearer") || !hmac.Equal(hashed(strings.TrimSpace(token)), g.token)) {
		return agent{}, &rejection{http.StatusUnauthorized, "the bearer token is missing or wrong"}
	}
	// A scraper has no task, and needs one only where nothing else guards the metrics.
	if g.taskKey == nil || r.URL.Path == "/metrics" && (g.token != nil || g.isLoopback) {
		return g.only, nil
	}
	tokens := r.Header.Values(tasktoken.Header)
	if len(tokens) != 1 {
		return agent{}, &rejection{http.StatusUnauthorized, "a request needs one " + tasktoken.Header + " header"}
	}
	task, until, err := tasktoken.Read(*g.taskKey, g.admitter.Rules().Manifest.Release, tokens[0])
	if err != nil {
		return agent{}, &rejection{http.StatusUnauthorized, "the " + tasktoken.Header + " header " + err.Error()}
	}
	return agent{task: task, name: decision.TaskName(task), until: until}, nil
}
