package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gamay-db/gamay/internal/service"
)

// Cluster returns the members and where the tables lie.
func (c *Client) Cluster(ctx context.Context) (service.Layout, error) {
	return call[service.Layout](ctx, c, http.MethodGet, "/cluster", nil)
}

// Drain begins to move a server's replicas to others, and returns its id.
func (c *Client) Drain(ctx context.Context, member string) (string, error) {
	return c.changeMember(ctx, http.MethodPost, member, "/drain")
}

// Undrain lets a server take replicas again, and returns its id.
func (c *Client) Undrain(ctx context.Context, member string) (string, error) {
	return c.changeMember(ctx, http.MethodDelete, member, "/drain")
}

// RemoveMember forgets a member that is not running, and returns its id.
func (c *Client) RemoveMember(ctx context.Context, member string, force bool) (string, error) {
	return c.changeMember(ctx, http.MethodDelete, member, fmt.Sprintf("?force=%t", force))
}

func (c *Client) changeMember(ctx context.Context, method, member, rest string) (string, error) {
	answer, err := call[struct{ Member string }](ctx, c, method, "/cluster/members/"+url.PathEscape(member)+rest, nil)
	return answer.Member, err
}
