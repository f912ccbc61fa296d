// Package console serves the page on which a person decides waiting calls, settles unknown operations and reads the ledger.
// The server writes all HTML and all sentences about calls. The page's one script only keeps them current, and sends decisions.
package console

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

//go:embed templates static
var files embed.FS

// Config says what a console shows, and for whom.
type Config struct {
	// Desk's store must have the operations and the ledger.
	Desk operator.Desk
	// SigningKey is the path of the ledger's key. Its public part verifies the ledger, and its private part records decisions. It may be absent.
	SigningKey string
	// Manifests add their rules to the calls that were made under them.
	Manifests []*manifest.Manifest
}

// Console is one page, behind one token.
type Console struct {
	Config
	token     string
	templates *template.Template
	verifier  verifier
}

// New makes a console with a random token.
func New(config Config) *Console {
	functions := template.FuncMap{
		"name": revealName, "number": number, "counted": counted, "when": when, "clock": clock, "taskLink": taskLink, "title": title, "badge": badge,
		"serverName": serverName,
	}
	return &Console{
		Config: config, token: rand.Text(),
		templates: template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html")),
		verifier:  verifier{store: config.Desk.Store, keyPath: config.SigningKey},
	}
}

// URL opens the page of a console that listens at an address.
func (c *Console) URL(address net.Addr) string {
	return "http://" + address.String() + "/" + c.token + "/"
}

// Serve answers until ctx ends, and then finishes the decisions that are under way.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: guard(c.token, c.routes()), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx }, // ends the streams
	}
	defer c.verifier.stop()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // it times out on a browser's spare connections
	return server.Close()
}

func (c *Console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", c.view("waiting", cardsPage(c.waitingCards)))
	mux.Handle("GET /unknown", c.view("unknown", cardsPage(c.unknownCards)))
	mux.Handle("GET /activity", c.view("activity", c.activity))
	mux.Handle("GET /task", c.view("task", c.task))
	mux.Handle("GET /changes/waiting", answer(cardUpdates(c.waitingCards)))
	mux.Handle("GET /changes/unknown", answer(cardUpdates(c.unknownCards)))
	mux.Handle("POST /approve", answer(c.approve))
	mux.Handle("POST /deny", answer(c.deny))
	mux.Handle("POST /reconcile", answer(c.reconcile))
	mux.HandleFunc("GET /events", c.stream)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return mux
}

// page is what the layout gets.
type page struct {
	// View is the name of the template for Content.
	View    string
	Content any
	State   state
	// Key is the approver's, in short. It is empty if the console only shows.
	Key  string
	Zone string
}

// badInput is an error in a request. Its text is a sentence for the person.
type badInput string

func (b badInput) Error() string { return string(b) }

// problem gives the status and the sentence for an error.
func problem(err error) (status int, text string) {
	if bad, is := errors.AsType[badInput](err); is {
		return http.StatusBadRequest, string(bad)
	}
	if refusal, is := errors.AsType[operator.Refusal](err); is {
		return http.StatusConflict, sentence(diag.Printable(string(refusal)))
	}
	return http.StatusServiceUnavailable, sentence(diag.Printable(err.Error()))
}

// view serves a whole page.
func (c *Console) view(name string, content func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The state is read first, so that the script hears of any change that the content has missed.
		p, status := page{View: name, State: c.state(), Zone: time.Now().Format("MST")}, http.StatusOK
		if c.Desk.Key != nil {
			p.Key = shortKey(c.Desk.Key.ID)
		}
		var err error
		p.Content, err = content(r)
		if err != nil {
			p.View = "problem"
			status, p.Content = problem(err)
		}
		var html bytes.Buffer
		if err := c.templates.ExecuteTemplate(&html, "layout", p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w) // the browser may have left
	}
}

// answer serves JSON to the script.
func answer(content func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		value, err := content(r)
		if err != nil {
			status, text := problem(err)
			w.WriteHeader(status)
			value = map[string]string{"problem": text}
		}
		_ = json.MarshalWrite(w, value, jsontext.AllowInvalidUTF8(true)) // the browser may have left
	}
}
