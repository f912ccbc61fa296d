package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/gate"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// upstreamFlags name one MCP server.
type upstreamFlags struct {
	command, url string
	headers      []string
}

func (f *upstreamFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.command, "upstream", "", "the server's `COMMAND`, split into words as a shell would, but run without one")
	flags.StringVar(&f.url, "upstream-url", "", "in its place, the `URL` of a server that speaks Streamable HTTP; env:VAR is read from the environment")
	flags.StringArrayVar(&f.headers, "upstream-header", nil, "a `'Name: value'` for that server; the value env:VAR is read from the environment; repeats")
}

// words are the server's command, from --upstream or from after `--`, or none.
func (f *upstreamFlags) words(command *cobra.Command, args []string) ([]string, error) {
	words, err := shellquote.Split(f.command)
	switch {
	case len(args) > 0 && command.ArgsLenAtDash() != 0 && f.headers != nil:
		return nil, usagef("%s has no use for an argument; put each --upstream-header in quotes", command.Name())
	case len(args) > 0 && command.ArgsLenAtDash() != 0:
		return nil, usagef("%s has no use for the argument %s; put the server's whole command in quotes, or after --", command.Name(), diag.Quote(args[0]))
	case len(args) > 0 && f.command != "", f.url != "" && (len(args) > 0 || f.command != ""):
		return nil, usagef("name the server once: with --upstream, with --upstream-url, or after --")
	case f.headers != nil && f.url == "":
		return nil, usagef("--upstream-header needs --upstream-url")
	case err != nil:
		return nil, usagef("--upstream has a quote that is not closed, or ends in a backslash")
	}
	return append(words, args...), nil
}

// header shows no value in an error, since most are secrets.
func (f *upstreamFlags) header() (http.Header, error) {
	header := http.Header{}
	for _, given := range f.headers {
		name, value, has := strings.Cut(given, ":")
		if !has || !mcp.IsHeaderName(name) {
			return nil, usagef("--upstream-header takes 'Name: value'")
		}
		if variable, is := variableIn(value); is {
			value = os.Getenv(variable)
			if strings.TrimSpace(value) == "" {
				return nil, fmt.Errorf("the header %s is read from the variable %s, which is not set", name, diag.Quote(variable))
			}
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

func variableIn(value string) (variable string, has bool) {
	return strings.CutPrefix(strings.TrimSpace(value), "env:")
}

// namesVariable reports whether a header or the URL is read from a variable, which is then one server's secret and no other's.
func (f *upstreamFlags) namesVariable(variable string) bool {
	isIt := func(value string) bool {
		named, has := variableIn(value)
		return has && strings.EqualFold(named, variable) // Windows ignores case
	}
	return isIt(f.url) || slices.ContainsFunc(f.headers, func(given string) bool {
		_, value, _ := strings.Cut(given, ":")
		return isIt(value)
	})
}

// namedServer is what the flags say: a command's words, or a URL with its header, or neither.
type namedServer struct {
	words  []string
	url    string
	header http.Header
}

func (f *upstreamFlags) parse(command *cobra.Command, args []string) (namedServer, error) {
	words, err := f.words(command, args)
	if err != nil {
		return namedServer{}, err
	}
	header, err := f.header()
	url := f.url
	if variable, is := variableIn(url); is {
		url = strings.TrimSpace(os.Getenv(variable))
		if url == "" {
			return namedServer{}, fmt.Errorf("the server's URL is read from the variable %s, which is not set", diag.Quote(variable))
		}
	}
	return namedServer{words: words, url: url, header: header}, err
}

// dial is nil if no server is named.
func (f *upstreamFlags) dial(command *cobra.Command, args []string) (upstream.Dial, error) {
	named, err := f.parse(command, args)
	switch {
	case err != nil:
		return nil, err
	case named.url != "":
		return upstream.HTTP(named.url, named.header)
	case len(named.words) > 0:
		return upstream.Command(named.words, f.namesVariable), nil
	}
	return nil, nil
}

// server is the one that a gate stands before.
func (f *upstreamFlags) server(command *cobra.Command, args []string) (gate.Server, error) {
	named, err := f.parse(command, args)
	switch {
	case err != nil:
		return gate.Server{}, err
	case named.url != "":
		// A bad URL is reported before the gate makes its database and its key.
		_, err = upstream.HTTP(named.url, named.header)
		return gate.URL(named.url, named.header), err
	case len(named.words) > 0:
		return gate.Command(named.words[0], named.words[1:]...), nil
	}
	return gate.Server{}, usagef("gate needs a server: --upstream CMD, --upstream-url URL, or -- CMD…")
}
