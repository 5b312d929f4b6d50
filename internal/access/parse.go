package access

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// shortestToken is the least length of a token. It comes without a name, so one guess tries all of them.
const shortestToken = 16

var (
	lineEnd    = regexp.MustCompile(`\r\n?|\n`)
	validName  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+-]*$`)
	bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)
	inQuotes   = regexp.MustCompile(`^(".*"|'.*')$`)
	// Taken for a plain secret, a hash of another kind would let in whoever has read it.
	otherHash = regexp.MustCompile(`(?i)^(\$[a-z0-9-]+\$|\{[a-z0-9-]+\}|(md5|sha-?\d+|bcrypt):|[^:]+:\$2[aby]\$)`)
)

// ParseKeyring reads lines of the form "user NAME ROLE PASSWORD" and "token NAME ROLE TOKEN", in UTF-8 or in UTF-16
// with a byte order mark.
func ParseKeyring(text string) (*Keyring, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	k := &Keyring{byName: map[string]*credential{}, tokens: map[digest]*credential{}}
	for i, line := range lineEnd.Split(text, -1) {
		words := strings.Fields(line)
		if len(words) > 4 && strings.HasPrefix(words[4], "#") {
			words = words[:4]
		}
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if err := k.add(words); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(k.byName) == 0 {
		return nil, errors.New(`there is no credential; write a line such as "user ana admin PASSWORD"`)
	}
	return k, nil
}

func (k *Keyring) add(words []string) error {
	if line := strings.Join(words, " "); !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return errors.New("the text is not UTF-8")
	}
	if len(words) != 4 {
		return fmt.Errorf(`expected four words, "user NAME ROLE PASSWORD" or "token NAME ROLE TOKEN", found %d; `+
			"a password with a space in it must be hashed", len(words))
	}
	kind, secret := strings.ToLower(words[0]), words[3]
	c := &credential{Caller: Caller{Name: words[1], Role: Role(slices.Index(roleNames, strings.ToLower(words[2])))}}
	switch {
	case kind != "user" && kind != "token":
		return errors.New("the first word must be user or token")
	case !validName.MatchString(c.Name):
		return errors.New("the name, which is the second word, may hold only letters, digits and _ . @ + -")
	case c.Role <= None:
		return errors.New("the role, which is the third word, must be read, write or admin")
	case k.byName[c.Name] != nil:
		return errors.New("an earlier line has the same name")
	}
	if err := c.setSecret(secret); err != nil {
		return err
	}
	if k.byName[c.Name] = c; kind == "user" {
		return nil
	}
	switch sum := c.secret.Load(); {
	case sum == nil:
		return errors.New("a token cannot be hashed with bcrypt; write sha256: and its SHA-256 in hex")
	case len(secret) < shortestToken:
		return fmt.Errorf("a token needs at least %d characters; openssl rand -hex 32 makes one", shortestToken)
	case k.tokens[*sum] != nil:
		return errors.New("an earlier line has the same token")
	default:
		k.tokens[*sum] = c
		return nil
	}
}

func (c *credential) setSecret(secret string) error {
	switch digits, isDigest := strings.CutPrefix(secret, "sha256:"); {
	case isDigest:
		sum, err := hex.DecodeString(digits)
		if err != nil || len(sum) != sha256.Size {
			return errors.New("sha256: must be followed by 64 hex digits")
		}
		if digest(sum) == sha256.Sum256(nil) {
			return errors.New("this is the SHA-256 of an empty secret")
		}
		c.secret.Store(new(digest(sum)))
	case bcryptHash.MatchString(secret):
		c.bcrypt = []byte(secret)
		if _, err := bcrypt.Cost(c.bcrypt); err != nil {
			return errors.New("the bcrypt hash has a cost that is out of range")
		}
	case otherHash.MatchString(secret):
		return errors.New("the secret looks like a hash, but is neither a whole bcrypt hash ($2y$...) nor sha256: and 64 hex digits")
	case inQuotes.MatchString(secret):
		return errors.New("write the secret without quotes, or hash it if they are part of it")
	default:
		c.secret.Store(new(sha256.Sum256([]byte(secret))))
	}
	return nil
}
