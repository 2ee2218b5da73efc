package trash

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// inTrash is a volume whose claim went that long ago, and which has ten days.
func inTrash(name string, since time.Duration, more map[string]string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{}
	pv.Name, pv.UID, pv.Status.Phase = name, types.UID(name), corev1.VolumeReleased
	pv.Annotations = map[string]string{RecordKey: name + ",claim,here", SinceKey: Stamp(now.Add(-since)), PurgeAtKey: Stamp(now.Add(10*day - since))}
	maps.Copy(pv.Annotations, more)
	pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.HostPath = Retain, &corev1.HostPathVolumeSource{Path: "/disk"}
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "shop", Name: "data", UID: "claim"}
	return pv
}

func TestWhatIsDueForAVolumeInTheTrash(t *testing.T) {
	warned := func(ago time.Duration, more ...string) map[string]string {
		all := map[string]string{WarnedKey: Stamp(now.Add(-ago))}
		for _, pair := range more {
			key, value, _ := strings.Cut(pair, "=")
			all[key] = value
		}
		return all
	}
	changed := func(pv *corev1.PersistentVolume, change func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
		change(pv)
		return pv
	}
	ripe := func(name string, more ...string) *corev1.PersistentVolume {
		return inTrash(name, 10*day, warned(day, more...))
	}
	type volumes = []*corev1.PersistentVolume
	for reason, tc := range map[string]struct {
		volumes volumes
		want    []Purpose
		due     time.Duration
	}{
		"it waits":                       {volumes: volumes{inTrash("a", day, nil)}, due: 8 * day},
		"the warning comes a day before": {volumes: volumes{inTrash("a", 9*day, nil)}, want: []Purpose{PurposeWarn}},
		"or half the time before":        {volumes: volumes{inTrash("a", 0, map[string]string{PurgeAtKey: Stamp(now.Add(time.Hour))})}, due: 30 * time.Minute},
		"also if the time is long up":    {volumes: volumes{inTrash("a", 50*day, nil)}, want: []Purpose{PurposeWarn}},
		"and then the purge waits":       {volumes: volumes{inTrash("a", 50*day, warned(time.Hour))}, due: 23 * time.Hour},
		"until it is due":                {volumes: volumes{ripe("a")}, want: []Purpose{PurposePurge}},
		"a purge that is put off gets a new warning": {
			volumes: volumes{inTrash("a", 10*day, warned(5*day, PurgeAtKey+"="+Stamp(now)))}, want: []Purpose{PurposeWarn},
		},
		"what is no time sets no limit":               {volumes: volumes{ripe("a", PurgeAtKey+"=next week")}},
		"a mark takes the warning back":               {volumes: volumes{ripe("a", object.KeepKey+"=true")}, want: []Purpose{PurposeNote}},
		"a copy from a backup stays":                  {volumes: volumes{ripe("a", RecordKey+"=original,claim,here")}},
		"so does another cluster's":                   {volumes: volumes{ripe("a", RecordKey+"=a,claim,there")}, want: []Purpose{PurposeNote}},
		"a later claim starts a later stay":           {volumes: volumes{ripe("a", RecordKey+"=a,earlier,here")}, want: []Purpose{PurposeTrash}},
		"so does a record from before the claim went": {volumes: volumes{ripe("a", SinceKey+"=")}, want: []Purpose{PurposeTrash}},
		"Retain after a purge is the owner's":         {volumes: volumes{ripe("a", LetGoKey+"=claim")}, want: []Purpose{PurposeNote}},
		"a deleted volume is not purged into a leak": {
			volumes: volumes{changed(ripe("a"), func(pv *corev1.PersistentVolume) {
				pv.DeletionTimestamp, pv.Spec.PersistentVolumeReclaimPolicy, pv.Status.Phase = new(metav1.NewTime(now)), Delete, corev1.VolumeBound
			})}, want: []Purpose{PurposeNote},
		},
		"a volume that was freed stays":    {volumes: volumes{changed(ripe("a"), func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef.UID = "" })}},
		"so does one that is not Released": {volumes: volumes{changed(ripe("a"), func(pv *corev1.PersistentVolume) { pv.Status.Phase = corev1.VolumeBound })}},
		"two on one disk go together":      {volumes: volumes{ripe("a"), ripe("b")}, want: []Purpose{PurposePurge, PurposePurge}},
		"once the later one's time is up":  {volumes: volumes{ripe("a"), inTrash("b", day, nil)}, due: 8 * day},
		"and not if that is retained": {
			volumes: volumes{ripe("a"), changed(ripe("b"), func(pv *corev1.PersistentVolume) { pv.Annotations = nil })}, want: []Purpose{PurposeNote},
		},
	} {
		c := &Cluster{Now: now, ID: "here", Metadata: func(object.Ref) *object.Object { return nil }}
		for _, pv := range tc.volumes {
			c.Volumes = append(c.Volumes, ReadVolume(object.NewVocabulary(), pv))
		}
		plan := c.Plan(Controller{Wanted: c.Wanted(Rules{})})
		var got []Purpose
		for _, change := range plan.Changes {
			got = append(got, change.Purpose)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
		if plan.Due.IsZero() != (tc.due == 0) || tc.due != 0 && plan.Due.Sub(now) != tc.due {
			t.Errorf("%s: the next look is at %s, want in %s", reason, plan.Due, tc.due)
		}
	}
}

