package term

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"
)

// SafeJSON returns a writer that escapes what JSON allows in a string but a terminal would act on, such as U+009B.
// The values stay the same. Each write must hold whole characters, as those of json.Encoder and slog do.
func SafeJSON(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(text []byte) (int, error) {
	var escaped []byte
	rest := text
	for {
		i := bytes.IndexFunc(rest, unsafeInJSON)
		if i < 0 {
			break
		}
		r, size := utf8.DecodeRune(rest[i:])
		escaped = fmt.Appendf(escaped, `%s\u%04x`, rest[:i], r)
		rest = rest[i+size:]
	}
	if escaped != nil {
		rest = append(escaped, rest...)
	}
	if _, err := w.out.Write(rest); err != nil {
		return 0, err
	}
	return len(text), nil
}

// unsafeInJSON leaves out the controls below the space: in a string they are escaped already, and outside they are layout.
func unsafeInJSON(r rune) bool { return r > '~' && unsafe(r) }
