package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

const (
	manyContexts = 50
	// roundTrip is that to another continent.
	roundTrip = 200 * time.Millisecond
)

// faraway answers each request after a round trip. It asks the API server only once for each, since fifty
// real clusters would not share Keeper's cores, as this one does.
func faraway() meddler.Meddle {
	var answers sync.Map
	type answer struct {
		response http.Response
		body     []byte
	}
	return func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		time.Sleep(roundTrip)
		key := r.URL.RequestURI() + " " + r.Header.Get("Accept")
		stored, known := answers.Load(key)
		if !known {
			response, err := server.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			body, err := io.ReadAll(response.Body)
			if _ = response.Body.Close(); err != nil {
				return nil, err
			}
			stored, _ = answers.LoadOrStore(key, answer{*response, body})
		}
		a := stored.(answer)
		a.response.Header, a.response.Body = a.response.Header.Clone(), io.NopCloser(bytes.NewReader(a.body))
		return &a.response, nil
	}
}

// measureContexts gives each context a proxy of its own to one cluster. Keeper reads each in full, and finds only then that they are the same.
func measureContexts(t *testing.T, r *report) {
	s := world.Fresh(t).Story(t)
	_, err := s.Install(t.Context())
	s.Check(err)
	s.Helm(4).Deploy("db", world.Values{}).OK()
	s.Keeper("keep", "pvc/db-data").OK()
	kubeconfigs, network := map[string]string{}, faraway()
	for i := range manyContexts {
		kubeconfigs[fmt.Sprint("edge-", i)] = meddler.Between(s, s.Kubeconfig, network)
	}
	kubeconfig := s.Contexts("edge-0", kubeconfigs)
	for _, command := range []string{"list -A", "audit -A", "trash list -A", "preview release/db"} {
		run := func(flag string) time.Duration {
			return timed(func() { s.Keeper(append(strings.Fields(command), kubeconfig, flag)...).OK() })
		}
		run("--contexts=edge-0") // fills the proxies
		var one, many []time.Duration
		for range 3 {
			one, many = append(one, run("--contexts=edge-0")), append(many, run("--all-contexts"))
		}
		r.add(figure{fmt.Sprintf("keeper %s, %d contexts", command, manyContexts), "one context", "ms", medianMillis(many), medianMillis(one), 3})
	}
}