func TestASecondStayIsNeverShorter(t *testing.T) {
	c := &Cluster{Now: now}
	for old, want := range map[string]string{never: never, Stamp(now.Add(9 * day)): Stamp(now.Add(9 * day)), Stamp(now): Stamp(now.Add(day))} {
		v := ReadVolume(object.NewVocabulary(), inTrash("a", day, map[string]string{PurgeAtKey: old, WarnedKey: Stamp(now)}))
		got := c.Trash(v, Note{}, now.Add(day)).Annotations
		if *got[PurgeAtKey] != want || got[WarnedKey] != nil {
			t.Errorf("a stay until %s now ends at %s, want %s and no warning", old, *got[PurgeAtKey], want)
		}
	}
}

// story is one volume and its claim, on which plans are carried out.
type story struct {
	*Cluster
	pv    *corev1.PersistentVolume
	claim *object.Object
}

func newStory() *story {
	s := &story{pv: inTrash("a", 0, nil), claim: &object.Object{Ref: object.NewRef(object.ClaimKind, "shop", "data"), UID: "claim"}}
	s.pv.CreationTimestamp, s.pv.Annotations = metav1.NewTime(now), map[string]string{}
	s.pv.Spec.PersistentVolumeReclaimPolicy, s.pv.Status.Phase = Delete, corev1.VolumeBound
	s.Cluster = &Cluster{Now: now, ID: "here", Claims: map[object.Ref]*Claim{s.claim.Ref: {UID: "claim", Volume: "a"}}, Metadata: func(ref object.Ref) *object.Object {
		return map[object.Ref]*object.Object{s.claim.Ref: s.claim}[ref]
	}}
	return s
}

// round returns the volume as it is afterwards, and whether the rules of that round hold it.
func (s *story) round() (*Volume, bool, Plan) {
	s.Volumes = []*Volume{ReadVolume(object.NewVocabulary(), s.pv)}
	rules := s.Wanted(Rules{On: true})
	plan := s.Plan(Controller{Wanted: rules, Enforced: true, Keeps: func(claim, _ *object.Object) bool { return claim.Has(object.KeepField) }})
	for _, change := range plan.Changes {
		if change.Policy != "" {
			s.pv.Spec.PersistentVolumeReclaimPolicy = change.Policy
		}
		for key, value := range change.Annotations {
			if delete(s.pv.Annotations, key); value != nil {
				s.pv.Annotations[key] = *value
			}
		}
	}
	v := ReadVolume(object.NewVocabulary(), s.pv)
	return v, rules.Holds(s.Settings, v), plan
}

func TestNarrowerRulesSpareAClaimThatIsAlreadyTerminating(t *testing.T) {
	for _, settings := range []object.Settings{{NoTrash: true}, {Audit: true}, {Exclude: []string{"shop"}}} {
		for _, deleting := range []bool{true, false} {
			s := newStory()
			s.round()
			s.claim.Deleting, s.Settings = deleting, settings
			s.round()
			_, held, _ := s.round()
			s.Claims = nil
			if v, _, _ := s.round(); held != deleting || (v.Record != nil) != deleting {
				t.Errorf("with %+v, and a claim that was deleted before: %t, the volume is held: %t, and has the record %v", settings, deleting, held, v.Record)
			}
		}
	}
}

