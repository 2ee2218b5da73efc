package record_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
)

// Comparing whole messages shows that none quotes the record.
func TestDecodeErrors(t *testing.T) {
	const (
		notGzip = "it is not the base64 of gzip that Helm writes"
		notJSON = "it is not the JSON of a Helm release"
	)
	good := pack(opening + `,"config":{"password":"hunter2"}}`)
	zipped := must(base64.StdEncoding.AppendDecode(nil, good))
	zipped[len(zipped)-5]++
	for name, tc := range map[string]struct {
		reason string
		stored []byte
		want   string
	}{
		"Empty":     {"The Secret may lack the key.", nil, notJSON},
		"NotBase64": {"Anyone can label a Secret as Helm's.", []byte("hunter2!"), notGzip},
		"CutHeader": {"The header is incomplete.", good[:8], notGzip},
		"CutBody":   {"Part of a record is not a record.", good[:len(good)-16], notGzip},
		"Checksum":  {"Writing it back would hide the damage.", base64.StdEncoding.AppendEncode(nil, zipped), notGzip},
		"NotJSON":   {"The decoder would quote a character.", pack("hunter2"), notJSON},
		"Trailing":  {"Helm refuses it too.", pack(opening + `}hunter2`), notJSON},
		"WrongType": {"The decoder would quote the number.", pack(opening + `,"version":12.34}`), notJSON},
		"NoName":    {"Other JSON is not an empty release.", pack(`{"info":{"status":"deployed"}}`), notJSON},
		"NoStatus":  {"Keeper cannot act without a status.", pack(`{"name":"db"}`), notJSON},
		"Hooks":     {"Hooks come as a list.", pack(opening + `,"hooks":{"hunter2":1}}`), notJSON},
		"Events":    {"Events are words.", pack(opening + `,"hooks":[{"events":[1234]}]}`), notJSON},
		"Deep":      {"The decoder has a limit on depth.", pack(opening + `,"config":` + strings.Repeat("[", 1<<20)), notJSON},
		"Manifest": {"The message gives a place and no text.", pack(opening + `,"manifest":"k: *hunter2"}`),
			"document 1 of its manifest is not a valid Kubernetes object in YAML"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := record.Decode(tc.stored)
			if diff := cmp.Diff(tc.want, fmt.Sprint(err)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestEncodeErrors(t *testing.T) {
	withClaim := opening + `,"manifest":` + quote(claim)
	for name, tc := range map[string]struct{ reason, json, want string }{
		"NoObjects": {"A seal that is not written must not pass for written.", opening + "}", "1 edits for 0 objects"},
		"TwoManifests": {"Helm would read the one that is not sealed.", withClaim + `,"Manifest":` + quote(claim) + "}",
			`it has 2 "manifest" fields where Helm writes one`},
		"TwoEventLists": {"Helm would run the hook all the same.", withClaim + `,"hooks":[{"events":["a","b"],"events":["pre-delete"]}]}`,
			`it has 2 "events" fields where Helm writes one`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := must(record.Decode(pack(tc.json))).Encode(sealed, record.Disarm{Pre: true})
			if diff := cmp.Diff(tc.want, fmt.Sprint(err)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestDecodeLimits(t *testing.T) {
	// Gzip streams may follow each other, which makes a gigabyte cheap to build.
	mebibyte := string(must(base64.StdEncoding.AppendDecode(nil, pack(strings.Repeat(" ", 1<<20)))))
	for name, tc := range map[string]struct {
		reason string
		stored []byte
		want   error
	}{
		"Inflation": {"Reading stops at the limit.", base64.StdEncoding.AppendEncode(nil, []byte(strings.Repeat(mebibyte, 1024))), record.ErrInflated},
		"Hooks":     {"Three bytes make a hook.", pack(opening + `,"hooks":[` + strings.Repeat("{},", 1<<20) + "{}]}"), record.ErrTooManyHooks},
		"Events":    {"Or an event.", pack(opening + `,"hooks":[{"events":[` + strings.Repeat(`"",`, 1<<20) + `""]}]}`), record.ErrTooManyHooks},
		"Templates": {"Or a file.", pack(opening + `,"chart":{"templates":[` + strings.Repeat("{},", 1<<20) + "{}]}}"), record.ErrTooManyFiles},
		"Manifest":  {"Callers can tell the manifest's limits too.", pack(opening + `,"manifest":"k: &a [*a]"}`), manifest.ErrTooManyAliases},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := record.Decode(tc.stored)
			runtime.ReadMemStats(&after)
			if !errors.Is(err, tc.want) {
				t.Errorf("%s Got %v, want %v", tc.reason, err, tc.want)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*record.MaxInflated {
				t.Errorf("%s The refusal allocated %d MiB", tc.reason, allocated>>20)
			}
		})
	}
}

func TestEncodeLimits(t *testing.T) {
	// padded is a record whose values barely compress, and that takes about the given space.
	padded := func(size int) string {
		noise := make([]byte, size*3/4)
		must(rand.NewChaCha8([32]byte{}).Read(noise))
		return opening + `,"manifest":` + quote(claim) + `,"config":"` + base64.StdEncoding.EncodeToString(noise) + `"}`
	}
	small := padded(0)
	for name, tc := range map[string]struct {
		reason, json string
		want         error
	}{
		"Fits":        {"A record near the limit can be sealed.", padded(record.MaxStored * 98 / 100), nil},
		"WouldNotFit": {"The API server would refuse it.", padded(record.MaxStored), record.ErrWouldNotFit},
		"Inflated":    {"Keeper could not read it back.", small + strings.Repeat(" ", record.MaxInflated-len(small)), record.ErrInflated},
	} {
		t.Run(name, func(t *testing.T) {
			stored, err := must(record.Decode(pack(tc.json))).Encode(sealed, record.Disarm{})
			if !errors.Is(err, tc.want) || len(stored) > record.MaxStored {
				t.Errorf("%s Got %d bytes and %v, want %v", tc.reason, len(stored), err, tc.want)
			}
		})
	}
}
