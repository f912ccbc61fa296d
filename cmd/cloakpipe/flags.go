package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

// needs checks that flags were given.
func needs(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if !command.Flags().Changed(name) {
			return usagef("%s needs --%s", command.Name(), name)
		}
	}
	return nil
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	choices []string
}

// choiceFlag adds one whose default is the first choice. If that is "", the flag has no default.
func choiceFlag(command *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	choices = slices.DeleteFunc(choices, func(word string) bool { return word == "" })
	command.Flags().Var(choice{value: value, choices: choices}, name, usage)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.choices, word) {
		return errors.New(diag.List(c.choices, "or"))
	}
	*c.value = word
	return nil
}

// period is a flag that takes a duration as a manifest writes it, or zero.
type period struct{ time.Duration }

func (p *period) Type() string { return "duration" }

func (p *period) String() string { return duration.Format(p.Duration) }

func (p *period) Set(text string) error {
	parsed, wrong := duration.Parse(text)
	if wrong != nil && !slices.Contains([]string{"0", "0s", "0m", "0h", "0d"}, text) {
		return errors.New("whole numbers with the units d, h, m and s, such as 30d or 1h30m")
	}
	p.Duration = parsed
	return nil
}

// refuseEmptyPaths keeps a script's unset variable from selecting a flag's default.
func refuseEmptyPaths(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if takes, _ := pflag.UnquoteUsage(flag); flag.Value.String() == "" && slices.Contains([]string{"FILE", "FOLDER", "PATH", "HOST:PORT"}, takes) {
			err = usagef("--%s takes %s, and is empty", flag.Name, takes)
		}
	})
	return err
}
