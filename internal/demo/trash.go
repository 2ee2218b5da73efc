package main

import (
	"context"
	"os"
	"path/filepath"
)

const (
	installShop = "helm install orders test/charts/database -n shop"
	deleteShop  = "kubectl delete namespace shop"
	restoreShop = "keeper trash restore pvc/data-orders-0 -n shop"
	shopsClaim  = " pvc/data-orders-0 -n shop"
	order       = "order 1: three apples"
)

// shopsFile waits until the database's claim is bound, and returns the path of a file on its disk.
func shopsFile(ctx context.Context, s *stage) string {
	s.ask(ctx, "kubectl wait --for=create"+shopsClaim+patience)
	s.ask(ctx, "kubectl wait --for=jsonpath={.status.phase}=Bound"+shopsClaim+patience)
	volume := s.ask(ctx, "kubectl get -o jsonpath={.spec.volumeName}"+shopsClaim)
	s.ask(ctx, `kubectl wait --for=jsonpath={.metadata.annotations.keeper\.dev/trash-note} pv/`+volume+patience)
	return filepath.Join(s.ask(ctx, "kubectl get -o jsonpath={.spec.hostPath.path} pv/"+volume), "orders.db")
}

func getTheVolumeBack(ctx context.Context, s *stage) {
	s.tell("5. Nobody marks anything. Install another database, on a disk that Kubernetes wipes when its claim goes.")
	s.do(ctx, "kubectl apply -f internal/demo/disks.yaml")
	s.do(ctx, installShop+" --create-namespace")
	file := shopsFile(ctx, s)
	if s.err == nil {
		s.err = os.WriteFile(file, []byte(order), 0o600)
	}
	s.tell("No pod runs here, so the demo writes to the disk itself: " + order)
	s.tell("Then someone deletes the whole Namespace. Nothing refuses that.")
	s.show(ctx, deleteShop+patience)
	s.ask(ctx, "kubectl wait --for=jsonpath={.status.phase}=Released pv/"+s.ask(ctx,
		`kubectl get pv -o jsonpath={.items[?(@.spec.claimRef.namespace=="shop")].metadata.name}`)+patience)
	s.showSaying(ctx, "keeper trash list -n shop", "Trashed")

	s.tell("6. Restore the claim, and install the database again.")
	s.showSaying(ctx, restoreShop, "is restored")
	s.do(ctx, installShop)
	read, err := os.ReadFile(shopsFile(ctx, s))
	s.expect(err == nil && string(read) == order, "the restored claim's disk has the same file")
	s.tell("The same file is on its disk: " + string(read) + "\nThe trash has only disks. The password is a new one; a mark on the claim would have kept both.")
}
