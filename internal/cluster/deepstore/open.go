package deepstore

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

const defaultTimeout = 20 * time.Second

// Open returns the store that a URL names. It checks the URL and the files that this names, and asks the store nothing.
//
//	file:///folder
//	s3://bucket/prefix?endpoint=https://host:9000&region=eu-west-1
//
// Both take timeout, which is how long the store may be silent. s3 also takes:
//
//	endpoint     else AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, or Amazon's
//	region       else AWS_REGION, AWS_DEFAULT_REGION, or what the store says
//	path-style   true for host/bucket, false for bucket.host; else the latter only where it is known to work
//	ca-file      the authorities to trust, as PEM; else AWS_CA_BUNDLE, or the system's
//	credentials  keys (the default), from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or the shared credentials file;
//	             role, of the pod, task or instance, which alone may ask a metadata service; or anonymous
func Open(address string) (Store, error) {
	store, err := open(address)
	if err != nil {
		return nil, fmt.Errorf("deep store: %w", err)
	}
	return store, nil
}

// open's errors do not repeat the URL, in case a secret was put there after all.
func open(address string) (Store, error) {
	u, err := url.Parse(address)
	if err != nil || u.Opaque != "" || u.Fragment != "" || u.Scheme != "file" && u.Scheme != "s3" {
		return nil, errors.New("expected a URL like file:///folder or s3://bucket/prefix")
	}
	if u.User != nil || u.Scheme == "s3" && strings.ContainsAny(u.Host+u.Path, ":@") {
		return nil, errors.New("the URL takes no keys and no port: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and name a server with ?endpoint=https://host:port")
	}
	known := []string{"timeout"}
	if u.Scheme == "s3" {
		known = append(known, "endpoint", "region", "path-style", "ca-file", "credentials")
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("what follows the ? in the URL is not a list like name=value&name=value")
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the URL has an unknown option %q; %s:// takes %s", name, u.Scheme, strings.Join(known, ", "))
		}
		if len(options[name]) > 1 {
			return nil, fmt.Errorf("the URL gives %s twice", name)
		}
	}
	timeout := defaultTimeout
	if options.Has("timeout") {
		if timeout, err = time.ParseDuration(options.Get("timeout")); err != nil || timeout <= 0 {
			return nil, errors.New("timeout must be a positive duration like 20s")
		}
	}
	if u.Scheme == "s3" {
		return openBucket(u.Host, strings.Trim(u.Path, "/"), options, timeout)
	}
	if u.Host != "" && u.Host != "localhost" || u.Path == "" {
		return nil, errors.New("a folder needs an absolute path, and so three slashes: file:///folder")
	}
	return openFolder(u.Path, timeout), nil
}
