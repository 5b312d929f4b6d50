package web

import "github.com/gamay-db/gamay/internal/access"

// A role is what a caller may do. Each includes those before it.
type role = access.Role

const (
	anyone = access.None
	reader = access.Read
	writer = access.Write
	admin  = access.Admin
)
