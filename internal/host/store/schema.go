package store

import (
	"errors"
	"fmt"
	"time"
)

var errForeign = errors.New("it is not one of cloakpipe's, so it is left as it is")

// migrate looks before it writes, and looks again once it has the lock: other gates may be starting too.
func (d *database) migrate(options Options) error {
	err := d.retryWhileBusy(func() error {
		version, err := d.version()
		switch {
		case err != nil, version == len(migrations):
			return err
		case version > 0 && options.OnlyReadsLedger:
			d.isOutdated = true
			return nil
		case version == 0 && !options.Create:
			return errors.New("it is empty; a gate fills it when it starts")
		}
		if err := d.execAll(d.prepare); err != nil {
			return err
		}
		err = d.begin()
		if !d.isLocked {
			return err
		}
		if err == nil {
			err = d.upgrade()
		}
		if err != nil {
			d.rollback()
		}
		return err
	})
	if err != nil {
		return d.failure(err)
	}
	return nil
}

func (d *database) upgrade() error {
	version, err := d.version()
	if err != nil {
		return err
	}
	for _, step := range migrations[version:] {
		for _, statement := range step.statements {
			if err := d.exec(d.spelling.Replace(statement)); err != nil {
				return err
			}
		}
		if step.convert == nil {
			continue
		}
		if err := step.convert(d); err != nil {
			return err
		}
	}
	return d.execAll([]string{fmt.Sprintf("UPDATE cloakpipe_schema SET version = %d", len(migrations)), "COMMIT"})
}

// version is 0 for an empty database.
func (d *database) version() (version int, err error) {
	var isEmpty, isOurs = true, false
	err = d.query(d.tables, nil, func(scan scanner) error {
		var name string
		err := scan(&name)
		isEmpty, isOurs = false, isOurs || name == "cloakpipe_schema"
		return err
	})
	if err != nil || isEmpty {
		return 0, err
	}
	if isOurs {
		err = d.query("SELECT version FROM cloakpipe_schema", nil, func(scan scanner) error { return scan(&version) })
	}
	switch {
	case err == nil && version < 1:
		return 0, errForeign
	case version > len(migrations):
		return 0, fmt.Errorf("a newer release of cloakpipe has written it, in format %d; this one knows formats up to %d", version, len(migrations))
	}
	return version, err
}

// retryWhileBusy tries again while the database is busy.
func (d *database) retryWhileBusy(try func() error) error {
	deadline := time.Now().Add(BusyTimeout)
	for {
		err := try()
		if err == nil || !errors.Is(d.explain(err), errBusy) || time.Now().After(deadline) {
			return err
		}
		pause()
	}
}
