package checkout_test

import "testing"

func TestAKeyOfValuesThatIsMissing(t *testing.T) {
	const from, fails = "valuesFrom: [{kind: ConfigMap, name: values, valuesKey: new}]", "fails: ConfigMap ns/values has no key new to take values from"
	live, supplied := root("", hr(inGit(""), ""), cm("values")), hr(inGit(""), from)+"---\n"+cm("values")
	eachHelm(t, func(t *testing.T) {
		playAll(t, map[string]scene{
			"InTheCluster": {
				reason: "An operator may add the key.",
				live:   live, files: chartIn("chart", "1.0.0", files{"app/db.yaml": hr(inGit(""), from)}),
				want: rendered("unknown: it takes values from the key new of ConfigMap ns/values, which is not there yet"),
			},
			"InTheCheckout": {live: live, files: chartIn("chart", "1.0.0", files{"app/db.yaml": supplied}), want: map[string]string{"root": "db values", "db": fails}},
			"WithANewChart": {
				reason: "Flux may upgrade to the new chart before it fails on the values.",
				live:   live, files: chartIn("chart", "1.1.0", files{"app/db.yaml": supplied, "chart/values.yaml": "make: {}"}),
				want: map[string]string{"root": "db values", "db": "v1.1.0"},
			},
		})
	})
}
