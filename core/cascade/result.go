package cascade

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Fate is what becomes of an object.
type Fate string

// The fates.
const (
	// Deleted means that the object goes, or starts to.
	Deleted Fate = "deleted"
	// Stays means that the object is left, and the deletion ends well.
	Stays Fate = "stays"
	// Refused means that the object is left, and whatever tried to delete it gets an error.
	Refused Fate = "refused"
	// Unknown means that the object could not be read.
	Unknown Fate = "unknown"
	// Changed is for a parent, an app or a StatefulSet whose change decides the fates below it.
	Changed Fate = "changed"
)

// Result is what one deletion or one change would do. It is also the JSON of `keeper preview`.
type Result struct {
	Summary Summary `json:"summary"`
	// Target is the root of the tree, which has each object once.
	Target *Node `json:"target"`
	// DataLoss has each claim and volume that goes, whatever becomes of its disk.
	DataLoss        []Loss           `json:"dataLoss"`
	StorageRemovals []StorageRemoval `json:"storageRemovals"`
	IgnoredMarks    []IgnoredMark    `json:"ignoredMarks"`
	// Unmounted has the claims that stay while their app starts without them, and Unkept the keeps that are taken away.
	Unmounted []Remark `json:"unmounted"`
	Unkept    []Remark `json:"unkept"`
	// Failures has the parents whose tool would be left failing, and Unbuilt those whose next manifests are not known.
	Failures []Remark `json:"failures"`
	Unbuilt  []Remark `json:"unbuilt"`
	// Unpredictable lists what may delete more, or less, than the tree says.
	Unpredictable []Remark `json:"unpredictable"`
	Notes         []Remark `json:"notes"`
	Unread        []Gap    `json:"unread"`
	// Remotes are those of Unpredictable that can be followed into another cluster.
	Remotes []Remote `json:"-"`
}

// Summary counts objects by their fate. It leaves out apps and their records.
type Summary struct {
	Deleted int `json:"deleted"`
	Stays   int `json:"stays"`
	Refused int `json:"refused"`
	Unknown int `json:"unknown"`
	// DataSize adds up the sizes of the data loss, and TrashSize those of the part that goes to the trash.
	DataSize  string `json:"dataSize,omitempty"`
	TrashSize string `json:"trashSize,omitempty"`
}

// Node is an object or an app, below that which decides its fate.
type Node struct {
	object.Ref `json:",inline"`
	Fate       Fate   `json:"fate"`
	Cause      string `json:"cause"`
	// Size is that of a claim or a volume.
	Size string `json:"size,omitempty"`
	// Trashed is true for a claim or a volume whose disk goes to the trash.
	Trashed bool `json:"trashed,omitempty"`
	// Race is true for an object that is deleted only if its tools act in a certain order.
	Race bool `json:"race,omitempty"`
	// Record is true for an object that stores a revision of the app above it.
	Record   bool    `json:"record,omitempty"`
	Children []*Node `json:"children,omitempty"`

	// Above is nil for the target.
	Above *Node `json:"-"`
	// Object is set for an object that is deleted.
	Object *object.Object `json:"-"`
	by     Attempt
	// templated is true for a claim that stays below the StatefulSet or the resource that it was made for.
	templated bool
}

// Each visits the node and all below it, from the top down.
func (n *Node) Each(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children {
		child.Each(visit)
	}
}

// AppRef is the name of an app's node. Its kind is in lower case, as that of no object is.
func AppRef(key object.AppKey) object.Ref {
	kind, name := key.Split()
	return object.Ref{Kind: kind, Namespace: key.Namespace, Name: name}
}

// IsApp tells an app from an object.
func (n *Node) IsApp() bool { return n.Group == "" && n.Kind == strings.ToLower(n.Kind) }

// LosesData is true for a claim or a volume that is deleted, unless its disk goes to the trash.
func (n *Node) LosesData() bool { return n.Fate == Deleted && !n.Trashed && holdsData(n.GroupKind()) }

// Loss is a claim that would go, or a volume that would go without its claim.
type Loss struct {
	object.Ref `json:",inline"`
	Size       string `json:"size,omitempty"`
	// Volume is the name of the volume, if there is one.
	Volume string `json:"volume,omitempty"`
	// Disk says what becomes of the disk, and Detail says it in words.
	Disk   Disk   `json:"disk"`
	Detail string `json:"detail"`
	// Race is as in Node.
	Race bool `json:"race,omitempty"`
	// These are for a disk that goes to the trash. PurgeAt is zero if there is no time limit, and Command gets the claim back.
	PurgeAt time.Time `json:"purgeAt,omitzero"`
	Command string    `json:"command,omitempty"`
}

// Disk is what becomes of the data behind a Loss.
type Disk string

// The values of Disk.
const (
	// DiskWiped means that the data is deleted.
	DiskWiped Disk = "wiped"
	// DiskAbandoned means that it is left in the storage system, with nothing in the cluster that names it.
	DiskAbandoned Disk = "abandoned"
	// DiskTrashed means that it goes to the trash.
	DiskTrashed Disk = "trashed"
	// DiskStays means that it stays, with its volume.
	DiskStays Disk = "stays"
	// DiskNone is for a claim with no volume.
	DiskNone Disk = "none"
	// DiskUnknown means that the volume or the trash's hold could not be read.
	DiskUnknown Disk = "unknown"
)

// Split parts the data loss into what goes to the trash, and the rest.
func (r *Result) Split() (trashed, rest []Loss) {
	for _, l := range r.DataLoss {
		if l.Disk == DiskTrashed {
			trashed = append(trashed, l)
		} else {
			rest = append(rest, l)
		}
	}
	return trashed, rest
}

// TotalSize is empty if no size is known.
func TotalSize(losses []Loss) string {
	var total resource.Quantity
	for _, l := range losses {
		if size, err := resource.ParseQuantity(l.Size); err == nil {
			total.Add(size)
		}
	}
	if total.IsZero() {
		return ""
	}
	return total.String()
}

// IgnoredMark is a request to keep an object that would go all the same.
type IgnoredMark struct {
	object.Ref `json:",inline"`
	Mark       string `json:"mark"`
	Why        string `json:"why"`
	// Fix leads up to Command.
	Fix     string `json:"fix"`
	Command string `json:"command,omitempty"`
}

// Remark is a sentence about an object or an app. It may lead up to a command.
type Remark struct {
	object.Ref `json:",inline"`
	Message    string `json:"message"`
	Command    string `json:"command,omitempty"`
	// OtherCluster is true if it tells of a deletion in a cluster that was not read.
	OtherCluster bool `json:"otherCluster,omitempty"`
	// Risk is how far what it tells of could reach.
	Risk Risk `json:"risk,omitempty"`
	// HoldsData is true for a parent that was not built and has claims, even if no change could delete them.
	HoldsData bool `json:"holdsData,omitempty"`
}

// Gap is something that could not be read, and so is not known to be empty.
type Gap struct {
	// Kind has its group, as in "Deployment.apps".
	Kind string `json:"kind"`
	// Namespace is empty for the whole cluster, and Name for all objects of the kind.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Why       string `json:"why"`
	// MayHideData is true if a claim or a volume could go because of what is there.
	MayHideData bool `json:"mayHideData"`
	// HidesNoMark is true if nothing there could make a marked object go.
	HidesNoMark bool `json:"hidesNoMark,omitempty"`
}

// HidesPolicies is true if keep policies could not be read.
func (g Gap) HidesPolicies() bool {
	return slices.ContainsFunc(policyKinds, func(kind schema.GroupKind) bool { return kind.String() == g.Kind })
}
