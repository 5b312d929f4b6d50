//go:build !linux

package child

import "syscall"

// Tied returns plain attributes: only Linux can kill a process when its parent ends.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
