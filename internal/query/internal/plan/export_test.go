package plan

import (
	"context"
	"slices"
)

// AroundRewrite returns a plan as it is just before the named rewrite, and just after.
func AroundRewrite(name string, plain Node, statistics func(string) *Statistics) (before, after Node, err error) {
	at := slices.IndexFunc(rewrites, func(r rewrite) bool { return r.name == name })
	switch name {
	case "push filters", "prune": // the latter also ends every run
		before, at = plain, max(at, 0)
	case "distribute":
		if before, err = Optimize(context.Background(), plain, statistics); err != nil {
			return nil, nil, err
		}
		after, err = Optimize(context.Background(), plain, statistics)
		return before, Distribute(after), err
	default:
		if before, err = optimize(context.Background(), plain, statistics, rewrites[:at]); err != nil {
			return nil, nil, err
		}
	}
	after, err = optimize(context.Background(), plain, statistics, rewrites[:at+1])
	return before, after, err
}
