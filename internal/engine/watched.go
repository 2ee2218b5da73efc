package engine

import (
	"context"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Cache implements app.Caching.
func (r reader) Cache() app.Reader {
	if r.cache == nil {
		return nil
	}
	return watched{r}
}

// watched reads Sources from the controller's cache, even in a pass that reads all else afresh.
type watched struct{ reader }

func (w watched) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	w.follow(about)
	return w.cache.Read(ctx, source, about)
}
