package stack

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The only keys that the store takes.
const (
	AccessKey = "access-key-only-for-tests"
	SecretKey = "secret-key-only-for-tests"
)

const bucket = "checkpoints"

// A Store is SeaweedFS with one bucket, which it serves as S3 over https.
type Store struct {
	*program
	Link *Link // which all members go through

	identity Identity
	client   *http.Client // keeps no connection: after a slow request, the filer fails all others on the same
	bucket   string       // its URL at the filer, which takes no keys
}

func (c *Cluster) startStore(ctx context.Context) (err error) {
	binary, err := Locate("weed", filepath.Join(c.options.Tools, "bin"))
	if err != nil {
		return err
	}
	s3, filer := freeAddress(), freeAddress()
	s := &Store{bucket: "http://" + filer + "/buckets/" + bucket}
	if s.program, err = c.add("seaweedfs", false); err != nil {
		return err
	}
	if s.identity, err = c.NewIdentity("store"); err != nil {
		return err
	}
	if s.client, err = s.identity.client(); err != nil {
		return err
	}
	if s.Link, err = c.NewLink(s3); err != nil {
		return err
	}
	c.Store = s
	accounts := fmt.Sprintf(`{"identities": [{"name": "gamay", "credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Read:%[3]s", "Write:%[3]s", "List:%[3]s"]}]}`, AccessKey, SecretKey, bucket)
	if err := os.WriteFile(s.path("accounts.json"), []byte(accounts), 0o600); err != nil {
		return err
	}
	port := func(address string) string { return strings.TrimPrefix(address, "127.0.0.1:") }
	s.args = []string{
		binary, "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.port=" + port(freeAddress()), "-master.volumeSizeLimitMB=256", "-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms",
		"-volume.port=" + port(freeAddress()), "-volume.max=32", "-volume.minFreeSpace=10MiB",
		"-filer", "-filer.port=" + port(filer), "-filer.localSocket=filer.sock",
		"-s3", "-s3.port=" + port(s3), "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-s3.config=accounts.json",
		"-s3.cert.file=" + s.identity.Certificate, "-s3.key.file=" + s.identity.Key,
	}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		grpc := port(freeAddress())
		s.args, s.litter = append(s.args, "-"+part+".port.grpc="+grpc), append(s.litter, "/tmp/seaweedfs-"+part+"-grpc-"+grpc+".sock")
	}
	s.ready = func(ctx context.Context) error {
		if _, err := fetch(ctx, s.client, http.MethodGet, "https://"+s3+"/healthz", ""); err != nil {
			return err
		}
		// The first write makes the bucket and a volume. A new master holds the second up for 15 seconds.
		for range 2 {
			if _, err := fetch(ctx, s.client, http.MethodPut, s.bucket+"/ready", "ready"); err != nil {
				return err
			}
		}
		_, err := fetch(ctx, s.client, http.MethodDelete, s.bucket+"/ready", "")
		return err
	}
	return s.Start(ctx)
}

// URL returns what members take as their deep store.
func (s *Store) URL() string {
	return fmt.Sprintf("s3://%s/deep?endpoint=https://%s&ca-file=%s", bucket, s.Link.Address, s.identity.Certificate)
}

// Objects returns the bytes of each, by key. It fails if one is deleted while it reads.
func (s *Store) Objects(ctx context.Context) (map[string][]byte, error) {
	objects := map[string][]byte{}
	return objects, s.collect(ctx, "/", objects)
}

func (s *Store) collect(ctx context.Context, folder string, objects map[string][]byte) error {
	body, err := fetch(ctx, s.client, http.MethodGet, s.bucket+folder+"?limit=100000", "")
	if err != nil {
		return err
	}
	var listing struct {
		Entries []struct {
			FullPath string
			Mode     fs.FileMode
		}
	}
	err = json.Unmarshal(body, &listing)
	for _, entry := range listing.Entries {
		switch key := folder + path.Base(entry.FullPath); {
		case err != nil:
		case entry.Mode.IsDir():
			err = s.collect(ctx, key+"/", objects)
		default:
			objects[key[1:]], err = fetch(ctx, s.client, http.MethodGet, s.bucket+key, "")
		}
	}
	return err
}
