package main

import (
	"fmt"
	"net"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/gate"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
)

// listenFlags make the gate a service.
type listenFlags struct {
	address, tokenFile string
	service            gate.Service
	idle, drain        period
	// only are the flags that need --listen.
	only *pflag.FlagSet
}

func (f *listenFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "listen", "", "serve Streamable HTTP at `HOST:PORT`, in place of stdin and stdout; port 0 picks one")
	f.only = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.idle.Duration = gate.DefaultSessionIdle
	f.drain.Duration = gate.DefaultDrain
	f.only.StringVar(&f.tokenFile, "listen-token-file", "", "a `FILE` with the bearer token for all but /health")
	f.only.StringVar(&f.service.TaskKey, "task-key", "", "the `FILE` of the key that signs each request's task; only its public part is read")
	f.only.StringArrayVar(&f.service.Hosts, "allow-host", nil, "on loopback, a `NAME` that a proxy in front passes on as the Host; repeats")
	f.only.StringArrayVar(&f.service.Origins, "allow-origin", nil, "the `ORIGIN` of a web page that may use the gate from a browser, such as https://app.example.com; repeats")
	f.only.IntVar(&f.service.MaxSessions, "max-sessions", gate.DefaultMaxSessions, "the most sessions; in front of --upstream, each is a process")
	f.only.IntVar(&f.service.MaxInFlight, "max-in-flight", gate.DefaultMaxInFlight, "the most requests and streams that are open at once")
	f.only.Var(&f.idle, "session-idle", "how long a session with nothing open is kept")
	f.only.Var(&f.drain, "drain", "how long calls in flight are waited for after SIGTERM")
	flags.AddFlagSet(f.only)
}

// listen gives nil without --listen.
func (f *listenFlags) listen() (_ net.Listener, err error) {
	f.service.SessionIdle, f.service.Drain = f.idle.Duration, max(f.drain.Duration, 1)
	if f.address == "" {
		f.only.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = usagef("--%s needs --listen", flag.Name)
			}
		})
		return nil, err
	}
	if f.service.MaxSessions < 1 || f.service.MaxInFlight < 1 || f.idle.Duration == 0 {
		return nil, usagef("--max-sessions, --max-in-flight and --session-idle must be above zero")
	}
	if f.only.Changed("listen-token-file") {
		file, err := disk.Read(f.tokenFile)
		if err != nil {
			return nil, err
		}
		f.service.Token = strings.TrimSpace(file.Text)
		if f.service.Token == "" || strings.ContainsFunc(f.service.Token, unicode.IsControl) {
			return nil, fmt.Errorf("%s must hold a token, on one line", f.tokenFile)
		}
	}
	address, err := net.ResolveTCPAddr("tcp", f.address)
	switch {
	case err != nil:
		return nil, usagef("--listen takes HOST:PORT, such as 127.0.0.1:8931: %v", err)
	case !address.IP.IsLoopback() && f.service.Token == "" && f.service.TaskKey == "":
		return nil, usagef("other machines can reach %s, so it needs --listen-token-file or --task-key", f.address)
	}
	return net.Listen("tcp", address.String())
}
