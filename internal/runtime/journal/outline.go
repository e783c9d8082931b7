package journal

import (
	"bytes"
	"hash/maphash"
	"strings"
	"time"
)

// fingerprint stands for an id in a fraction of the memory. Among two million ids,
// one read in ten million finds two alike, and the next read has another seed.
type fingerprint uint64

var seed = maphash.MakeSeed()

func fingerprintOf(id string) fingerprint { return fingerprint(maphash.String(seed, id)) }

// outline is what a search needs of a page whose entries it does not list.
type outline struct {
	ids            []fingerprint
	oldest, newest time.Time
}

func (o *outline) add(id fingerprint, at time.Time) {
	if len(o.ids) == 0 || at.Before(o.oldest) {
		o.oldest = at
	}
	if len(o.ids) == 0 || at.After(o.newest) {
		o.newest = at
	}
	o.ids = append(o.ids, id)
}

func outlineOf(entries []Entry) (o outline) {
	for i := range entries {
		o.add(fingerprintOf(entries[i].ID), entries[i].At)
	}
	return o
}

// skim outlines a page without decoding it, which is ten times as quick. It relies on how Append lays a page out,
// so it declines one that no longer matches the digest in its name.
func skim(key string, text []byte) (o outline, ok bool) {
	rest, known := bytes.CutPrefix(text, []byte(`{"format":1,"entries":[`))
	if !known || !strings.HasSuffix(key, "-"+digest(text)) {
		return o, false
	}
	for {
		// Quotes within a string are escaped, so only an object can begin like this.
		before, after, found := bytes.Cut(rest, []byte(`{"id":"`))
		if !found {
			return o, len(o.ids) > 0
		}
		rest = after
		if isField := bytes.HasSuffix(before, []byte(":")); isField {
			continue
		}
		id, after, _ := bytes.Cut(rest, []byte(`"`))
		after, dated := bytes.CutPrefix(after, []byte(`,"at":"`))
		stamp, _, _ := bytes.Cut(after, []byte(`"`))
		var at time.Time
		if !dated || bytes.ContainsRune(id, '\\') || at.UnmarshalText(stamp) != nil {
			return outline{}, false
		}
		o.add(fingerprint(maphash.Bytes(seed, id)), at)
	}
}
