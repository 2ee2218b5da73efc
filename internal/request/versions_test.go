package request_test

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const keepIt = `annotations: {keeper.dev/keep: "true"}`

func secretNamed(name, metadata string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", " + metadata + "}, stringData: {k: v}}"
}

// deployment mounts the claim, unless that is empty, and reads the Secrets.
func deployment(name, metadata, claim string, secrets ...string) string {
	var from, volumes string
	for _, secret := range secrets {
		from += "{secretRef: {name: " + secret + "}}, "
	}
	if claim != "" {
		volumes = "{name: d, persistentVolumeClaim: {claimName: " + claim + "}}"
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, %s}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {volumes: [%s], containers: [{name: c, image: c, envFrom: [%s]}]}}}}`, name, metadata, volumes, from)
}

func TestWhenASecretThatHasLeftGitIsFreed(t *testing.T) {
	// A commit has the Secrets, and for each Deployment its claim and then the Secrets that it reads.
	type commit struct {
		secrets     []string
		deployments map[string][]string
	}
	type uses = map[string][]string
	v1, v2, db := []string{"key-v1"}, []string{"key-v2"}, []string{"data"}
	for name, c := range map[string]struct {
		commits []commit
		freed   bool
	}{
		"ItsDatabaseReadsTheNext": {[]commit{{v1, uses{"db": {"data", "key-v1"}}}, {v2, uses{"db": {"data", "key-v2"}}}}, true},
		"AnotherPodReadsTheNext":  {[]commit{{v1, uses{"db": db, "web": {"", "key-v1"}}}, {v2, uses{"db": db, "web": {"", "key-v2"}}}}, true},
		"ItHasNoSuccessor":        {[]commit{{v1, uses{"db": db, "web": {"", "key-v1"}}}, {nil, uses{"db": db, "web": {""}}}}, false},
		"ItsReaderIsAnother":      {[]commit{{v1, uses{"db": db, "web": {"", "key-v1"}}}, {v2, uses{"db": db, "new": {"", "key-v2"}}}}, false},
		"NothingMountsTheClaim":   {[]commit{{v1, uses{"web": {"", "key-v1"}}}, {v2, uses{"web": {"", "key-v2"}}}}, false},
		"OneStillReadsIt": {[]commit{
			{v1, uses{"db": db, "web": {"", "key-v1"}, "core": {"", "key-v1"}}},
			{v2, uses{"db": db, "web": {"", "key-v2"}, "core": {"", "key-v1"}}},
		}, false},
		"TheDatabaseMovesToANewClaim": {[]commit{{v1, uses{"db": {"data", "key-v1"}}}, {v2, uses{"db": {"new", "key-v2"}, "rescue": db}}}, false},
		"TheDatabaseGoesBeforeItsClient": {[]commit{
			{v1, uses{"db": {"data", "key-v1"}, "web": {"", "key-v1"}}},
			{nil, uses{"web": {"", "key-v1"}}},
			{v2, uses{"rescue": db, "web": {"", "key-v2"}}},
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			k := newApplier(s, "db")
			var last commit
			for _, next := range c.commits {
				pairs := []string{pinned, sandbox.Claim(k.sign(), keepIt)}
				for _, name := range next.secrets {
					pairs = append(pairs, "secret/"+name, secretNamed(name, k.sign()))
				}
				for name, used := range next.deployments {
					pairs = append(pairs, "deployment/"+name, deployment(name, k.sign(), used[0], used[1:]...))
				}
				k.apply(pairs...)
				for name := range last.deployments {
					if next.deployments[name] == nil {
						s.Check(s.Delete("deployment/" + name))
					}
				}
				k.settle()
				last = next
			}
			s.Equal("the first key is guarded", !c.freed, s.Guarded("secret/key-v1"))
		})
	}
}

// A DaemonSet's or an operator's Pod has no workload that Keeper reads.
func TestASecretThatHasLeftGitStaysKeptWhileAnyPodReadsIt(t *testing.T) {
	for phase, kept := range map[string]bool{"Pending": true, "Running": true, "Succeeded": false, "Failed": false} {
		t.Run(phase, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			s.Create("{apiVersion: v1, kind: Pod, metadata: {name: agent}, status: {phase: " + phase + "}, " +
				"spec: {containers: [{name: c, image: c, envFrom: [{secretRef: {name: key-v1}}]}]}}")
			k := newApplier(s, "db")
			for _, key := range []string{"key-v1", "key-v2"} {
				k.apply(pinned, sandbox.Claim(k.sign(), keepIt), "secret/"+key, secretNamed(key, k.sign()),
					"deployment/db", deployment("db", k.sign(), "data"), "deployment/web", deployment("web", k.sign(), "", key))
				k.settle()
			}
			s.Equal("the first key is guarded", kept, s.Guarded("secret/key-v1"))
			s.Check(s.Delete("pod/agent"))
			k.settle()
			s.Equal("it is guarded once the Pod has gone", false, s.Guarded("secret/key-v1"))
		})
	}
}
