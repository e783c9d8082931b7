package s3store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"drover/internal/runtime/state"
)

const (
	// idField is the metadata that holds the random id of the write that made an object.
	idField = "drover-write"

	maxTries   = 5
	firstPause = 50 * time.Millisecond
)

// errUnsure is not a conflict: a caller that repeats its change after a conflict could make it twice.
var errUnsure = errors.New("a write got no clear answer and the document has changed since, so it may or may not have landed")

// version tells one write of an object from another. An ETag alone cannot, since equal content has an equal one.
type version struct{ etag, id string }

func (v version) revision() state.Revision {
	if v == (version{}) {
		return ""
	}
	return state.Revision(v.etag + " " + v.id)
}

// padding spells a write's id in white space, which JSON ignores. It gives each write of a lock or a ledger its own
// ETag, so the server itself refuses a stalled writer even if the content has come back to what that writer read.
// qontract-reconcile's documents get none: they are stored byte for byte.
func padding(key, id string) []byte {
	if id == "" || !strings.HasPrefix(key, ownPrefix) {
		return nil
	}
	sum := sha256.Sum256([]byte(id))
	pad := []byte{'\n'}
	for i := range 64 {
		pad = append(pad, " \t"[sum[i/8]>>(i%8)&1])
	}
	return pad
}

// write is a PUT on condition that the object has the etag or, if that is empty, is absent.
type write struct {
	key, etag, id string
	body          []byte
}

func (s *store) Put(ctx context.Context, key string, value []byte, rev state.Revision) (state.Revision, error) {
	w := write{key: key, id: rand.Text()}
	w.body = slices.Concat(value, padding(key, w.id))
	switch {
	case s.readOnly:
		return "", state.ErrReadOnly
	case key == "":
		return "", state.ErrEmptyKey
	case len(w.body) > maxSize:
		return "", fmt.Errorf("larger than %d MiB", maxSize>>20)
	}
	if rev != "" {
		// The server compares only the ETag, and MinIO not even that where the object is missing.
		now, err := s.current(ctx, key)
		if err != nil {
			return "", err
		}
		if now.revision() != rev {
			return "", state.ErrConflict
		}
		w.etag = now.etag
	}
	return s.swap(ctx, w, rev)
}

// swap sends a write until its outcome is known. After a lost answer, the id on the object shows whether it landed.
func (s *store) swap(ctx context.Context, w write, rev state.Revision) (state.Revision, error) {
	mayHaveLanded := false
	for try := 1; ; try++ {
		written, err := s.send(ctx, w)
		code := status(err)
		refused := code == http.StatusPreconditionFailed || code == http.StatusNotFound && rev != ""
		switch {
		case err == nil:
			return written.revision(), nil
		case refused && !mayHaveLanded:
			return "", state.ErrConflict
		case !refused && !mayPass(err):
			return "", err
		}
		mayHaveLanded = mayHaveLanded || code != http.StatusConflict
		again := !refused && pause(ctx, try)

		now, lookErr := s.current(ctx, w.key)
		switch {
		case lookErr != nil:
			return "", fmt.Errorf("a write may or may not have landed: %w", lookErr)
		case now.id == w.id:
			return now.revision(), nil
		case now.revision() != rev && mayHaveLanded:
			return "", errUnsure
		case now.revision() != rev:
			return "", state.ErrConflict
		case !again:
			return "", err
		}
	}
}

func (s *store) send(ctx context.Context, w write) (version, error) {
	in := &s3.PutObjectInput{
		Bucket: &s.bucket, Key: new(root + w.key), Body: bytes.NewReader(w.body),
		ContentType: new("application/json"), Metadata: map[string]string{idField: w.id},
	}
	if w.etag == "" {
		in.IfNoneMatch = new("*")
	} else {
		in.IfMatch = &w.etag
	}
	out, err := s.writer.PutObject(ctx, in)
	if err != nil {
		return version{}, err
	}
	return version{aws.ToString(out.ETag), w.id}, nil
}

// current returns the stored version, which is zero for an absent object.
func (s *store) current(ctx context.Context, key string) (version, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: new(root + key)})
	switch {
	case status(err) == http.StatusNotFound:
		return version{}, nil
	case err != nil:
		return version{}, err
	case aws.ToString(out.ETag) == "":
		return version{}, errors.New("the server gives no ETag, which a conditional write needs")
	}
	return version{*out.ETag, out.Metadata[idField]}, nil
}

// mayPass reports whether another try could end differently. AWS answers 409 to one of two writes that overlap.
func mayPass(err error) bool {
	code := status(err)
	return code < http.StatusMultipleChoices || code >= http.StatusInternalServerError ||
		code == http.StatusConflict || code == http.StatusTooManyRequests
}

// pause waits after a failed try, and reports whether to make another.
func pause(ctx context.Context, try int) bool {
	if try >= maxTries {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(firstPause << (try - 1)):
		return true
	}
}
