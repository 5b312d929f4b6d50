package access

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"
)

type digest = [sha256.Size]byte

// A credential is a caller and their secret. Secrets are compared only as digests, in constant time.
type credential struct {
	Caller
	secret atomic.Pointer[digest] // of a bcrypt password, nil until it has been given once
	bcrypt []byte
}

// A Keyring holds a server's credentials. It is safe for concurrent use.
type Keyring struct {
	byName map[string]*credential // tokens too, for clients that know only Basic
	tokens map[digest]*credential // a lookup's timing can tell of a digest at most, which gives no token away
}

// Identify returns who an Authorization header stands for: the zero Caller if it is not valid. It allocates nothing.
func (k *Keyring) Identify(ctx context.Context, authorization string) Caller {
	var given, decoded [256]byte
	scheme, value, _ := strings.Cut(authorization, " ")
	switch value = strings.TrimSpace(value); {
	case strings.EqualFold(scheme, "Bearer"):
		if c := k.tokens[sha256.Sum256(append(given[:0], value...))]; c != nil {
			return c.Caller
		}
	case strings.EqualFold(scheme, "Basic"):
		// Pinot's Java clients leave the padding out.
		pair, err := base64.RawStdEncoding.AppendDecode(decoded[:0], append(given[:0], strings.TrimRight(value, "=")...))
		name, password, _ := bytes.Cut(pair, []byte(":"))
		sum := sha256.Sum256(password)
		if c := k.byName[string(name)]; err == nil && c != nil && c.accepts(ctx, password, sum) {
			return c.Caller
		}
	}
	return Caller{}
}

// hashing holds a token while bcrypt runs, so that wrong passwords can take one core at most.
var hashing = make(chan struct{}, 1)

func (c *credential) accepts(ctx context.Context, password []byte, sum digest) bool {
	if c.secret.Load() == nil {
		c.learn(ctx, bytes.Clone(password), sum) // the copy keeps the caller's buffer on its stack
	}
	known := c.secret.Load()
	return known != nil && subtle.ConstantTimeCompare(known[:], sum[:]) == 1
}

// learn remembers a password if it is the one that was hashed. From then on no request pays for bcrypt.
func (c *credential) learn(ctx context.Context, password []byte, sum digest) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return
	}
	if c.secret.Load() == nil && bcrypt.CompareHashAndPassword(c.bcrypt, password) == nil {
		c.secret.Store(&sum)
	}
}
