package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/status"
)

// listPage is how many keys one answer carries, so that etcd never holds a large cluster in one message.
const listPage = 1000

type etcd struct {
	client *clientv3.Client
	prefix string
	login  *login
}

// call makes a request that fails at once on a member of etcd that has no leader, and logs in if it is told to.
func (e *etcd) call(ctx context.Context, request func(context.Context) error) error {
	var cause error
	ctx = context.WithValue(clientv3.WithRequireLeader(ctx), causeKey{}, &cause)
	err := request(ctx)
	if e.login.mayCure(err) {
		if err = e.login.renew(ctx, e.client); err == nil {
			err = request(ctx)
		}
	}
	return classify(err, cause)
}

func classify(err, cause error) error {
	switch {
	case err == nil:
		return nil
	case isAny(err, rpctypes.ErrLeaseNotFound):
		return ErrNoLease
	case isAny(err, rpctypes.ErrCompacted):
		return ErrCompacted
	case isAny(err, rpctypes.ErrRequestTooLarge, rpctypes.ErrTooManyOps):
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	case isAny(err, rpctypes.ErrNoSpace):
		return fmt.Errorf("etcd is full; compact and defragment it, and disarm its alarm: %w", err)
	case isAny(err, rpctypes.ErrUserEmpty):
		return errors.New("etcd asks for a user and a password")
	case isAny(err, rpctypes.ErrAuthFailed, rpctypes.ErrPermissionDenied, rpctypes.ErrDuplicateKey, rpctypes.ErrLeaseTTLTooLarge):
		return fmt.Errorf("etcd refuses: %w", err)
	}
	if _, why, found := strings.Cut(status.Convert(cause).Message(), "latest balancer error: "); found {
		return fmt.Errorf("%w: %s", ErrUnavailable, why)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func (e *etcd) entry(kv *mvccpb.KeyValue) Entry {
	return Entry{string(kv.Key[len(e.prefix):]), kv.Value, kv.CreateRevision, kv.ModRevision, Lease(kv.Lease)}
}

func (e *etcd) Get(ctx context.Context, key string) (entry Entry, revision int64, err error) {
	err = e.call(ctx, func(ctx context.Context) error {
		response, err := e.client.Get(ctx, e.prefix+key)
		if err != nil {
			return err
		}
		if revision = response.Header.Revision; len(response.Kvs) > 0 {
			entry = e.entry(response.Kvs[0])
		}
		return nil
	})
	return entry, revision, err
}

func (e *etcd) List(ctx context.Context) (entries []Entry, revision int64, err error) {
	for from, more := e.prefix, true; more && err == nil; {
		err = e.call(ctx, func(ctx context.Context) error {
			page, err := e.client.Get(ctx, from,
				clientv3.WithRange(clientv3.GetPrefixRangeEnd(e.prefix)), clientv3.WithLimit(listPage), clientv3.WithRev(revision))
			if err != nil {
				return err
			}
			revision, more = cmp.Or(revision, page.Header.Revision), page.More
			for _, kv := range page.Kvs {
				entries, from = append(entries, e.entry(kv)), string(kv.Key)+"\x00"
			}
			return nil
		})
		if errors.Is(err, ErrCompacted) {
			entries, revision, from, err = nil, 0, e.prefix, nil
		}
	}
	return entries, revision, err
}

func (e *etcd) Commit(ctx context.Context, txn Txn) (held bool, revision int64, err error) {
	if err := txn.checkSize(); err != nil {
		return false, 0, err
	}
	conditions := make([]clientv3.Cmp, len(txn.If))
	for i, c := range txn.If {
		conditions[i] = clientv3.Compare(clientv3.ModRevision(e.prefix+c.Key), "=", c.Modified)
	}
	ops := make([]clientv3.Op, len(txn.Then))
	for i, op := range txn.Then {
		switch key := e.prefix + op.Key; op.Kind {
		case Put:
			ops[i] = clientv3.OpPut(key, string(op.Value), clientv3.WithLease(clientv3.LeaseID(op.Lease)))
		case Delete:
			ops[i] = clientv3.OpDelete(key)
		case DeletePrefix:
			ops[i] = clientv3.OpDelete(key, clientv3.WithPrefix())
		}
	}
	err = e.call(ctx, func(ctx context.Context) error {
		response, err := e.client.Txn(ctx).If(conditions...).Then(ops...).Commit()
		if err == nil {
			held, revision = response.Succeeded, response.Header.Revision
		}
		return err
	})
	return held, revision, err
}

func (e *etcd) Watch(ctx context.Context, after int64, changed func([]Entry)) error {
	return e.call(ctx, func(ctx context.Context) error {
		watcher := clientv3.NewWatcher(e.client) // with a stream of its own, and so with the latest token
		defer watcher.Close()
		// The watch begins at a revision that has been seen. A compaction at the next would otherwise go unnoticed,
		// though it erases the removals of that revision.
		for response := range watcher.Watch(ctx, e.prefix, clientv3.WithPrefix(), clientv3.WithRev(after)) {
			if err := response.Err(); err != nil {
				return watchError(err)
			}
			var changes []Entry
			for _, event := range response.Events {
				if event.Kv.ModRevision > after {
					changes = append(changes, e.entry(event.Kv))
				}
			}
			if len(changes) > 0 {
				after = changes[len(changes)-1].Modified
				changed(changes)
			}
		}
		return cmp.Or(ctx.Err(), errors.New("the watch has ended"))
	})
}

// watchError recognises a stale token, which etcd gives as the text of its reason for cancelling a watch.
func watchError(err error) error {
	for _, known := range []error{rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision, rpctypes.ErrUserEmpty, rpctypes.ErrPermissionDenied} {
		if strings.Contains(err.Error(), known.Error()) {
			return known
		}
	}
	return err
}

func (e *etcd) Grant(ctx context.Context, ttl time.Duration) (lease Lease, err error) {
	err = e.call(ctx, func(ctx context.Context) error {
		response, err := e.client.Grant(ctx, int64(math.Ceil(ttl.Seconds())))
		if err == nil {
			lease = Lease(response.ID)
		}
		return err
	})
	return lease, err
}

func (e *etcd) Renew(ctx context.Context, lease Lease) error {
	return e.call(ctx, func(ctx context.Context) error {
		_, err := e.client.KeepAliveOnce(ctx, clientv3.LeaseID(lease))
		return err
	})
}

func (e *etcd) Revoke(ctx context.Context, lease Lease) error {
	err := e.call(ctx, func(ctx context.Context) error {
		_, err := e.client.Revoke(ctx, clientv3.LeaseID(lease))
		return err
	})
	if errors.Is(err, ErrNoLease) {
		return nil
	}
	return err
}

func (e *etcd) Close() error {
	if err := e.client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
