package capture

import (
	"encoding/binary"
	"math"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// pcapng writes the format of draft-ietf-opsawg-pcapng, with an interface for each tap.
func pcapng(taps []string, packets []packet, zero agent.Time) []byte {
	const (
		sectionHeader, interfaceDescription, enhancedPacket = 0x0a0d0d0a, 1, 6

		byteOrder, version, unknownLength = 0x1a2b3c4d, 1, math.MaxUint32
		ethernet, snapLength, nameOption  = 1, 256, 2
	)
	file := appendBlock(nil, sectionHeader, words(byteOrder, version, unknownLength, unknownLength))
	if len(taps) == 0 {
		taps = []string{"none"} // libpcap refuses a file without an interface
	}
	for _, name := range taps {
		options := slices.Concat(words(nameOption|uint32(len(name))<<16), padded([]byte(name)), words(0))
		file = appendBlock(file, interfaceDescription, append(words(ethernet, snapLength), options...))
	}
	for _, p := range packets {
		micros := uint64(record.CaptureZero().Add(p.At.Sub(zero)).UnixMicro())
		head := words(uint32(p.tap), uint32(micros>>32), uint32(micros), uint32(len(p.Headers)), uint32(p.Length))
		file = appendBlock(file, enhancedPacket, append(head, padded(p.Headers)...))
	}
	return file
}

func appendBlock(file []byte, kind uint32, body []byte) []byte {
	size := uint32(len(body) + 12)
	return append(append(append(file, words(kind, size)...), body...), words(size)...)
}

// words are little-endian, so the lower half of one is the first of two 16-bit fields.
func words(values ...uint32) (out []byte) {
	for _, v := range values {
		out = binary.LittleEndian.AppendUint32(out, v)
	}
	return out
}

func padded(b []byte) []byte { return slices.Concat(b, make([]byte, -len(b)&3)) }
