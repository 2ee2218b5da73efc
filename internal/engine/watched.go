package engine

import (
	"context"

	"keeper.dev/keeper/core"
)

// Cache implements core.Caching.
func (r reader) Cache() core.Reader {
	if r.Known == nil {
		return nil
	}
	return watched{r}
}

// watched reads Sources from the controller's cache, even in a pass that reads all else afresh.
type watched struct{ reader }

func (w watched) Read(ctx context.Context, source core.Source, about core.Ref) ([]core.Found, error) {
	w.follow(about)
	return w.Known.Read(ctx, source, about)
}
