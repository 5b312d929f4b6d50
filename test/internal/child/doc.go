// Package child keeps the programs that a test starts from outliving it.
package child
