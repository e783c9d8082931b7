// Package s3test runs a real MinIO for tests.
package s3test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"drover/internal/sim/testenv"
)

// The keys that the server takes.
const (
	AccessKey = "test"
	SecretKey = "testtest"
)

// Server ends with its test.
type Server struct {
	Endpoint string

	process *testenv.Process
	client  *s3.Client
	buckets int
}

// Start isolates the test, and puts the server's keys where the AWS SDK looks for them.
func Start(t *testing.T) *Server {
	t.Helper()
	testenv.Isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
	t.Setenv("AWS_REGION", "us-east-1")
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	s := &Server{Endpoint: "http://" + address}
	s.process = testenv.Start(t, "minio", []string{
		"MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}, "server", t.TempDir(), "--address", address)
	s.client = s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &s.Endpoint, UsePathStyle: true, Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})
	return s
}

// NewBucket returns the name of an empty one.
func (s *Server) NewBucket(t *testing.T) string {
	t.Helper()
	s.buckets++
	name := fmt.Sprint("bucket", s.buckets)
	s.process.WaitFor(t, func() bool {
		_, err := s.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(name)})
		return err == nil
	})
	return name
}
