package preview_test

import (
	"testing"

	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestASecretOfValuesInTheInput(t *testing.T) {
	secret := func(name, content string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, " + content + "}"
	}
	const same, other = "stringData: {values.yaml: hunter2}", "stringData: {values.yaml: hunter3}"
	changes := outcome{"", unknown, "it reads Secret shop/values"}
	for name, c := range map[string]struct {
		next []string
		want outcome
	}{
		"TheSame":      {next: []string{secret("values", same)}},
		"AnotherValue": {next: []string{secret("values", other)}, want: changes},
		"NoValue":      {next: []string{secret("values", "data: {}")}, want: changes},
		"Masked":       {next: []string{secret("values", "stringData: {values.yaml: '**SOPS**'}")}},
		"NoReader":     {next: []string{secret("values", same), secret("unread", other)}},
		"ANewOne":      {next: []string{secret("values", same), secret("more", other)}, want: outcome{"", unknown, "it reads Secret shop/more"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withReader(t, "valuesFrom: [{kind: Secret, name: values}, {kind: Secret, name: more, optional: true}],")
			s.Create(secret("values", "data: {values.yaml: aHVudGVyMg==}"))
			c.want.holds(s, foreseeNext(s, "kustomization/root", manifests(s, c.next...)))
		})
	}
	t.Run("OutOfReach", func(t *testing.T) {
		s := withReader(t, "valuesFrom: [{kind: Secret, name: values}],")
		s.Create(secret("values", "data: {values.yaml: aHVudGVyMg==}"))
		changes.holds(s, foreseeNext(s, "kustomization/root", manifests(s, secret("values", same)), sandbox.Forbid("list secrets")))
	})
}
