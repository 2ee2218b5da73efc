package cascade

import (
	"bytes"
	"strings"
)

// Address tells one cluster's API server from another's. It is only compared, and never contacted.
type Address struct {
	Server string
	// Authority is the certificate of the authority that signs the server's. It may be empty.
	Authority []byte
}

// Same is true for one URL, and for one authority, since a cluster often has another URL from inside its network.
func (a Address) Same(other Address) bool {
	plain := func(server string) string {
		return strings.TrimSuffix(strings.TrimRight(strings.ToLower(server), "/"), ":443")
	}
	authority := bytes.TrimSpace(a.Authority)
	if a.Server != "" && plain(a.Server) == plain(other.Server) {
		return true
	}
	// A proxy, such as Rancher, has one authority for all its clusters, and a path for each.
	const slashesOfAHost = 2
	direct := strings.Count(plain(a.Server), "/") == slashesOfAHost && strings.Count(plain(other.Server), "/") == slashesOfAHost
	return direct && len(authority) > 0 && bytes.Equal(authority, bytes.TrimSpace(other.Authority))
}
