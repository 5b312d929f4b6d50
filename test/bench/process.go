package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// anonymousMemory is a process's resident bytes less its mapped files, which the kernel may drop at will. It is 0
// where that is unknown.
func anonymousMemory(pid int) int64 {
	var kibibytes int64
	_, _ = fmt.Sscanf(procField(fmt.Sprintf("/proc/%d/status", pid), "RssAnon"), "%d kB", &kibibytes)
	return kibibytes << 10
}

// procField returns the first value of a name in one of Linux's "name: value" files.
func procField(file, name string) string {
	content, _ := os.ReadFile(file) // other systems have no such file
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}

func folderBytes(dir string) (total int64, err error) {
	err = filepath.Walk(dir, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			total += file.Size()
		}
		return err
	})
	return total, err
}
