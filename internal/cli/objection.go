package cli

import (
	"errors"
	"fmt"
)

// errCannotTell is in an objection that comes from what could not be read.
var errCannotTell = errors.New("cannot tell")

// stopFor returns the error with which an objection stops keeper install or keeper uninstall, or warns of it and returns nil.
// A dry run goes on, unless its list of what is at stake may be incomplete.
func (e *env) stopFor(objection error, force, dryRun bool) error {
	switch {
	case objection == nil:
	case force, dryRun && !errors.Is(objection, errCannotTell):
		e.warn(objection.Error() + ".")
	default:
		return fmt.Errorf("%w, or give --force. Nothing has changed", objection)
	}
	return nil
}
