package yaml11

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ToUTF8 returns an input of allowed size as valid UTF-8 without a byte order mark.
func ToUTF8(data []byte) ([]byte, error) {
	switch {
	case len(data) > MaxSize:
		return nil, errorAt(0, "the file is larger than %d MiB", MaxSize>>20)
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return fromUTF16(data[2:], binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return fromUTF16(data[2:], binary.BigEndian)
	case utf8.Valid(data):
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) {
			break
		}
	}
	return nil, errorAt(number, "the text is not valid UTF-8")
}

func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			r = utf16.DecodeRune(r, rune(order.Uint16(data[2:])))
			if r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		text = utf8.AppendRune(text, r)
	}
	if len(data) > 0 {
		return nil, errorAt(lineAt(text, len(text)), "the text is not valid UTF-16")
	}
	return text, nil
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

func checkPrintable(data []byte) error {
	for i, b := range data {
		if b < ' ' && b != '\n' && b != '\r' && b != '\t' {
			return errorAt(lineAt(data, i), "the control character %U is not allowed", b)
		}
	}
	return nil
}

// slashMask stands in for \/, an escape that PyYAML knows and the library does
// not. It is two private-use characters, so that columns stay true.
const slashMask = "\U0010FFFC\U0010FFFD"

// slashMasker steps over an escaped backslash, which starts no escape.
var slashMasker = strings.NewReplacer(`\\`, `\\`, `\/`, slashMask)

func maskSlashes(data []byte) (out []byte, masked bool) {
	if !bytes.Contains(data, []byte(`\/`)) || bytes.Contains(data, []byte(slashMask)) {
		return data, false
	}
	return []byte(slashMasker.Replace(string(data))), true
}

func unmaskSlashes(text string, style Style) string {
	if style == DoubleQuoted {
		return strings.ReplaceAll(text, slashMask, "/")
	}
	return strings.ReplaceAll(text, slashMask, `\/`)
}
