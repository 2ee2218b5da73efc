package object

import "k8s.io/apimachinery/pkg/runtime/schema"

// User is a Pod or a workload that mounts claims or reads Secrets.
type User struct {
	Pods
	// Running is true for a Pod that has not ended.
	Running bool
	// Workload names a Deployment or a StatefulSet that is not being deleted, as KIND/NAME. It is empty for any other.
	Workload string
}

// Users finds the users of a claim. The zero value has none.
type Users struct {
	// byClaim and byTemplate are by the name of a claim, and by that name less its ordinal.
	byClaim, byTemplate map[Ref][]*User
	bySecret            map[Ref][]*User
}

// Add takes in one more.
func (u *Users) Add(user *User) {
	if u.byClaim == nil {
		u.byClaim, u.byTemplate, u.bySecret = map[Ref][]*User{}, map[Ref][]*User{}, map[Ref][]*User{}
	}
	file := func(in map[Ref][]*User, kind schema.GroupKind, names []string) {
		for _, name := range names {
			ref := NewRef(kind, user.Namespace, name)
			in[ref] = append(in[ref], user)
		}
	}
	file(u.byClaim, ClaimKind, user.Claims)
	file(u.byTemplate, ClaimKind, user.Templates)
	file(u.bySecret, SecretKind, user.Secrets)
}

// Reading lists those that read the Secret. The result must not be changed.
func (u *Users) Reading(secret Ref) []*User { return u.bySecret[secret] }

// ClaimsUsedWith lists the claims that those who read a Secret mount by name.
func (u *Users) ClaimsUsedWith(secret Ref) (claims []Ref) {
	for _, user := range u.bySecret[secret] {
		for _, name := range user.Claims {
			claims = append(claims, NewRef(ClaimKind, secret.Namespace, name))
		}
	}
	return claims
}

// Of lists those that mount the claim. The result must not be changed.
func (u *Users) Of(claim Ref) []*User {
	direct := u.byClaim[claim]
	if template, ok := templateOf(claim.Name); ok {
		claim.Name = template
		return append(direct[:len(direct):len(direct)], u.byTemplate[claim]...)
	}
	return direct
}
