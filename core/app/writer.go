package app

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// DataReader reads one key of Secrets and ConfigMaps, in which some tools store their records.
type DataReader interface {
	// ReadData returns ErrStale if the object is gone.
	ReadData(ctx context.Context, ref object.Ref, key string) (Data, error)
	// ListData visits the objects that a label selector finds. Their Data has no Write.
	ListData(ctx context.Context, kind schema.GroupKind, namespace, selector, key string, visit func(Data)) error
}

// Data is one value of a Secret or a ConfigMap.
type Data struct {
	Object *object.Object
	Value  []byte
	// Write stores a new value and sets some labels, provided that the object has not changed since it was read.
	Write func(value []byte, labels map[string]string) error
}

// Writer changes the cluster for an adapter. Each write returns ErrStale if its object has changed since it was seen.
type Writer interface {
	DataReader
	Fetcher
	// PatchStatus merges a value into one field of an object's status.
	PatchStatus(ctx context.Context, o *object.Object, value any, field ...string) error
	// ClearStatus removes one field of the status of a kind that has no status subresource, and sets an annotation in the same write.
	ClearStatus(ctx context.Context, o *object.Object, field string, annotation object.Mark) error
	Delete(ctx context.Context, o *object.Object) error
}

// Write is an action of an adapter's own in a plan.
type Write interface {
	Apply(ctx context.Context, to Writer) error
}

// ErrStale means that something has changed since it was read. The cure is to look again.
var ErrStale = errors.New("it has changed since it was read")

// RefusedError means that trying the same write again will not help. The plan is made again, with Why in Snapshot.Refused.
type RefusedError struct {
	Object object.Ref
	Why    string
}

func (e *RefusedError) Error() string { return e.Why }

// StepError is the failure of one step of a pass.
type StepError struct {
	// Step follows "Keeper cannot".
	Step  string
	Cause error
}

func (e *StepError) Error() string { return e.Step + ": " + e.Cause.Error() }
func (e *StepError) Unwrap() error { return e.Cause }

// InStep wraps an error, which may be nil, in a StepError.
func InStep(err error, format string, subject any) error {
	if err == nil {
		return nil
	}
	return &StepError{Step: fmt.Sprintf(format, subject), Cause: err}
}
