package world

import (
	"fmt"
	"strings"

	"keeper.dev/keeper/core/object"
)

// CRD returns the definition of a namespaced kind that takes any content.
func CRD(group, kind string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[3]ss.%[1]s
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]ss}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, group, kind, strings.ToLower(kind))
}

// CRDRef names the definition that CRD returns.
func CRDRef(group, kind string) object.Ref {
	return object.NewRef(object.CRDKind, "", strings.ToLower(kind)+"s."+group)
}

// Serve makes the cluster serve a new kind.
func (s *Story) Serve(group, kind string) {
	s.Helper()
	s.Apply(CRD(group, kind))
	s.Eventually(func() error {
		if ran := s.Kubectl("get", strings.ToLower(kind)+"s."+group); ran.Code != 0 {
			return fmt.Errorf("%s is not served: %s", kind, ran.Stderr)
		}
		return nil
	})
}

// Group returns an API group that no other story uses.
func (s *Story) Group() string { return s.NS + ".example.com" }

// HookJob returns a Job that is a hook. Only CompleteJob lets it succeed.
func HookJob(name, event string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata:
  name: %s
  annotations: {helm.sh/hook: %s}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: hook.invalid/hook}]
`, name, event)
}

// HookMap returns a ConfigMap that is a hook, and so shows that its event has come.
func HookMap(name, event string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  annotations: {helm.sh/hook: %s}\n", name, event)
}
