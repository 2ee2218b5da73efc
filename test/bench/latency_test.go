package bench

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

const samples = 15

func annotate(s *world.Story, ref object.Ref, key string) {
	s.Helper()
	o := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	o.SetGroupVersionKind(ref.GroupKind().WithVersion("v1"))
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, key)
	s.Check(s.Client.Patch(s.Context(), o, client.RawPatch(types.MergePatchType, patch), client.FieldOwner("kubectl-annotate")))
}

// measureSealing takes turns with the baseline, each time on a release with no keep yet.
func measureSealing(s *world.Story, r *report) {
	s.Helper()
	var keeper, direct []time.Duration
	for n := range min(samples, *releases/perNamespace) {
		secret := func(key object.AppKey) object.Ref {
			return object.NewRef(object.SecretKind, key.Namespace, key.Name+"-auth")
		}
		head := func(key object.AppKey) client.ObjectKey {
			return client.ObjectKey{Namespace: key.Namespace, Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", key.Name, revisions)}
		}
		key := releaseAt(n*perNamespace + 1)
		events := follow(s, &corev1.SecretList{}, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": head(key).Name})
		<-events.ResultChan()
		keeper = append(keeper, timed(func() {
			annotate(s, secret(key), object.KeepKey)
			if event := <-events.ResultChan(); event.Type != watch.Modified {
				s.Fatalf("the record was not sealed: %v", event.Type)
			}
		}))
		events.Stop()
		s.Check(s.Controller.Rest(s.Context()))

		// The same steps, with keys and an edit that Keeper ignores.
		key = releaseAt(n*perNamespace + 2)
		direct = append(direct, timed(func() {
			annotate(s, secret(key), "bench/mark")
			annotate(s, secret(key), "bench/tag")
			var stored corev1.Secret
			s.Check(s.Client.Get(s.Context(), head(key), &stored))
			release, err := record.Decode(stored.Data["release"])
			s.Check(err)
			edits := make([]manifest.Edit, len(release.Manifest.Entries()))
			edits[0].Seal = manifest.SealEarly
			stored.Data["release"], err = release.Encode(edits, record.Disarm{})
			s.Check(err)
			s.Check(s.Client.Update(s.Context(), &stored))
		}))
		s.Check(s.Controller.Rest(s.Context()))
	}
	r.add(figure{"Mark until sealed, median", "the same reads and writes, made directly", "ms", medianMillis(keeper), medianMillis(direct), 3})
}

func measurePreview(s *world.Story, r *report) {
	s.Helper()
	h := s.Helm(4)
	h.Deploy("many", world.Values{Extra: []string{"{{- range until 497 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: part-{{ . }}}\n{{- end }}"}}).OK()
	s.Check(s.Controller.Rest(s.Context()))
	pipe := strings.Join([]string{
		phrase.Command(s.Tool(toolbox.Helm4), "get", "manifest", "many", "-n", s.NS), phrase.Command(s.Tool(toolbox.Kubectl), "get", "-f", "-", "-n", s.NS),
	}, " | ")
	var keeper, shell []time.Duration
	for range 3 {
		keeper = append(keeper, timed(func() { s.Keeper("preview", "release/many").OK() }))
		shell = append(shell, timed(func() { s.Exec(nil, "sh", "-c", pipe).OK() }))
	}
	r.add(figure{"keeper preview of 500 objects", "helm get manifest | kubectl get -f -", "ms", medianMillis(keeper), medianMillis(shell), 0.2})
}
