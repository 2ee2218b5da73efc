package cli

import (
	"context"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/policy"
)

// claimCount says how many of a cluster's claims the API server refuses to delete.
type claimCount struct {
	Kept  int `json:"kept"`
	Total int `json:"total"`
}

// sayProtection ends an installation with what is protected now, what is not, and what to run next.
func (i *installer) sayProtection(ctx context.Context, out io.Writer, options install.Options) {
	say(out, "")
	claims, err := i.client.Live().List(ctx, object.ClaimKind, "", metav1.ListOptions{})
	if err != nil {
		i.warn("cannot tell which claims are protected: " + phrase.Cause(err))
	} else {
		state := object.Guard{Installed: true, Bound: true, Settings: options.Settings, Policies: policy.Read(ctx, i.client, "")}
		i.result.Claims = &claimCount{Total: len(claims)}
		for _, claim := range claims {
			if state.Keeps(claim) {
				i.result.Claims.Kept++
			}
		}
		sayClaims(out, *i.result.Claims, options.Settings)
	}

	say(out, "Next:")
	if options.ExternalController {
		say(out, "  keeper run                 # the controller has no Deployment, so keep this running")
	} else {
		say(out, "  kubectl rollout status deployment/keeper -n %s", object.Namespace)
	}
	say(out, "  keeper audit -A            # how safe each claim is")
	if options.Settings.Audit {
		say(out, "  keeper install --mode enforce")
	} else {
		say(out, "  keeper audit -A --suggest  # policies that keep them")
	}
}

func sayClaims(out io.Writer, claims claimCount, settings object.Settings) {
	rest := phrase.Count(claims.Total-claims.Kept, "claim")
	switch {
	case settings.Audit:
		say(out, "Protected now: nothing. In audit mode, deleting any of the cluster's %s does what it did before.", rest)
		return
	case claims.Kept == 0:
		say(out, "Protected now: whatever you mark or a policy selects. That is no claim yet.")
	default:
		say(out, "Protected now: %d of %s, and whatever else you mark or a policy selects.", claims.Kept, phrase.Count(claims.Total, "claim"))
	}
	if claims.Kept < claims.Total {
		say(out, "Not protected: %s, which any tool can still delete. The trash saves only a disk, for a time, and only where it applies.", rest)
	}
}
