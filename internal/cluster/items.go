package cluster

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// kubectl apply copies a whole object into an annotation, so a page of metadata can have hundreds of megabytes.
// client-go would hold that several times over. This file decodes a page while it arrives, one object at a time.

// acceptMetadataList asks for what client-go's metadata client does. Only some aggregated APIs answer in JSON.
const acceptMetadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," +
	"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// An answer in protobuf is this prefix and a runtime.Unknown, whose raw bytes are the list.
const protobufPrefix = "k8s\x00"

// The numbers of the fields of a runtime.Unknown, and of a list.
const (
	typeField, rawField      = 1, 2
	listMetaField, itemField = 1, 2
)

var errNoList = errors.New("the answer is no list")

// decodeItems visits each object of a page. An answer that breaks off is an error, wherever it does.
func decodeItems(body io.Reader, visit func(*metav1.PartialObjectMetadata)) (page metav1.ListMeta, err error) {
	in := bufio.NewReader(body)
	if prefix, _ := in.Peek(len(protobufPrefix)); string(prefix) != protobufPrefix {
		return decodeJSONItems(in, visit)
	}
	_, _ = in.Discard(len(protobufPrefix)) // Peek has seen these
	var (
		kind   runtime.TypeMeta
		buffer bytes.Buffer
		listed bool
	)
	decode := func(from io.Reader, into interface{ Unmarshal([]byte) error }) error {
		buffer.Reset()
		if _, err := buffer.ReadFrom(from); err != nil {
			return err
		}
		return into.Unmarshal(buffer.Bytes())
	}
	inList := func(number uint64, value io.Reader) error {
		switch number {
		case listMetaField:
			return decode(value, &page)
		case itemField:
			item := &metav1.PartialObjectMetadata{}
			if err := decode(value, item); err != nil {
				return err
			}
			visit(item)
		}
		return nil
	}
	err = eachField(in, func(number uint64, value io.Reader) error {
		switch {
		case number == typeField:
			return decode(value, &kind)
		case number == rawField && kind.Kind == "PartialObjectMetadataList":
			listed = true
			return eachField(bufio.NewReader(value), inList)
		}
		return nil
	})
	if err == nil && !listed {
		err = errNoList
	}
	return page, err
}

func decodeJSONItems(body io.Reader, visit func(*metav1.PartialObjectMetadata)) (metav1.ListMeta, error) {
	var list metav1.PartialObjectMetadataList
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		return metav1.ListMeta{}, err
	}
	if !strings.HasSuffix(list.Kind, "List") {
		return metav1.ListMeta{}, errNoList
	}
	for i := range list.Items {
		visit(&list.Items[i])
	}
	return list.ListMeta, nil
}

// eachField visits the fields of a protobuf message in which each has a length, as strings and messages do.
func eachField(in *bufio.Reader, visit func(number uint64, value io.Reader) error) error {
	const typeBits, withLength = 3, 2
	for {
		tag, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if tag%(1<<typeBits) != withLength {
			return fmt.Errorf("field %d of the answer has an unknown type", tag>>typeBits)
		}
		length, err := binary.ReadUvarint(in)
		if err != nil {
			return brokenOff(err)
		}
		value := &exactReader{from: in, left: length}
		if err := visit(tag>>typeBits, value); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, value); err != nil {
			return err
		}
	}
}

// exactReader reads so many bytes. Unlike an io.LimitedReader, it fails if there are fewer.
type exactReader struct {
	from io.Reader
	left uint64
}

func (r *exactReader) Read(into []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.from.Read(into[:min(uint64(len(into)), r.left)])
	if r.left -= uint64(n); r.left > 0 {
		err = brokenOff(err)
	}
	return n, err
}

func brokenOff(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
