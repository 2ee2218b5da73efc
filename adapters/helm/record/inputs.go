package record

import (
	"fmt"
	"hash/crc32"
)

// inputs sums up what a revision was rendered from.
func inputs(chartVersion string, templates templatesChecksum, defaults, values checksum) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Appendln(nil, chartVersion, templates, defaults, values)))
}

// checksum decodes any JSON value into the checksum of its text.
type checksum uint32

func (c *checksum) UnmarshalJSON(data []byte) error {
	*c = checksum(crc32.ChecksumIEEE(data))
	return nil
}

// templatesChecksum covers only the names and contents of a chart's templates. Helm 4
// also stores when each was modified, which differs each time a tool unpacks the chart.
type templatesChecksum uint32

func (c *templatesChecksum) UnmarshalJSON(data []byte) error {
	files, err := decodeFiles[struct {
		Name checksum `json:"name"`
		Data checksum `json:"data"`
	}](data)
	for _, file := range files {
		*c = templatesChecksum(crc32.ChecksumIEEE(fmt.Appendln(nil, *c, file.Name, file.Data)))
	}
	return err
}
