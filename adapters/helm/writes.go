package helm

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// EditRecord gives a record these edits and no others.
type EditRecord struct {
	Record *object.Object
	// Edits has one entry for each document.
	Edits     []manifest.Edit
	Disarm    record.Disarm
	Leftovers []object.Ref

	known           *knownRecords
	risky           bool
	reason, message string
}

// Describe implements plan.Action.
func (e EditRecord) Describe() (string, string) { return e.reason, e.message }

// Risky implements plan.Action.
func (e EditRecord) Risky() bool { return e.risky }

// Seals reports whether the edit adds a seal to the newest record.
func (e EditRecord) Seals() bool { return e.reason != "" }

// Apply implements app.Write.
func (e EditRecord) Apply(ctx context.Context, to app.Writer) error {
	return app.InStep(rewrite(ctx, to, e.Record, nil, func(release *record.Release) ([]byte, error) {
		if e.known != nil {
			e.known.noteEdit(e.Record.Ref)
		}
		return release.Encode(e.Edits, e.Disarm, e.Leftovers...)
	}), "edit %s", e.Record.Ref)
}

// MarkUninstalled finishes a refused uninstall as --keep-history does.
type MarkUninstalled struct {
	// Record is the newest.
	Record *object.Object
	// deployed are the earlier records that a failed upgrade has left so. A tool would upgrade from one, and not install afresh.
	deployed []*object.Object
	release  object.AppKey
	// asked is true if the history is known to be wanted. Otherwise purge is the command that removes it.
	asked bool
	purge string
}

// Describe implements plan.Action.
func (m MarkUninstalled) Describe() (string, string) {
	why := "since Helm does not store whether that was wanted. To remove the history and free the name, run: " + m.purge
	if m.asked {
		why = "as was asked."
	}
	return "UninstallFinished", fmt.Sprintf("The uninstall of release %s was refused only for kept objects. Keeper finished it and left the history, %s", m.release, why)
}

// Risky implements plan.Action.
func (MarkUninstalled) Risky() bool { return true }

// Apply implements app.Write. The newest record comes last, so that an interruption leaves the uninstall visible.
func (m MarkUninstalled) Apply(ctx context.Context, to app.Writer) error {
	for _, o := range m.deployed {
		if err := rewrite(ctx, to, o, map[string]string{"status": record.StatusSuperseded}, (*record.Release).Superseded); err != nil {
			return app.InStep(err, "edit %s", o.Ref)
		}
	}
	err := rewrite(ctx, to, m.Record, map[string]string{"status": record.StatusUninstalled}, (*record.Release).Uninstalled)
	return app.InStep(err, "edit %s", m.Record.Ref)
}

// RemoveRecords finishes a refused uninstall whose history nobody wants. It is the only
// delete that Keeper makes, apart from its own Retentions.
type RemoveRecords struct {
	// Records go oldest first, so that an interruption leaves the uninstall visible.
	Records []*object.Object
	release object.AppKey
	tool    string
}

// Describe implements plan.Action.
func (r RemoveRecords) Describe() (string, string) {
	return "UninstallFinished", fmt.Sprintf(
		"The uninstall of release %s was refused only for kept objects, which %s reports as a failure. Keeper removed its records, so the name is free again.", r.release, r.tool)
}

// Risky implements plan.Action.
func (RemoveRecords) Risky() bool { return true }

// Apply implements app.Write.
func (r RemoveRecords) Apply(ctx context.Context, to app.Writer) error {
	for _, o := range r.Records {
		if err := to.Delete(ctx, o); err != nil {
			return app.InStep(err, "remove %s", o.Ref)
		}
	}
	return nil
}

// rewrite replaces a record with what change makes of it, provided that the record has not changed since it was seen.
// It writes nothing if change returns nil.
func rewrite(ctx context.Context, to app.DataReader, o *object.Object, labels map[string]string, change func(*record.Release) ([]byte, error)) error {
	data, err := to.ReadData(ctx, o.Ref, dataKey)
	if err != nil {
		return err
	}
	if data.Object.ResourceVersion != o.ResourceVersion {
		return app.ErrStale
	}
	var value []byte
	release, err := record.Decode(data.Value)
	if err == nil {
		value, err = change(release)
	}
	if err != nil {
		return &app.RefusedError{Object: o.Ref, Why: err.Error()}
	}
	if value == nil {
		return nil
	}
	err = data.Write(value, labels)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return &app.RefusedError{Object: o.Ref, Why: phrase.Cause(err)}
	}
	return err
}
