package blake2s

import (
	"fmt"
	"testing"
)

// The digests come from Python's hashlib.blake2s(digest_size=20).
func TestAgreesWithHashlibAroundBlockEdges(t *testing.T) {
	for size, want := range map[int]string{
		0:    "354c9c33f735962418bdacb9479873429c34916f",
		3:    "5f70714603428963abe2ea507c1d0a7c3d67a8e4",
		63:   "3d0034e3e070ced4c8555cc592d019af6155b086",
		64:   "68c18b80dd398444aa9fd4272ecfa8e71b31ee8a",
		65:   "20eb8eee0c703a44779298f35f92da38f2b4f0bf",
		128:  "fb7b50db11a7a2acecf57aa08636df85eeaac736",
		129:  "844da1b7c83cef2f35fc1433c5990161e3202c9d",
		1000: "7c2903d249c2322fd291fd704a42290e524f7df9",
	} {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(i)
		}
		if got := fmt.Sprintf("%x", Sum160(data)); got != want {
			t.Errorf("%d bytes: got %s, want %s", size, got, want)
		}
	}
}
