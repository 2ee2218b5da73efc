package kinds_test

import (
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	table := usual().table(t)
	for want, spellings := range map[string][]string{
		"PersistentVolumeClaim": {"pvc", "PVC", "pvcs", "PVCs", " pvc\r\n", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc.", "persistentvolumeclaims.v1."},
		"Deployment.apps":       {"deploy", "deploys.apps", "deploy.apps", "Deployment.Apps", "deployments.v1.apps"},
		// Kubernetes' own kind wins a shared name.
		"Secret":                    {"secret", "Secrets"},
		"Secret.other.example":      {"secrets.other.example"},
		"Certificate.certs.example": {"cert", "certificate.certs.example", "certificates.v1.certs.example", "certificates.v2.certs.example"},
	} {
		for _, typed := range spellings {
			if got, err := table.Resolve(typed); err != nil || got.String() != want {
				t.Errorf("Resolve(%q) = %s, %v; want %s", typed, got, err, want)
			}
		}
	}
}

func TestAServedNameOutranksThePluralOfAShortName(t *testing.T) {
	table := usual().serve("vcs.example/v1", stored("Repository", "repositories", "pvcs")).table(t)
	if got, err := table.Resolve("pvcs"); err != nil || got.Kind != "Repository" {
		t.Errorf("Resolve = %s, %v", got, err)
	}
}

func TestResolveRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		server      *server
		typed, want string
	}{
		"Unknown":      {usual(), "volume", `no kind "volume"; kubectl api-resources`},
		"PluralTwice":  {usual(), "secretss", `no kind "secretss"`},
		"Empty":        {usual(), "", `no kind ""`},
		"OnlyAGroup":   {usual(), ".apps", `no kind ".apps"`},
		"WrongGroup":   {usual(), "pvc.apps", `no kind "pvc.apps"`},
		"WrongVersion": {usual(), "deployments.v9.apps", `no kind "deployments.v9.apps"`},
		"NotStored":    {usual(), "componentstatus", "no kind"},
		"Escapes":      {usual(), "pvc\x1b[2J", `"pvc\x1b[2J"`},
		"Ambiguous":    {usual(), "certificate", "write Certificate.certs.example or Certificate.other.example"},
		"SilentGroup":  {usual().silent("db.example"), "database", "do not answer: db.example"},
	} {
		if got, err := c.server.table(t).Resolve(c.typed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: Resolve(%q) = %s, %v; want an error with %q", name, c.typed, got, err, c.want)
		}
	}
}
