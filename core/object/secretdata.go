package object

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
)

// DataOf returns the keys and values of a ConfigMap or a Secret, as the API server would store them. A value that is no base64 stays as it is.
func DataOf(m Mapping) map[string]string {
	data := map[string]string{}
	for key := range m.Child("data") {
		data[key] = m.Child("data").Text(key)
		if decoded, err := base64.StdEncoding.DecodeString(data[key]); err == nil && m.Text("kind") == SecretKind.Kind {
			data[key] = string(decoded)
		}
	}
	for key := range m.Child("stringData") {
		data[key] = m.Child("stringData").Text(key)
	}
	return data
}

// Checksums stands in for a Secret's data, so that two can be compared.
func Checksums(data map[string]string) map[string]any {
	sums := map[string]any{}
	for key, value := range data {
		sum := sha256.Sum256([]byte(value))
		sums[key] = hex.EncodeToString(sum[:])
	}
	return sums
}
