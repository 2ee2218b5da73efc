package fanout

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// identity tells clusters apart by the UIDs of two Namespaces: kube-system and, for a user who may not read that,
// the context's own. An address would not do: a cluster can have several, and a proxy serves many clusters at one.
type identity struct{ system, own types.UID }

func readIdentity(ctx context.Context, c Connection) identity {
	uid := func(namespace string) types.UID {
		if o, _ := c.Client.Get(ctx, object.NewRef(object.NamespaceKind, "", namespace)); o != nil { // one that is unknown matches nothing
			return o.UID
		}
		return ""
	}
	return identity{system: uid(metav1.NamespaceSystem), own: uid(c.Namespace)}
}

func (i identity) same(other identity) bool {
	return i.system != "" && i.system == other.system || i.own != "" && i.own == other.own
}
