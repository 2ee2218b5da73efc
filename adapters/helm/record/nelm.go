package record

import "strings"

// writerSigns are the fields of a record's info that tell which program wrote it.
type writerSigns struct {
	Description string `json:"description"`
	// LastPhase is written only by werf's fork of Helm, with which nelm 1 uninstalls and werf 1 does everything.
	LastPhase string `json:"last_phase"`
}

// mappedDescription begins the description that helm mapkubeapis gives to its copy of a revision.
const mappedDescription = "Kubernetes deprecated API upgrade"

// ByNelm reports whether nelm or werf has written the record. They use Helm's field manager and labels. But Helm
// describes every revision and puts a separator before the first document, and nelm 1.27 and 1.30 do neither.
func (r *Release) ByNelm() bool {
	undescribed := r.signs.Description == "" || strings.HasPrefix(r.signs.Description, mappedDescription)
	return r.signs.LastPhase != "" || undescribed && strings.HasPrefix(r.text, "# Source: ")
}
