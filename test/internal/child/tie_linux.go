package child

import "syscall"

// Tied returns the attributes of a process that is killed when this one ends, however it ends.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
