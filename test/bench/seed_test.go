package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Each namespace has ten releases, of which the first has a marked claim.
const revisions, perNamespace = 3, 10

const header = `metadata:
  name: {{ .Release.Name }}-%s
  labels:
    app.kubernetes.io/name: bench
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/version: 1.0.0
    helm.sh/chart: bench-1.0.0
`

// prose is text that compresses about as well as a chart.
func prose(bytes int) string {
	random, words := rand.New(rand.NewPCG(1, 1)), make([]string, 400)
	for i := range words {
		words[i] = fmt.Sprintf("w%x", random.Uint32()>>random.IntN(24))
	}
	var text strings.Builder
	for text.Len() < bytes {
		text.WriteString(words[random.IntN(1+random.IntN(len(words)))] + " ")
	}
	return text.String()
}

// templates are the chart's ten objects. The last is a claim only where it is to be marked, as pending claims keep the control plane busy.
func templates(withClaim bool) []string {
	obj := func(kind, name, rest string) string {
		return "apiVersion: v1\nkind: " + kind + "\n" + fmt.Sprintf(header, name) + rest
	}
	docs := []string{obj("Secret", "auth", "stringData: {password: correct-horse-battery}\n"), obj("ServiceAccount", "account", "")}
	for i := range 7 {
		docs = append(docs, obj("ConfigMap", fmt.Sprint("config-", i), "data: {text: "+prose(1000)+"}\n"))
	}
	if withClaim {
		return append(docs, obj("PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"))
	}
	return append(docs, obj("ConfigMap", "data", ""))
}

// readme stands for the rest of a chart, which makes up most of a record.
var readme = prose(40_000)

func releaseAt(i int) object.AppKey {
	return object.AppKey{Namespace: fmt.Sprint("team-", i/perNamespace), Name: fmt.Sprint("app-", i)}
}

// seed stores releases as Helm would have left them, through Helm's own storage driver.
func seed(s *world.Story, releases int) {
	s.Helper()
	clients, err := kubernetes.NewForConfig(s.Config)
	s.Check(err)
	shapes := map[bool][]string{true: templates(true), false: templates(false)}
	group, ctx := errgroup.WithContext(s.Context())
	group.SetLimit(8)
	for first := 0; first < releases; first += perNamespace {
		group.Go(func() error {
			namespace := releaseAt(first).Namespace
			err := s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
			store := storage.Init(driver.NewSecrets(clients.CoreV1().Secrets(namespace)))
			for i := first; i < first+perNamespace && err == nil; i++ {
				err = seedRelease(ctx, s.Client, releaseAt(i), shapes[i == first], revisions, func(r *release.Release) error { return store.Create(r) })
			}
			return err
		})
	}
	s.Check(group.Wait())
}

func seedRelease(ctx context.Context, c client.Client, key object.AppKey, docs []string, revisions int, store func(*release.Release) error) error {
	var manifest strings.Builder
	for _, template := range docs {
		doc := strings.ReplaceAll(template, "{{ .Release.Name }}", key.Name)
		manifest.WriteString("---\n# Source: bench/templates/all.yaml\n" + doc)
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(doc), u); err != nil {
			return err
		}
		annotations := map[string]string{object.ReleaseNameKey: key.Name, object.ReleaseNamespaceKey: key.Namespace}
		if u.GetKind() == object.ClaimKind.Kind {
			annotations[object.KeepKey] = "true"
		}
		u.SetNamespace(key.Namespace)
		u.SetAnnotations(annotations)
		if err := c.Create(ctx, u, client.FieldOwner("helm")); err != nil {
			return err
		}
	}
	for revision := 1; revision <= revisions; revision++ {
		status := map[bool]releasecommon.Status{true: releasecommon.StatusDeployed, false: releasecommon.StatusSuperseded}[revision == revisions]
		if err := store(&release.Release{
			Name: key.Name, Namespace: key.Namespace, Version: revision, Manifest: manifest.String(),
			Info: &release.Info{Status: status, FirstDeployed: time.Now(), LastDeployed: time.Now()},
			Chart: &chart.Chart{
				Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "bench", Version: "1.0.0"},
				Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(strings.Join(docs, "---\n"))}},
				Files:     []*common.File{{Name: "README.md", Data: []byte(readme)}},
			},
		}); err != nil {
			return err
		}
	}
	return nil
}

// chartDir writes the same chart to a folder.
func chartDir(s *world.Story, withClaim bool) string {
	s.Helper()
	dir := s.TempDir()
	s.Check(os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	for name, text := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: bench, version: 1.0.0}", "README.md": readme, "templates/all.yaml": strings.Join(templates(withClaim), "---\n"),
	} {
		s.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}
