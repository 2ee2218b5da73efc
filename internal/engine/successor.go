package engine

import (
	"context"

	"keeper.dev/keeper/core"
)

// successor reads the release that the parent drives now.
func (o *observation) successor(ctx context.Context) error {
	key := o.Parent.Successor
	if key == nil {
		return nil
	}
	objects, err := o.view.Records(ctx, *key)
	records := revisions(objects)
	if err != nil || len(records) == 0 {
		return nil //nolint:nilerr // it serves only a warning
	}
	head := records[len(records)-1]
	o.follow(head.Object.Ref)
	if head.Status != core.StatusDeployed {
		return nil
	}
	err = o.read(ctx, &head, "")
	o.Successor = head.Content
	return err
}
