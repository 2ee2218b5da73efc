package fanout

import (
	"cmp"
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/trashcan"
)

// Protected answers "is Keeper there, and is its guard on?".
type Protected string

// The values of Protected.
const (
	ProtectedYes     Protected = "yes"
	ProtectedPartly  Protected = "partly"
	ProtectedNo      Protected = "no"
	ProtectedUnknown Protected = "unknown"
)

// Protection is how Keeper stands in one cluster. It is also part of the commands' JSON.
type Protection struct {
	Protected Protected `json:"protected"`
	// Why is a sentence. It is empty for ProtectedYes, and for a cluster that has not answered.
	Why string `json:"why,omitempty"`
}

// readProtection judges one namespace or, if that is empty, the whole cluster.
func readProtection(ctx context.Context, client cluster.Cluster, namespace string) Protection {
	state, err := guard.Read(ctx, client.Live())
	switch {
	// An installation lets everyone read its guard, so a refusal means that there is none.
	case !state.Installed && (err == nil || apierrors.IsForbidden(err)):
		return Protection{ProtectedNo, "Keeper is not installed."}
	case err != nil:
		return Protection{ProtectedUnknown, "The guard cannot be read: " + phrase.Cause(err) + "."}
	case state.Settings.Audit:
		return Protection{ProtectedNo, "Keeper is in audit mode, so its guard only warns."}
	case !state.Bound:
		return Protection{ProtectedNo, "The guard is off, since its binding is gone. To put that back run: keeper install"}
	case namespace != "" && !state.Settings.CoversNamespace(namespace):
		return Protection{ProtectedNo, "Keeper leaves namespace " + namespace + " out."}
	}
	binding, err := app.FetchAs[admissionv1.ValidatingAdmissionPolicyBinding](ctx, client, object.GuardBinding)
	switch {
	case err != nil:
		return Protection{ProtectedUnknown, "The guard's binding cannot be read: " + phrase.Cause(err) + "."}
	case binding.Spec.PolicyName != object.GuardName || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny):
		return Protection{ProtectedNo, "The guard is off, since its binding no longer denies. To mend that run: keeper install"}
	case binding.Spec.MatchResources != nil:
		return Protection{ProtectedUnknown, "Someone has narrowed the guard's binding with spec.matchResources."}
	}
	switch found := readController(ctx, client); {
	case found.Protected != ProtectedYes:
		return found
	case namespace == "" && len(state.Settings.Include) > 0:
		return Protection{ProtectedPartly, "Keeper covers only the namespaces " + phrase.Some(state.Settings.Include, mostNamed) + "."}
	case namespace == "" && len(state.Settings.Exclude) > 0:
		return Protection{ProtectedPartly, "Keeper leaves out the namespaces " + phrase.Some(state.Settings.Exclude, mostNamed) + "."}
	}
	return Protection{Protected: ProtectedYes}
}

// readController goes by the controller's lease, and by what it says of its health, for which it tries the guard.
func readController(ctx context.Context, client cluster.Cluster) Protection {
	hold, holdErr := guard.ReadHold(ctx, client)
	lapsed, leaseErr := trashcan.LeaseHasLapsed(ctx, client)
	health, healthErr := client.Fetch(ctx, object.Health)
	var ready object.Mapping
	if health != nil {
		for _, condition := range object.Mapping(health.Object).Child("status").Children("conditions") {
			if condition.Text("type") == "Ready" {
				ready = condition
			}
		}
	}
	unready, why := ready.Text("status") == "False", phrase.OneLine(ready.Text("message"))
	switch err := cmp.Or(holdErr, leaseErr, healthErr); {
	case unready && ready.Text("reason") == app.GuardNotice("").Reason:
		return Protection{ProtectedNo, why}
	case holdErr == nil && !hold.Exists():
		return Protection{ProtectedPartly, "Marks hold, but Keeper's controller has not started, so there is no trash and no policy is enforced."}
	case lapsed:
		return Protection{ProtectedPartly, "The guard is on, but Keeper's controller does not seem to run."}
	case unready:
		return Protection{ProtectedPartly, why}
	case err != nil:
		return Protection{ProtectedUnknown, "The guard is on, but the state of Keeper's controller cannot be read: " + phrase.Cause(err) + "."}
	}
	return Protection{Protected: ProtectedYes}
}
