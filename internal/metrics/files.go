package metrics

import (
	"io/fs"
	"math"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gamay-db/gamay/internal/vfs"
)

// WatchDisk adds the size of the data folder, and the room on its file system.
func (m *Metrics) WatchDisk(dir string) {
	m.gauge("disk_used_bytes", "Size of the files in the data folder.", nil, func() float64 { return float64(sizeOf(dir)) })
	space := func(part func(vfs.Space) int64) func() float64 {
		return func() float64 {
			if disk := vfs.OS.Space(dir); disk.Size > 0 {
				return float64(part(disk))
			}
			return math.NaN()
		}
	}
	m.gauge("disk_free_bytes", "Space that the server may still use on the data folder's file system.", nil,
		space(func(disk vfs.Space) int64 { return disk.Free }))
	m.gauge("disk_size_bytes", "Size of the data folder's file system.", nil, space(func(disk vfs.Space) int64 { return disk.Size }))
}

// sizeOf passes over what it cannot read, since files come and go while it walks.
func sizeOf(dir string) (bytes int64) {
	// The separator has a link to the folder followed.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

// WatchFile adds whether a file that is read again when it changes has become unusable. It is called once for each.
func (m *Metrics) WatchFile(file string, isStale func() bool) {
	m.gauge("file_reload_failed", "1 while a changed file cannot be used, and what it held before stays in force.",
		prometheus.Labels{"file": file}, func() float64 { return oneIf(isStale()) })
}

// WatchCertificate adds when a certificate expires. It is called once for each.
func (m *Metrics) WatchCertificate(file string, expiry func() time.Time) {
	m.gauge("tls_expiry_timestamp_seconds", "When the certificate in use expires.", prometheus.Labels{"file": file},
		func() float64 { return float64(expiry().Unix()) })
}
