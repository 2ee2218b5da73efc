package restore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/trashcan"
)

// App names an app, which may have gone together with its parent.
type App struct {
	// Kind is that of a release or of a parent. It has a group if the cluster serves it.
	Kind schema.GroupKind
	Name string
}

func (a App) String() string { return strings.ToLower(a.Kind.Kind) + "/" + a.Name }

// had reports whether the volume's claim was the app's. namespace is that of the app or of the claim.
func (a App) had(c *trash.Cluster, v *trash.Volume, namespace string) bool {
	note, kind, from := v.LastNote(), strings.ToLower(a.Kind.Kind), origin(c, v)
	if note.App == kind+" "+namespace+"/"+a.Name {
		return true
	}
	// A parent that runs Helm labels each object with its own name, under its API group.
	if group := a.Kind.Group; note.Labels[group+"/name"] == a.Name && (note.Labels[group+"/namespace"] == namespace || from.Namespace == namespace) {
		return true
	}
	notedKind, noted, _ := strings.Cut(note.App, " ")
	selected := note.App == "" && note.Instance() == a.Name
	return from.Namespace == namespace && (selected || notedKind == kind && noted[strings.LastIndex(noted, "/")+1:] == a.Name)
}

// ofNoApp lists the claims beside the chosen ones that the trash has too, and that name no app. They may be the app's all the same.
func ofNoApp(c *trash.Cluster, jobs []*job) (claims []object.Ref) {
	for _, v := range candidates(c) {
		from := origin(c, v)
		beside := slices.ContainsFunc(jobs, func(j *job) bool { return j.from.Namespace == from.Namespace })
		if beside && v.LastNote().App+v.LastNote().Instance() == "" && !slices.Contains(claims, from) && !slices.ContainsFunc(jobs, func(j *job) bool { return j.from == from }) {
			claims = append(claims, from)
		}
	}
	return claims
}

// origin is the claim that a volume had before any restore that is under way.
func origin(c *trash.Cluster, v *trash.Volume) object.Ref {
	if from := v.Restore().From; from.Name != "" && c.HalfRestored(v) {
		return from
	}
	return v.Claim
}

// candidates are the volumes that have lost their claims.
func candidates(c *trash.Cluster) []*trash.Volume {
	return slices.DeleteFunc(trashcan.WithoutRenewed(c.Volumes), func(v *trash.Volume) bool {
		stage := c.Stage(v)
		return !c.HalfRestored(v) && stage != trash.Held && stage != trash.Trashed && stage != trash.Retained
	})
}

// choose finds a volume for each claim that was asked for. A job whose volume is in doubt has an error.
func choose(c *trash.Cluster, asked Request) ([]*job, error) {
	lost := candidates(c)
	var claims []object.Ref
	for _, name := range asked.Claims {
		claims = append(claims, object.NewRef(object.ClaimKind, asked.Namespace, name))
	}
	add := func(what string, test func(*trash.Volume) bool) error {
		before := len(claims)
		for _, v := range lost {
			if test(v) {
				claims = append(claims, origin(c, v))
			}
		}
		if len(claims) == before {
			return fmt.Errorf("the trash has no volume of %s. To see what it has run: keeper trash list -A", what)
		}
		return nil
	}
	var err error
	if asked.All {
		err = add("namespace "+asked.Namespace, func(v *trash.Volume) bool { return origin(c, v).Namespace == asked.Namespace })
	}
	for _, app := range asked.Apps {
		err = errors.Join(err, add(app.String()+" in namespace "+asked.Namespace, func(v *trash.Volume) bool { return app.had(c, v, asked.Namespace) }))
	}
	var jobs []*job
	for _, claim := range slices.Compact(slices.SortedFunc(slices.Values(claims), object.CompareRefs)) {
		j := newJob(claim, asked)
		if j.volume, j.Error = pick(c, lost, claim, j.Ref(), asked.Volume); j.volume != nil {
			j.from = origin(c, j.volume)
		} else if j.noVolume = j.Error == ""; j.noVolume {
			j.Error = whyNone(c, lost, claim, j.Ref())
		}
		jobs = append(jobs, j)
	}
	for _, name := range asked.Volumes {
		j, failed := jobOfVolume(c, name, asked)
		if err = errors.Join(err, failed); failed == nil && !slices.ContainsFunc(jobs, func(other *job) bool { return other.volume == j.volume }) {
			jobs = append(jobs, j)
		}
	}
	if err != nil {
		return nil, err
	}
	return jobs, checkDistinct(jobs, asked)
}

func newJob(claim object.Ref, asked Request) *job {
	return &job{from: claim, Outcome: Outcome{Namespace: cmp.Or(asked.ToNamespace, claim.Namespace, asked.Namespace), Claim: cmp.Or(asked.As, claim.Name)}}
}

func named(volumes []*trash.Volume, name string) *trash.Volume {
	if i := slices.IndexFunc(volumes, func(v *trash.Volume) bool { return v.Name == name }); i >= 0 {
		return volumes[i]
	}
	return nil
}

