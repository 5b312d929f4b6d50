package deepstore

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// keys is a source of credentials that remembers the latest, to take them out of errors.
type keys struct {
	credentials.Provider
	explain func(error) error
	latest  atomic.Pointer[credentials.Value]
}

// findKeys picks one source and never falls back to another, so that a missing variable is an error here, and not a
// request to a metadata service or an anonymous one.
func findKeys(source, region string, timeout time.Duration) (*keys, error) {
	switch source {
	case "anonymous":
		return &keys{Provider: &credentials.Static{Value: credentials.Value{SignerType: credentials.SignatureAnonymous}}}, nil
	case "role":
		return &keys{
			Provider: &credentials.IAM{Region: region, Client: &http.Client{Timeout: timeout}},
			explain:  func(err error) error { return fmt.Errorf("get the role's credentials: %w", err) },
		}, nil
	case "", "keys":
	default:
		return nil, errors.New("credentials must be keys, role or anonymous")
	}
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	if id != "" && secret != "" {
		return &keys{Provider: &credentials.EnvAWS{}}, nil
	}
	if id != "" || secret != "" {
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
	}
	// The file is read again for each request, so its keys can be replaced without a restart.
	k := &keys{Provider: &credentials.FileAWSCredentials{}, explain: explainKeyFile}
	value, err := k.RetrieveWithCredContext(&credentials.CredContext{Client: &http.Client{Timeout: timeout}})
	if err == nil && value.AccessKeyID == "" {
		err = explainKeyFile(fs.ErrNotExist)
	}
	return k, err
}

// explainKeyFile drops the parser's words, which quote the line that it stumbled on.
func explainKeyFile(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SHARED_CREDENTIALS_FILE, " +
			"or add credentials=role or credentials=anonymous to the URL")
	}
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable
	}
	return errors.New("the shared credentials file is malformed, or gives no keys for the profile " +
		"(see AWS_SHARED_CREDENTIALS_FILE and AWS_PROFILE)")
}

func (k *keys) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := k.Provider.RetrieveWithCredContext(cc)
	if err == nil {
		k.latest.Store(&value)
	} else if k.explain != nil {
		err = k.explain(err)
	}
	return value, err
}

// hide takes the credentials out of a text. Stores quote the access key, and a proxy may quote the whole request.
func (k *keys) hide(text string) string {
	if value := k.latest.Load(); value != nil {
		for _, secret := range []string{value.SessionToken, value.SecretAccessKey, value.AccessKeyID} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "***")
			}
		}
	}
	return text
}
