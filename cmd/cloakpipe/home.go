package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// storeFlags find the database and the signing key, for the gate and for every command that reads what it keeps.
type storeFlags struct {
	db, ledger, operations, state, signingKey string
}

func (f *storeFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.db, "db", "", "the database: a SQLite file's `PATH`, or a postgres:// URL (CLOAKPIPE_DB; default $CLOAKPIPE_HOME/gate.db, and the home's is ~/.cloakpipe)")
	flags.StringVar(&f.ledger, "ledger-db", "", "another `PATH` for the ledger (CLOAKPIPE_LEDGER_DB)")
	flags.StringVar(&f.operations, "operations-db", "", "another `PATH` for operations, approvals and the history of tasks (CLOAKPIPE_OPERATIONS_DB)")
	flags.StringVar(&f.state, "state-db", "", "another `PATH` for the counters (CLOAKPIPE_STATE_DB)")
	flags.StringVar(&f.signingKey, "signing-key", "", "the `FILE` of the ledger's key (CLOAKPIPE_SIGNING_KEY; default $CLOAKPIPE_HOME/gate.key)")
}

// resolved has every member set: from its flag, or else the environment, or else the home. One is empty only without a home.
func (f *storeFlags) resolved() storeFlags {
	db := cmp.Or(f.db, os.Getenv("CLOAKPIPE_DB"), inHome("gate.db"))
	return storeFlags{
		db:         db,
		ledger:     cmp.Or(f.ledger, os.Getenv("CLOAKPIPE_LEDGER_DB"), db),
		operations: cmp.Or(f.operations, os.Getenv("CLOAKPIPE_OPERATIONS_DB"), db),
		state:      cmp.Or(f.state, os.Getenv("CLOAKPIPE_STATE_DB"), db),
		signingKey: cmp.Or(f.signingKey, os.Getenv("CLOAKPIPE_SIGNING_KEY"), inHome("gate.key")),
	}
}

var errNoHome = errors.New("there is no home folder for the database and the key; set CLOAKPIPE_HOME")

func inHome(name string) string {
	if home := os.Getenv("CLOAKPIPE_HOME"); home != "" {
		return filepath.Join(home, name)
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".cloakpipe", name)
	}
	return ""
}

// with opens some parts of the store for as long as use takes.
func (f *storeFlags) with(parts store.Parts, options store.Options, use func(*store.Store) error) error {
	at, locations := f.resolved(), store.Locations{}
	for part, location := range (store.Locations{store.Ledger: at.ledger, store.Operations: at.operations}) {
		if parts&part == 0 {
			continue
		}
		locations[part] = location
		if location == "" {
			return errNoHome
		}
	}
	s, err := store.Open(locations, options)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

// toDecide opens the operations, and the ledger too if its key is at hand. An approver need not have that key.
func (f *storeFlags) toDecide(options store.Options, use func(*store.Store) error) error {
	at := f.resolved()
	if at.ledger != at.operations {
		if err := f.with(store.Ledger, store.Options{}, func(*store.Store) error { return nil }); err != nil {
			noteNoEntry(err)
			return f.with(store.Operations, options, use)
		}
	}
	return f.with(store.Operations|store.Ledger, options, func(s *store.Store) error {
		if whyNot := operator.SignWith(s, at.signingKey); whyNot != nil {
			noteNoEntry(whyNot)
		}
		return use(s)
	})
}

func noteNoEntry(why error) {
	fmt.Fprintln(os.Stderr, "The ledger gets no entry for this decision:", why)
}

func (f *storeFlags) privateKey() (*keys.Private, error) {
	key, err := keys.ReadPrivate(f.resolved().signingKey)
	if err != nil {
		return nil, fmt.Errorf("%w; --signing-key names the gate's", err)
	}
	return key, nil
}
