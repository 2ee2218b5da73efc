package cluster

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// packed is an object in less than half the memory. Most of what a watch holds is
// never marked and seldom read, and the objects of an app differ in little but their names.
type packed struct {
	// own is the name, the resource version, the UID and the time of creation.
	own string
	// common is the group, the kind, the namespace, the labels, the annotations and the finalizers.
	common     string
	vocabulary *object.Vocabulary
}

const fieldEnd, pairEnd = "\x00", "\x01"

// pack returns nil for an object that would not come back whole, such as one with owners.
func pack(o *object.Object) *packed {
	created := strconv.FormatInt(o.Created.Unix(), 10)
	p := &packed{
		vocabulary: o.Vocabulary,
		own:        strings.Join([]string{o.Ref.Name, o.ResourceVersion, string(o.UID), created}, fieldEnd),
		common:     shared(strings.Join([]string{o.Ref.Group, o.Ref.Kind, o.Ref.Namespace, packMap(o.Labels), packMap(o.Annotations), strings.Join(o.Finalizers, " ")}, fieldEnd)),
	}
	if !reflect.DeepEqual(p.object(), o) {
		return nil
	}
	return p
}

func (p *packed) object() *object.Object {
	own, common := p.fields()
	created, _ := strconv.ParseInt(own[3], 10, 64) // pack has checked it
	return &object.Object{
		Ref:             object.Ref{Group: common[0], Kind: common[1], Namespace: common[2], Name: own[0]},
		ResourceVersion: own[1], UID: types.UID(own[2]), Created: metav1.NewTime(time.Unix(created, 0)),
		Labels: unpackMap(common[3]), Annotations: unpackMap(common[4]), Vocabulary: p.vocabulary,
		Finalizers: slices.Collect(strings.FieldsSeq(common[5])),
	}
}

// GetObjectMeta gives the store what it needs to file the object.
func (p *packed) GetObjectMeta() metav1.Object {
	own, common := p.fields()
	return &metav1.ObjectMeta{Namespace: common[2], Name: own[0], ResourceVersion: own[1]}
}

func (p *packed) fields() (own, common []string) {
	return strings.Split(p.own, fieldEnd), strings.Split(p.common, fieldEnd)
}

// shared gives equal strings one copy, if they come within a collection of each other.
// Keeping the handle would do so for good, but takes more memory than most strings.
func shared(text string) string { return unique.Make(text).Value() }

func packMap(m map[string]string) string {
	pairs := slices.Sorted(maps.Keys(m))
	for i, key := range pairs {
		pairs[i] = key + "=" + m[key]
	}
	return strings.Join(pairs, pairEnd)
}

func unpackMap(text string) map[string]string {
	if text == "" {
		return nil
	}
	m := map[string]string{}
	for pair := range strings.SplitSeq(text, pairEnd) {
		key, value, _ := strings.Cut(pair, "=")
		m[key] = value
	}
	return m
}
