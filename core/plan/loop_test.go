package plan_test

import (
	"slices"
	"testing"
	"time"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/plan"
)

// upgraded is a release with a marked claim, whose plans are carried out as time passes.
type upgraded struct {
	records []helm.Record
	last    *v1alpha1.Seal
	now     time.Time
	due     time.Time
}

func (u *upgraded) sealed() bool { return u.records[len(u.records)-1].Content.Edited() }

func (u *upgraded) upgrade(inputs string) {
	record := helm.ReleaseOf(snapshot(absent(secret))).Records[0]
	record.Revision, record.Content.Inputs = len(u.records)+1, inputs
	u.records = append(u.records, record)
	u.pass()
}

func (u *upgraded) pass() {
	s := snapshot(held, absent(secret), remembered(func(spec *v1alpha1.RetentionSpec) { spec.LastSeal = u.last }),
		func(s *scene) { s.Records, s.Now = slices.Clone(u.records), u.now })
	planned := plan.New(s)
	u.due = planned.Due
	for _, action := range planned.Actions {
		switch a := action.(type) {
		case plan.Remember:
			u.last = a.Spec.LastSeal
		case helm.EditRecord:
			i := slices.IndexFunc(u.records, func(r helm.Record) bool { return r.Object == a.Record })
			u.records[i].Content.Documents[0].Edit = a.Edits[0]
		}
	}
}

// wait lets time pass, with the pass that a plan has asked for.
func (u *upgraded) wait(d time.Duration) {
	end := u.now.Add(d)
	if !u.due.IsZero() && !u.due.After(end) {
		u.now = u.due
		u.pass()
	}
	u.now = end
}

var gaps = []time.Duration{time.Second, time.Minute, time.Hour}

func TestIdenticalUpgradesEndSealed(t *testing.T) {
	for _, gap := range gaps {
		for count := 1; count < 40; count++ {
			u := &upgraded{now: now}
			u.upgrade("same")
			for range count {
				u.wait(gap)
				u.upgrade("same")
			}
			if count <= 5 && !u.sealed() {
				t.Errorf("%d upgrades, %s apart, put the seal off", count, gap)
			}
			if u.wait(max(3*gap, 5*time.Second)); !u.sealed() {
				t.Errorf("%d upgrades, %s apart, leave the release unsealed: %+v", count, gap, u.last)
			}
		}
	}
}

// answerSeals plays a controller that looks at the record at each interval, and upgrades if it is sealed.
func (u *upgraded) answerSeals(interval time.Duration, times int, inputs string) {
	for range 200 {
		if u.wait(interval); u.sealed() {
			for range times {
				u.upgrade(inputs)
			}
		}
	}
}

func TestALoopIsEnded(t *testing.T) {
	for _, gap := range gaps {
		u := &upgraded{now: now}
		u.upgrade("first")
		u.answerSeals(gap, 1, "first")
		if len(u.records) > 10 || u.sealed() || !u.due.IsZero() {
			t.Errorf("a controller that looks every %s has made %d revisions, and %+v is remembered", gap, len(u.records), u.last)
		}
		before := len(u.records)
		u.upgrade("second")
		if !u.sealed() {
			t.Error("new values do not bring a seal")
		}
		if u.answerSeals(gap, 1, "second"); len(u.records) > before+2 {
			t.Errorf("after new values the loop has made %d more revisions", len(u.records)-before)
		}

		twice := &upgraded{now: now}
		twice.upgrade("first")
		if twice.answerSeals(gap, 2, "first"); len(twice.records) > 20 {
			t.Errorf("a controller that answers twice has made %d revisions", len(twice.records))
		}
	}
}

func TestTheFirstReleasesFallBackEnds(t *testing.T) {
	u := &upgraded{now: now, last: &v1alpha1.Seal{Revision: 1, Inputs: "same", Time: *ago(time.Hour), Repeats: 4}}
	if u.upgrade("same"); !u.sealed() {
		t.Error("the release stays unsealed")
	}
}
