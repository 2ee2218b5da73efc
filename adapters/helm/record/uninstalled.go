package record

import "encoding/json"

// finishedDescription is what `helm history` shows. It is shorter than the text that it replaces, for a record that is nearly full.
const finishedDescription = "Uninstallation complete"

// Uninstalled returns the value to store for the same revision, as an uninstall with --keep-history leaves it.
func (r *Release) Uninstalled() ([]byte, error) {
	return r.withInfo(map[string]string{"status": StatusUninstalled, "description": finishedDescription})
}

// Superseded returns the value to store for an earlier revision that is still deployed, as such an uninstall leaves that.
func (r *Release) Superseded() ([]byte, error) {
	return r.withInfo(map[string]string{"status": StatusSuperseded})
}

func (r *Release) withInfo(members map[string]string) ([]byte, error) {
	data, err := spliceMember(r.data, "info", func(info []byte) (_ []byte, err error) {
		for name, value := range members {
			if info, err = spliceMember(info, name, func([]byte) ([]byte, error) { return json.Marshal(value) }); err != nil {
				return nil, err
			}
		}
		return info, nil
	})
	if err != nil {
		return nil, err
	}
	return deflate(data)
}
