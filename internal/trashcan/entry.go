package trashcan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
)

// Entry is one volume, as the commands show it. It is also their JSON.
type Entry struct {
	Volume string `json:"volume"`
	// Namespace and Claim name the claim that the volume had, or the one that it is being restored to.
	Namespace string `json:"namespace"`
	Claim     string `json:"claim"`
	// App is as in "release shop/db", or only a name if the claim's labels tell no more.
	App   string      `json:"app,omitempty"`
	Class string      `json:"storageClass,omitempty"`
	Size  string      `json:"size"`
	Bytes int64       `json:"bytes"`
	State trash.Stage `json:"state"`
	// DeletedAt is when the volume entered the trash. PurgeAt is absent unless the volume is going to be purged as things stand.
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	PurgeAt   time.Time `json:"purgeAt,omitzero"`
	// Detail is what else there is to know, in whole sentences.
	Detail string `json:"detail,omitempty"`
}

// Entries describes the volumes of a namespace, or of all if that is empty, that are neither in plain use nor free.
func Entries(c *trash.Cluster, namespace string) []Entry {
	entries := []Entry{}
	for _, v := range c.Volumes {
		stage := c.Stage(v)
		ordinary := (stage == trash.Free || stage == trash.InUse) && v.Record == nil && !c.HalfRestored(v)
		if !ordinary && (namespace == "" || v.Claim.Namespace == namespace) {
			entries = append(entries, Describe(c, v))
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Claim, b.Claim), a.DeletedAt.Compare(b.DeletedAt))
	})
	return entries
}

// Describe makes the entry of one volume.
func Describe(c *trash.Cluster, v *trash.Volume) Entry {
	e := Entry{
		Volume: v.Name, Namespace: v.Claim.Namespace, Claim: v.Claim.Name, App: cmp.Or(v.LastNote().App, v.LastNote().Instance()),
		Class: v.Class, Size: v.Size().String(), Bytes: v.Bytes, State: c.Stage(v),
	}
	if v.Record != nil && e.State != trash.InUse {
		e.DeletedAt = v.Record.Since
	}
	switch {
	case c.HalfRestored(v):
		e.State, e.Detail = trash.Restoring, "Its restore is not finished. To finish it run: "+finishCommand(c, v)
	case e.State == trash.Going:
		e.State = trash.Purging
	case e.State == trash.InUse && c.ClaimIsGoing(v):
		e.Detail = "Its claim is still terminating."
	case e.State == trash.InUse && v.Restore().ReplacedBy != "":
		e.Detail = "A restore has stopped before it replaced this volume's claim. To finish it run: " +
			phrase.Command("keeper", "trash", "restore", "pvc/"+v.Claim.Name, "-n", v.Claim.Namespace, "--volume", v.Restore().ReplacedBy, "--replace")
	case e.State != trash.Trashed:
	case c.HeldBack(v) != "":
		e.Detail = "It is not purged while " + c.HeldBack(v) + "."
	case v.Record.PurgeAt.IsZero():
		e.Detail = "It has no time limit."
	default:
		e.PurgeAt = v.Record.Due(c.Now)
		if by := v.Restore().ReplacedBy; by != "" {
			e.Detail = "It has made way for the restored volume " + by + "."
		}
	}
	return e
}

// Choices lists volumes for a person to pick from, each on a line of its own.
func Choices(c *trash.Cluster, volumes []*trash.Volume) (lines string) {
	for _, v := range volumes {
		e := Describe(c, v)
		lines += fmt.Sprintf("\n  %s  %s, %s, made %s", e.Volume, e.Size, e.State, trash.Stamp(v.Created))
		if !e.DeletedAt.IsZero() {
			lines += ", deleted " + trash.Stamp(e.DeletedAt)
		}
		if e.App != "" {
			lines += ", of " + phrase.OneLine(e.App)
		}
	}
	return lines
}

func finishCommand(c *trash.Cluster, v *trash.Volume) string {
	switch namesake := c.Claims[v.Claim]; {
	case v.Claim.Name == "":
		return phrase.Command("keeper", "trash", "restore", "pv/"+v.Name, "--as", "NAME", "-n", "NAMESPACE")
	case namesake != nil && namesake.Volume != v.Name:
		return v.RestoreCommand() + " --replace"
	}
	return v.RestoreCommand()
}
