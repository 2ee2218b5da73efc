package checkout_test

import (
	"strings"
	"testing"
)

const whichIsEncrypted = "which is encrypted, and is new, changed or cannot be read from the cluster"

func TestEncryptedValuesCountAsAppliedOnlyIfTheyAreOlderThanTheClustersCommit(t *testing.T) {
	t.Setenv("PATH", "")
	const (
		decrypts         = "decryption: {provider: sops}, targetNamespace: ns"
		hashed           = "values-2f5g7h9k4m"
		text             = "ENC[AES256_GCM,data:x,type:str]"
		morning, evening = "2026-01-01T09:00:00Z", "2026-01-01T18:00:00Z"
	)
	fetchedAtNoon := gitRepository("repo", "") + "status: {artifact: {lastUpdateTime: '2026-01-01T12:00:00Z'}}"
	release := func(name string) string { return hr(inGit(""), "valuesFrom: [{kind: Secret, name: "+name+"}]") }
	live := func(name string) []string {
		return []string{fetchedAtNoon, ks("root", "app", decrypts, "secret:"+name), release(name), document("v1", "Secret", name, "stringData: {values.yaml: 'password: "+secret+"'}")}
	}
	whole := func(name, time string) files {
		return chartIn("chart", "1.0.0", files{"app/values.yaml": strings.Replace(encrypted(name, "values.yaml"), "sops: {", "sops: {lastmodified: '"+time+"', ", 1)})
	}
	generated := func(source, content string) files {
		return chartIn("chart", "1.0.0", files{"app/kustomization.yaml": "secretGenerator: [{name: values, " + source + "}]", "app/in": content})
	}
	file := func(time string) files {
		return generated("files: [values.yaml=in]", "password: "+text+"\nsops:\n  lastmodified: \""+time+"\"\n")
	}
	variables := func(time string) files {
		return generated("envs: [in]", "values.yaml="+text+"\nsops_mac="+text+"\nsops_lastmodified="+time+"\n")
	}
	unknown := func(name string) map[string]string {
		return map[string]string{"root": name, "db": "unknown: it takes values from Secret ns/" + name + ", " + whichIsEncrypted}
	}
	playAll(t, map[string]scene{
		"Newer":           {live: live("values"), files: whole("values", evening), want: unknown("values")},
		"UnreadableOlder": {live: live("forbidden"), files: whole("forbidden", morning), want: only("forbidden")},
		"UnreadableNewer": {live: live("forbidden"), files: whole("forbidden", evening), want: unknown("forbidden")},
		"OlderFile":       {live: live(hashed), files: file(morning), want: only(hashed)},
		"NewerFile":       {live: live(hashed), files: file(evening), want: unknown(hashed)},
		"OlderVariables":  {live: live(hashed), files: variables(morning), want: only(hashed)},
		"NewerVariables":  {live: live(hashed), files: variables(evening), want: unknown(hashed)},
		"NewerRelease": {
			live:  root(decrypts, fetchedAtNoon, hr(inGit(""), "values: {persist: true}")),
			files: chartIn("chart", "1.0.0", files{"app/db.yaml": hr(inGit(""), "values: {persist: '"+text+"'}") + "sops: {mac: x, lastmodified: '" + evening + "'}"}),
			want:  rendered("unknown: its values are encrypted, and the cluster does not have them yet"),
		},
	})
	older := scene{live: live("values"), files: whole("values", morning), want: only("values")}.play(t)
	if assumes := older[rootRef].Assumes; !strings.Contains(assumes, "Secret ns/values") {
		t.Errorf("the result assumes %q, and does not name the Secret", assumes)
	}
}
