package fanout

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/cluster"
)

// Connection is what a command needs of one context.
type Connection struct {
	Client cluster.Cluster
	Config *rest.Config
	// Address is that of the context's server.
	Address cascade.Address
	// Namespace is that of -n, or else the context's own.
	Namespace string
}

// Connect reaches a real cluster. Once ctx ends, so do its credential plugin and its discovery, which client-go gives no context.
func Connect(ctx context.Context, config *rest.Config, tools *app.Tools, plugins *Plugins) (Connection, error) {
	config, err := plugins.logIn(ctx, config)
	if err != nil {
		return Connection{}, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return endingWith{ctx, next} })
	if err := rest.LoadTLSFiles(config); err != nil {
		return Connection{}, err
	}
	client, err := cluster.Connect(config, tools)
	return Connection{Client: client, Config: config, Address: cascade.Address{Server: config.Host, Authority: config.CAData}}, err
}

// endingWith cancels each request when a context ends.
type endingWith struct {
	ctx  context.Context
	next http.RoundTripper
}

func (e endingWith) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(e.ctx, cancel) // no sooner, since the body is read after this returns
	return e.next.RoundTrip(request.WithContext(ctx))
}
