package fleet

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
)

func TestHealthTellsOfAnUpstreamThatStaysUnreadable(t *testing.T) {
	a := newApp(edge.In(edge.Downstream.Story(t)), "db", chart)
	line := newRelay(t, strings.TrimSuffix(strings.TrimPrefix(edge.Upstream.Config.Host, "https://"), "/"))
	giveOwnCredential(a, line.address())
	policy := a.Ref("KeepPolicy.keeper.dev", "claims")
	a.StopKeeper()
	a.StartKeeper("--fleet-upstream-secret", a.NS+"/upstream")
	a.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}`)
	a.push()
	a.Says(policy, "Holding")
	a.Says(object.Health, "Protected")

	t.Log("a hiccup changes nothing")
	a.StayReady(policy)
	stop := a.StayReady(object.Health)
	line.cut()
	a.NotReady(a.release(), "KeptProvisionally")
	a.Check(a.Controller.Rest(t.Context()))
	line.mend()
	a.Kubectl("wait", "retention/"+a.release(), "--for=condition=Ready", "--timeout=2m").OK()
	stop()

	t.Log("a trouble that lasts is told, and the policy holds all the while")
	a.Check(a.Controller.Stop())
	a.StartKeeper("--fleet-upstream-secret", a.NS+"/upstream", "--unready-after=5s")
	a.Says(object.Health, "Protected")
	line.cut()
	a.Says(object.Health, "UpstreamUnreadable", a.NS+"/upstream", "cannot be reached")
	line.mend()
	a.Says(object.Health, "Protected")

	secret := object.NewRef(object.SecretKind, fleetrig.AgentNamespace, "fleet-agent")
	kubeconfig := a.On(secret, "get", "-o", "jsonpath={.data.kubeconfig}").OK()
	store := func(value string) { a.On(secret, "patch", "-p", `{"data": {"kubeconfig": "`+value+`"}}`).OK() }
	t.Cleanup(func() { store(kubeconfig) })
	store("ew==")
	a.Says(object.Health, "UpstreamUnreadable", "is no kubeconfig")
	store(kubeconfig)
	a.Says(object.Health, "Protected")
}
