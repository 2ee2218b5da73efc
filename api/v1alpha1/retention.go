package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Retention shows what Keeper keeps of one app, and why. An app is a Helm release, a Flux Kustomization
// or an Argo CD Application. Keeper writes the Retention beside the app's records, names it
// after the app, and removes it when nothing is kept any more. It outlives the app.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=keeper
// +kubebuilder:printcolumn:name="Kept",type=integer,JSONPath=`.status.kept`
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.release`
// +kubebuilder:printcolumn:name="Tool",type=string,JSONPath=`.status.tool`
// +kubebuilder:printcolumn:name="Sealing",type=string,JSONPath=`.status.sealing`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Saved",type=date,JSONPath=`.status.lastSaved`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Retention struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is Keeper's memory. Keeper writes it; there is nothing to set by hand.
	// +optional
	Spec RetentionSpec `json:"spec"`
	// Status says whether each keep holds.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RetentionStatus `json:"status,omitzero"`
}

// RetentionStatus is what Keeper last saw.
type RetentionStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready (every keep holds), Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Release is the status of the app, such as that of a Helm release's newest revision. It is "gone" for a removed app, and "none" for the objects of no app.
	// +optional
	Release string `json:"release,omitempty"`
	// Revision is the newest revision.
	// +optional
	Revision int `json:"revision,omitempty"`
	// Tool names what drives the app.
	// +optional
	Tool string `json:"tool,omitempty"`
	// Sealing says when Keeper edits Helm's record so that an uninstall skips kept objects: early at each revision, or late once an uninstall has begun.
	// +optional
	Sealing Sealing `json:"sealing,omitempty"`
	// Kept is the number of kept objects.
	// +optional
	Kept int `json:"kept"`
	// LastSaved is the latest time at which one of the objects was saved.
	// +optional
	LastSaved *metav1.Time `json:"lastSaved,omitempty"`
	// Objects lists each object that is kept, or whose chart's keep Keeper has taken out.
	// +listType=atomic
	// +optional
	Objects []ObjectStatus `json:"objects,omitempty"`
	// Dependencies lists the objects outside the app that are kept because kept objects depend on them.
	// +listType=atomic
	// +optional
	Dependencies []ObjectStatus `json:"dependencies,omitempty"`
	// Policies counts what each policy keeps here.
	// +listType=atomic
	// +optional
	Policies []PolicyTally `json:"policies,omitempty"`

	// Overrides counts, for each policy, the objects that it selects and that say keeper.dev/keep: "false".
	// +optional
	Overrides map[string]int `json:"overrides,omitempty"`
	// Notices are things to know or to do. The Ready condition repeats the most urgent.
	// +listType=atomic
	// +optional
	Notices []Notice `json:"notices,omitempty"`
}

// PolicyTally is what one policy keeps of one app.
type PolicyTally struct {
	// Source names the policy.
	Source string `json:"source"`

	// Objects is the number of objects.
	Objects int `json:"objects"`

	// Storage adds up the sizes of the claims and volumes among them.
	// +optional
	Storage *resource.Quantity `json:"storage,omitempty"`
}

// Sealing is the moment at which Keeper edits a release's record.
// +kubebuilder:validation:Enum=early;late
type Sealing string

const (
	// SealEarly seals each revision, so that the first uninstall succeeds.
	SealEarly Sealing = "early"
	// SealLate seals only once an uninstall has begun.
	SealLate Sealing = "late"
)

// ObjectStatus is the verdict on one object and how far it holds.
type ObjectStatus struct {
	ObjectReference `json:",inline"`
	// State is Sealed, Guarded, Orphaned, Unguarded, Released, Pending, Audited or Unknown.
	// Released means that Keeper has taken out the chart's keep, so that an uninstall deletes the object. It is not a PersistentVolume's phase.
	State State `json:"state"`
	// Reason is the rule behind the verdict.
	Reason string `json:"reason"`
	// Source is what asked for it, such as the mark. For a dependency it is "holds" and the kept object that needs this one.
	// +optional
	Source string `json:"source,omitempty"`
	// Note is the object's keeper.dev/reason annotation, or the policy's reason.
	// +optional
	Note string `json:"note,omitempty"`
	// Until is when the keep will be taken back, if a countdown is running.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Saved is set while the object has outlived a removal, a prune or its owner.
	// +optional
	Saved *Saved `json:"saved,omitempty"`
}

// Saved says when a kept object was saved, and from what.
type Saved struct {
	// At is when Keeper saw it happen.
	At metav1.Time `json:"at"`
	// From is Removal, Prune or Owner.
	From SavedFrom `json:"from"`
}

// SavedFrom is what would have taken an object.
type SavedFrom string

const (
	// SavedFromRemoval means that the object's app was removed.
	SavedFromRemoval SavedFrom = "Removal"
	// SavedFromPrune means that an upgrade or a commit dropped the object from its app.
	SavedFromPrune SavedFrom = "Prune"
	// SavedFromOwner means that the object's last owner was deleted.
	SavedFromOwner SavedFrom = "Owner"
)

// State says how far the verdict on an object holds.
type State string

const (
	// StateSealed means that the object is guarded and that an uninstall skips it.
	StateSealed State = "Sealed"
	// StateGuarded means that the API server refuses to delete the object.
	StateGuarded State = "Guarded"
	// StateOrphaned means that the object is guarded and has left its app.
	StateOrphaned State = "Orphaned"
	// StateUnguarded means that the object should be kept, but that Kubernetes lets nothing refuse its deletion.
	StateUnguarded State = "Unguarded"
	// StateReleased means that an uninstall deletes the object although its chart says keep.
	StateReleased State = "Released"
	// StatePending means that Keeper still has to act.
	StatePending State = "Pending"
	// StateAudited means that Keeper would act if it were not in audit mode.
	StateAudited State = "Audited"
	// StateUnknown means that the object could not be read. Its keep stays as it was.
	StateUnknown State = "Unknown"
)

// Notice is one thing that Keeper has to say about an app.
type Notice struct {
	// Reason is a stable CamelCase code.
	Reason string `json:"reason"`
	// Message names the object, the consequence and the next step.
	Message string `json:"message"`
}

// GetConditions returns the status conditions.
func (r *Retention) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions replaces the status conditions.
func (r *Retention) SetConditions(conditions []metav1.Condition) { r.Status.Conditions = conditions }

// RetentionList is a list of Retentions.
//
// +kubebuilder:object:root=true
type RetentionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Retention `json:"items"`
}
