package checkout_test

import (
	"fmt"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func claim(metadata string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim, " + metadata + "}}\n"
}

func TestWhatAChartDoesOnlyInAnUpgrade(t *testing.T) {
	const (
		lookup   = `(lookup "v1" "PersistentVolumeClaim" "ns" "claim")`
		password = `{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "ns" "db")) }}{{ "give the password" | fail }}{{ end }}` + "\n"
		depends  = "unknown: which objects its chart has depends on what that looks up in the cluster"
	)
	scenes := map[string]scene{}
	for name, c := range map[string]struct {
		templates files
		want      string
	}{
		"AHook":           {files{"a": claim("annotations: {helm.sh/hook: pre-upgrade}")}, "claim data v1.1.0"},
		"NeedsAPassword":  {files{"a": password, "b": claim("")}, "claim data v1.1.0"},
		"OnlyInAnInstall": {files{"a": password, "b": "{{ if .Release.IsInstall }}\n" + claim("") + "{{ end }}"}, "data v1.1.0"},
		"OnlyIfAbsent":    {files{"a": "{{ if not " + lookup + " }}\n" + claim("") + "{{ end }}"}, depends},
		"AsksAHelper": {
			files{"_h": `{{ define "has" }}{{ if ` + lookup + ` }}yes{{ end }}{{ end }}`, "a": `{{ if not (include "has" .) }}` + "\n" + claim("") + "{{ end }}"}, depends,
		},
		"LooksUpAField": {files{"a": "{{ with " + lookup + " }}# {{ .spec.volumeName }}{{ end }}\n" + claim("")}, "claim data v1.1.0"},
	} {
		more := files{"app/db.yaml": hr(inGit(""), "")}
		for file, template := range c.templates {
			more["chart/templates/"+file+".yaml"] = template
		}
		scenes[name] = scene{live: root("", hr(inGit(""), "")), files: chartIn("chart", "1.1.0", more), want: rendered(c.want)}
	}
	eachHelm(t, func(t *testing.T) { playAll(t, scenes) })
}

func TestAChartThatIsEditedWithoutANewVersion(t *testing.T) {
	original := chartIn("chart", "1.0.0", nil)
	secrets := fake.NewClientset().CoreV1().Secrets("ns")
	check(t, storage.Init(driver.NewSecrets(secrets)).Create(&releasev1.Release{
		Name: "db", Namespace: "ns", Version: 1, Info: &releasev1.Info{Status: releasecommon.StatusDeployed},
		Chart: &chartv2.Chart{
			Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(original["chart/templates/all.yaml"])}},
			Values:    map[string]any{"make": map[string]any{"data": true}},
		},
	}))
	stored, err := secrets.Get(t.Context(), "sh.helm.release.v1.db.v1", metav1.GetOptions{})
	check(t, err)
	live := root("",
		document("v1", "Secret", stored.Name, fmt.Sprintf("stringData: {release: %s}", stored.Data["release"])),
		document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", "spec: {"+inGit("")+"}\nstatus: {storageNamespace: ns, history: [{name: db, version: 1, chartName: db, chartVersion: 1.0.0}]}"))
	next := func(edits files) files {
		edits["app/db.yaml"] = hr(inGit(""), "values: {make: {more: true}}")
		return chartIn("chart", "1.0.0", edits)
	}
	edited := rendered("unknown: its chart has been edited without a new version, so Flux renders an older one, which is not in the checkout")
	eachHelm(t, func(t *testing.T) {
		playAll(t, map[string]scene{
			"NotEdited": {live: live, files: next(files{}), want: rendered("data more v1.0.0")},
			"ATemplate": {live: live, files: next(files{"chart/templates/claim.yaml": claim("")}), want: edited},
			"ADefault":  {live: live, files: next(files{"chart/values.yaml": "make: {data: false}"}), want: edited},
		})
	})
}
