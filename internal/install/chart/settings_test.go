package chart

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/core"
)

func TestEverySettingIsAValue(t *testing.T) {
	for field := range reflect.TypeFor[core.Settings]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "audit" && !slices.ContainsFunc(settings(), func(s setting) bool { return s.field == name }) {
			t.Errorf("core.Settings.%s has no row in settings()", field.Name)
		}
	}
}
