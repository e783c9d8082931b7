package s3store

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// Folders serves state.Folders.
func (s *store) Folders(ctx context.Context, prefix string) ([]string, error) {
	var folders []string
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: new(root + prefix), Delimiter: new("/"), EncodingType: types.EncodingTypeUrl,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, common := range page.CommonPrefixes {
			name := aws.ToString(common.Prefix)
			if page.EncodingType == types.EncodingTypeUrl {
				name, err = url.QueryUnescape(name)
				if err != nil {
					return nil, err
				}
			}
			folders = append(folders, strings.TrimPrefix(name, root))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders), nil
}
