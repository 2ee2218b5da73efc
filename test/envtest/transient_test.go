package envtest

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestAWholeReleasesJobStillExpires(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	job := func(name, image, more string) string {
		return "apiVersion: batch/v1\nkind: Job\nmetadata: {name: " + name + "}\nspec:\n" + more +
			"  template: {spec: {restartPolicy: Never, containers: [{name: job, image: " + image + "}]}}\n"
	}
	release := func(image string) world.Values {
		return only(job("migrate", image, "  ttlSecondsAfterFinished: 0\n"), job("lasting", "job.invalid/job", ""))
	}
	expiring := h.Ref("Job.batch", "migrate")
	h.Deploy("db", release("job.invalid/job:1")).OK()
	h.Keeper("keep", "release/db").OK()
	h.Sealed("db", h.Ref("Job.batch", "lasting"))
	h.Untouched(expiring)

	h.CompleteJob(expiring.Name)
	h.Gone(expiring)
	h.Deploy("db", release("job.invalid/job:2")).OK()

	h.Keeper("keep", "release/db", "--kind", "job").OK()
	h.Sealed("db", expiring)
}

func TestNoRuleKeepsAHooksScratchClaim(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	hook := func(name, annotations string) string {
		return strings.Replace(plainClaim(name), "metadata:\n", "metadata:\n  annotations: {"+annotations+"}\n", 1)
	}
	h.Deploy("db", world.Values{Extra: []string{hook("for-tests", object.HookKey+": test")}}).OK()
	h.Do("test", "db").OK()
	h.Keeper("keep", "release/db", "--kind", "pvc").OK()
	h.Sealed("db", h.Claim("db-data"))

	first := h.Note(h.Claim("for-tests"))
	h.Do("test", "db").OK()
	first.Lost()
}
