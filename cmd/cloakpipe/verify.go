package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

type verifyFlags struct {
	*storeFlags
	entries, head  string
	keys, archives []string
}

func verifyLedgerCommand(at *storeFlags) *cobra.Command {
	f := verifyFlags{storeFlags: at}
	command := &cobra.Command{
		Use: "verify", Short: "Check every hash and signature, and print the count and the head",
		Long: "Check every hash and signature, and print the count and the head; or exit 1 and name the first bad seq.\n" +
			"Only --head can show that the end of a ledger was cut off.",
		Example: "  cloakpipe ledger verify\n  cloakpipe ledger verify --entries ledger.jsonl --key gate.pub", Args: takes(), RunE: f.run,
	}
	command.Flags().StringVar(&f.entries, "entries", "", "a `FILE` of JSON Lines, or - for stdin, in place of the database")
	command.Flags().StringArrayVar(&f.archives, "archive", nil, "a `FILE` from \"ledger archive\" to verify together with the rest; repeats, the oldest first")
	command.Flags().StringArrayVar(&f.keys, "key", nil, "a trusted key, as `HEX` or a file; repeats (default the signing key, and those that it took over from)")
	command.Flags().StringVar(&f.head, "head", "", "an entry's `HASH`, kept elsewhere, that the ledger must hold")
	return command
}

func (f *verifyFlags) run(command *cobra.Command, _ []string) error {
	kept := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(f.head)), "sha256:")
	if _, isHash := keys.ParsePublic(kept); command.Flags().Changed("head") && !isHash {
		return usagef("--head takes an entry_hash, which is 64 hex digits, not %s", diag.Quote(f.head))
	}
	trusted, err := f.trusted()
	if err != nil {
		return err
	}
	span, err := ledger.Verify(f.parts(command.InOrStdin()), trusted, kept)
	if broken, is := errors.AsType[*ledger.Break](err); is {
		return rejected(f.explain(broken))
	}
	if err == nil {
		_, err = fmt.Fprintf(command.OutOrStdout(), "the ledger is whole: %s, head %s\n", entriesOf(span), span.To.Hash)
	}
	return err
}

func (f *verifyFlags) explain(broken *ledger.Break) error {
	var why error = broken
	if f.archives != nil {
		names := append(slices.Clone(f.archives), cmp.Or(f.entries, "the database"))
		why = fmt.Errorf("in %s, %w", names[broken.Part], why)
	}
	if broken.IsOtherSigner {
		why = fmt.Errorf("%w; if you have changed the signing key, name the new one with --signing-key, or each one with --key", why)
	}
	return why
}

func entriesOf(span ledger.Span) string {
	text := fmt.Sprintf("%d entries", span.Count())
	if span.Count() == 1 {
		text = "1 entry"
	}
	if span.From.Count > 0 {
		text += fmt.Sprintf(" after the checkpoint at seq %d", span.From.Count-1)
	}
	return text
}

func (f *verifyFlags) trusted() (trusted []keys.Public, err error) {
	for _, given := range f.keys {
		key, isHex := keys.ParsePublic(strings.TrimSpace(given))
		if !isHex {
			key, err = keys.ReadPublic(given)
			if err != nil {
				return nil, err
			}
		}
		trusted = append(trusted, key)
	}
	if trusted != nil {
		return trusted, nil
	}
	key, err := keys.ReadPublic(f.resolved().signingKey)
	if err != nil {
		return nil, fmt.Errorf("%w; a gate makes it when it first starts, and --key names another's", err)
	}
	trusted = []keys.Public{key}
	err = f.with(store.Ledger, store.Options{OnlyReadsLedger: true}, func(s *store.Store) error {
		signers, err := s.Signers()
		trusted = signers.VouchedBy(key)
		return err
	})
	if f.entries != "" {
		return trusted, nil // a copy needs no database
	}
	return trusted, err
}

func (f *verifyFlags) parts(stdin io.Reader) (parts []ledger.Lines) {
	for _, path := range f.archives {
		parts = append(parts, operator.LinesIn(path))
	}
	switch f.entries {
	case "":
		return append(parts, f.eachEntry)
	case "-":
		return append(parts, func(visit func(string) error) error { return ledger.EachLine(stdin, visit) })
	}
	return append(parts, operator.LinesIn(f.entries))
}
