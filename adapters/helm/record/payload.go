package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	// MaxStored is the most data that Kubernetes takes in a Secret or a ConfigMap.
	MaxStored = 1 << 20
	// MaxInflated is the most that a record may inflate to.
	MaxInflated = 32 << 20
)

var (
	// ErrInflated is returned for a record that inflates past MaxInflated.
	ErrInflated = fmt.Errorf("it inflates past the limit of %d MiB", MaxInflated>>20)
	// ErrWouldNotFit is returned when an edited record would pass MaxStored.
	ErrWouldNotFit = fmt.Errorf("it would pass %d MiB", MaxStored>>20)
)

// A gzip reader or writer costs more to make than to use on a small record.
var (
	readers = sync.Pool{New: func() any { return new(gzip.Reader) }}
	writers = sync.Pool{New: func() any { w, _ := gzip.NewWriterLevel(nil, gzip.BestCompression); return w }} // it fails only for a bad level
)

// inflate turns the stored value, base64 of gzip, into JSON. Like Helm, it also takes
// base64 of plain JSON, which is how records were stored before compression.
func inflate(stored []byte) ([]byte, error) {
	raw, err := base64.StdEncoding.AppendDecode(nil, stored)
	if err != nil {
		return nil, errNotGzip
	}
	if !bytes.HasPrefix(raw, []byte(gzipMagic)) {
		return raw, nil
	}
	source := readers.Get().(*gzip.Reader)
	defer readers.Put(source)
	if source.Reset(bytes.NewReader(raw)) != nil {
		return nil, errNotGzip
	}
	// A gzip stream ends with its size. Taking that as a hint spares a start a tenth of its garbage.
	var data bytes.Buffer
	data.Grow(int(min(binary.LittleEndian.Uint32(raw[len(raw)-4:]), MaxInflated)) + bytes.MinRead)
	if _, err := data.ReadFrom(io.LimitReader(source, MaxInflated+1)); err != nil {
		return nil, errNotGzip
	}
	if data.Len() > MaxInflated {
		return nil, ErrInflated
	}
	return data.Bytes(), nil
}

const gzipMagic = "\x1f\x8b\x08"

var errNotGzip = errors.New("it is not the base64 of gzip that Helm writes")

// deflate is the reverse of inflate. It compresses as Helm does.
func deflate(data []byte) ([]byte, error) {
	if len(data) > MaxInflated {
		return nil, ErrInflated
	}
	var zipped bytes.Buffer
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&zipped)
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	stored := base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
	if len(stored) > MaxStored {
		return nil, ErrWouldNotFit
	}
	return stored, nil
}
