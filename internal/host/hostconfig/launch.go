package hostconfig

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Launch reaches a server as its host would, with no gate between.
type Launch struct {
	Dial upstream.Dial
	// Secrets are the values in its entry that look like credentials.
	Secrets []string
}

var namesASecret = lazy.Regexp(`(?i)auth|cookie|credential|key|passw|secret|token`)

// Launch resolves the entry's variables, and finds its program. It starts nothing.
func (s *Server) Launch() (launch Launch, err error) {
	plain, e := s.clone(), &expander{host: s.host}
	if err := plain.Unwrap(); err != nil {
		return launch, err
	}
	if err := plain.check(); err != nil {
		return launch, err
	}
	if plain.isRemote() {
		launch, err = remoteLaunch(plain.entry, e)
	} else {
		launch, err = localLaunch(plain.entry, e)
	}
	launch.Secrets = slices.DeleteFunc(append(launch.Secrets, e.inputs...), func(secret string) bool {
		return len(secret) < upstream.MinSecret || filepath.IsAbs(secret) // a path only says where a secret is
	})
	return launch, cmp.Or(e.err, err)
}

func remoteLaunch(entry *hujson.Value, e *expander) (launch Launch, err error) {
	address, header := e.expand(textOf(lookup(entry, "url"))), http.Header{}
	launch.Secrets = secretsInURL(address)
	for _, member := range membersOf(lookup(entry, "headers")) {
		name, words := nameOf(member), strings.TrimSpace(e.expand(textOf(&member.Value)))
		if words == "" {
			return launch, fmt.Errorf("its header %s is empty", diag.Quote(name))
		}
		header.Add(name, words)
		if namesASecret().MatchString(name) {
			launch.Secrets = append(launch.Secrets, words[strings.LastIndexByte(words, ' ')+1:]) // without a scheme such as Bearer
		}
	}
	launch.Dial, err = upstream.HTTP(address, header)
	return launch, err
}

func secretsInURL(text string) (secrets []string) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil
	}
	if password, has := parsed.User.Password(); has && password != parsed.User.Username() {
		secrets = append(secrets, password)
	}
	for name, values := range parsed.Query() {
		if namesASecret().MatchString(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

func localLaunch(entry *hujson.Value, e *expander) (launch Launch, err error) {
	words := append([]string{textOf(lookup(entry, "command"))}, wordsOf(lookup(entry, "args"))...)
	written := words[0]
	for i, word := range words {
		words[i] = e.expandPath(word)
		launch.Secrets = append(launch.Secrets, secretsInURL(words[i])...)
	}
	folder := e.pathAt(entry, "cwd")
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return launch, fmt.Errorf("its `cwd` %s is no folder", folder)
	}
	own, err := variablesOf(entry, e)
	if err != nil {
		return launch, err
	}
	environment := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return kindOf(lookup(lookup(entry, "env"), name)) == 'n'
	})
	for _, name := range slices.Sorted(maps.Keys(own)) {
		environment = append(environment, name+"="+own[name])
		launch.Secrets = append(launch.Secrets, secretsInURL(own[name])...)
		if namesASecret().MatchString(name) {
			launch.Secrets = append(launch.Secrets, own[name])
		}
	}
	// The entry's own PATH and folder count, which exec.LookPath cannot be told.
	words[0], err = interp.LookPathDir(folder, expand.ListEnviron(environment...), words[0])
	if err != nil {
		return launch, fmt.Errorf("there is no program %s", diag.Quote(written))
	}
	if !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(folder, words[0])
	}
	launch.Dial = upstream.CommandIn(folder, environment, words)
	return launch, nil
}

// pathAt is absolute. For a key that is absent it is the host's folder.
func (e *expander) pathAt(entry *hujson.Value, key string) string {
	path := e.expandPath(textOf(lookup(entry, key)))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.folder, path)
}

// variablesOf are those of `envFile`, and over them those of `env`, where null removes one.
func variablesOf(entry *hujson.Value, e *expander) (map[string]string, error) {
	variables := map[string]string{}
	if lookup(entry, "envFile") != nil {
		file, err := disk.Read(e.pathAt(entry, "envFile"))
		if err != nil {
			return nil, err
		}
		variables, err = godotenv.Unmarshal(file.Text)
		if err != nil { // it quotes the file's secrets
			return nil, fmt.Errorf("its `envFile` %s has a line that is not NAME=value", file.Path)
		}
	}
	for _, member := range membersOf(lookup(entry, "env")) {
		switch name := nameOf(member); kindOf(&member.Value) {
		case 'n':
			delete(variables, name)
		case '{', '[':
			return nil, fmt.Errorf("its variable %s is not a string", diag.Quote(name))
		default:
			variables[name] = e.expand(member.Value.Value.(hujson.Literal).String())
		}
	}
	return variables, nil
}
