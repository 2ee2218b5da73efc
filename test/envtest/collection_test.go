package envtest

import (
	"testing"

	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

func TestDeletingAWholeCollectionSparesWhatIsKept(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {keeper.dev/keep: "true"}}}`)
		kept := h.Note(h.Ref("Secret", "key"))
		h.Exec(nil, h.Tool(toolbox.Kubectl), "delete", "--raw", "/api/v1/namespaces/"+h.NS+"/secrets")
		kept.Survive()
	})
}
