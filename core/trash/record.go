package trash

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// The annotations of a volume in the trash.
const (
	// RecordKey has the UIDs of the volume, of its claim and of the cluster, with commas between. So a copy from a backup means nothing.
	RecordKey = "keeper.dev/trashed"
	// SinceKey is when Keeper saw that the claim had gone.
	SinceKey = "keeper.dev/trashed-at"
	// PurgeAtKey is when the time is up. Whatever is no time, such as "never", sets no limit.
	PurgeAtKey = "keeper.dev/purge-at"
	// WarnedKey is when Keeper warned of the purge.
	WarnedKey = "keeper.dev/purge-warned-at"
)

const never = "never"

// longestWarning is how long before a purge its warning comes, unless half the volume's time is less.
const longestWarning = 24 * time.Hour

// Record says that Keeper has put a volume in the trash, and that its own reclaim policy is Delete.
type Record struct {
	Claim types.UID
	// Cluster is the UID of the Namespace kube-system.
	Cluster types.UID
	// Since is zero until the claim is known to have gone, PurgeAt if there is no time limit, and Warned until there has been a warning.
	Since, PurgeAt, Warned time.Time
}

func readRecord(volume types.UID, annotations map[string]string) *Record {
	uids := strings.Split(annotations[RecordKey], ",")
	if len(uids) != 3 || uids[0] != string(volume) {
		return nil
	}
	read := func(key string) time.Time { return readTime(annotations[key]) }
	return &Record{Claim: types.UID(uids[1]), Cluster: types.UID(uids[2]), Since: read(SinceKey), PurgeAt: read(PurgeAtKey), Warned: read(WarnedKey)}
}

// readTime gives zero for what is no time.
func readTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, strings.TrimSpace(text))
	return t
}

// warning is how long the purge waits after the warning.
func (r *Record) warning() time.Duration {
	return max(0, min(r.PurgeAt.Sub(r.Since)/2, longestWarning))
}

func (r *Record) warnAt() time.Time { return r.PurgeAt.Add(-r.warning()) }

// IsWarned is false also if someone has put the purge off since the warning.
func (r *Record) IsWarned() bool {
	return !r.PurgeAt.IsZero() && !r.Warned.IsZero() && !r.Warned.Before(r.warnAt())
}

// Due is the earliest that the volume can be purged, as things stand now. It is zero if there is no time limit.
func (r *Record) Due(now time.Time) time.Time {
	switch {
	case r.IsWarned():
		return r.Warned.Add(r.warning())
	case !r.PurgeAt.IsZero() && now.After(r.warnAt()):
		return roundUp(now).Add(r.warning())
	}
	return r.PurgeAt
}

// Stamp writes a time as the annotations and the messages have it.
func Stamp(t time.Time) string {
	if t.IsZero() {
		return never
	}
	return t.UTC().Format(time.RFC3339)
}
