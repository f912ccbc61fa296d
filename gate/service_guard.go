package gate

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

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/tasktoken"
)

// guard says who may speak to a service, from a request's headers alone.
type guard struct {
	gate       *Gate
	isLoopback bool
	hosts      []string
	// token is a hash, so that comparing takes the same time at any length. It is nil if none is needed.
	token   []byte
	taskKey *keys.Public
	// only is the caller of every request, without a taskKey.
	only caller
}

// caller is the task on whose behalf a request is made.
type caller struct {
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

func newGuard(g *Gate, address net.Addr, config Service) (*guard, error) {
	tcp, isTCP := address.(*net.TCPAddr)
	d := &guard{gate: g, isLoopback: isTCP && tcp.IP.IsLoopback(), hosts: config.Hosts}
	if config.Token != "" {
		d.token = hashed(config.Token)
	}
	switch {
	case !d.isLoopback && config.Token == "" && config.TaskKey == "":
		return nil, errors.New("off loopback, a gate needs a bearer token or a task key")
	case config.TaskKey != "" && config.TaskContext != nil:
		return nil, errors.New("with a task key each request brings its own task context, so the gate takes none")
	case config.TaskKey != "":
		key, err := keys.ReadPublic(config.TaskKey)
		d.taskKey = &key
		return d, err
	}
	task, err := parseTask(config.TaskContext)
	if d.only.task = task; err == nil {
		g.nameUncallableTools(task)
	}
	return d, err
}

// checkSite keeps out a web page, also one whose name has been made to lead here.
func (d *guard) checkSite(r *http.Request) *rejection {
	own := &url.URL{Host: r.Host}
	if d.isLoopback && !isLoopback(own) && !slices.ContainsFunc(d.hosts, func(host string) bool { return strings.EqualFold(host, own.Hostname()) }) {
		return &rejection{http.StatusForbidden, "the Host is not this gate's"}
	}
	for _, origin := range r.Header.Values("Origin") {
		site, err := url.Parse(origin)
		if err != nil || site.Host == "" || !strings.EqualFold(site.Host, own.Host) && !(isLoopback(site) && isLoopback(own) && site.Port() == own.Port()) {
			return &rejection{http.StatusForbidden, "the Origin is not this gate's"}
		}
	}
	return nil
}

func isLoopback(site *url.URL) bool {
	return strings.EqualFold(site.Hostname(), "localhost") || net.ParseIP(site.Hostname()).IsLoopback()
}

func (d *guard) authenticate(r *http.Request) (caller, *rejection) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if d.token != nil && (!strings.EqualFold(scheme, "Bearer") || !hmac.Equal(hashed(strings.TrimSpace(token)), d.token)) {
		return caller{}, &rejection{http.StatusUnauthorized, "the bearer token is missing or wrong"}
	}
	// A scraper has no task, and needs one only where nothing else guards the metrics.
	if d.taskKey == nil || r.URL.Path == "/metrics" && (d.token != nil || d.isLoopback) {
		return d.only, nil
	}
	tokens := r.Header.Values(tasktoken.Header)
	if len(tokens) != 1 {
		return caller{}, &rejection{http.StatusUnauthorized, "a request needs one " + tasktoken.Header + " header"}
	}
	task, until, err := tasktoken.Read(*d.taskKey, d.gate.rules.Load().manifest.Release, tokens[0])
	if err != nil {
		return caller{}, &rejection{http.StatusUnauthorized, "the " + tasktoken.Header + " header " + err.Error()}
	}
	if id := decision.TaskID(task); id != "" {
		return caller{task: task, name: "id " + id, until: until}, nil
	}
	return caller{task: task, name: jsonval.Digest(jsonval.Canonical(task)), until: until}, nil
}