func noSuchVolume(c *trash.Cluster, name string) error {
	var names []string
	for _, v := range candidates(c) {
		names = append(names, v.Name)
	}
	return fmt.Errorf("there is no volume %q%s", name, cmp.Or(suggest.Hint(name, names), ". To see the trash run: keeper trash list -A"))
}

func jobOfVolume(c *trash.Cluster, name string, asked Request) (*job, error) {
	v := named(c.Volumes, name)
	switch {
	case v == nil:
		return nil, noSuchVolume(c, name)
	case v.Claim.Name == "" && v.Record == nil:
		return nil, fmt.Errorf("%s has had no claim, and is free for any that names it in spec.volumeName", v.Ref())
	case v.Claim.Name == "" && asked.As == "":
		return nil, fmt.Errorf("%s no longer names its claim, so give a name with --as", v.Ref())
	}
	j := newJob(v.Claim, asked)
	j.volume, j.from = v, origin(c, v)
	return j, nil
}

func checkDistinct(jobs []*job, asked Request) error {
	if asked.As != "" && len(jobs) > 1 {
		return fmt.Errorf("--as is the name of one claim, and %d were chosen", len(jobs))
	}
	for i, j := range jobs {
		if slices.ContainsFunc(jobs[:i], func(other *job) bool { return other.Ref() == j.Ref() || j.volume != nil && other.volume == j.volume }) {
			return fmt.Errorf("%s was chosen twice, and a claim has one volume. Restore one of them, and the other with --as", j.Ref())
		}
	}
	return nil
}

// pick finds the volume that a claim had, or else says why not. It returns neither if there is none. to is the claim that is to get it.
func pick(c *trash.Cluster, lost []*trash.Volume, claim, to object.Ref, wanted string) (*trash.Volume, string) {
	hadIt := func(v *trash.Volume) bool { return v.Claim == claim || origin(c, v) == claim }
	if wanted != "" {
		switch v := named(c.Volumes, wanted); {
		case v == nil:
			return nil, noSuchVolume(c, wanted).Error()
		case !hadIt(v) && v.Claim != to:
			return nil, fmt.Sprintf("%s was not the volume of %s. To give it to that claim all the same run: %s", v.Ref(), claim,
				phrase.Command("keeper", "trash", "restore", "pv/"+v.Name, "--as", to.Name, "--to-namespace", to.Namespace))
		default:
			return v, ""
		}
	}
	volumes := slices.DeleteFunc(slices.Clone(lost), func(v *trash.Volume) bool { return !hadIt(v) })
	if i := slices.IndexFunc(volumes, func(v *trash.Volume) bool { return c.HalfRestored(v) && v.Claim == to }); i >= 0 {
		return volumes[i], ""
	}
	// A second run must not put back the very volume that the first has replaced.
	if now := c.Claims[to]; now != nil && now.Volume != "" && len(volumes) == 1 && volumes[0].Restore().ReplacedBy == now.Volume {
		if v := named(c.Volumes, now.Volume); v != nil {
			return v, ""
		}
	}
	switch len(volumes) {
	case 0:
		return nil, ""
	case 1:
		return volumes[0], ""
	}
	return nil, "several volumes have had that name. Pick one with --volume:" + trashcan.Choices(c, volumes)
}

func whyNone(c *trash.Cluster, lost []*trash.Volume, claim, to object.Ref) string {
	for _, v := range c.Volumes {
		switch stage := c.Stage(v); {
		case v.Claim != claim:
		case c.ClaimIsGoing(v):
			return stillTerminating(v)
		case stage == trash.Purging, stage == trash.Going:
			return beingWiped(v)
		}
	}
	if now := c.Claims[to]; now != nil && now.Volume != "" {
		return fmt.Sprintf("the trash has no volume of %s. %s exists, with the volume %s", claim, to, now.Volume)
	}
	var names []string
	for _, v := range lost {
		if v.Claim.Name == claim.Name {
			return fmt.Sprintf("the trash has no volume of it, but one of %s. Give -n %s", v.Claim, v.Claim.Namespace)
		} else if v.Claim.Namespace == claim.Namespace {
			names = append(names, v.Claim.Name)
		}
	}
	return "the trash has no volume of " + claim.String() + cmp.Or(suggest.Hint(claim.Name, names), ". To see what it has run: keeper trash list -A")
}

func stillTerminating(v *trash.Volume) string {
	return fmt.Sprintf("%s is still terminating, as it is while a pod uses it. Make sure of its disk with: %s . Then stop its pods, and run this again",
		v.Claim, keeperCommand(v.Claim, "keep"))
}

func beingWiped(v *trash.Volume) string {
	return fmt.Sprintf("the provisioner is already free to delete the disk of %s. To try for what is left of it, run this and then restore again: %s",
		v.Ref(), phrase.Command("kubectl", "patch", "pv/"+v.Name, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`))
}
