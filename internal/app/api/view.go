// Package api is the service's routes for orders and for the commands' questions, and the command line's client of them.
package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// View is an answer in both its forms. Its JSON must hold the problems.
type View struct {
	Text     func(io.Writer, term.Style)
	JSON     func(io.Writer) error
	Problems problem.List
	// Streamed is set, in place of Problems, on a view that reads as it is printed. It returns the problems afterwards.
	Streamed func() problem.List
}

// AsJSON is the JSON form of a result that is small enough to hold whole.
func AsJSON(doc any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(term.SafeJSON(w))
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(doc)
	}
}

// printedType is the media type of Printed.
const printedType = "application/vnd.drover.printed+json"

// Form says how the command line would print a view. The service prints it, so that both print the same whatever their versions.
type Form struct {
	JSON bool
	term.Style
}

func (f *Form) params() params { return params{"json": &f.JSON, "color": &f.Color, "width": &f.Width} }

// Printed is a view as the command line prints it.
type Printed struct {
	Output   string       `json:"output"`
	Problems problem.List `json:"problems"`
}

func (v View) print(form Form) (Printed, error) {
	var out bytes.Buffer
	if !form.JSON {
		v.Text(&out, form.Style)
	} else if err := v.JSON(&out); err != nil {
		return Printed{}, err
	}
	return Printed{Output: out.String(), Problems: append(problem.List{}, v.Problems...)}, nil
}

// stream writes a streamed view as Printed, without holding its output.
func (v View) stream(w io.Writer, form Form) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, `{"output":"`)
	if !form.JSON {
		v.Text(quoter{out}, form.Style)
	} else if err := v.JSON(quoter{out}); err != nil {
		return err
	}
	problems, err := json.Marshal(append(problem.List{}, v.Streamed()...))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `","problems":%s}`+"\n", problems)
	return out.Flush()
}

// quoter writes the inside of a JSON string. It goes by bytes, since a write may end within a character.
type quoter struct{ out *bufio.Writer }

func (q quoter) Write(text []byte) (int, error) {
	for i, b := range text {
		var err error
		switch {
		case b == '\n':
			_, err = q.out.WriteString(`\n`)
		case b == '"' || b == '\\':
			_, err = q.out.Write(append(q.out.AvailableBuffer(), '\\', b))
		case b < ' ':
			_, err = fmt.Fprintf(q.out, `\u%04x`, b)
		default:
			err = q.out.WriteByte(b)
		}
		if err != nil {
			return i, err
		}
	}
	return len(text), nil
}

// View gives the output as it is, in whichever form was asked for.
func (p Printed) View() View {
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, p.Output)
		return err
	}
	// The buffer under the text keeps a failed write.
	return View{Text: func(w io.Writer, _ term.Style) { _ = write(w) }, JSON: write, Problems: p.Problems}
}
