package access

// A Role is what a caller may do. Each includes those before it.
type Role int

// The roles. None is that of a request without a valid credential.
const (
	None Role = iota
	Read
	Write
	Admin
)

var roleNames = []string{"none", "read", "write", "admin"}

func (r Role) String() string { return roleNames[r] }

// A Caller is who sent a request.
type Caller struct {
	Name string // empty where there are no credentials
	Role Role
}
