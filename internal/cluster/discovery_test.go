package cluster_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// starting is an API server whose discovery may not have Keeper's kinds yet.
type starting struct {
	cluster.API
	incomplete bool
}

func (s *starting) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	groups, lists, err := s.API.ServerGroupsAndResources()
	return groups, slices.DeleteFunc(lists, func(list *metav1.APIResourceList) bool {
		return s.incomplete && list.GroupVersion == cluster.RetentionKind.GroupVersion().String()
	}), err
}

func TestAKindIsGoneOnlyOnceItsObjectsAreNotServed(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	api := &starting{API: s.API}
	client, err := cluster.New(api, adapters.All())
	s.Check(err)
	served := func() bool {
		s.Check(client.Rediscover())
		kind, err := client.Kinds().Lookup(cluster.RetentionKind.GroupKind())
		s.Check(err)
		return kind != nil
	}
	api.incomplete = true
	s.Equal("served, while discovery lacks it", true, served())
	s.Check(s.Delete("crd/retentions.keeper.dev"))
	s.Equal("served, with its CRD gone", false, served())
}
