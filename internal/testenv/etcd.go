package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Store writes values to the cluster's etcd, by key, in one transaction. Unlike a create, that
// brings an object back just as it was stored: with its UID, its field managers and its status.
func (c *Cluster) Store(ctx context.Context, values map[string][]byte) error {
	var puts []any
	for key, value := range values {
		puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(key), "value": value}})
	}
	body, err := json.Marshal(map[string]any{"success": puts})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/txn").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("write to etcd: %w", err)
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("write to etcd: %s: %s", response.Status, answer)
	}
	return errors.Join(err, response.Body.Close())
}
