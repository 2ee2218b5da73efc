package object

// Guard answers "is the guard on?". The zero value is a cluster without Keeper.
type Guard struct {
	// Installed is true if the admission policy exists, and Bound if its binding does too.
	Installed, Bound bool
	Settings         Settings
	// Assumed says what could not be read, and was taken to be as after a plain `keeper install`.
	Assumed string
	// Policies is nil unless the caller has read them.
	Policies Policies
}

// Policies are those that the API server enforces.
type Policies interface {
	// Guarding names one that makes it refuse to delete the object. It is empty if there is none.
	Guarding(Settings, *Object) string
}

// KeptByPolicy is Policies.Guarding, for a guard that may have none.
func (g Guard) KeptByPolicy(o *Object) string {
	if g.Policies == nil {
		return ""
	}
	return g.Policies.Guarding(g.Settings, o)
}

// Enforced reports whether the API server refuses to delete kept objects.
func (g Guard) Enforced() bool { return g.Bound && !g.Settings.Audit }

// Covers reports whether a mark on the object would be enforced.
func (g Guard) Covers(o *Object) bool { return g.Enforced() && g.Settings.Covers(o) }

// Keeps reports whether the API server refuses to delete the object.
func (g Guard) Keeps(o *Object) bool {
	return g.Enforced() && (g.Settings.Guards(o) || g.KeptByPolicy(o) != "")
}

// GuardName is the name of the guard's admission policy and of its binding.
const GuardName = "keeper-guard"

// Those two objects.
var (
	GuardPolicy  = Ref{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy", Name: GuardName}
	GuardBinding = Ref{Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding", Name: GuardName}
)

const admissionGroup = "admissionregistration.k8s.io"
