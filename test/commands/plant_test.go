package commands

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// plant makes a release of one marked ConfigMap, much faster than Helm does.
func plant(s *world.Story, name string) {
	s.Helper()
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := fmt.Fprintf(zip, `{"name":%q,"namespace":%q,"version":1,"info":{"status":"deployed"},"manifest":%q}`,
		name, s.NS, "---\n"+document("v1", "ConfigMap", "name: "+name, ""))
	s.Check(errors.Join(err, zip.Close()))
	s.Check(s.Client.Create(s.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: "sh.helm.release.v1." + name + ".v1",
			Labels: map[string]string{"owner": "helm", "name": name, "version": "1", "status": "deployed"}},
		StringData: map[string]string{"release": base64.StdEncoding.EncodeToString(packed.Bytes())},
	}))
	s.Check(s.Client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: name,
		Annotations: map[string]string{object.ReleaseNameKey: name, object.ReleaseNamespaceKey: s.NS, object.KeepKey: "true"}}}))
}
