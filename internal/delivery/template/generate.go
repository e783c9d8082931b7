package template

import (
	"crypto/rand"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
	symbols = "~!@#$%^&*()-_+={}[]\\|<,>.?/\"';:`"
	longest = 255
)

var (
	// A class with any other character is plain text to oc.
	expression = regexp.MustCompile(`\[([A-Za-z0-9\\-]+)\]\{([0-9]+)\}`)
	member     = regexp.MustCompile(`\\[wdaA]|[A-Za-z0-9]-[A-Za-z0-9]`)
)

// generate makes a value. It may be a password, so its characters come from crypto/rand.
func generate(generator, from string) (value string, err error) {
	if generator != "expression" {
		return "", fmt.Errorf("the generator %q is unknown; the only one is expression", generator)
	}
	value = expression.ReplaceAllStringFunc(from, func(text string) string {
		match := expression.FindStringSubmatch(text)
		alphabet := alphabetOf(match[1])
		length, _ := strconv.Atoi(match[2])
		if len(alphabet) == 0 || length < 1 || length > longest {
			err = fmt.Errorf(`%s needs ranges such as a-z or \w, and a length from 1 to %d`, text, longest)
			return ""
		}
		out := make([]byte, length)
		for i := range out {
			n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // The system's source does not fail.
			out[i] = alphabet[n.Int64()]
		}
		return string(out)
	})
	return value, err
}

// alphabetOf returns nothing for a class with a range that runs backwards.
func alphabetOf(class string) (alphabet []byte) {
	named := map[string]string{`\w`: letters + digits + "_", `\d`: digits, `\a`: letters + digits, `\A`: symbols}
	for _, part := range member.FindAllString(class, -1) {
		if set, ok := named[part]; ok {
			alphabet = append(alphabet, set...)
			continue
		}
		if part[0] > part[2] {
			return nil
		}
		for c := part[0]; c <= part[2]; c++ {
			if slices.Contains([]byte(letters+digits), c) {
				alphabet = append(alphabet, c)
			}
		}
	}
	slices.Sort(alphabet)
	return slices.Compact(alphabet)
}
