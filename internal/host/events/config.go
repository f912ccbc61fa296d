package events

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// Formats are the forms of a webhook's body. The first is the default.
var Formats = []string{"generic", "slack", "discord"}

var bodies = map[string]func(*Event) any{"generic": func(e *Event) any { return e }, "slack": slackBody, "discord": discordBody}

// Config says where events go.
type Config struct {
	// LogFile is a path, or "".
	LogFile string
	// Webhooks are URLs, or env:VAR for one that is read from the environment.
	Webhooks []string
	// Format is one of Formats, or "". SecretFile is the path of the secret that signs each request, or "".
	Format, SecretFile string
}

// OpenWebhooks checks all that can be checked without sending. A URL that is given twice counts once.
func (c Config) OpenWebhooks() ([]*Webhook, error) {
	body := bodies[cmp.Or(c.Format, Formats[0])]
	if body == nil {
		return nil, fmt.Errorf("a webhook's format is %s", diag.List(Formats, "or"))
	}
	secret, err := readSecret(c.SecretFile)
	if err != nil {
		return nil, err
	}
	var webhooks []*Webhook
	for i, given := range c.Webhooks {
		name := fmt.Sprintf("webhook-%d", i+1)
		address, err := resolveURL(given)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", name, err)
		}
		if !slices.ContainsFunc(webhooks, func(w *Webhook) bool { return w.url == address }) {
			webhooks = append(webhooks, &Webhook{
				Name: name, url: address, secret: secret, body: body, isDiscord: c.Format == "discord", transport: newTransport(), timing: defaultTiming,
			})
		}
	}
	return webhooks, nil
}

var variableName = lazy.Regexp(`^\w+$`)

func resolveURL(given string) (string, error) {
	address := strings.TrimSpace(given)
	if variable, is := strings.CutPrefix(address, "env:"); is {
		// What follows may be the URL itself, put there by a shell, so only a name is repeated in an error.
		if !variableName().MatchString(variable) {
			return "", errors.New("env: must be followed by the name of a variable, with no $")
		}
		address = strings.TrimSpace(os.Getenv(variable))
		if address == "" {
			return "", fmt.Errorf("its URL is read from the variable %s, which is not set", diag.Quote(variable))
		}
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || strings.Contains(address, " ") {
		return "", errors.New("its URL must start with http:// or https://, name a host, and hold no space")
	}
	return address, nil
}

func readSecret(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	secret, err := os.ReadFile(path)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	// A file with no byte order mark is taken as it is, since a secret need not be text.
	secret, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), secret)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	if line, endsInNewline := bytes.CutSuffix(secret, []byte("\n")); endsInNewline {
		secret = bytes.TrimSuffix(line, []byte("\r"))
	}
	if len(secret) == 0 {
		return nil, fmt.Errorf("%s must hold the webhooks' secret, and is empty", path)
	}
	return secret, nil
}
