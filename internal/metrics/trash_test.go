package metrics

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

func TestTheTrashIsCountedByClassAndState(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)
	c := &trash.Cluster{Now: now, Claims: map[object.Ref]*trash.Claim{}}
	add := func(class string, policy corev1.PersistentVolumeReclaimPolicy, phase corev1.PersistentVolumePhase, record *trash.Record) *trash.Volume {
		name := fmt.Sprint("data-", len(c.Volumes))
		v := &trash.Volume{Name: name, Class: class, Bytes: 10, Policy: policy, Phase: phase, Claim: object.NewRef(object.ClaimKind, "shop", name), ClaimUID: types.UID(name), Record: record}
		if record != nil {
			record.Claim, record.Since = v.ClaimUID, now.Add(-7*day)
		}
		c.Volumes = append(c.Volumes, v)
		return v
	}
	trashed := func(class string, record trash.Record) *trash.Volume {
		return add(class, trash.Retain, corev1.VolumeReleased, &record)
	}

	inUse := add("fast", trash.Delete, corev1.VolumeBound, nil)
	c.Claims[inUse.Claim] = &trash.Claim{UID: inUse.ClaimUID}
	add("fast", trash.Retain, corev1.VolumeReleased, nil)
	add("fast", trash.Delete, corev1.VolumeReleased, nil)
	add("fast", trash.Delete, corev1.VolumeBound, nil)
	add("fast", trash.Delete, corev1.VolumeReleased, &trash.Record{PurgeAt: now})
	trashed("fast", trash.Record{PurgeAt: now.Add(3 * day)})
	trashed("fast", trash.Record{PurgeAt: now.Add(4 * day)})
	trashed("slow", trash.Record{PurgeAt: now.Add(3 * day)})
	trashed("slow", trash.Record{PurgeAt: now.Add(time.Hour), Warned: now})
	trashed("slow", trash.Record{PurgeAt: now.Add(-time.Hour)})
	trashed("slow", trash.Record{})
	trashed("slow", trash.Record{PurgeAt: now.Add(day)}).ClaimUID = ""

	collector := &Trash{}
	collector.SetWaitingClaims(2)
	if got := scrape(t, collector); len(got) > 0 {
		t.Errorf("a replica that has not read the trash has %v", got)
	}
	collector.Set(c)
	want := map[string]float64{"keeper_trash_waiting_claims": 2}
	for labels, volumes := range map[string]float64{
		"held fast": 1, "purging fast": 1, "trashed fast": 2, "trashed slow": 1, "warned slow": 1, "overdue slow": 1, "kept slow": 1, "restoring slow": 1,
	} {
		want["keeper_trash_volumes "+labels], want["keeper_trash_bytes "+labels] = volumes, 10*volumes
	}
	if diff := cmp.Diff(want, scrape(t, collector)); diff != "" {
		t.Errorf("the series (-want +got):\n%s", diff)
	}

	collector.Set(&trash.Cluster{})
	collector.SetWaitingClaims(0)
	if got := scrape(t, collector); len(got) > 0 {
		t.Errorf("an empty trash has %v", got)
	}
}
