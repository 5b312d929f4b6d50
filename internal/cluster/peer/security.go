package peer

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Security is how members know each other. Its zero value trusts whoever can connect.
type Security struct {
	// TLS serves both ends: Certificates are the member's own, RootCAs vouch for servers, and ClientCAs with ClientAuth
	// make it mutual. It is nil for none.
	TLS *tls.Config
	// Secret is what every member presents and asks for. It is empty for none.
	Secret string
}

func (s Security) credentials() credentials.TransportCredentials {
	if s.TLS == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(s.TLS)
}

// introduce adds the headers of a call to a member.
func (s Security) introduce(ctx context.Context, member string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, secretHeader, s.Secret, versionHeader, strconv.Itoa(Version), memberHeader, member)
}

// admit checks a call's headers, before any of its body is read. A stranger learns only that it is one.
func (s Security) admit(ctx context.Context, member string) error {
	header := func(name string) string {
		if values := metadata.ValueFromIncomingContext(ctx, name); len(values) == 1 {
			return values[0]
		}
		return ""
	}
	// Hashes are of one length, so the time tells nothing of the secret's either.
	given, own := sha256.Sum256([]byte(header(secretHeader))), sha256.Sum256([]byte(s.Secret))
	if s.Secret != "" && subtle.ConstantTimeCompare(given[:], own[:]) != 1 {
		return status.Error(codes.Unauthenticated, "it has another peer secret than the caller")
	}
	if version := header(versionHeader); version != strconv.Itoa(Version) {
		return status.Errorf(codes.FailedPrecondition, "it speaks version %d of the protocol between members, and the caller version %.10q; run one release on both", Version, version)
	}
	if header(memberHeader) != member {
		return status.Errorf(codes.Unavailable, "another member, %s, has its address now", member)
	}
	return nil
}
