package preview

import (
	"errors"
	"fmt"
	"io"
	"os"

	"keeper.dev/keeper/core/app"
)

// mostInput bounds the bytes of all files together.
const mostInput = 64 << 20

// ReadManifests reads the files, of which "-" is stdin. Each has to have an object, since a failed pipe delivers none.
func ReadManifests(tools *app.Tools, stdin io.Reader, paths []string) (all app.Manifests, err error) {
	room := int64(mostInput)
	for _, path := range paths {
		data, err := readFile(stdin, path, room+1)
		if path == "-" {
			path = "stdin"
		}
		if err != nil {
			return all, err
		}
		if room -= int64(len(data)); room < 0 {
			return all, fmt.Errorf("%s: the input is larger than %d MiB", path, mostInput>>20)
		}
		read, err := app.Each[app.ManifestReader](tools)[0].ReadManifests(data)
		if err != nil {
			return all, fmt.Errorf("%s: %w", path, err)
		}
		if len(read.Objects) == 0 {
			return all, fmt.Errorf("%s has no objects; did the command that renders them fail? To preview the removal of the whole app, leave out -f", path)
		}
		if all.Objects = append(all.Objects, read.Objects...); all.Chart == "" {
			all.Chart = read.Chart
		}
	}
	return all, nil
}

func readFile(stdin io.Reader, path string, most int64) ([]byte, error) {
	switch path {
	case "":
		return nil, errors.New("-f needs the name of a file, or - for stdin")
	case "-":
		return io.ReadAll(io.LimitReader(stdin, most))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; -f takes rendered manifests, and --path the checkout of a repository", path)
	}
	return io.ReadAll(io.LimitReader(file, most))
}
