// Package s3store keeps the state in an S3 bucket, in qontract-reconcile's layout, with conditional writes.
package s3store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"drover/internal/runtime/state"
)

const (
	requestTimeout = time.Minute
	// probeKey is written once and never removed, so processes that start together cannot disturb each other.
	probeKey = ownPrefix + "probe"
)

// ErrUnconditional means that a bucket accepts writes whose condition does not hold.
var ErrUnconditional = errors.New("without conditional writes two runs could both hold a lock, so drover will not write to this bucket")

// Config names a bucket and the way to it. What is left empty comes from the usual AWS variables and files.
type Config struct {
	Bucket, Region, Profile string
	// Endpoint is the address of a server other than AWS.
	Endpoint string
	// Keys is asked before each request, so that a rotated key is picked up.
	Keys func(context.Context) (id, secret string, err error)
}

// Open checks that the bucket is there and, unless readOnly, that it enforces conditional writes.
func Open(ctx context.Context, c Config, readOnly bool) (state.Store, error) {
	s := &store{bucket: c.Bucket, readOnly: readOnly}
	err := s.connect(ctx, c)
	if err == nil {
		err = s.findBucket(ctx)
	}
	if err == nil && !readOnly {
		err = s.probe(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("state %s: %w", s, err)
	}
	return s, nil
}

func (s *store) connect(ctx context.Context, c Config) error {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.Region), config.WithSharedConfigProfile(c.Profile),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return err
	}
	if c.Keys != nil {
		cfg.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			id, secret, err := c.Keys(ctx)
			return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}, err
		})
	}
	s.client = s3.NewFromConfig(cfg, func(o *s3.Options) {
		if c.Endpoint != "" {
			o.BaseEndpoint = &c.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		if o.UsePathStyle && o.Region == "" {
			o.Region = "us-east-1" // what other servers expect unless told otherwise
		}
		// Not every server knows AWS's newer checksums.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if s.client.Options().Region == "" {
		return errors.New("its region is unknown: set APP_INTERFACE_STATE_BUCKET_REGION or AWS_REGION")
	}
	s.writer = s3.New(s.client.Options(), func(o *s3.Options) {
		// A blind retry of a write that had landed would be answered as a conflict.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// After a 412, MinIO may drop the connection under the next request.
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
		}
	})
	return nil
}

func (s *store) findBucket(ctx context.Context) error {
	_, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &s.bucket})
	switch status(err) {
	case http.StatusNotFound:
		return errors.New("there is no such bucket")
	case http.StatusForbidden:
		return errors.New("access is denied: check the credentials, and that they allow s3:ListBucket")
	case http.StatusMovedPermanently:
		return fmt.Errorf("the bucket is not in the region %s", s.client.Options().Region)
	}
	return err
}

// probe makes sure that its object exists, and then sends two writes that have to be refused.
func (s *store) probe(ctx context.Context) error {
	if _, err := s.accepts(ctx, ""); err != nil {
		return err
	}
	for _, try := range []struct{ header, etag string }{{"If-None-Match", ""}, {"If-Match", `"00000000000000000000000000000000"`}} {
		accepted, err := s.accepts(ctx, try.etag)
		if err != nil {
			return err
		}
		if accepted {
			return fmt.Errorf("the server ignores %s: %w", try.header, ErrUnconditional)
		}
	}
	return nil
}

func (s *store) accepts(ctx context.Context, etag string) (bool, error) {
	for try := 1; ; try++ {
		_, err := s.send(ctx, write{key: probeKey, body: []byte(`{"format":1}`), etag: etag, id: "probe"})
		switch code := status(err); {
		case err == nil, code == http.StatusPreconditionFailed:
			return err == nil, nil
		case code == http.StatusNotImplemented:
			return false, fmt.Errorf("the server does not implement conditions: %w", ErrUnconditional)
		case !mayPass(err) || !pause(ctx, try):
			return false, fmt.Errorf("test conditional writes: %w", err)
		}
	}
}

// status is the HTTP status behind an error, or 0 if there was no answer.
func status(err error) int {
	if e, ok := errors.AsType[*awshttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		return e.HTTPStatusCode()
	}
	return 0
}
