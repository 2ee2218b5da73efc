package record

import "encoding/json"

// finishedDescription is what `helm history` shows. It is shorter than the text that it replaces, for a record that is nearly full.
const finishedDescription = "Uninstallation complete"

// Uninstalled returns the value to store for the same revision, as an uninstall with --keep-history leaves it.
func (r *Release) Uninstalled() ([]byte, error) {
	data, err := spliceMember(r.data, "info", func(info []byte) ([]byte, error) {
		info, err := spliceMember(info, "status", func([]byte) ([]byte, error) { return json.Marshal(StatusUninstalled) })
		if err != nil {
			return nil, err
		}
		return spliceMember(info, "description", func([]byte) ([]byte, error) { return json.Marshal(finishedDescription) })
	})
	if err != nil {
		return nil, err
	}
	return deflate(data)
}
