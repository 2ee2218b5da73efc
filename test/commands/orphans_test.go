package commands

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestWhatIsInUseAgainIsNoOrphan(t *testing.T) {
	for name, w := range map[string]*world.World{"kept": worlds.Kept, "bare": worlds.Bare} {
		t.Run(name, func(t *testing.T) {
			h := begin(t, w, 4)
			values := chartKeep()
			values.Claim.Volume = h.NS
			values.Extra = extra(document("v1", "Secret", "name: key, "+keep, ""), volume(h.Story, "db-data", keep),
				document("v1", "ConfigMap", "name: read, "+keep, ""), document("v1", "ConfigMap", "name: unused, "+keep, "")).Extra
			h.Deploy("db", values).OK()
			h.Deploy("git", chartKeep()).OK()
			h.Keeper("keep", "pvc/db-data", "pvc/git-data").OK()
			h.Do("uninstall", "db", "git").OK()
			h.Contains(h.Keeper("list", "--orphaned", "-o", "name").OK(), "/db-data\n", "/git-data\n", "/key\n", "/read\n", "persistentvolume/")

			// Git has the rendered manifests in place of the releases.
			h.Apply("---\n"+strings.Replace(claim("name: git-data"), "2Gi", "1Gi", 1), "--server-side", "--field-manager", "flux-operator")
			h.Apply("---\n" + document("v1", "Pod", "name: db", `spec: {containers: [{name: a, image: a.invalid/a}],
  volumes: [{name: d, persistentVolumeClaim: {claimName: db-data } }, {name: c, configMap: {name: read } }]}`))
			ran := h.Keeper("list", "--orphaned", "-o", "name")
			if names := ran.OK(); names != "configmap/unused\n" {
				t.Errorf("names: %q", names)
			}
			h.Contains(ran.Stderr, "Pod "+h.NS+"/db uses it", "flux-operator applies it", h.Claim("db-data").String()+" needs it")
			if k := listed(h.Story)[h.Claim("git-data")]; !k.ReleaseGone || k.InUse == "" {
				t.Errorf("list says of the claim that Git applies: %+v", k)
			}
			audited(h.Story, 2, []string{"Leftover unused"})
		})
	}
}

// volume is a PersistentVolume that is named after the story's namespace, and waits for a claim in it.
func volume(s *world.Story, claim, metadata string) string {
	return document("v1", object.VolumeKind.Kind, "name: "+s.NS+", "+metadata,
		"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 5Gi}, csi: {driver: d.invalid, volumeHandle: h}, claimRef: {namespace: "+s.NS+", name: "+claim+"} }")
}
