// Package blake2s computes BLAKE2s (RFC 7693) with a 20-byte digest. The length is an
// input of the hash, so a cut BLAKE2s-256 differs, and x/crypto offers no other.
package blake2s

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockSize  = 64
	digestSize = 20
)

// Sum160 returns the unkeyed 20-byte digest of data.
func Sum160(data []byte) [20]byte {
	h := initial()
	h[0] ^= 0x01010000 | digestSize
	var count uint64
	for ; len(data) > blockSize; data = data[blockSize:] {
		count += blockSize
		compress(&h, data, count, false)
	}
	var last [blockSize]byte
	count += uint64(copy(last[:], data))
	compress(&h, last[:], count, true)

	var sum [digestSize]byte
	for i := range digestSize / 4 {
		binary.LittleEndian.PutUint32(sum[4*i:], h[i])
	}
	return sum
}

func initial() [8]uint32 {
	return [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}
}

func compress(h *[8]uint32, block []byte, count uint64, final bool) {
	var v [16]uint32
	iv := initial()
	copy(v[:8], h[:])
	copy(v[8:], iv[:])
	v[12] ^= uint32(count)
	v[13] ^= uint32(count >> 32)
	if final {
		v[14] = ^v[14]
	}
	lanes := [8][4]int{
		{0, 4, 8, 12}, {1, 5, 9, 13}, {2, 6, 10, 14}, {3, 7, 11, 15},
		{0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7, 8, 13}, {3, 4, 9, 14},
	}
	// The RFC's SIGMA: each round's order of message words, one to a hex digit.
	for _, order := range [10]uint64{
		0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
		0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
	} {
		for _, lane := range lanes {
			a, b, c, d := lane[0], lane[1], lane[2], lane[3]
			for _, turn := range [2][2]int{{16, 12}, {8, 7}} {
				v[a] += v[b] + binary.LittleEndian.Uint32(block[4*(order>>60):])
				v[d] = bits.RotateLeft32(v[d]^v[a], -turn[0])
				v[c] += v[d]
				v[b] = bits.RotateLeft32(v[b]^v[c], -turn[1])
				order <<= 4
			}
		}
	}
	for i := range h {
		h[i] ^= v[i] ^ v[i+8]
	}
}
