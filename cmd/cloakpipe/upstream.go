package main

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/upstream"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// upstreamFlags name one MCP server.
type upstreamFlags struct {
	command string
}

func (f *upstreamFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.command, "upstream", "", "the server's `COMMAND`, split into words as a shell would, but run without one")
}

// dial is nil if no server is named. Its command may also stand after `--`.
func (f *upstreamFlags) dial(command *cobra.Command, args []string) (upstream.Dial, error) {
	words, err := serverWords(command, f.command, args)
	if err != nil || len(words) == 0 {
		return nil, err
	}
	return upstream.Command(words[0], words[1:]...), nil
}