func TestARestoreDoesNotShortenTheTime(t *testing.T) {
	for old, want := range map[string]time.Time{never: now.Add(7 * day), Stamp(now.Add(20 * day)): now.Add(20 * day)} {
		s := newStory()
		s.Settings.NoTrash, s.pv.Spec.PersistentVolumeReclaimPolicy = true, Retain
		s.pv.Annotations = map[string]string{RecordKey: "a,earlier,here", SinceKey: Stamp(now), PurgeAtKey: old}
		s.round()
		if v, held, _ := s.round(); v.Policy != Delete || v.Record != nil || !held {
			t.Fatalf("after its restore the volume is %+v, and held: %t", v, held)
		}
		s.Claims = nil
		if v, _, _ := s.round(); v.Record == nil || !v.Record.PurgeAt.Equal(want) {
			t.Errorf("a volume that had until %s has the record %v, want one until %s", old, v.Record, want)
		}
	}
}

func TestAVolumeThatItsClaimHasPassedOverNeverGetsRetain(t *testing.T) {
	for phase, letGo := range map[corev1.PersistentVolumePhase]bool{corev1.VolumePending: true, corev1.VolumeBound: false} {
		s := newStory()
		s.pv.Status.Phase, s.Claims[s.claim.Ref].Volume = phase, "another"
		if v, held, _ := s.round(); v.Policy != Delete || v.LetGo != letGo || held == letGo {
			t.Errorf("one that is %s becomes %+v, and is held: %t", phase, v, held)
		}
	}
}

func TestOnlyADiskThatIsSafeIsCalledSaved(t *testing.T) {
	for policy, want := range map[corev1.PersistentVolumeReclaimPolicy]int{Retain: 1, corev1.PersistentVolumeReclaimRecycle: 0, Delete: 0} {
		s := newStory()
		s.pv.Spec.PersistentVolumeReclaimPolicy, s.claim.Deleting, s.claim.Annotations = policy, true, map[string]string{object.KeepKey: "true"}
		if _, _, plan := s.round(); len(plan.Claims) != want {
			t.Errorf("with %s, the first round calls %d claims saved", policy, len(plan.Claims))
		}
	}
}

func TestAKilledRestoreLeavesNoExemption(t *testing.T) {
	s := newStory()
	s.pv.Spec.PersistentVolumeReclaimPolicy, s.pv.Annotations[RestoreKey] = Retain, *Restore{Volume: "a", ReplacedBy: "old"}.Encode()
	s.claim.Annotations = map[string]string{object.OverrideKey: "false", LiftedKey: Lift(&corev1.PersistentVolumeClaim{}, now.Add(time.Minute))}
	if _, _, plan := s.round(); len(plan.Claims) > 0 || !plan.Due.Equal(now.Add(time.Minute)) {
		t.Errorf("while the restore may still run, the plan is %+v", plan)
	}
	s.Now = now.Add(time.Minute)
	if _, _, plan := s.round(); len(plan.Claims) != 1 || !cmp.Equal(plan.Claims[0].Annotations, map[string]*string{object.OverrideKey: nil, LiftedKey: nil}) {
		t.Errorf("afterwards it is %+v", plan)
	}
}

func TestWaitingClaims(t *testing.T) {
	pending := func(volume, class string, age time.Duration, provisioning bool) *Claim {
		return &Claim{Volume: volume, Pending: &Pending{Class: class, Since: now.Add(-age), Provisioning: provisioning}}
	}
	c := &Cluster{Now: now, Pools: []string{"pool"}, Claims: map[object.Ref]*Claim{}}
	for name, claim := range map[string]*Claim{
		"names-it": pending("a", "", 0, false), "gets-none": pending("", "a", time.Hour, true), "pool-is-empty": pending("", "pool", time.Hour, false),
		"is-new": pending("", "a", 20*time.Second, true), "has-no-pod": pending("", "a", time.Hour, false), "no-trash": pending("", "other", time.Hour, true),
	} {
		c.Claims[object.NewRef(object.ClaimKind, "shop", name)] = claim
	}
	for _, name := range []string{"a", "pool"} {
		pv := inTrash(name, day, nil)
		pv.Spec.StorageClassName = name
		c.Volumes = append(c.Volumes, ReadVolume(object.NewVocabulary(), pv))
	}
	waiting, due := c.WaitingClaims()
	got := map[string]string{}
	for _, claim := range waiting {
		if got[claim.Ref.Name] = claim.Reason; !strings.Contains(claim.Message, "keeper trash restore") || !strings.Contains(claim.Message, "keeper trash purge") {
			t.Errorf("a way out is missing from: %s", claim.Message)
		}
	}
	if diff := cmp.Diff(map[string]string{"names-it": "VolumeInTrash", "gets-none": "ClassHasTrash", "pool-is-empty": "ClassHasTrash"}, got); diff != "" || due.Sub(now) != 40*time.Second {
		t.Errorf("the next is due in %s, want 40s\n%s", due.Sub(now), diff)
	}
}
