package kv

import (
	"context"
	"errors"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A login sends a token with each call. The client's own would block until etcd is there, and would have etcd hash
// the password again for each renewal of a lease.
type login struct {
	user, password string
	token          atomic.Pointer[string] // nil until one is needed
}

// anonymousKey marks the context of a call that must carry no token.
type anonymousKey struct{}

// GetRequestMetadata implements gRPC's PerRPCCredentials.
func (l *login) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	if token := l.token.Load(); token != nil && ctx.Value(anonymousKey{}) == nil {
		return map[string]string{rpctypes.TokenFieldNameGRPC: *token}, nil
	}
	return nil, nil
}

// RequireTransportSecurity implements gRPC's PerRPCCredentials.
func (*login) RequireTransportSecurity() bool { return false }

// mayCure reports whether a call was turned away, with nothing done, for want of a fresh token.
func (l *login) mayCure(err error) bool {
	// Without a token, etcd takes the name in a client certificate for the user's, and may deny that one. Version 3.4
	// also denies a watch whose token has expired.
	return l.user != "" && isAny(err, rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision, rpctypes.ErrUserEmpty, rpctypes.ErrPermissionDenied)
}

func (l *login) renew(ctx context.Context, client *clientv3.Client) error {
	response, err := client.Authenticate(context.WithValue(ctx, anonymousKey{}, true), l.user, l.password)
	switch {
	case errors.Is(err, rpctypes.ErrAuthNotEnabled):
		l.token.Store(nil)
	case err != nil:
		return err
	default:
		l.token.Store(&response.Token)
	}
	return nil
}
