package s3store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"drover/internal/runtime/state"
)

const (
	root      = "state/"
	ownPrefix = "drover/"
	maxSize   = 64 << 20 // bytes in a document
)

type store struct {
	bucket   string
	readOnly bool
	client   *s3.Client
	// writer never retries or reuses a connection.
	writer *s3.Client
}

func (s *store) Get(ctx context.Context, key string) (state.Doc, error) {
	out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: new(root + key)})
	// Not any 404: a bucket that has gone is not an empty one.
	if errors.As(err, new(*types.NoSuchKey)) {
		return state.Doc{}, state.ErrNotFound
	}
	if err != nil {
		return state.Doc{}, err
	}
	defer out.Body.Close()
	body, err := io.ReadAll(io.LimitReader(out.Body, maxSize+1))
	if err != nil {
		return state.Doc{}, err
	}
	if len(body) > maxSize {
		return state.Doc{}, fmt.Errorf("larger than %d MiB", maxSize>>20)
	}
	v := version{aws.ToString(out.ETag), out.Metadata[idField]}
	return state.Doc{Value: bytes.TrimSuffix(body, padding(key, v.id)), Revision: v.revision()}, nil
}

func (s *store) List(ctx context.Context, prefix string) ([]string, error) {
	var keys []string
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: new(root + prefix), EncodingType: types.EncodingTypeUrl,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			name := aws.ToString(object.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				name, err = url.QueryUnescape(name)
				if err != nil {
					return nil, err
				}
			}
			// Consoles make an empty object to show a folder.
			isFolder := strings.HasSuffix(name, "/") && aws.ToInt64(object.Size) == 0
			if key := strings.TrimPrefix(name, root); !isFolder && key != probeKey {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (s *store) Delete(ctx context.Context, key string) error {
	if s.readOnly {
		return state.ErrReadOnly
	}
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: new(root + key)})
	return err
}

func (s *store) Close() error { return nil }

func (s *store) String() string { return "s3://" + s.bucket }
