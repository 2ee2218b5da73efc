package core

import (
	"slices"
	"strings"
)

// Pods is what one pod template uses.
type Pods struct {
	Namespace string
	Claims    []string
	// Templates has "TEMPLATE-STATEFULSET" for each claim template.
	Templates []string
	// Secrets are those of env, envFrom and volumes, and not those for pulling images.
	Secrets []string
}

// Mounts reports whether the pods use the claim.
func (p Pods) Mounts(claim Ref) bool {
	return claim.Namespace == p.Namespace && (slices.Contains(p.Claims, claim.Name) || p.Makes(claim))
}

func (p Pods) reads(secret Ref) bool {
	return secret.Namespace == p.Namespace && slices.Contains(p.Secrets, secret.Name)
}

// Makes reports whether the claim has the name that a claim template gives.
func (p Pods) Makes(claim Ref) bool {
	stem := strings.TrimRight(claim.Name, "0123456789")
	prefix, dashed := strings.CutSuffix(stem, "-")
	return claim.Namespace == p.Namespace && stem != claim.Name && dashed && slices.Contains(p.Templates, prefix)
}
