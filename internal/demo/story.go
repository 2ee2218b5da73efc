package main

import (
	"context"
	"strings"

	"keeper.dev/keeper/core/phrase"
)

const (
	install   = "helm install db test/charts/app"
	mark      = "kubectl annotate pvc db-data helm.sh/resource-policy=keep"
	uninstall = "helm uninstall db"
	preview   = "keeper preview release/db"
	showClaim = "kubectl get pvc db-data -o custom-columns=NAME:.metadata.name,UID:.metadata.uid"
	// patience bounds each wait, far above what a healthy run needs.
	patience = " --timeout=2m"
)

// claimUID returns the UID of the claim, or "" if it is gone or on its way out.
func claimUID(ctx context.Context, s *stage) string {
	uid, deleted, _ := strings.Cut(s.ask(ctx, "kubectl get pvc db-data --ignore-not-found -o jsonpath={.metadata.uid}/{.metadata.deletionTimestamp}"), "/")
	if deleted != "" {
		return ""
	}
	return uid
}

func loseTheVolume(ctx context.Context, s *stage) {
	s.tell("1. Without Keeper. Install a database, and mark its volume claim with Helm's own keep.")
	s.do(ctx, install)
	s.do(ctx, mark)
	s.show(ctx, showClaim)
	s.tell("A preview needs nothing installed in the cluster, and sees the loss coming.")
	s.showSaying(ctx, preview, "DATA LOSS")
	s.show(ctx, uninstall)
	s.expect(claimUID(ctx, s) == "", "Helm alone deletes the marked claim")
	s.ask(ctx, "kubectl wait pvc/db-data --for=delete"+patience)
	s.showFailure(ctx, showClaim, "not found")
	s.tell("The volume is lost. Helm reads the manifest that it stored, and never saw the mark.")
}

func startKeeper(ctx context.Context, s *stage) {
	s.tell("2. Install Keeper. This cluster has no nodes, so the controller runs beside it.")
	s.show(ctx, "keeper install --external-controller")
	s.startController(ctx, "keeper run --metrics-addr 0 --health-addr 0")
}

func keepTheVolume(ctx context.Context, s *stage) {
	s.tell("3. With Keeper. The same chart, the same mark, the same uninstall.")
	s.do(ctx, install)
	s.do(ctx, mark)
	s.ask(ctx, "kubectl wait retention/db --for=create"+patience)
	s.ask(ctx, "kubectl wait retention/db --for=condition=Ready"+patience)
	s.show(ctx, "kubectl get retentions")
	s.show(ctx, showClaim)
	uid := claimUID(ctx, s)
	s.showSaying(ctx, preview, "2 would stay")
	s.show(ctx, uninstall)
	s.show(ctx, showClaim)
	s.expect(uid != "" && claimUID(ctx, s) == uid, "the same claim is there after the uninstall")
	s.show(ctx, "kubectl get secret db-auth -o name")
	s.showFailure(ctx, "kubectl get configmap db-config", "not found")
	s.expect(s.ask(ctx, "kubectl get secrets -l owner=helm -o name") == "", "the release's records are gone")
	s.tell("The volume is kept, with the same UID, and so is its password. The rest of the release is gone.")

	s.tell("4. Nothing else can delete it by accident, and the next install takes it over.")
	s.showFailure(ctx, "kubectl delete pvc db-data", "is kept by")
	s.do(ctx, install)
	s.show(ctx, showClaim)
	s.expect(claimUID(ctx, s) == uid, "the new release has the same claim")
}

// invite says how to use the control plane from another terminal.
func invite(s *stage) {
	s.say(`The control plane and Keeper stay up. In another terminal, in this folder:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"  # helm, kubectl and keeper

  kubectl get retention db -o yaml
  keeper keep configmap/db-config
  keeper unkeep pvc/db-data
  helm uninstall db
  keeper trash list -A

Press Ctrl-C here to stop.`, phrase.Command(s.cluster.Kubeconfig), phrase.Command(s.bin))
}
