package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	"keeper.dev/keeper/api/v1alpha1"
)

// etcd stores no object above 1.5 MiB, and a Retention may have to remember more than that. So a long list
// of kept objects is stored compressed. Only this file knows: everyone else sees it in Spec.Kept.

const (
	// mostPlainBytes is the longest list that is stored as it is, in JSON.
	mostPlainBytes = 512 << 10
	// These bound what a compressed list unfolds to, since whoever may write a Retention could fill the controller's memory with it.
	mostUnfoldedBytes, mostUnfoldedValues = 32 << 20, 1_000_000
)

var (
	errTooMany = errors.New("it would have to remember too many objects; see docs/limits.md")
	errOldCRD  = errors.New("its CRD is older than Keeper, and has no room for so many objects; apply the CRD of this version")
)

func withinBounds(text []byte) bool {
	return len(text) <= mostUnfoldedBytes && bytes.Count(text, []byte(",")) <= mostUnfoldedValues
}

// compress returns the spec as it is to be stored.
func compress(spec v1alpha1.RetentionSpec) (v1alpha1.RetentionSpec, error) {
	text, err := json.Marshal(spec.Kept)
	if err != nil || len(text) <= mostPlainBytes {
		return spec, err
	}
	if !withinBounds(text) {
		return spec, errTooMany
	}
	var compressed bytes.Buffer
	to := gzip.NewWriter(&compressed)
	_, err = to.Write(text)
	err = errors.Join(err, to.Close())
	spec.Kept, spec.Compressed = nil, compressed.Bytes()
	return spec, err
}

// unfold is the reverse of compress.
func unfold(spec *v1alpha1.RetentionSpec) error {
	if len(spec.Compressed) == 0 {
		return nil
	}
	from, err := gzip.NewReader(bytes.NewReader(spec.Compressed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(from, mostUnfoldedBytes+1))
	if err != nil {
		return err
	}
	if !withinBounds(text) {
		return errTooMany
	}
	var kept []v1alpha1.RememberedKeep
	err = json.Unmarshal(text, &kept)
	spec.Kept, spec.Compressed = append(kept, spec.Kept...), nil
	return err
}
