package deepstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// attempts is how often a request is made before its failure is reported. Callers try again in their own time.
const attempts = 3

// A bucketStore keeps objects under a prefix of an S3-compatible bucket.
type bucketStore struct {
	core      *minio.Core
	transport *http.Transport
	keys      *keys
	bucket    string
	prefix    string // empty, or ends in a slash
	timeout   time.Duration
}

func openBucket(bucket, prefix string, options url.Values, timeout time.Duration) (Store, error) {
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, fmt.Errorf("the URL must begin with s3://BUCKET: %w", err)
	}
	if prefix != "" {
		if checkKey(prefix) != nil {
			return nil, fmt.Errorf("the prefix %q is not a clean path", prefix)
		}
		prefix += "/"
	}
	endpoint, err := url.Parse(cmp.Or(options.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" || endpoint.RawQuery != "" {
		return nil, errors.New("endpoint must be like https://host or http://host:port, with no keys and no path")
	}
	if options.Has("ca-file") && endpoint.Scheme == "http" {
		return nil, errors.New("ca-file needs an endpoint that begins with https://")
	}
	lookup, known := map[string]minio.BucketLookupType{
		"": minio.BucketLookupAuto, "true": minio.BucketLookupPath, "false": minio.BucketLookupDNS,
	}[options.Get("path-style")]
	if !known {
		return nil, errors.New("path-style must be true or false")
	}
	s := &bucketStore{bucket: bucket, prefix: prefix, timeout: timeout}
	if s.transport, err = newTransport(cmp.Or(options.Get("ca-file"), os.Getenv("AWS_CA_BUNDLE")), timeout); err != nil {
		return nil, err
	}
	region := cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if s.keys, err = findKeys(options.Get("credentials"), region, timeout); err != nil {
		return nil, err
	}
	s.core, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.New(s.keys), Secure: endpoint.Scheme == "https", Transport: s.transport,
		Region: region, BucketLookup: lookup, MaxRetries: attempts,
	})
	if err != nil {
		return nil, fmt.Errorf("endpoint: %w", err)
	}
	return s, nil
}

func (s *bucketStore) String() string {
	return fmt.Sprintf("s3://%s at %s", path.Join(s.bucket, s.prefix), s.core.EndpointURL())
}

func (s *bucketStore) Close() { s.transport.CloseIdleConnections() }

func (s *bucketStore) Put(ctx context.Context, key string, data []byte) error {
	return s.call(ctx, "write", key, func(name string) error {
		// The sum is signed and the store checks it. Signing the body in chunks instead is not taken everywhere.
		sum := sha256.Sum256(data)
		_, err := s.core.PutObject(ctx, s.bucket, name, bytes.NewReader(data), int64(len(data)), "", hex.EncodeToString(sum[:]),
			minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

func (s *bucketStore) Get(ctx context.Context, key string, limit int64) (data []byte, err error) {
	err = s.call(ctx, "read", key, func(name string) error {
		body, info, _, err := s.core.GetObject(ctx, s.bucket, name, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		data, err = readSized(body, info.Size, limit)
		return err
	})
	return data, err
}

func (s *bucketStore) Delete(ctx context.Context, key string) error {
	err := s.call(ctx, "delete", key, func(name string) error {
		return s.core.RemoveObject(ctx, s.bucket, name, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, ErrNotFound) { // Amazon answers that all is well, but not every store does
		return nil
	}
	return err
}

func (s *bucketStore) List(ctx context.Context, folder string) (objects []Object, err error) {
	err = s.call(ctx, "list", folder, func(name string) error {
		for object := range s.core.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: name + "/", Recursive: true}) {
			if object.Err != nil {
				return object.Err
			}
			if !strings.HasSuffix(object.Key, "/") {
				objects = append(objects, Object{Key: strings.TrimPrefix(object.Key, s.prefix), Size: object.Size})
			}
		}
		return ctx.Err() // a cancelled listing just ends
	})
	return objects, err
}

// call gives request the object's full name.
func (s *bucketStore) call(ctx context.Context, verb, key string, request func(name string) error) error {
	err := checkKey(key)
	if err == nil {
		err = s.explain(ctx, request(s.prefix+key))
	}
	return failure(s, verb, key, err)
}

// explain says what to do about a failure. It keeps only the text of what the other side sent, and hides the keys in it.
func (s *bucketStore) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded): // the second is a dial's
		return fmt.Errorf("no answer for %s", s.timeout)
	}
	if refusal, refused := errors.AsType[minio.ErrorResponse](err); refused {
		if refusal.Code == minio.NoSuchKey {
			return ErrNotFound
		}
		return errors.New(s.keys.hide(fmt.Sprintf("HTTP %d, %s: %s%s", refusal.StatusCode, refusal.Code, refusal.Message, advice[refusal.Code])))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the rest is the address again
	}
	return errors.New(s.keys.hide(err.Error()))
}

var advice = map[string]string{
	"NoSuchBucket":                 " (create the bucket first)",
	"AccessDenied":                 " (the keys must be allowed to get, put, delete and list under the prefix)",
	"InvalidAccessKeyId":           " (check the access key)",
	"SignatureDoesNotMatch":        " (check the secret key)",
	"AuthorizationHeaderMalformed": " (check the region)",
	"PermanentRedirect":            " (check the region and the endpoint)",
}
