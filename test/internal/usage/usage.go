// Package usage says what a running process takes of the machine. Only Linux tells, so elsewhere every figure is 0.
package usage

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

// AnonymousMemory is a process's resident bytes less its mapped files, which the kernel may drop at will.
func AnonymousMemory(pid int) int64 {
	var kibibytes int64
	_, _ = fmt.Sscanf(ProcField(fmt.Sprintf("/proc/%d/status", pid), "RssAnon"), "%d kB", &kibibytes)
	return kibibytes << 10
}

// Mappings counts the stretches of a process's address space, of which each mapped file is one.
func Mappings(pid int) int {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)) // other systems have no such file
	return bytes.Count(content, []byte("\n"))
}

// ProcField returns the first value of a name in one of Linux's "name: value" files.
func ProcField(file, name string) string {
	content, _ := os.ReadFile(file) // other systems have no such file
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}
