package gitops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// commitsPerSeed is how many commits follow each other in one repository.
const commitsPerSeed = 5

var versions = map[string]schema.GroupVersion{
	configMapKind: {Version: "v1"}, claimKind: {Version: "v1"}, releaseKind: helmv2.GroupVersion, kustomizationKind: kustomizev1.GroupVersion,
}

// tally counts commits, the objects that went or stayed as previewed, and those that won a race which the preview counted as lost.
type tally struct{ commits, went, stayed, won atomic.Int64 }

// Random commits are previewed and then pushed, on a cluster without Keeper. COMMIT_ROUNDS says how many, and COMMIT_SEED sets the first seed.
func TestPreviewOfACommitIsExact(t *testing.T) {
	t.Parallel()
	rounds, badRounds := strconv.Atoi(cmp.Or(os.Getenv("COMMIT_ROUNDS"), strconv.Itoa(world.Rounds(commitsPerSeed, 4*commitsPerSeed))))
	first, badSeed := strconv.Atoi(cmp.Or(os.Getenv("COMMIT_SEED"), "0"))
	if err := errors.Join(badRounds, badSeed); err != nil {
		t.Fatal(err)
	}
	var total tally
	t.Cleanup(func() {
		t.Logf("%d commits: %d objects went and %d stayed as previewed, and %d won a race", total.commits.Load(), total.went.Load(), total.stayed.Load(), total.won.Load())
	})
	for seed := first; rounds > 0; seed, rounds = seed+1, rounds-commitsPerSeed {
		commits := min(rounds, commitsPerSeed)
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			s, rig := worlds.Bare.Story(t), rigs[worlds.Bare]
			repo := newRepository(uint64(seed), s.NS, rig.Real())
			r := review{s, repo, rig.Checkout(s, repo.files())}
			s.Apply(repo.manifest(repo.root))
			s.Eventually(r.settled)
			for range commits {
				r.pushAsPreviewed(&total)
			}
		})
	}
}

// review is a story with a random repository.
type review struct {
	*world.Story
	repo     *repository
	checkout *gitopsrig.Checkout
}

func (r review) ref(kind, name string) object.Ref {
	return object.NewRef(versions[kind].WithKind(kind).GroupKind(), r.NS, name)
}

func (r review) pushAsPreviewed(total *tally) {
	before, made := r.objects(), r.repo.commit()
	r.Log("commit:", strings.Join(made, "; "))
	r.checkout.Write(r.repo.files())
	withHelm := []string{"PATH=" + filepath.Dir(r.Tool(toolbox.Helm4))}
	output := r.Exec(withHelm, r.Binary(), "preview", "kustomization/"+r.repo.root.name, "-n", r.NS, "--path", r.checkout.Dir(), "-o", "json").OK()
	var result cascade.Result
	r.Check(json.Unmarshal([]byte(output), &result))
	if len(result.Unread)+len(result.Unbuilt) > 0 {
		r.Errorf("the preview cannot tell: %+v, %+v", result.Unread, result.Unbuilt)
	}
	deleted, byChance := map[object.Ref]bool{}, map[object.Ref]bool{}
	result.Target.Each(func(n *cascade.Node) {
		if n.Fate == cascade.Deleted {
			deleted[n.Ref], byChance[n.Ref] = true, n.Race
		}
	})

	r.checkout.Push()
	r.Eventually(r.settled)
	after := r.objects()
	for ref, uid := range before {
		switch went := after[ref] != uid; {
		case went && deleted[ref]:
			total.went.Add(1)
		case !went && !deleted[ref]:
			total.stayed.Add(1)
		case !went && byChance[ref] && r.races(ref):
			total.won.Add(1)
		default:
			r.Errorf("mismatch: %s went: %t; the preview said: %t, by a race: %t", ref, went, deleted[ref], byChance[ref])
		}
	}
	if total.commits.Add(1); r.Failed() {
		r.Fatal(output)
	}
}

// races reports whether the commit leaves it to chance what becomes of the object. The names of a release's objects start with its own.
func (r review) races(ref object.Ref) (racing bool) {
	r.repo.root.each(func(it, _ *item) { racing = racing || it.racing && strings.HasPrefix(ref.Name+"-", it.name+"-") })
	return racing
}

// objects has those of the namespace that are not being deleted.
func (r review) objects() map[object.Ref]types.UID {
	uids := map[object.Ref]types.UID{}
	for kind, version := range versions {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(version.WithKind(kind + "List"))
		r.Check(r.Client.List(r.Context(), &list, client.InNamespace(r.NS)))
		for _, o := range list.Items {
			if o.DeletionTimestamp == nil {
				uids[r.ref(kind, o.Name)] = o.UID
			}
		}
	}
	return uids
}

// settled returns nil once Flux has done all that the newest commit asks for.
func (r review) settled() error {
	wanted, parents := map[object.Ref]*item{r.ref(kustomizationKind, r.repo.root.name): r.repo.root}, map[object.Ref]*item{}
	r.repo.root.each(func(it, parent *item) {
		ref := r.ref(it.kind, it.nameUnder(parent))
		wanted[ref], parents[ref] = it, parent
	})
	var kustomizations kustomizev1.KustomizationList
	r.Check(r.Client.List(r.Context(), &kustomizations, client.InNamespace(r.NS)))
	for _, ks := range kustomizations.Items {
		it := wanted[r.ref(kustomizationKind, ks.Name)]
		applied := conditions.IsReady(&ks) && ks.Status.ObservedGeneration == ks.Generation && strings.HasSuffix(ks.Status.LastAppliedRevision, r.checkout.Revision()) &&
			ks.Status.LastHandledReconcileAt == ks.Annotations[meta.ReconcileRequestAnnotation]
		if it != nil && it.missing {
			applied = conditions.GetReason(&ks, meta.ReadyCondition) == meta.ArtifactFailedReason
		}
		if it == nil || ks.DeletionTimestamp != nil || !applied {
			return fmt.Errorf("the Kustomization %s has %+v", ks.Name, ks.Status)
		}
	}
	var releases helmv2.HelmReleaseList
	r.Check(r.Client.List(r.Context(), &releases, client.InNamespace(r.NS)))
	for _, hr := range releases.Items {
		if latest := hr.Status.History.Latest(); wanted[r.ref(releaseKind, hr.Name)] == nil || hr.DeletionTimestamp != nil ||
			!conditions.IsReady(&hr) || hr.Status.ObservedGeneration != hr.Generation || latest == nil || latest.ChartVersion != r.repo.version() {
			return fmt.Errorf("the HelmRelease %s has %+v", hr.Name, hr.Status)
		}
	}
	// What has lost a race comes back at the next interval, which this stands in for.
	present := r.objects()
	for ref, parent := range parents {
		if present[ref] == "" {
			r.checkout.Request(r.ref(kustomizationKind, parent.name))
		}
	}
	for ref := range wanted {
		if present[ref] == "" {
			return fmt.Errorf("%s does not exist", ref)
		}
	}
	return nil
}
