// Package kinds knows which kinds a cluster serves, and what people call them.
package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Kind is one served kind.
type Kind struct {
	schema.GroupKind
	// Resource is the kind's resource in its preferred version.
	Resource   schema.GroupVersionResource
	Versions   []string
	Namespaced bool
	// Stored is true if objects of the kind can be listed and watched.
	Stored bool

	// names includes the shortNames.
	names, shortNames []string
}

// Table is the result of one discovery. It never changes.
type Table struct {
	kinds map[schema.GroupKind]*Kind
	// stored has those whose objects can be listed, in order.
	stored []Kind
	// failed has the groups that did not answer. Their kinds are unknown, not absent.
	failed map[string]bool
}

// Lookup finds a kind, which must not be changed. It returns nil if the kind is not served, and an error if that is not known.
func (t *Table) Lookup(gk schema.GroupKind) (*Kind, error) {
	if kind, ok := t.kinds[gk]; ok {
		return kind, nil
	}
	if t.failed[gk.Group] {
		return nil, fmt.Errorf("the API group %s does not answer", gk.Group)
	}
	return nil, nil
}

// CRDName is the name that the kind's CRD has, if it has one.
func (k Kind) CRDName() string { return k.Resource.GroupResource().String() }

// Defined finds the kind that the CRD of that name defines, with results as from Lookup.
func (t *Table) Defined(crd string) (*Kind, error) {
	for _, kind := range t.kinds {
		if kind.CRDName() == crd {
			return kind, nil
		}
	}
	_, group, _ := strings.Cut(crd, ".")
	return t.Lookup(schema.GroupKind{Group: group})
}

// Stored lists the kinds whose objects can be listed, in order.
func (t *Table) Stored() []Kind { return slices.Clone(t.stored) }

// Failed lists the API groups that did not answer.
func (t *Table) Failed() []string { return slices.Sorted(maps.Keys(t.failed)) }

// Discoverer asks a cluster for its kinds.
type Discoverer interface {
	ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error)
}

// Catalog holds the latest Table.
type Catalog struct {
	client Discoverer
	// StillServed, if set, is asked about each kind that a discovery no longer has. The kind stays if it says yes.
	StillServed func(Kind) bool
	// mu orders refreshes, so that an older answer never replaces a newer one.
	mu    sync.Mutex
	table atomic.Pointer[Table]
}

// NewCatalog asks the cluster for its kinds.
func NewCatalog(client Discoverer) (*Catalog, error) {
	c := &Catalog{client: client}
	return c, c.Refresh()
}

// Table returns what the last discovery found.
func (c *Catalog) Table() *Table { return c.table.Load() }

// Refresh asks the cluster again.
func (c *Catalog) Refresh() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	groups, lists, err := c.client.ServerGroupsAndResources()
	table := &Table{kinds: map[schema.GroupKind]*Kind{}, failed: map[string]bool{}}
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for version := range partial.Groups {
			table.failed[version.Group] = true
		}
	} else if err != nil {
		return fmt.Errorf("ask the cluster for its kinds: %w", err)
	}
	for _, list := range preferredFirst(groups, lists) {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") {
				continue
			}
			gk := version.WithKind(r.Kind).GroupKind()
			kind, known := table.kinds[gk]
			if !known {
				kind = &Kind{
					GroupKind: gk, Resource: version.WithResource(r.Name), Namespaced: r.Namespaced,
					Stored: slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch"),
					names:  append([]string{strings.ToLower(r.Kind), r.Name, r.SingularName}, r.ShortNames...), shortNames: r.ShortNames,
				}
			}
			kind.Versions = append(kind.Versions, version.Version)
			table.kinds[gk] = kind
		}
	}
	// An API server that is starting answers before it knows its CRDs, and no event tells when it does.
	if old := c.Table(); old != nil && c.StillServed != nil {
		for _, kind := range old.stored {
			if table.kinds[kind.GroupKind] == nil && !table.failed[kind.Group] && c.StillServed(kind) {
				table.kinds[kind.GroupKind] = &kind
			}
		}
	}
	for _, kind := range table.kinds {
		if kind.Stored {
			table.stored = append(table.stored, *kind)
		}
	}
	slices.SortFunc(table.stored, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	c.table.Store(table)
	return nil
}

// preferredFirst orders each group's versions as the server ranks them. client-go returns them in the order of a map.
func preferredFirst(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) []*metav1.APIResourceList {
	rank := map[string]int{}
	for _, group := range groups {
		for i, version := range group.Versions {
			rank[version.GroupVersion] = i + 1
		}
		rank[group.PreferredVersion.GroupVersion] = 0
	}
	return slices.SortedStableFunc(slices.Values(lists), func(a, b *metav1.APIResourceList) int {
		return cmp.Compare(rank[a.GroupVersion], rank[b.GroupVersion])
	})
}

// Differ reports whether two tables say different things of a kind.
func Differ(a, b *Table, gk schema.GroupKind) bool {
	return a.failed[gk.Group] != b.failed[gk.Group] || !reflect.DeepEqual(a.kinds[gk], b.kinds[gk])
}

// SameKinds reports whether no kind has come or gone between two tables, and the same groups fail to answer.
func SameKinds(a, b *Table) bool {
	return maps.Equal(a.failed, b.failed) && maps.EqualFunc(a.kinds, b.kinds, func(*Kind, *Kind) bool { return true })
}
